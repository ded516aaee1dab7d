package compare_test

import (
	"bytes"
	"container/list"
	"container/ring"
	"database/sql"
	"encoding/json"
	"io/fs"
	"log/slog"
	"math/big"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"reflect"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/shopspring/decimal"
	"golang.org/x/text/language"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/gofeaturespb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/deep"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type pairOf[K comparable, V any] struct {
	key   K
	value V
}

// libraryValues build a fresh value from the digit 1 or 2.
var libraryValues = map[string]func(n int, digit string) any{
	"url.URL":      func(_ int, d string) any { return must(url.Parse("https://u:p" + d + "@example.com/a?b=c")) },
	"net.IP":       func(_ int, d string) any { return net.ParseIP("10.0.0." + d) },
	"netip.Addr":   func(_ int, d string) any { return netip.MustParseAddr("fe80::1%eth" + d) },
	"http.Header":  func(_ int, d string) any { return http.Header{"Etag": {d}} },
	"regexp":       func(_ int, d string) any { return regexp.MustCompile("^a+(b|c)" + d) },
	"big.Rat":      func(n int, _ string) any { return big.NewRat(int64(n), 3) },
	"NullString":   func(n int, _ string) any { return sql.NullString{Valid: n == 1} },
	"RawMessage":   func(_ int, d string) any { return json.RawMessage(d) },
	"bytes.Buffer": func(_ int, d string) any { return *bytes.NewBufferString(d) },
	"decimal":      func(_ int, d string) any { return decimal.RequireFromString("1.0" + d) },
	"language":     func(n int, _ string) any { return language.MustParse([]string{"en-GB", "en-u-co-phonebk"}[n-1]) },
	"PathError":    func(_ int, d string) any { return &fs.PathError{Op: "open", Path: d, Err: fs.ErrNotExist} },
	"generic":      func(n int, _ string) any { return pairOf[string, []int]{"k", []int{n}} },
	"slog string":  func(_ int, d string) any { return slog.StringValue(strings.Repeat("x", 99) + d) },
	"slog any":     func(n int, _ string) any { return slog.Any("ids", []int{n}) },
	"slog time":    func(n int, _ string) any { return slog.TimeValue(epoch.In(time.FixedZone("", 3600*n))) },
	"slog group":   func(_ int, d string) any { return slog.Group("g", "a", 1, "b", "x", "c", "long"+d) },
	"fixed zone":   func(n int, _ string) any { return time.FixedZone("", 3600*n) },
	"named zone": func(n int, _ string) any {
		return must(time.LoadLocation([]string{"Europe/Paris", "Europe/Rome"}[n-1]))
	},
	"time keys": func(n int, _ string) any { return map[time.Time]int{epoch.In(time.FixedZone("", 60)): n} },
	"structpb":  func(n int, _ string) any { return must(structpb.NewStruct(map[string]any{"a": []any{n}})) },
	"ring":      func(n int, _ string) any { r := ring.New(3); r.Prev().Value = n; return r },
	"list":      func(n int, _ string) any { l := list.New(); l.PushBack(0); l.PushBack(n); return l },
	"extension": func(n int, _ string) any {
		m := new(descriptorpb.FeatureSet)
		proto.SetExtension(m, gofeaturespb.E_Go, &gofeaturespb.GoFeatures{LegacyUnmarshalJsonEnum: proto.Bool(n == 1)})
		return m
	},
}

func TestLibraryValuesEqualTheirTwinsAndCopiesAndNothingElse(t *testing.T) {
	for name, build := range libraryValues {
		t.Run(name, func(t *testing.T) {
			value := func(n int) any { return build(n, strconv.Itoa(n)) }
			copied, err := deep.Copy(value(1), &deep.CopyOptions{KeepLive: name == "extension"})
			if err != nil {
				t.Fatal(err)
			}
			runtime.GC()
			for _, twin := range []any{value(1), copied} {
				if d := compare.Values(value(1), twin, compare.Concurrent()); !d.Equal() {
					t.Errorf("twin: %v", d)
				}
				if d := compare.Values([]any{twin, value(2)}, []any{value(2), value(1)}, compare.Unordered(compare.At("."))); !d.Equal() {
					t.Errorf("unordered: %v", d)
				}
			}
			if d := compare.Values(value(1), value(2), compare.Concurrent()); d.Total == 0 || len(d.Obstacles) > 0 {
				t.Errorf("changed: %v", d)
			}
		})
	}
}

func TestASnapshotOfAReflectValueKeepsItsType(t *testing.T) {
	copied := must(deep.Copy(reflect.ValueOf(epoch), &deep.CopyOptions{KeepLive: true}))
	if copied.Type() != reflect.TypeFor[time.Time]() {
		t.Error("the type descriptor was copied")
	}
}

func TestAnAddressDiffersAsAWhole(t *testing.T) {
	d := compare.Values(netip.MustParseAddr("10.0.0.1"), netip.MustParseAddr("10.0.0.2"))
	if got := d.String(); got != "🐧 (result): 10.0.0.1 → 10.0.0.2" {
		t.Error(got)
	}
}

func TestManyShuffledDecimalsArePaired(t *testing.T) {
	const n = 3000
	typed, boxed := [2][]decimal.Decimal{}, [2][]any{}
	for i := range int64(n) {
		for side, d := range []decimal.Decimal{decimal.New(i, -2), decimal.New(i*7%n*10, -3)} {
			typed[side], boxed[side] = append(typed[side], d), append(boxed[side], map[string]any{"price": d})
		}
	}
	cases{
		"typed": {compare.Values(typed[0], typed[1], compare.Unordered()), ""},
		"boxed": {compare.Values(boxed[0], boxed[1], compare.Unordered()), ""},
	}.run(t)
}
