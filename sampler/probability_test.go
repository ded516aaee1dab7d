package sampler

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

func admitted(s Sampler, calls int) (n int) {
	for range calls {
		if s.Sample(Call{}).Skip == Sampled {
			n++
		}
	}
	return n
}

// checkShare allows six standard deviations, which chance passes twice in a billion runs.
func checkShare(t *testing.T, what string, got, of int, p float64) {
	t.Helper()
	if want := float64(of) * p; math.Abs(float64(got)-want) > 6*math.Sqrt(want*(1-p)) {
		t.Errorf("%s: %d of %d; want about %.0f", what, got, of, want)
	}
}

func TestProbabilityAdmitsTheShareAskedFor(t *testing.T) {
	for _, p := range []float64{0, 0.001, 0.01, 1.0 / 3, 0.999, 1} {
		checkShare(t, "random", admitted(Probability(p), 500_000), 500_000, p)
		checkShare(t, "sticky with no key", admitted(Sticky(p), 500_000), 500_000, p)
	}
}

func TestDialChangesAtOnceAndKeepsItsValueOnAnError(t *testing.T) {
	var d Dial
	keyed := d.Sticky()
	if admitted(&d, 100) != 0 || d.UnmarshalText([]byte("100%")) != nil || d.Set(math.NaN()) == nil || d.UnmarshalText([]byte("5")) == nil {
		t.Error("wrong zero Dial or errors")
	}
	if text, _ := d.MarshalText(); admitted(&d, 100) != 100 || keyed.Sample(Call{Key: "a"}).Skip != Sampled || string(text) != "1" {
		t.Errorf("the Dial is at %s", text)
	}
}

func TestStickySpreadsSequentialKeysAndKeepsThemWhenRaised(t *testing.T) {
	const keys = 100_000
	for _, format := range []string{"%d", "tenant-%06d", "%d@shop"} {
		d, in := NewDial(0), make([]bool, keys)
		for _, p := range []float64{0.001, 0.01, 0.2, 0.5, 1} {
			_ = d.Set(p)
			count, neighbours := 0, 0
			for i := range in {
				now := d.Sticky().Sample(Call{Key: fmt.Sprintf(format, i)}).Skip == Sampled
				if in[i] && !now {
					t.Fatalf("key %d fell out at %v", i, p)
				}
				if in[i] = now; now {
					count++
					if i%2 == 1 && in[i-1] {
						neighbours++
					}
				}
			}
			checkShare(t, format, count, keys, p)
			checkShare(t, format+" neighbours", neighbours, keys/2, p*p)
		}
	}
}

func TestStickyKeysNeverMoveBetweenReleases(t *testing.T) {
	for key, position := range map[string]float64{"1": 0.275509, "tenant-42": 0.365437, "東京": 0.910286} {
		if Sticky(position).Sample(Call{Key: key}).Skip == Sampled || Sticky(position+1e-6).Sample(Call{Key: key}).Skip != Sampled {
			t.Errorf("%s has moved from %v", key, position)
		}
	}
}

var probabilities = map[float64][]string{
	0.001: {
		"0.001", ".001", "0,001", "1e-3", "1E-03", "0.1%", "0,1 %", "0.1 percent", "1/1000", " 1 / 1000\r\n", "1 in 1,000", "One in 1 000",
		"1 out of 1_000", "１／１０００", "０．１％", "'0.1%'", "\uFEFF1/1\u202f000", "1,000/1.000.000", "1 per 1000", "01/01000",
	},
	0.007: {"0.7%"}, 0.015: {"1,5%"}, 0.01125: {"1.125%"}, 1.0 / 3: {"1/3"}, 0.4: {"1 in 2.5"}, 0: {"0", "0%", "0/5"}, 1: {"1", "1.000", "100%", "1/1"},
}

func TestProbabilitiesAreReadAsPeopleTypeThem(t *testing.T) {
	for want, texts := range probabilities {
		for _, text := range texts {
			if got, err := ParseProbability(text); got != want || err != nil {
				t.Errorf("ParseProbability(%q) = %v, %v; want %v", text, got, err, want)
			}
		}
	}
}

func TestBadProbabilitiesGetAnErrorThatNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"5": "5% for a percentage or 1/5", "1/1.000": "thousands or decimals", "1,000": "thousands or decimals", "1:1000": `"1/1000"`,
		"101%": "more than 100%", "3/2": "more than 100%", "1/0": "zero", "-0.1": "negative", "": "such as", "NaN": "such as", "Inf": "such as",
		"0x1p-3": "such as", "1/2/3": "such as", "1/10%": "such as", "0. 5": "such as", "1e-999999999": "such as", strings.Repeat("0", 999): "limit",
	} {
		if p, err := ParseProbability(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("ParseProbability(%.20q) = %v, %v; want an error with %q", text, p, err, want)
		}
	}
}

func FuzzParseProbability(f *testing.F) {
	for _, text := range probabilities[0.001] {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := ParseProbability(text)
		if err != nil {
			return
		}
		written, _ := NewDial(p).MarshalText()
		if back, err := ParseProbability(string(written)); back != p || err != nil || checkProbability(p) != nil {
			t.Fatalf("%q became %v and then %v, %v", text, p, back, err)
		}
	})
}
