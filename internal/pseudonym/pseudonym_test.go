package pseudonym_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"mime/multipart"
	"net/http"
	"net/mail"
	"net/netip"
	"net/url"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"pgregory.net/rapid"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/codec"
	"github.com/penguin/penguin/internal/pseudonym"
	"github.com/penguin/penguin/internal/sensitive"
	_ "github.com/penguin/penguin/internal/testseed"
	"github.com/penguin/penguin/internal/testvalue"
	"github.com/penguin/penguin/mask"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var values = must(codec.New(codec.Options{}))

type failer interface{ Fatalf(string, ...any) }

// masked returns v as it comes back from a masked file, which must pass the audit.
func masked[T any](t failer, v T, rules ...mask.Rule) (back T, file string) {
	n, m := must(codec.Encode(values, v)), must(mask.New(rules...))
	receipt, err := must(pseudonym.New(m, []byte("key"))).Case([]pseudonym.Part{{Node: &n}})
	if err != nil {
		t.Fatalf("%v", err)
	}
	file = string(codec.Marshal(&n))
	n = must(codec.Parse([]byte(file)))
	if err := values.Decode(&n, &back); err != nil {
		t.Fatalf("%v in %s", err, file)
	}
	if findings := pseudonym.Audit(m, []pseudonym.Part{{Node: &n}}, receipt); len(findings) > 0 {
		t.Fatalf("false alarms %v in %s", findings, file)
	}
	return back, file
}

func packed(text string) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(io.WriteString(w, text))
	w.Close()
	return out.Bytes()
}

func unpacked(data []byte) string {
	return string(must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(data))))))
}

type person struct{ FirstName, LastName, Email, Phone string }

func derive(p person) map[string]string {
	return map[string]string{
		"a": "Dear " + p.FirstName, "b": p.FirstName + " " + p.LastName, "c": strings.ToUpper(p.LastName), "d": p.LastName + p.FirstName,
		"e": p.LastName + "様", "f": "https://api.example.com/v1/users?email=" + url.QueryEscape(p.Email) + "&q=" + url.QueryEscape(p.LastName),
		"g": string(must(json.Marshal(map[string]any{"to": p.Email, "n": 3, "state": "paid"}))), "h": strings.ReplaceAll(p.Phone, "-", ""),
		"i": "cache:" + p.Email, "j": "/tags/" + url.PathEscape(p.FirstName), p.Email: "200 OK",
	}
}

func TestWhatCodeDerivesFromAMaskedValueStillReplays(t *testing.T) {
	type call struct {
		In  person
		Out map[string]string
	}
	for _, p := range []person{
		{"Taro", "Yamada", "taro.yamada@example.com", "090-1234-5678"}, {"太郎", "山田", "t@example.co.jp", "03-1234-5678"},
		{"Иван", "Петров", "ivan@example.com", "090-1234-5678"}, {"José", "Müller", "jm+x@example.com", "090-1234-5678"},
	} {
		got, _ := masked(t, call{p, derive(p)})
		if d := compare.Values(got.Out, derive(got.In)); !d.Equal() || got.In.FirstName == p.FirstName {
			t.Errorf("%v became %v: %v", p, got.In, d)
		}
	}
}

func TestAMessageRenamesNoRouteOrParameter(t *testing.T) {
	type call struct{ Request, Message string }
	for _, c := range []call{
		{"/products/7", "Product not found"},
		{"/order/7?status=pending", "Your Order is Pending approval"},
		{"/vouchers/7", "Voucher Not Found"},
		{"/boxes?depth=99", "Depth is too large"},
		{"/boxes/1", "Box is full"},
		{`{"vat_rate":0}`, "unknown VAT rate"},
		{`{"in_stock":0}`, "Out of Stock"},
		{`{"doctor_id":7}`, "Doctor is booked"},
		{"/vouchers/7?express=1", "Voucher redeemed"},
		{"/quote?express=1", "Express delivery"},
		{"/users/search", "nobody there"},
	} {
		if got, _ := masked(t, c); got.Request != c.Request {
			t.Errorf("%q became %q", c, got)
		}
	}
}

func TestANameInProseIsFollowedIntoKeysSlugsAndPaths(t *testing.T) {
	type call struct{ Copy, Message string }
	for name, messages := range map[string][]string{
		"leopoldine": {
			"Leopoldine is away", "Leopoldine not found", "Leopoldine voted", "Leopoldine's Workspace", "Leopoldine’s projects",
			"Leopoldine, your parcel is here", "Leopoldine de Souza", "ask Leopoldine first",
		},
		"tanaka": {"Tanaka様 ご注文", "Tanaka-san paid"},
		"sato":   {"TRANSFER FROM SATO YUKI", "Transfer from SATO YUKI", "SATO is away"},
		"fields": {"Interview with Sally Fields", "Sally Fields"},
		"stock":  {"Call Mr. Stock today"},
		"doctor": {"Seen by Amit Doctor"},
		"uri":    {"Paid by Uri Geller"},
		"son":    {"Son Jiwoo called"},
	} {
		for _, message := range messages {
			for form := range strings.FieldsSeq(`/p/NAME /p/NAME-wedding /p?u=NAME /p?NAME /p?share[NAME]=40 /p?NAME_x=1
				{"NAME":1} {"votes":{"NAME_x":1}} {"home/NAME/cv.pdf":1} NAMEs-workspace /boards/NAMEs-wedding NAME99 NAMEsmith`) {
				if len(name) < 4 && (strings.Contains(form, "NAMEs") || form == "NAME99") {
					continue // too short to be looked for inside other words
				}
				if _, file := masked(t, call{strings.ReplaceAll(form, "NAME", name), message}); strings.Contains(strings.ToLower(file), name) {
					t.Errorf("%s with %q: %s", form, message, file)
				}
			}
		}
	}
}

func TestKeysThatSpeakOfHealthAreData(t *testing.T) {
	type record struct{ Diagnosis, Personal map[string]int }
	got, file := masked(t, record{
		map[string]int{"hiv_medication": 1, "hiv_status": 1, "peanut_allergy": 1, "code": 1},
		map[string]int{"peanutAllergy": 1, "HIV_DIAGNOSIS": 1, "allergies": 1, "diagnosis_code": 1, "emergency_phone": 1},
	})
	if regexp.MustCompile(`(?i)hiv|peanut`).MatchString(file) {
		t.Error(file)
	}
	if got.Diagnosis["code"] == 0 || got.Personal["allergies"] == 0 || got.Personal["diagnosis_code"] == 0 || got.Personal["emergency_phone"] == 0 {
		t.Errorf("a label was renamed: %s", file)
	}
}

func TestANameBesideARoleIsData(t *testing.T) {
	type record struct {
		Name, Ref string
		Contacts  map[string]int
		ShipTo    struct{ First string }
	}
	labels := []string{"owner", "account_owner", "createdBy", "next_of_kin"}
	r := record{Name: "Joyce Brothers", Ref: "/users/brothers", Contacts: map[string]int{"leopoldine_owner": 1, "LeopoldineSister": 1, "leopoldine_created_by": 1}}
	r.ShipTo.First = "Fenwicke"
	for _, label := range labels {
		r.Contacts[label] = 1
	}
	got, file := masked(t, r)
	if regexp.MustCompile(`(?i)leopoldine|brothers|fenwicke`).MatchString(file) {
		t.Error(file)
	}
	for _, label := range labels {
		if got.Contacts[label] == 0 {
			t.Errorf("%s was renamed: %s", label, file)
		}
	}
}

func TestAPseudonymThatSpellsAFieldNameByChanceRaisesNoAlarm(t *testing.T) {
	visits := map[string]int{}
	for r := rune(0x4e00); r <= 0x9fa5; r++ {
		if name := string(r); !strings.Contains("名姓様殿", name) { // these would stay as they are
			visits[name] = 7
		}
	}
	if got, _ := masked(t, visits); got["名"] != 7 {
		t.Error("no pseudonym spells a field name, so nothing was tested")
	}
}

func TestPseudonymsKeepTheirFormat(t *testing.T) {
	for text, pattern := range map[string]string{
		"Mc Donald-Smith\t": `^[A-Z][a-z] [A-Z][a-z]{5}-[A-Z][a-z]{4}\t$`, "やまだ　タロー": `^\p{Hiragana}{3}　\p{Katakana}{2}ー$`, "林": `^\p{Han}$`,
		"Ａｂ１": `^[Ａ-Ｚ][ａ-ｚ][０-９]$`, "김민수": `^\p{Hangul}{3}$`, "Νίκος": `^\p{Greek}{5}$`, "محمد": `^\p{Arabic}{4}$`, "090-1234-5678": `^0\d\d-\d{4}-\d{4}$`,
		"deadbeef01": `^[a-f]{8}\d\d$`, "1990-01-31": `^19\d\d-[01]\d-[0-3]\d$`,
	} {
		if got, _ := masked(t, person{FirstName: text}); got.FirstName == text || !regexp.MustCompile(pattern).MatchString(got.FirstName) {
			t.Errorf("%q became %q", text, got.FirstName)
		}
	}
	type record struct {
		Contact, Note, Password string
		Age                     [4]int8
		Salary                  decimal.Decimal
		Pin                     uint64
		Birthday                time.Time
		IP                      netip.Prefix
		Count                   int
	}
	want := record{"a.b@example.com", "4111 1111 1111 1111", "!!??", [4]int8{127, -128, 7, 42}, decimal.RequireFromString("1234.50"), math.MaxUint64,
		time.Date(1990, 1, 31, 0, 0, 0, 0, time.UTC), netip.MustParsePrefix("192.168.10.7/24"), 42}
	got, file := masked(t, want)
	if _, err := mail.ParseAddress(got.Contact); err != nil || !sensitive.Card(strings.ReplaceAll(got.Note, " ", "")) || got.Age[0] < 100 || got.Age[1] > -100 || got.Count != 42 {
		t.Errorf("a format was lost:\n%s", file)
	}
	if d := compare.Values(want, got); d.Total < 11 {
		t.Errorf("something was kept:\n%s", file)
	}
}

func TestNoTwoValuesShareAPseudonym(t *testing.T) {
	var want struct{ Names []string }
	for i := 1; i < 1296; i++ {
		want.Names = append(want.Names, strconv.FormatInt(int64(i), 36))
	}
	got, _ := masked(t, want)
	seen := map[string]bool{}
	for i, name := range got.Names {
		if seen[name] || name == want.Names[i] {
			t.Errorf("%s became %s", want.Names[i], name)
		}
		seen[name] = true
	}
}

func TestCompoundsAndPlainWordsShareNoPseudonym(t *testing.T) {
	var want struct{ Names []string }
	for _, first := range "あいうえおかきくけこ" { // each is also a part of other names
		want.Names = append(want.Names, string(first))
	}
	for first := 'ぁ'; first < 'ぽ'; first++ {
		for second := 'ぁ'; second < 'だ'; second++ {
			want.Names = append(want.Names, string([]rune{first, second}))
		}
	}
	got, _ := masked(t, want)
	seen := map[string]bool{}
	for i, name := range got.Names {
		if seen[name] || name == want.Names[i] {
			t.Errorf("%s became %s", want.Names[i], name)
		}
		seen[name] = true
	}
}

func TestOnlyHiddenBytesOfAFormatChange(t *testing.T) {
	type exchange struct {
		Header map[string][]string
		Body   []byte
		Packed []byte
		Query  string `penguin:"sql"`
	}
	const body = "{ \"name\" : \"\\u5c71\\u7530\",\n\t\"n\":1.0, \"path\":\"a\\/b\", \"address\":{\"postal_code\":\"123\"} }\n"
	jwt := "eyJhbGciOiJub25lIn0." + base64.RawURLEncoding.EncodeToString([]byte(`{"email":"a@example.com"}`)) + ".c2ln"
	got, _ := masked(t, exchange{
		map[string][]string{"Set-Cookie": {"sid=xyz; Path=/; HttpOnly"}, "Authorization": {"Bearer " + jwt}, "Content-Type": {"text/html; charset=utf-8"}},
		[]byte(body), packed(body), "SELECT name FROM users WHERE email = $1 AND nick = 'o''neil' AND age = 42 LIMIT 10",
	})
	bodyPattern := `^\{ "name" : "\\u....\\u....",\n\t"n":1\.0, "path":"a\\/b", "address":\{"postal_code":"\d{3}"\} \}\n$`
	for text, pattern := range map[string]string{
		string(got.Body): bodyPattern, unpacked(got.Packed): bodyPattern, got.Header["Set-Cookie"][0]: `^sid=[a-z]{3}; Path=/; HttpOnly$`,
		got.Header["Content-Type"][0]: `^text/html; charset=utf-8$`, got.Query: `^SELECT name FROM users WHERE email = \$1 AND nick = '.''....' AND age = \d\d LIMIT 10$`,
		string(must(base64.RawURLEncoding.DecodeString(strings.Split(got.Header["Authorization"][0], ".")[1]))): `^\{"email":".@.{7}\....\"\}$`,
	} {
		if !regexp.MustCompile(pattern).MatchString(text) || regexp.MustCompile(`5c71|xyz|neil|= 42|example`).MatchString(text) {
			t.Errorf("got %s, want %s", text, pattern)
		}
	}
}

const boundary = "----WebKitFormBoundary7MA4YWxkTrZu0gW"

func upload(name, filename, content string) string {
	var body strings.Builder
	w := multipart.NewWriter(&body)
	must(0, errors.Join(w.SetBoundary(boundary), w.WriteField("name", name), w.WriteField("state", "paid")))
	must(io.WriteString(must(w.CreateFormFile("doc", filename)), content))
	w.Close()
	return body.String()
}

func TestAMaskedUploadCanStillBeRead(t *testing.T) {
	type request struct {
		Header http.Header
		Body   string
	}
	for _, content := range []string{"okonkwo", "\x89PNG\x00okonkwo"} {
		want := request{http.Header{"Content-Type": {"multipart/form-data; boundary=" + boundary}}, upload("suzuki", "zebedee.png", content)}
		got, _ := masked(t, want)
		_, parted, _ := strings.Cut(got.Header.Get("Content-Type"), "boundary=")
		form := must(multipart.NewReader(strings.NewReader(got.Body), parted).ReadForm(1 << 20))
		if file := form.File["doc"][0]; form.Value["state"][0] != "paid" || len(form.Value["name"][0]) != 6 || !strings.HasSuffix(file.Filename, ".png") ||
			len(got.Body) != len(want.Body) || regexp.MustCompile(`suzuki|zebedee|okonkwo`).MatchString(got.Body) {
			t.Errorf("got %q", got.Body)
		}
	}
}

func TestMaskedXMLCanStillBeRead(t *testing.T) {
	got, _ := masked(t, `<?xml version="1.0" encoding="UTF-8"?>
<s:Order xmlns:s="urn:shop" by='okonkwo'><Gift/><Name>O&apos;Suzuki</Name><!-- zebedee --><Ref><![CDATA[<oakshott>]]></Ref><td>山田</td><td>okonkwo=1</td><山田/><Quantity>12</Quantity></s:Order>`)
	var order struct {
		XMLName  xml.Name `xml:"urn:shop Order"`
		Name     string
		Quantity int
	}
	if err := xml.Unmarshal([]byte(got), &order); err != nil || order.Quantity != 12 || strings.Index(order.Name, "'") != 1 ||
		regexp.MustCompile(`okonkwo|Suzuki|zebedee|oakshott|山田`).MatchString(got) {
		t.Errorf("got %s, %v", got, err)
	}
}

var hidingPlaces = []func(string) any{
	func(s string) any { return s },
	func(s string) any { return []byte(s) },
	func(s string) any { return map[string]int{s: 1} },
	func(s string) any { return map[[1]string]int{{s}: 1} },
	func(s string) any { return "id-" + strings.ToUpper(s) + "x" },
	func(s string) any { return fmt.Errorf("load: %w", errors.New("no stock for "+s)) },
	func(s string) any {
		return &url.Error{Op: "Get", URL: "https://example.com/a/" + url.PathEscape(s), Err: io.EOF}
	},
	func(s string) any { return "a=1&q=" + url.QueryEscape(s) },
	func(s string) any { return must(url.Parse("https://example.com/?q=" + url.QueryEscape(s))) },
	func(s string) any { return map[string][]string{"Cookie": {"a=" + url.QueryEscape(s)}, "X-Trace": {s}} },
	func(s string) any { return `{"a":[` + strconv.QuoteToASCII(s) + `],` + strconv.Quote(s) + `:1}` },
	func(s string) any { return `{"a":` + strconv.Quote(`{"b":`+strconv.QuoteToASCII(s)+`}`) + `}` },
	func(s string) any { return `{"cut off":` + strconv.QuoteToASCII(s) },
	func(s string) any { return "<p>" + s + "</p>" },
	func(s string) any { return `<a b="` + s + `"><!--` + s + `--><![CDATA[` + s + `]]></a>` },
	func(s string) any { return upload(s, s, s) },
	func(s string) any { return packed(`["` + s + `"]`) },
	func(s string) any { return []byte("\x00\x01" + s) },
	func(s string) any { return [32]byte(append([]byte(s), make([]byte, 32)...)) },
	func(s string) any { return errors.New(strings.Repeat("x ", 9000) + s) },
}

// readable gathers all text in a tree, decoded in every way.
func readable(n *codec.Node, out *strings.Builder) {
	text := n.Name + " " + n.Text
	if strings.HasPrefix(n.Text, "\x1f\x8b") {
		text = unpacked([]byte(n.Text))
	}
	out.WriteString(strings.ToLower(strings.ReplaceAll(text, `\\`, `\`)) + "\n")
	for i := range n.Items {
		readable(&n.Items[i], out)
	}
}

func TestPlantedDataIsNowhereInTheFile(t *testing.T) {
	planted := []string{"Yamashita", "hanako.s@example.org", "佐々木", "さくらこ", "080-9876-5432", "4242424242424242", "Zoë Quill", "東京都港区芝公園4-2-8"}
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.SampledFrom(planted).Draw(t, "value")
		c := []any{testvalue.Draw(t).Build().Interface()}
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(hidingPlaces)-1), 1, 6).Draw(t, "places") {
			c = append(c, hidingPlaces[i](value))
		}
		_, file := masked(t, append(c, map[string]string{rapid.SampledFrom([]string{"full_name", "住所", "token"}).Draw(t, "field"): value}))
		var all strings.Builder
		readable(new(must(codec.Parse([]byte(file)))), &all)
		for _, word := range append(regexp.MustCompile(`\pL{3,}`).FindAllString(strings.TrimSuffix(value, "@example.org"), -1), value) {
			for _, spelt := range []string{word, url.QueryEscape(word), strings.Trim(strconv.QuoteToASCII(word), `"`), fmt.Sprintf("%x", word)} {
				if strings.Contains(all.String(), strings.ToLower(spelt)) {
					t.Fatalf("%s is in\n%.3000s", spelt, file)
				}
			}
		}
	})
}

func TestTheValueOfASensitivePairIsHidden(t *testing.T) {
	_, cookie := masked(t, &http.Cookie{Name: "theme", Value: "hunter1"})
	_, pairs := masked(t, []struct{ Key, Value string }{{"password", "hunter1"}, {"colour", "blue"}})
	if strings.Contains(cookie+pairs, "hunter") || !strings.Contains(pairs, "blue") {
		t.Errorf("got %s%s", cookie, pairs)
	}
	got, _ := masked(t, `[{"name":"password","value":"hunter1"},{"Value":["hunter2"],"x":{"key":1},"type":"phone"},{"key":"colour","value":"blue"}]`)
	if strings.Contains(got, "hunter") || !strings.Contains(got, `{"key":"colour","value":"blue"}`) {
		t.Errorf("got %s", got)
	}
}

func TestRulesApplyAndAFailureYieldsNothing(t *testing.T) {
	type record struct {
		Name, Code string
		Flag       bool
	}
	if got, _ := masked(t, record{"Blue Widget", "SKU-12", true}, mask.Reveal("Name"), mask.Hide("Code", "Flag")); got.Name != "Blue Widget" || got.Code == "SKU-12" || got.Flag {
		t.Errorf("got %v", got)
	}
	run := func(v any, key string, rules ...mask.Rule) (codec.Node, pseudonym.Receipt, error) {
		n := must(values.Encode(reflect.ValueOf(v)))
		receipt, err := must(pseudonym.New(must(mask.New(rules...)), []byte(key))).Case([]pseudonym.Part{{Node: &n}})
		return n, receipt, err
	}
	if n, _, err := run(record{Code: "x"}, "k", mask.HideFunc(func(compare.Path, string) bool { panic("x") })); err == nil || n.Kind != codec.Null {
		t.Errorf("got %v, %v", n, err)
	}
	if _, receipt, err := run(record{Code: "SKU-12"}, "k"); receipt != "" || err != nil {
		t.Errorf("nothing was hidden, but got %q, %v", receipt, err)
	}
	a, _, _ := run(record{Name: "Yamashita"}, "one")
	if b, _, _ := run(record{Name: "Yamashita"}, "two"); codec.Equal(&a, &b) {
		t.Error("the key makes no difference")
	}
}

func TestAuditFindsWhatWasNotMasked(t *testing.T) {
	n := must(codec.Parse([]byte(`{"Name": "Taro", "Note": "ask Hanako Sato", "Reason": "out of stock", "Code": "SKU-1",
		"Body": "{\"to\":\"a@example.com\"}", "Raw": {"$base64": "/w=="}, "Token": "abc"}`)))
	var paths []string
	for _, f := range pseudonym.Audit(nil, []pseudonym.Part{{At: compare.Part("input"), Node: &n}}, "") {
		paths = append(paths, strings.TrimPrefix(f.Path, "(input)."))
	}
	if got := strings.Join(paths, " "); got != "Name Note Body[*] Raw Token" {
		t.Errorf("got %s", got)
	}
}

func FuzzAnyTextCanBeMasked(f *testing.F) {
	for _, place := range hidingPlaces[:16] {
		f.Add("Zoë 山田 1990-01-02", fmt.Sprint(place("Zoë")))
	}
	m := must(pseudonym.New(nil, []byte("key")))
	f.Fuzz(func(t *testing.T, name, text string) {
		n := must(codec.Encode(values, map[string]any{"name": name, "text": text, "cookie": text, "failure": errors.New(text)}))
		if _, err := m.Case([]pseudonym.Part{{Node: &n}}); err != nil {
			if strings.Contains(err.Error(), "panicked") {
				t.Fatal(err)
			}
			return
		}
		if got := n.Get("text"); got != nil && strings.HasPrefix(text, "{") && codec.IsText(text) && json.Valid([]byte(text)) && !json.Valid([]byte(got.Text)) {
			t.Fatalf("%q became %q", text, got.Text)
		}
	})
}
