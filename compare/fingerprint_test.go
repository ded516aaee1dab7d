package compare_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"testing"

	"github.com/penguin/penguin/compare"
)

// Users store fingerprints. If this test fails, their phantoms have stopped matching.
func TestFingerprintsNeverChange(t *testing.T) {
	for _, c := range []struct {
		diff compare.Diff
		want string
	}{
		{compare.Values(1, 2), `d968f1d9d17b|value||`},
		{compare.Values(order{Lines: []line{{Price: 1}}}, order{Lines: []line{{}}}), `88ecdabc708b|value|Lines[*].Price|`},
		{compare.Values(order{Stock: map[string]int{"a": 1}}, order{}), `51f98bc5e8d7|missing|Stock[*]|`},
		{compare.Values(http.Header{"Date": {"a"}}, http.Header{"Date": {"b"}}), `e3b3cdd75cc9|value|["Date"][*]|`},
		{compare.Values(chain(3, 1, 0), chain(3, 2, 0)), `65b224c97dd0|value|**.Value|`},
		{compare.Values(tree(t, `{"price":1}`), tree(t, `{"price":null}`)), `f96621f93e6f|value|price|number → nil`},
		{errorDiff(nil, &fs.PathError{Op: "open", Path: "/a", Err: fs.ErrNotExist}), `760c7e5a51ed|error|(error)|nil → *fs.PathError/*errors.errorString(not exist)`},
	} {
		f := c.diff.Findings[0]
		if got := fmt.Sprintf("%s|%s|%s|%s", f.Fingerprint, f.Kind, f.Pattern, f.Class); got != c.want {
			t.Errorf("got %#q, want %s", got, c.want)
		}
	}
}

func TestPatternsKeepNamesAndDropIDs(t *testing.T) {
	member := func(name string) string {
		d := compare.Values(map[string]any{name: 1}, map[string]any{name: 2})
		path := d.Differences[0].Path
		if p, err := compare.ParsePattern(d.Findings[0].Pattern); err != nil || !p.Covers(path) || path.Pattern() != p.String() {
			t.Errorf("%q: %v does not cover %v: %v", name, p, path, err)
		}
		return d.Findings[0].Pattern
	}
	for _, name := range []string{"a", "price", "unit_price", "unitPrice", "UnitPrice", "orderID", "createdAt", "ID", "_id", "@type", "content-type",
		"address1", "sha256", "HTTPStatus", "isOnSale", "first_name", "lengths", "userIDs", "Id"} {
		if got := member(name); got != name {
			t.Errorf("%q became %q", name, got)
		}
	}
	for _, id := range []string{"", "42", "u1", "SKU-12", "order_17", "a@example.com", "example.com", "two words", "東京", "USD", "deadbeef",
		"550e8400-e29b-41d4-a716-446655440000", "cus_NffrFeUfNV2Hib", "aXbQzTkL", "+81-90-0000-0000"} {
		if got := member(id); got != "[*]" {
			t.Errorf("%q became %q", id, got)
		}
	}
	for want, d := range map[string]compare.Diff{
		"[*]":            compare.Values(map[string]int{"acme": 1, "globex": 1}, map[string]int{"acme": 2, "globex": 2}),
		"users[*]":       compare.Values(tree(t, `{"users":{"first":1,"second":1}}`), tree(t, `{"users":{"first":2,"second":2}}`)),
		"by_tenant[*]":   compare.Values(tree(t, `{"by_tenant":{"acme":1,"globex":1}}`), tree(t, `{"by_tenant":{"acme":2,"globex":2}}`)),
		"[*].n":          compare.Values(tree(t, `{"a":{"n":1},"b":{"n":1},"c":{"n":1},"d":{"n":1}}`), tree(t, `{"a":{"n":2},"b":{"n":2},"c":{"n":1},"d":{"n":1}}`)),
		"stock[*]":       compare.Values(tree(t, `{"stock":{"acme":1,"t1":1,"t2":1,"t3":1}}`), tree(t, `{"stock":{"acme":2,"t1":2,"t2":1,"t3":1}}`)),
		"fruit[*]":       compare.Values(tree(t, `{"fruit":{"apple":1,"pear":1,"fig":1,"plum":1,"kiwi":1,"lime":1,"date":1,"yuzu":1,"peach":1,"grape":1,"melon":1,"lemon":1}}`), tree(t, `{"fruit":{}}`)),
		"tax":            compare.Values(tree(t, `{"net":1,"tax":1,"gross":1,"fee":1}`), tree(t, `{"net":1,"tax":2,"gross":1,"fee":1}`)),
		"emails.work[*]": compare.Values(tree(t, `{"emails":{"work":{"taro":1,"jiro":1}}}`), tree(t, `{"emails":{"work":{"taro":2,"jiro":2}}}`)),
		`["X-B3-Id"][*]`: compare.Values(http.Header{"X-B3-Id": {"1"}}, http.Header{"X-B3-Id": {"2"}}),
	} {
		if len(d.Findings) != 1 || d.Findings[0].Pattern != want {
			t.Errorf("got %v, want %s", d.Findings, want)
		}
	}
}

func TestErrorFingerprintsFollowTheBugNotItsValues(t *testing.T) {
	of := func(err error) string { return errorDiff(nil, err).Findings[0].Fingerprint }
	if of(errors.New(`tenant acme: order 1 not found in "closed"`)) != of(errors.New(`tenant globex: order 22 not found in "open"`)) {
		t.Error("values changed the fingerprint")
	}
	seen := map[string]error{}
	for _, err := range []error{errors.New("order not found"), errors.New("invalid quantity"), errors.New("boom"), &loopError{"boom"}, (*loopError)(nil)} {
		if other, ok := seen[of(err)]; ok {
			t.Errorf("%#v and %#v share a fingerprint", err, other)
		}
		seen[of(err)] = err
	}
}

func FuzzPattern(f *testing.F) {
	for _, seed := range []string{"Lines[*].Price", "**.a", `(input)["a\"]"]`, "['", "a..b", "$"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		compare.Values(order{}, order{Lines: lines(1)}, compare.Ignore(compare.At(text)))
		path := compare.Part("input").Field(text).Key(text).Index(3)
		for _, spelling := range []string{path.String(), path.Pattern()} {
			if p, err := compare.ParsePattern(spelling); err != nil || !p.Covers(path) || !p.Reaches(path[:1]) {
				t.Errorf("%q does not match its own path: %v", spelling, err)
			}
		}
	})
}

func TestRulesDoNotChangeAFingerprint(t *testing.T) {
	with := func(n int) map[string]map[string]any { return map[string]map[string]any{"users": {"taro": n}} }
	plain := compare.Values(with(1), with(2))
	tested := compare.Values(with(1), with(2), compare.Ignore(compare.When(func(compare.Difference) bool { return false })))
	if plain.Findings[0] != tested.Findings[0] {
		t.Errorf("%v became %v", plain.Findings, tested.Findings)
	}
}
