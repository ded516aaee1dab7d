package mask_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/mask"
)

func TestRulesReachIntoJSONInText(t *testing.T) {
	body := object{"Body": `{"sku":"A-1","lines":[{"note":"a b"}]}`}
	bySKU := mask.HideFunc(func(at compare.Path, _ string) bool { return at.String() == `["Body"]["sku"]` })
	for _, hide := range []mask.Rule{mask.Hide("Body.sku"), mask.Hide("**.sku"), bySKU} {
		expect(t, show(masker(t, hide, mask.Reveal("Body.lines[*].note")), nil, body), `{"Body": json{"sku": <m>, "lines": [{"note": "a b"}]}}`)
	}
	m := masker(t, mask.Reveal("Body"), mask.Hide("Body.sku"))
	padded := `{"pad":[` + strings.Repeat("1,", 1000) + `1],"sku":"zq"}`
	for _, sides := range [][2]string{
		{`{"sku":"zq","cut`, "ok"}, {"ok", "\uFEFF" + `{"sku":"zq"}`}, {padded[:len(padded)-3], padded},
	} {
		pair := m.Difference(compare.Difference{Path: root.Field("Body"), Control: sides[0], Candidate: sides[1]})
		if strings.Contains(fmt.Sprint(pair), "zq") {
			t.Error(pair)
		}
	}
}

func TestTheKeyOfAKeyedListIsMaskedAsItsSourceIs(t *testing.T) {
	type Inner struct{ Ref string }
	type plain struct {
		Ref string
		Qty int
	}
	type tagged struct {
		Ref string `penguin:"mask"`
		Qty int
	}
	type embedding struct {
		Inner `penguin:"mask"`
		Qty   int
	}
	type nested struct {
		To  struct{ Name string }
		Qty int
	}
	byField, byFunc := compare.KeyedBy("Ref"), compare.KeyedByFunc(func(p plain) string { return p.Ref })
	hideRef := mask.HideFunc(func(at compare.Path, _ string) bool { return len(at) > 0 && at[len(at)-1].Name == "Ref" })
	for why, c := range map[string]struct {
		element func(qty int) any
		key     compare.Rule
		hide    mask.Rule
		shown   bool
	}{
		"harmless":           {func(n int) any { return plain{"zq", n} }, byField, mask.Hide("[*].Qty"), true},
		"harmless, computed": {func(n int) any { return plain{"zq", n} }, byFunc, mask.Rule{}, true},
		"hidden":             {func(n int) any { return plain{"zq", n} }, byField, mask.Hide("[*].Ref"), false},
		"hidden by function": {func(n int) any { return plain{"zq", n} }, byField, hideRef, false},
		"hidden, computed":   {func(n int) any { return plain{"zq", n} }, byFunc, mask.Hide("[*].Ref"), false},
		"tagged":             {func(n int) any { return &tagged{"zq", n} }, byField, mask.Rule{}, false},
		"embedded":           {func(n int) any { return embedding{Inner{"zq"}, n} }, byField, mask.Rule{}, false},
		"computed from a part": {
			func(n int) any { return nested{struct{ Name string }{"zq"}, n} },
			compare.KeyedByFunc(func(e nested) string { return e.To.Name }), mask.Rule{}, false,
		},
		"computed from an object": {
			func(n int) any { return object{"name": "zq", "qty": n} },
			compare.KeyedByFunc(func(e object) any { return e["name"] }), mask.Rule{}, false,
		},
	} {
		diff := compare.Values([]any{c.element(1)}, []any{c.element(2)}, c.key)
		if path := masker(t, c.hide).Difference(diff.Differences[0]).Path; strings.Contains(path, "zq") != c.shown {
			t.Errorf("%s: %s", why, path)
		}
	}
}

type constraintError struct{ ConstraintName string }

func (e constraintError) Error() string {
	return fmt.Sprintf("duplicate key value violates unique constraint %q", e.ConstraintName)
}

func TestADatabaseErrorKeepsItsWording(t *testing.T) {
	pair := masker(t).Difference(compare.Difference{Kind: compare.ErrorDiffers, Control: constraintError{"unique_email_key"}})
	expect(t, pair.Control, `duplicate key value violates unique constraint "<m>"`)
}

func TestATokenInALinkIsHiddenWhereverItStands(t *testing.T) {
	m := masker(t)
	for path, want := range map[string]string{
		"/r/Zk3pQ9sEKRETx81LmN0aB/go":                       "/r/<s>/go",
		"/verify/" + strings.Repeat("0a1b", 10):             "/verify/<s>",
		"/account/confirm-change/a1b2c3d4":                  "/account/confirm-change/<s>",
		"/invite/550e8400-e29b-41d4-a716-446655440000":      "/invite/<s>",
		"/orders/550e8400-e29b-41d4-a716-446655440000/undo": "/orders/550e8400-e29b-41d4-a716-446655440000/undo",
		"/products/Blue-Mug-2024-edition":                   "/products/Blue-Mug-2024-edition",
		"/verify/12/finished":                               "/verify/12/finished",
	} {
		expect(t, m.URL(&url.URL{Path: path}), want)
		expect(t, m.Label("Location", "https://example.com"+path), "https://example.com"+want)
		expect(t, m.Message("GET "+path+": refused"), "GET "+want+": refused")
	}
}
