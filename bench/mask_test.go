package bench

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/mask"
)

// maskByRegexp is what users write by hand: print the value, then replace patterns.
var maskByRegexp = regexp.MustCompile(`(?i)[\w.+-]+@[\w.-]+|\+?\d[\d -]{8,}\d|bearer \S+|(?:password|token|name)[=:]\S+|"[^"]*"`)

func newMasker(b *testing.B) *mask.Masker {
	m, err := mask.New()
	if err != nil {
		b.Fatal(err)
	}
	return m
}

func againstRegexp(b *testing.B, size string, penguin func(), text func() string) {
	b.Run(size+"/impl=penguin", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			penguin()
		}
	})
	b.Run(size+"/impl=regexp", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			maskByRegexp.ReplaceAllString(text(), "***")
		}
	})
}

func BenchmarkMaskValue(b *testing.B) {
	m := newMasker(b)
	body, err := json.Marshal(OrderLines(5000))
	if err != nil {
		b.Fatal(err)
	}
	for _, c := range []struct {
		size  string
		value any
	}{{"1", OrderLines(1)}, {"1000", OrderLines(1000)}, {"json", string(body)}} {
		againstRegexp(b, c.size, func() { m.Show(nil, c.value) }, func() string { return fmt.Sprintf("%+v", c.value) })
	}
}

func BenchmarkMaskLabel(b *testing.B) {
	m := newMasker(b)
	againstRegexp(b, "harmless", func() { m.Label("tenant", "tenant-1234") }, func() string { return "tenant-1234" })
}

func BenchmarkMaskMessage(b *testing.B) {
	m := newMasker(b)
	const short = `allocate order 1234: notify a@example.com: parsing "x y": invalid syntax`
	long := strings.Repeat("allocate order 1234: connection refused; ", 20)
	againstRegexp(b, "short", func() { m.Message(short) }, func() string { return short })
	againstRegexp(b, "long", func() { m.Message(long) }, func() string { return long })
}

func BenchmarkMaskKnowing(b *testing.B) {
	m := newMasker(b)
	for _, n := range []int{1, 1000, 100_000} {
		lines := OrderLines(n)
		b.Run(fmt.Sprint(n, "/impl=penguin"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				m.Knowing(lines).Message("no stock")
			}
		})
	}
}

func BenchmarkMaskDifference(b *testing.B) {
	m := newMasker(b)
	at := compare.Path{}.Field("Lines").Index(3)
	for size, d := range map[string]compare.Difference{
		"number": {Path: at.Field("Price"), Control: 1200, Candidate: 1201},
		"name":   {Path: at.Field("Name"), Control: "Blue mug", Candidate: "Blue Mug"},
	} {
		b.Run(size+"/impl=penguin", func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				m.Difference(d)
			}
		})
	}
}
