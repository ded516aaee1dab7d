package mask_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/penguin/penguin/compare"
	_ "github.com/penguin/penguin/internal/testseed"
)

// plant is personal data, and a part of it that must never be seen.
type plant struct{ text, telltale string }

var (
	// These are recognised wherever they stand.
	patterned = []plant{
		{"zq.taro@example.com", "zq.taro"}, {"090-7654-3219", "7654-3219"}, {"０９０７６５４３２１９", "７６５４"},
		{"+44 20 7946 0958", "7946 0958"}, {"4111 1111 1111 1111", "1111 1111"}, {"5555555555554444", "555555554444"},
		{"Bearer zq81xk", "zq81xk"}, {"eyJhbGciOiJub25lIn0.eyJ6cSI6MX0.", "J6cSI6"}, {"https://u:zqpw@db/", "zqpw"},
		{"password=zqpw", "zqpw"}, {"山田太郎", "山田"}, {"Taro Yamada", "Yamada"},
	}
	// These only by the name above them.
	bare           = []plant{{"zqtaro", "zqtaro"}, {"Zq-77", "Zq-77"}, {"987654321", "987654321"}}
	sensitiveNames = []string{"password", "FirstName", "EMAIL_ADDRESSES", "x-api-key", "tel", "氏名", "暗証番号"}
)

type record struct {
	ID    int
	inner any
}

type tagged struct {
	X any `penguin:"mask"`
}

func (t tagged) String() string { return fmt.Sprint(t.X) }

// bury wraps v in random containers. Once JSON has been made, v may be cut.
func bury(t *rapid.T, v any) any {
	for range rapid.IntRange(0, 5).Draw(t, "depth") {
		switch inner := v; rapid.IntRange(0, 6).Draw(t, "container") {
		case 0:
			v = []any{1, inner, "SKU-1"}
		case 1:
			v = object{"k": inner}
		case 2:
			v = &record{1, inner}
		case 3:
			v = &inner
		case 4:
			v = [1]any{inner}
		default:
			// Tags do not survive encoding.
			if data, err := json.Marshal(inner); err == nil && !strings.Contains(string(data), `"X"`) && data[0] != '"' {
				if v = string(data); rapid.Bool().Draw(t, "cut") {
					v = string(data[:len(data)-1])
				}
			}
		}
	}
	return v
}

func TestPlantedDataIsNeverShown(t *testing.T) {
	m := masker(t)
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			p := rapid.SampledFrom(patterned).Draw(t, "plant")
			padded := strings.Repeat("x/", rapid.IntRange(0, 600).Draw(t, "padding")) + p.text
			link := &url.URL{Path: "/a/" + strings.ReplaceAll(p.text, "/", ""), RawQuery: url.Values{"q": {p.text}, p.text: {"1"}}.Encode()}
			path := root.Field("Stock").Key(p.text)
			shown := []string{m.Label("k", p.text), m.Message(padded + " failed"), m.Path(path), m.Path(root.Field(p.text)), m.Pattern(root.Field(p.text).Pattern())}
			if !strings.Contains(p.text, "://") {
				shown = append(shown, m.URL(link))
			}
			carriers := []any{p.text, padded, []byte(padded), map[string]int{p.text: 1}, errors.New(padded), object{"k": p.text}}
			if rapid.Bool().Draw(t, "by name") {
				shown, p = nil, rapid.SampledFrom(bare).Draw(t, "bare")
				name := rapid.SampledFrom(sensitiveNames).Draw(t, "name")
				carriers = []any{object{name: bury(t, p.text)}, object{name: object{p.text: 1}}, tagged{bury(t, p.text)}}
				path = root.Key(name).Key(p.text)
				shown = append(shown, show(m, root.Key(name).Index(1), bury(t, p.text)))
			}
			value := bury(t, rapid.SampledFrom(carriers).Draw(t, "carrier"))
			shown = append(shown, show(m, nil, value), fmt.Sprint(m.Difference(compare.Difference{Path: path, Control: value, Candidate: "a"})))
			shown = append(shown, m.Knowing([]object{{"name": p.text}}).Message("no stock for "+p.text))
			for _, text := range shown {
				if strings.Contains(text, p.telltale) || text == "" || strings.ContainsAny(text, "\n\r") {
					t.Fatalf("%q in %q", p.telltale, text)
				}
			}
		}
	})
	if m.Faults() != 0 {
		t.Errorf("%d faults", m.Faults())
	}
}

func FuzzNoTextMakesTheMaskerFail(f *testing.F) {
	for _, text := range []string{`{"name":["a",{"pin":1}]}`, `(a).b["c"][*].**`, "//u@h/p?a=b#c", "[", `"a`} {
		f.Add(text)
	}
	m := masker(f)
	f.Fuzz(func(t *testing.T, text string) {
		link, _ := url.Parse(text)
		pair := m.Difference(compare.Difference{Path: root.Key(text), Control: text, Candidate: text[len(text)/2:]})
		shown := fmt.Sprint(pair, m.Knowing(text).Message(text), m.Pattern(text), m.Label(text, text), m.URL(link))
		if m.Faults() != 0 || strings.ContainsAny(shown, "\n\x1b\u202e") || shown != strings.ToValidUTF8(shown, "") {
			t.Fatalf("%d faults, %q", m.Faults(), shown)
		}
	})
}
