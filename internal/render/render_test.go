package render_test

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"github.com/penguin/penguin/internal/deep"
	"github.com/penguin/penguin/internal/render"
)

type account struct{ User, Password string }

func (a account) String() string { return a.User + "/" + a.Password }

type loginError struct{ password string }

func (e loginError) Error() string { return "rejected " + e.password }

type brokenError struct{ code int }

func (brokenError) Error() string { panic("broken") }

type node struct {
	next *node
	n    int
}

type guarded struct {
	sync.Mutex
	N int
}

type token string

func TestValueReadsWellAndHidesOnlyCredentials(t *testing.T) {
	ring := &node{n: 1}
	ring.next = ring
	var self any
	self = &self
	link, _ := url.Parse("https://u:hunter2@example.com/a?sig=abc&page=2")
	for _, tt := range []struct {
		value any
		want  string
	}{
		{nil, `nil`},
		{[]int(nil), `nil`},
		{[]int{}, `[]`},
		{1234567.5, `1234567.5`},
		{math.NaN(), `NaN`},
		{"山田 a@example.com", `"山田 a@example.com"`},
		{"a\u202e\u200b\ufe0f\xff\n\x1b", `"a\u202e\u200b\ufe0f\xff\n\x1b"`},
		{[]byte(`{"password":"x y","n":1}`), `"{\"password\":\"<secret>\",\"n\":1}"`},
		{map[int]bool{10: true, 9: false}, `{9: false, 10: true}`},
		{map[any]int{nil: 1, "a": 2, 3: 3}, `{3: 3, nil: 1, "a": 2}`},
		{time.March, `March(3)`},
		{1500 * time.Millisecond, `1.5s`},
		{time.Date(2024, 1, 2, 3, 4, 5, 0, time.FixedZone("", 9*3600)), `2024-01-02T03:04:05+09:00`},
		{time.UTC, `UTC`},
		{decimal.New(1250, -2), `12.5`},
		{big.NewInt(-7), `-7`},
		{big.NewRat(1, 3), `1/3`},
		{new(big.Int).Lsh(big.NewInt(1), 1<<24), `<huge number>`},
		{netip.MustParseAddr("192.0.2.1"), `192.0.2.1`},
		{net.IPv4(192, 0, 2, 1), `"192.0.2.1"`},
		{link, `"https://<secret>@example.com/a?sig=<secret>&page=2"`},
		{account{"u", "hunter2"}, `{User: "u", Password: <secret>}`},
		{token("hunter2"), `<secret>`},
		{http.Header{"Cookie": {"a=b"}, "Vary": {"*"}}, `{"Cookie": <secret>, "Vary": ["*"]}`},
		{errors.New("no"), `error("no")`},
		{fmt.Errorf("login: %w", loginError{"hunter2"}), `error("login: rejected <secret>")`},
		{&deep.FrozenError{Message: "rejected hunter2", Err: loginError{"hunter2"}}, `error("rejected <secret>")`},
		{brokenError{3}, `{code: 3}`},
		{ring, `{next: <cycle>, n: 1}`},
		{self, `<cycle>`},
		{&guarded{N: 1}, `<*render_test.guarded>`},
		{os.Stdin, `<*os.File>`},
		{make(chan int), `<chan int>`},
	} {
		if got := render.Value(tt.value); got != tt.want {
			t.Errorf("%T: got %s, want %s", tt.value, got, tt.want)
		}
	}
}

func TestHugeValuesGiveAShortLineWithLittleWork(t *testing.T) {
	var list *node
	wide := map[int]int{}
	for i := range 200_000 {
		list, wide[i] = &node{list, i}, i
	}
	var diamond any = 1
	for range 100 {
		diamond = []any{diamond, diamond}
	}
	for _, v := range []any{list, wide, diamond, make([]int, 1<<20), strings.Repeat("語", 1<<20), make([]byte, 1<<22), decimal.New(1, 2e9)} {
		var got string
		allocs := testing.AllocsPerRun(1, func() { got = render.Value(v) })
		if len(got) > 1500 || !utf8.ValidString(got) || allocs > 1000 {
			t.Errorf("%T: %d bytes, %v allocations: %.100s", v, len(got), allocs, got)
		}
	}
}

func TestPairShowsWhatDiffers(t *testing.T) {
	x := strings.Repeat("x", 100_000)
	for _, tt := range []struct {
		name         string
		a, b         any
		wantA, wantB string
	}{
		{"", 1, int64(1), `int(1)`, `int64(1)`},
		{"", "ok", "ok\n", `"ok"`, `"ok\n"`},
		{"", "\u00e9", "e\u0301", `"\u00e9"`, `"e\u0301"`},
		{"", x + "a" + x, []byte(x + "b"), `…"` + x[:32] + "a" + x[:63] + `"…`, `…"` + x[:32] + `b"`},
		{"apiKey", "a", "b", `<secret>`, `<another secret>`},
		{"apiKey", "a", nil, `<secret>`, `nil`},
		{"", "password=" + x[:500] + "a", "password=" + x[:500] + "b", `"password=<secret>"`, `"password=<another secret>"`},
		{"", "password=" + x + "a", "password=" + x + "b", `"password=<secret>"`, `"password=<another secret>"`},
	} {
		if a, b := render.Pair(tt.name, tt.a, tt.b); a != tt.wantA || b != tt.wantB {
			t.Errorf("got %.120s and %.120s, want %s and %s", a, b, tt.wantA, tt.wantB)
		}
	}
}
