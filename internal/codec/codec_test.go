package codec_test

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"math/big"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/shopspring/decimal"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
	"pgregory.net/rapid"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/codec"
	_ "github.com/penguin/penguin/internal/testseed"
	"github.com/penguin/penguin/internal/testvalue"
)

type (
	inner  struct{ note string }
	record struct {
		inner
		Mu    sync.Mutex
		ID    int8
		Extra any
		Next  *record
	}
	box[T any] struct{ V T }
	stockError struct{ Left int }
	foreign    struct{ error }
)

func (e *stockError) Error() string  { return fmt.Sprint(e.Left, " left") }
func (e *stockError) String() string { return "stock" }
func (foreign) Is(err error) bool    { return err == errSoldOut }
func (foreign) Timeout() bool        { return true }
func (f foreign) Unwrap() error      { return f.error }

var (
	errSoldOut = errors.New("sold out")
	known      = must(codec.New(codec.Options{
		Types:     []reflect.Type{reflect.TypeFor[*stockError](), reflect.TypeFor[inner](), reflect.TypeFor[box[[]int]]()},
		Sentinels: []codec.Sentinel{{Err: errSoldOut}},
	}))
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func text[T any](v T) []byte { return codec.Marshal(new(must(codec.Encode(known, v)))) }

func read(data []byte, into any) error {
	n, err := codec.Parse(data)
	if err != nil {
		return err
	}
	return known.Decode(&n, into)
}

func trip[T any](t *testing.T, v T) (back T) {
	t.Helper()
	if err := read(text(v), &back); err != nil {
		t.Fatalf("%v in\n%s", err, text(v))
	}
	if !bytes.Equal(text(v), text(back)) {
		t.Errorf("wrote\n%s then\n%s", text(v), text(back))
	}
	return back
}

func exact[T any](t *testing.T, values ...T) {
	t.Helper()
	for _, v := range values {
		if back := trip(t, v); !reflect.DeepEqual(v, back) {
			t.Errorf("%#v came back as %#v", v, back)
		}
	}
}

func TestValuesComeBackAsTheyWere(t *testing.T) {
	exact[any](t, nil, int64(math.MinInt64), uint64(math.MaxUint64), 1, 1.0, float32(0.1), math.Inf(-1), 1e300, 2-3i, "NaN", "\xff\x00", "a\r\nb",
		[]byte("text"), []byte{0xff}, []byte{}, []byte(nil), [2]byte{1, 2}, []any{}, []any(nil), map[string]any(nil), (*int)(nil), new((*int)(nil)), new(new([]int(nil))),
		map[string]any{"$map": 1, "$$": 2, "": 3}, map[string]any{"\xff": 1}, map[int8]bool{-1: true}, map[any]int{1: 1, "1": 2, [1]int{}: 3},
		map[time.Duration]int{time.Hour: 1}, time.Duration(math.MinInt64), time.Time{}, []inner{{"x"}}, box[[]int]{[]int{1}}, sql.NullString{Valid: true},
		struct {
			A int `json:"a; }"`
		}{1}, must(url.Parse("https://u:p@example.com/a%2Fb?q=1")), netip.MustParseAddr("::1"), netip.Addr{})
	exact(t, &record{inner: inner{"hidden"}, Next: &record{ID: 2}})
	exact(t, time.UTC, time.FixedZone("JST", 9*3600), nil)
	exact(t, decimal.RequireFromString("1.50"), decimal.New(5, 3), decimal.New(1, -1e9))
	exact(t, new(big.Int).Lsh(big.NewInt(-3), 200), new(big.Int).Lsh(big.NewInt(1), 1e5))
	exact(t, big.NewRat(-1, 3))
	if f := trip(t, new(big.Float).SetPrec(100).SetMode(big.ToZero).SetFloat64(0.1)); f.Prec() != 100 || f.Mode() != big.ToZero || f.Cmp(big.NewFloat(0.1)) != 0 {
		t.Errorf("big.Float came back as %v", f)
	}
	if back := trip(t, []float64{math.NaN(), math.Copysign(0, -1)}); !math.IsNaN(back[0]) || !math.Signbit(back[1]) {
		t.Errorf("NaN and -0 came back as %v", back)
	}
	message := must(structpb.NewStruct(map[string]any{"a": []any{1.5, "b", nil}}))
	if back := trip(t, message); !proto.Equal(message, back) {
		t.Errorf("the message came back as %v", back)
	}
}

func TestTimesKeepInstantOffsetAndLocation(t *testing.T) {
	newYork := must(time.LoadLocation("America/New_York"))
	for _, zone := range []*time.Location{time.UTC, time.Local, newYork, time.FixedZone("CET", 3600), time.FixedZone("", 0), time.FixedZone("", -7)} {
		for _, year := range []int{-5, 1800, 2026, 12000} {
			want := time.Date(year, 1, 2, 3, 4, 5, 80, zone)
			got := trip(t, want)
			if !got.Equal(want) || got.Location().String() != zone.String() || got.AddDate(0, 6, 0).String() != want.AddDate(0, 6, 0).String() {
				t.Errorf("%v came back as %v", want, got)
			}
		}
	}
}

func TestErrorsKeepMessageAndIdentity(t *testing.T) {
	_, missing := os.Open("no such file")
	exact(t, nil, io.EOF, errSoldOut, errors.New("100%"), missing, error(&stockError{2}), error((*stockError)(nil)),
		fmt.Errorf("load: %w", sql.ErrNoRows), fmt.Errorf("%w, %w", io.EOF, errSoldOut), errors.Join(context.Canceled, &stockError{1}))
	if back := trip(t, missing); !errors.Is(back, fs.ErrNotExist) || trip(t, errSoldOut) != errSoldOut { //nolint:errorlint // identity is the point
		t.Error("a sentinel was lost")
	}
	for _, sentinel := range []error{http.ErrNoCookie, http.ErrNotMultipart, csv.ErrFieldCount, exec.ErrNotFound} {
		if !errors.Is(trip(t, fmt.Errorf("read: %w", sentinel)), sentinel) {
			t.Errorf("%v was lost", sentinel)
		}
	}
	back := trip[error](t, foreign{io.EOF})
	if timeout, ok := errors.AsType[net.Error](back); !ok || !timeout.Timeout() || !errors.Is(back, io.EOF) || !errors.Is(back, errSoldOut) || errors.Is(back, fs.ErrExist) {
		t.Errorf("an unregistered error came back as %#v", back)
	}
}

func TestAnErrorInAnotherInterfaceIsData(t *testing.T) {
	if got := string(text[fmt.Stringer](&stockError{2})); strings.Contains(got, "$error") {
		t.Errorf("got %s", got)
	}
	exact[fmt.Stringer](t, &stockError{2})
}

func TestOrdinaryStructsLookLikeOrdinaryJSON(t *testing.T) {
	const want = `{
  "inner": {
    "note": "<é>"
  },
  "ID": 7,
  "Extra": {
    "a": {"$int64": 1},
    "b": []
  },
  "Next": null
}
`
	v := &record{inner: inner{"<é>"}, ID: 7, Extra: map[string]any{"b": []any{}, "a": int64(1)}}
	if got := text(v); string(got) != want {
		t.Errorf("got\n%s", got)
	}
	utf16 := "\xff\xfe"
	for _, r := range want {
		utf16 += string([]byte{byte(r), 0})
	}
	for _, edited := range []string{"\ufeff" + strings.ReplaceAll(want, "\n", "\r\n"), strings.Join(strings.Fields(want), ""), utf16} {
		var back *record
		if err := read([]byte(edited), &back); err != nil || !reflect.DeepEqual(v, back) {
			t.Errorf("%q: %v, %v", edited, back, err)
		}
	}
}

func TestWhatCannotBeStoredIsNamed(t *testing.T) {
	loop, chain, doubling := &record{}, &record{}, any(1)
	loop.Next = loop
	for range codec.MaxDepth {
		chain = &record{Next: chain}
	}
	for range 60 {
		doubling = []any{doubling, doubling}
	}
	small := must(codec.New(codec.Options{MaxBytes: 1 << 20, TypeAdvice: "do this"}))
	for want, v := range map[string]*record{
		"Next.Extra: a func() cannot be stored":                                              {Next: &record{Extra: func() {}}},
		"Extra[*]: the type codec_test.inner inside an interface is not registered: do this": {Extra: map[string]any{"private": []inner{}}},
		"Extra: a *strings.Reader cannot":                                                    {Extra: strings.NewReader("")},
		"refers to itself":                                                                   loop,
		"nested more than":                                                                   chain,
		"size limit":                                                                         {Extra: doubling},
		"Extra: it is larger":                                                                {Extra: make([]byte, 2<<20)},
	} {
		if _, err := codec.Encode(small, v); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

var damaged = map[string]string{
	`{"Next": {"Gone": 1}}`:                       "Next.Gone: this field is stored",
	`{"ID": 128}`:                                 "ID: the stored number 128 does not fit in int8",
	`{"ID": null}`:                                "ID: null is stored",
	`{"Extra": {"$[]shop.Item": []}}`:             "Extra: the type shop.Item inside",
	`{"Extra": {"$[9999999999]int": []}}`:         "not registered",
	`{"Extra": {"$error": "", "is": "x"}}`:        `sentinel error "x"`,
	`{"Extra": {"$map[int]int": {"1":1,"01":2}}}`: "stored twice",
	`{"Extra": {"$map": [1]}}`:                    "$map is damaged",
	"{\n\"ID\": 1,\n<<<<<<< HEAD":                 "line 3",
	`{"ID": 1, "ID": 2}`:                          "duplicate",
	"{\n\"Extra\": {\"$map\": 1}}":                "line 2",
	`{} {}`:                                       "more after",
	`{"ID": `:                                     "ends too soon",
	``:                                            "ends too soon",
}

func TestDamageAndChangedTypesAreNamed(t *testing.T) {
	for data, want := range damaged {
		if err := read([]byte(data), new(record)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", data, err, want)
		}
	}
	var r record
	if err := read([]byte(`{"ID": 3}`), &r); err != nil || r.ID != 3 {
		t.Errorf("fields added since must stay zero: %v", err)
	}
}

func TestGeneratedValuesRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			recipe := testvalue.Draw(t)
			want := recipe.Build().Interface()
			var got any
			if err := read(text(want), &got); err != nil {
				t.Fatal(err)
			}
			if d := compare.Values(want, got); !d.Equal() {
				t.Fatal(d)
			}
			if mutant, ok := recipe.Mutant(rapid.Uint().Draw(t, "change")); ok && bytes.Equal(text(mutant.Interface()), text(want)) {
				t.Fatalf("two values are both written as %s", text(want))
			}
		}
	})
}

func FuzzDecode(f *testing.F) {
	for data := range damaged {
		f.Add([]byte(data))
	}
	f.Add(text([]any{time.Now(), big.NewFloat(1), 1i, foreign{io.EOF}, &stockError{}, map[any]*[]byte{1: new([]byte(nil))}, struct{ A [1]int }{}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		n, err := codec.Parse(data)
		if err != nil {
			return
		}
		if again, err := codec.Parse(codec.Marshal(&n)); err != nil || !codec.Equal(&n, &again) {
			t.Fatalf("the tree changed: %v", err)
		}
		if err := known.Decode(&n, new(any)); err != nil && strings.Contains(err.Error(), "panicked") {
			t.Fatal(err)
		}
	})
}

func TestAHeaderIsReadAsAnyOtherMapIs(t *testing.T) {
	type text string // no short cut is taken for this
	for _, data := range []string{
		`null`, `{}`, `{"A": ["1", "2"], "B": [], "$$C": [{"$base64": "/w=="}]}`, `{"A": null}`, `{"A": [1]}`, `{"A": "1"}`,
		`[]`, `[["1"]]`, `"A"`, `{"$map": [["A", ["1"]]]}`, `{"$map": [["A", "B"]]}`,
	} {
		var header map[string][]string
		var other map[string][]text
		err, otherErr := read([]byte(data), &header), read([]byte(data), &other)
		same := maps.EqualFunc(header, other, func(a []string, b []text) bool {
			return (a == nil) == (b == nil) && cap(a) == len(a) && slices.EqualFunc(a, b, func(a string, b text) bool { return a == string(b) })
		})
		if (err == nil) != (otherErr == nil) || (header == nil) != (other == nil) || !same {
			t.Errorf("%s: got %#v, %v, want %#v, %v", data, header, err, other, otherErr)
		}
	}
}
