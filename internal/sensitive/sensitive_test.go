package sensitive

import (
	"strings"
	"testing"
)

func TestNamesAreReadInAnyStyle(t *testing.T) {
	for class, names := range map[Class]string{
		Secret: `Password passwordHash DB_PASSWORD dbpassword APIKey api-keys X-Api-Key apikey Set-Cookie Authorization
			refreshTokens OTPs PIN SessionID client_secret CVV2 パスワード 暗証番号`,
		Personal: `Name firstName SURNAME Filename FileName e-mail EMails PhoneNumber tel2 Addresses RemoteAddr ZIPCode DOB
			DateOfBirth card_no IPs TokenCount token_type X-Forwarded-For ShipTo BillToAttn allergies allergens IMEI 氏名 お届け先住所 ﾊﾟｽ名`,
		Roles:    `Users customers wives TotalsByUser`,
		Role:     `Customer created_by spouse SignedBy prescription next_of_kin mother_maiden Approver assigned_to uploaded_by`,
		Harmless: `ID Hostname HostName Namespace Key SKU Shipping Hotel Spin Page Discard Company CustomerID UserAgent Passed SortedBy OrderBy Parent prescription_status paid_by 数量`,
	} {
		for name := range strings.FieldsSeq(names) {
			if got := Name(name); got != class {
				t.Errorf("%s: got class %d, want %d", name, got, class)
			}
		}
	}
	if n := testing.AllocsPerRun(10, func() { Field("UnitPriceInYen", `json:"unit_price"`) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

// In these texts «» surround what must be found.
var marked = []string{
	`to «a.b+c@example.co.jp», «ｔａｒｏ＠ｅｘａｍｐｌｅ．ｊｐ» and <«o'b@example.com»>.`,
	`«"a b"@example.com» «a%40example.com»`,
	`«090-1234-5678»、«０３−１２３４−５６７８»、«09012345678»、«(03) 1234-5678»、«0120ー123ー456»`,
	`«+81 90 1234 5678»; «+1 (415) 555-0100»; «415.555.0100»; «+442079460000»; «+81(0)3-1234-5678»`,
	`«4111111111111111», «4111 1111 1111 1112», «3782-822463-10005», «４１１１１１１１１１１１１１１１»`,
	`order 12 «090-1234-5678» 3 times`,
	`Bearer «abc.def» or basic «dTpw» or «eyJhbGciOiJub25lIn0.eyJhIjoxfQ.» or «sk_live_0123456789abcdef»`,
	`missing bearer token, basic plan`,
	`redis://«:p#w@host»:6379/0 and «root:pw@tcp»(db)/x`,
	`/a?page=2&access_token=«a,b»&sig=«c»&n=1`,
	`host=db password=«a&b» sslmode=off`,
	`{"password": "«a\"b»", "auth": «{"k":"}"}», "n": 1}`,
	`"{\"token\":\"«abc»\",\"n\":1}"`,
	`<password>«a b»</password> パスワード=«あいう»`,
	"Cookie: «a=b; c=d»\nVary: *",
	`«-----BEGIN RSA PRIVATE KEY----- abc »-----END RSA PRIVATE KEY-----`,
	`SKU-12 invalid_request 2024-01-02T03:04:05.012345678+09:00 01-02-2024 15:04 1700000000000 0.0123456789 +1234567.89`,
	`00000000-0000-4000-8000-000000000001 12345678-0901-2345-6789-012345678901 da39a0901234567855bfef95601890afd80709ab`,
	`192.168.100.200 golang.org/x/text@v0.44.0 auth.go:12 user:42 user=42 https://example.com:8080/a`,
}

func TestFindReturnsExactlyTheSensitiveParts(t *testing.T) {
	for _, want := range marked {
		text := strings.NewReplacer("«", "", "»", "").Replace(want)
		if got := Replace(text, Find(text), func(part string, _ Class) string { return "«" + part + "»" }); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
}

func TestProseIsToldFromCodes(t *testing.T) {
	for text, want := range map[string]bool{
		"two words": true, "José": true, "a,b": true, "<b>x</b>": true, "\xff": true, "a\tb": true, "123 45": true,
		"SKU-12\n": false, "¥1,200": false, "a/b.c": false, "2024-01-02 03:04:05.5 +0900 JST": false, "": false,
	} {
		if Prose(text) != want {
			t.Errorf("Prose(%q) is not %v", text, want)
		}
	}
}

// A finder that took quadratic time would stand out on these.
func BenchmarkFindInRepetitiveText(b *testing.B) {
	for _, unit := range repetitive {
		text := strings.Repeat(unit, 1<<18/len(unit))
		b.Run(unit, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				FindInMessage(text)
			}
		})
	}
}

var repetitive = []string{
	"a", "1", "1 ", "1-", "a@", `"@`, "@tcp(", "a://", "://a:", "eyJ", "bearer ", "basic a", "name=", "name=a ", "a=", " ", `\`, "pin=a,",
	`pin=a"`, "<pin>", `"`, "'a", "%41", ")=(", "Ab ", "語", "pin: ", "pin=a&", "user=1 ", "-----BEGIN ", "「", "abcdefab-",
}

func FuzzSpansAreOrderedAndInsideTheText(f *testing.F) {
	for _, text := range append(repetitive, marked...) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		Name(text)
		Prose(text)
		Structural(text)
		for _, spans := range [][]Span{Find(text), FindCredentials(text), FindInMessage(text)} {
			end := -1
			for _, s := range spans {
				if s.Start <= end || s.End <= s.Start || s.End > len(text) || s.Class < Personal {
					t.Fatalf("%q: %v", text, spans)
				}
				end = s.End
			}
		}
		if planted := text + " zq9@example.com"; strings.Contains(Replace(planted, Find(planted), func(string, Class) string { return "" }), "zq9@") && !strings.Contains(text, "zq9") {
			t.Fatalf("%q hides the address after it", text)
		}
	})
}
