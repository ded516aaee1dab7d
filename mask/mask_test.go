package mask_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/deep"
	"github.com/penguin/penguin/mask"
)

var placeholder = regexp.MustCompile(`<(m|s)(?:asked|ecret) [0-9a-f]{8}>`)

// expect compares got with want, in which placeholders are spelt <m> and <s>.
func expect(t *testing.T, got, want string) {
	t.Helper()
	if got = placeholder.ReplaceAllString(got, "<$1>"); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func masker(t testing.TB, rules ...mask.Rule) *mask.Masker {
	t.Helper()
	m, err := mask.New(rules...)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func show(m *mask.Masker, at compare.Path, v any) string {
	text, _ := m.Show(at, v)
	return text
}

type (
	object  = map[string]any
	email   string
	profile struct {
		ID       int
		Name     string
		Password string
		Memo     string `penguin:"mask"`
		Product  string `penguin:"reveal"`
		F        string `json:"電話番号,omitempty"`
	}
)

var (
	root   compare.Path
	person = profile{7, "Taro", "hunter2", "x", "Blue mug", "1"}
)

func TestDefaultsHidePeopleAndKeepCodes(t *testing.T) {
	for _, tt := range []struct {
		value any
		want  string
	}{
		{person, `{ID: 7, Name: <m>, Password: <s>, Memo: <m>, Product: "Blue mug", F: <m>}`},
		{[]any{"SKU-12", "invalid_request", 12.5, time.Second, time.May, "2024-01-02 15:04:05", ""}, `["SKU-12", "invalid_request", 12.5, 1s, May(5), "2024-01-02 15:04:05", ""]`},
		{"550e8400-e29b-41d4-a716-446655440000", `"550e8400-e29b-41d4-a716-446655440000"`},
		{[]any{"Taro Yamada", "山田", []byte("\x8eR\x93c"), email("taro"), "to:a@example.com"}, `[<m>, <m>, <m>, <m>, "to:<m>"]`},
		{[]any{int64(4111111111111111), 4111111111111111.0, json.Number("4111111111111111"), int64(1700000000000)}, `[<m>, <m>, <m>, 1700000000000]`},
		{object{"phone": int64(9012345678), "birthday": time.Now(), "gender": time.May}, `{"birthday": <m>, "gender": <m>, "phone": <m>}`},
		{object{"address": object{"city": "Nara", "Kita": 3}}, `{"address": {<m>: <m>, "city": <m>}}`},
		{object{"customer": object{"id": 3, "tier": "gold"}, "owner": "taro"}, `{"customer": {"id": 3, "tier": "gold"}, "owner": <m>}`},
		{object{"byUser": map[string]int{"taro": 2}}, `{"byUser": {<m>: 2}}`},
		{map[string]int{"a@example.com": 1}, `{<m>: 1}`},
		{object{"pin": []int{1, 1, 2}}, `{"pin": <s>}`},
		{[]byte(`{"qty": 2, "n\u0061me": "Taro", "auth": {"k": 1}, "in": "{\"tel\":5}"}`), `json{"qty": 2, "name": <m>, "auth": <s>, "in": json{"tel": <m>}}`},
		{object{"connection": "friend of taro"}, `{"connection": <m>}`},
		{`{"name":"Taro","qty":`, `<m>`},
		{http.Header{"Content-Type": {"text/html; charset=utf-8"}, "Date": {"Mon, 02 Jan 2006 15:04:05 GMT"}, "Set-Cookie": {"a=b"}},
			`{"Content-Type": ["text/html; charset=utf-8"], "Date": ["Mon, 02 Jan 2006 15:04:05 GMT"], "Set-Cookie": <s>}`},
		{object{"err": errors.New(`no such user "taro"`)}, `{"err": error("no such user \"<m>\"")}`},
	} {
		expect(t, show(masker(t), nil, tt.value), tt.want)
	}
}

func TestANameAnywhereInThePathHidesTheValue(t *testing.T) {
	m := masker(t)
	expect(t, show(m, root.Field("Address").Field("Lines").Index(0), 12), `<m>`)
	expect(t, show(m, root.Key("api_key").Field("Parts"), []int{1}), `<s>`)
	expect(t, show(m, compare.Path{{Name: "X", Tag: `penguin:"mask"`}}.Index(0), 12), `<m>`)
}

func TestRulesRevealAndHide(t *testing.T) {
	for _, tt := range []struct {
		rules []mask.Rule
		want  string
	}{
		{[]mask.Rule{mask.Reveal("Name")}, `{ID: 7, Name: "Taro", Password: <s>, Memo: <m>, Product: "Blue mug", F: <m>}`},
		{[]mask.Rule{mask.Reveal(".")}, `{ID: 7, Name: "Taro", Password: <s>, Memo: <m>, Product: "Blue mug", F: "1"}`},
		{[]mask.Rule{mask.Reveal("*")}, `{ID: 7, Name: "Taro", Password: <s>, Memo: <m>, Product: "Blue mug", F: "1"}`},
		{[]mask.Rule{mask.Reveal("**.Password", "Memo")}, `{ID: 7, Name: <m>, Password: "hunter2", Memo: "x", Product: "Blue mug", F: <m>}`},
		{[]mask.Rule{mask.Reveal("ID"), mask.Hide("ID", "Product")}, `{ID: <m>, Name: <m>, Password: <s>, Memo: <m>, Product: <m>, F: <m>}`},
		{[]mask.Rule{mask.RevealOnly("F"), {}}, `{ID: <m>, Name: <m>, Password: <s>, Memo: <m>, Product: "Blue mug", F: "1"}`},
		{[]mask.Rule{mask.HideFunc(func(at compare.Path, text string) bool { return at.String() == "ID" && text == "7" })},
			`{ID: <m>, Name: <m>, Password: <s>, Memo: <m>, Product: "Blue mug", F: <m>}`},
	} {
		expect(t, show(masker(t, tt.rules...), nil, person), tt.want)
	}
	expect(t, show(masker(t, mask.Reveal(".")), compare.Part("input"), "a b"), `<m>`)
	expect(t, show(masker(t, mask.Reveal("(input)")), compare.Part("input"), "a b token=c"), `"a b token=<s>"`)
}

func TestBadRulesAreRefused(t *testing.T) {
	for _, rule := range []mask.Rule{mask.Reveal(""), mask.Hide("a["), mask.RevealOnly("a b"), mask.HideFunc(nil)} {
		if _, err := mask.New(rule); err == nil || !strings.HasPrefix(err.Error(), "mask.") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAPanickingRuleYieldsNothing(t *testing.T) {
	m := masker(t, mask.HideFunc(func(compare.Path, string) bool { panic("broken") }))
	got := show(m, nil, "a") + m.Label("k", "a") + m.Message("a") + m.Path(root.Key("a")) + m.Pattern("a") + m.URL(&url.URL{Path: "a"})
	pair := m.Knowing("a").Difference(compare.Difference{Control: 1, Candidate: 2})
	if got != "" || pair != (mask.Pair{Masked: true}) || m.Faults() != 7 {
		t.Errorf("got %q, %+v and %d faults", got, pair, m.Faults())
	}
}

func TestKeysInPathsAreMasked(t *testing.T) {
	m := masker(t)
	expect(t, m.Path(root.Field("Stock").Key("SKU-1").Index(2).Key(7)), `Stock["SKU-1"][2][7]`)
	expect(t, m.Path(root.Field("Seen").Key("a@example.com").Field("At")), `Seen[<m>].At`)
	expect(t, m.Path(root.Field("Users").Key("taro").Field("Address").Field("Annex")), `Users[<m>].Address.Annex`)
	keyed := func(field string, tag reflect.StructTag, key any) compare.Path {
		return append(root.Field("Lines"), compare.Step{Kind: compare.KeyStep, Name: field, Tag: tag, Key: key}).Field("Qty")
	}
	expect(t, m.Path(keyed("SKU", "", "A-1")), `Lines["A-1"].Qty`)
	expect(t, m.Path(keyed("Owner", "", "taro")), `Lines[<m>].Qty`)
	expect(t, m.Path(keyed("", `penguin:"mask"`, 7)), `Lines[<m>].Qty`)
	expect(t, masker(t, mask.Hide("Lines[*].SKU")).Path(keyed("SKU", "", "A-1")), `Lines[<m>].Qty`)
	expect(t, show(m, keyed("Email", "", "a@example.com"), 2)+show(m, keyed("Field", "", "password"), 2), `2<s>`)
	expect(t, m.Path(root.Field("Sessions").Key("abc")), `Sessions[<s>]`)
	expect(t, m.Path(root.Key(struct{ Name, SKU string }{"Taro", "A"})), `[{Name: <m>, SKU: "A"}]`)
	expect(t, m.Path(root.Field("Header").Key("Set-Cookie")), `Header["Set-Cookie"]`)
	expect(t, m.Pattern(`(input).Lines[*].**.Price`), `(input).Lines[*].**.Price`)
	expect(t, m.Pattern(`users.taro.address.city`), `users[*].address.city`)
	expect(t, m.Pattern(`Users[*].Tier`), `Users[*].Tier`)
	expect(t, m.Pattern(`Seen["a@example.com"].At`), `Seen[*].At`)
	expect(t, m.Path(root.Field("users").Field("taro").Field("tier")), `users["<m>"].tier`)
}

func TestKeysFoundByComparingAreMasked(t *testing.T) {
	type member struct {
		Name string
		Qty  int
	}
	type result struct {
		Address any
		Lines   []member
	}
	with := func(n int) result {
		return result{object{"Zqtaro": n}, []member{{"zqjiro", n}}}
	}
	diff := compare.Values(with(1), with(2), compare.KeyedBy("Name"))
	if len(diff.Differences) != 2 {
		t.Fatal(diff)
	}
	m := masker(t)
	for i, d := range diff.Differences {
		if shown := fmt.Sprint(m.Difference(d), m.Pattern(diff.Findings[i].Pattern)); strings.Contains(strings.ToLower(shown), "zq") {
			t.Error(shown)
		}
	}
}

func TestURLsKeepTheirShape(t *testing.T) {
	for raw, want := range map[string]string{
		"/orders/12?page=2&sort=a%2Fb&flag":                      "/orders/12?page=2&sort=a%2Fb&flag",
		"https://u:p@example.com/users/taro/cart?key=k&q=a+b":    "https://<s>@example.com/users/<m>/cart?key=<s>&q=<m>",
		"/users/12/%E5%B1%B1?to=a%40example.com#access_token=ab": "/users/12/<m>?to=<m>#access_token=<s>",
		"mailto:a@example.com":                                   "mailto:<m>",
	} {
		u, err := url.Parse(raw)
		if err != nil {
			t.Fatal(err)
		}
		expect(t, masker(t).URL(u), want)
	}
}

func TestMessagesKeepTheirWording(t *testing.T) {
	for message, want := range map[string]string{
		"runtime error: index out of range [5] with length 3":    "",
		"refresh token: context deadline exceeded":               "",
		"can't load user: 500 Internal Server Error":             "",
		"dial tcp 127.0.0.1:5432: connect: connection refused":   "",
		`parsing "Taro": invalid syntax`:                         `parsing "<m>": invalid syntax`,
		"no stock for Taro Yamada":                               "no stock for <m>",
		"no stock for 山田 太郎 in WH-1":                             "no stock for <m> in WH-1",
		"user 'O'Brien' not found":                               "user '<m>' not found",
		"Key (email)=(a (b)) already exists.":                    "Key (email)=(<m>) already exists.",
		"connect postgres://u:p/w@db/x failed\nretry":            `connect postgres://<s>/x failed\nretry`,
		"bad order {ID:1 Name:taro yamada Qty:2}":                "bad order {ID:1 Name:<m> Qty:2}",
		strings.Repeat("x ", 508) + "ab 090-1234-5678 and after": strings.Repeat("x ", 508) + "ab <m>…",
	} {
		if want == "" {
			want = message
		}
		expect(t, masker(t).Message(message), want)
	}
}

type stockError struct{ customerName string }

func (e *stockError) Error() string { return "no stock for " + e.customerName }

func TestMessagesDoNotEchoHiddenValues(t *testing.T) {
	m := masker(t)
	call := m.Knowing(object{"name": "Taro Yamada", "note": "ring the bell twice", "token": "x9!", "sku": "A-1"})
	expect(t, call.Message("no stock of A-1 for TARO (ring the bell twice) with x9"), "no stock of A-1 for <m> (<m>) with <s>")
	expect(t, masker(t, mask.Hide("(input).Ref")).Knowing(object{"Ref": "r77"}).Message("bad r77"), "bad <m>")
	expect(t, m.Knowing(make([]int, 1<<20)).Message("no mug for taro"), "no <m> for <m>")

	err := fmt.Errorf("allocate: %w", &stockError{"taro"})
	for _, side := range []error{err, &deep.FrozenError{Message: err.Error(), Err: err}} {
		pair := m.Difference(compare.Difference{Path: compare.Part("error"), Kind: compare.ErrorDiffers, Candidate: side})
		expect(t, pair.Control+" / "+pair.Candidate, "nil / allocate: no stock for <m>")
	}
	expect(t, m.Difference(compare.Difference{Kind: compare.Panicked, Candidate: `bad "taro"`}).Candidate, `bad "<m>"`)
}

func TestAMaskedDifferenceStillHelps(t *testing.T) {
	for _, tt := range []struct{ name, a, b, hint string }{
		{"Name", "Taro", "Taro ", "4 and 5 characters, the first 4 alike; only whitespace differs"},
		{"Name", "Taro", "TARO", "4 and 4 characters, the first 1 alike; only case differs"},
		{"Name", "ﾔﾏﾀﾞ", "ヤマダ", "4 and 3 characters, the first 0 alike; only width differs"},
		{"Name", "山田", "山本", "2 and 2 characters, the first 1 alike"},
		{"Password", "hunter2", "Hunter2", ""},
		{"Body", "Bearer abc123", "Bearer abc1234", "only a credential differs"},
		{"Body", `{"token":"abc","n":1}`, `{"token":"abcdef","n":2}`, "19 and 19 characters, the first 17 alike"},
	} {
		pair := masker(t).Difference(compare.Difference{Path: root.Field(tt.name), Kind: compare.Changed, Control: tt.a, Candidate: tt.b})
		if pair.Hint != tt.hint || pair.Control == pair.Candidate || !pair.Masked {
			t.Errorf("%q and %q: got %+v, want hint %q", tt.a, tt.b, pair, tt.hint)
		}
	}
	if pair := masker(t).Difference(compare.Difference{Path: root.Field("Qty"), Control: 1, Candidate: 2}); pair != (mask.Pair{Path: "Qty", Control: "1", Candidate: "2"}) {
		t.Errorf("got %+v", pair)
	}
}

func TestDigestsDependOnValueAndKeyAlone(t *testing.T) {
	under := func(key string) string {
		t.Setenv("PENGUIN_KEY", key)
		return masker(t).Label("name", "Taro")
	}
	if first := under("a"); first == under("b") || first == under("") || first != under("a") {
		t.Error("digests do not follow the key")
	}
	m := masker(t)
	name := m.Label("name", "Taro")
	if name != show(m, root.Field("Owner"), []byte("Taro")) || name == m.Label("name", "Jiro") || name[7:] == m.Label("password", "Taro")[7:] {
		t.Error("digests do not follow the value and its class")
	}
}

func TestOneMaskerServesManyGoroutines(t *testing.T) {
	call := masker(t, mask.Hide("ID")).Knowing(person)
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() { expect(t, call.Message("no stock for taro"), "no stock for <m>") })
	}
	wg.Wait()
}

func TestAHarmlessLabelCostsNoAllocation(t *testing.T) {
	m := masker(t)
	if n := testing.AllocsPerRun(100, func() { m.Label("tenant", "tenant-1234") }); n != 0 {
		t.Errorf("%v allocations", n)
	}
	expect(t, (*mask.Masker)(nil).Label("key", "a@example.com"), "<m>")
}
