package jsonvalue

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"pgregory.net/rapid"

	_ "github.com/penguin/penguin/internal/testseed"
)

var verdicts = []struct {
	a, b  string
	equal bool
}{
	{`{"a":1,"b":[true,null]}`, " {\"b\" : [ true , null ] ,\r\n\t\"a\" : 1 } ", true},
	{"\uFEFF[1]", `[1]`, true},
	{`9007199254740992`, `9007199254740993`, false},
	{`0.1`, `0.10000000000000001`, false},
	{`[1.0,1,10e-1,-0,0e9]`, `[1,1e0,0.1E+1,0,0.0]`, true},
	{`1e999999999`, `10e999999998`, true},
	{`1e999999999`, `1e999999998`, false},
	{`1e-999999999`, `0`, false},
	{`1e18446744073709551616`, `1`, false},
	{`1`, `"1"`, false},
	{`true`, `false`, false},
	{`{"a":null}`, `{}`, false},
	{`{"a":null}`, `{"b":null}`, false},
	{`[]`, `{}`, false},
	{`[]`, `null`, false},
	{`[1,2]`, `[2,1]`, false},
	{`[[1],2]`, `[[1,2]]`, false},
	{`{"a":1,"a":2}`, `{"a":2}`, false},
	{`{"a":1,"a":1}`, `{"a":1}`, false},
	{`{"a":1,"a":2}`, `{"a":2,"a":1}`, false},
	{`{"a":1,"a":2}`, `{"a":[1,2]}`, false},
	{`{"a":1,"a":1,"b":1}`, `{"b":1,"b":1,"a":1}`, false},
	{`{"a":1,"b":0,"a":2}`, `{"b":0,"\u0061":1,"a":2}`, true},
	{`"é😀/\n\"\\"`, `"\u00E9\ud83d\uDE00\/\u000a\u0022\u005c"`, true},
	{`"é"`, `"e\u0301"`, false},
	{`"\\n"`, `"\n"`, false},
	{`"\ud800"`, `"\uD800"`, true},
	{`"\ud800"`, `"\ud801"`, false},
	{`"\ud800"`, `"\ufffd"`, false},
	{`"\ud800\u0041"`, `"\ud800A"`, true},
	{`"\ud800\ud83d\ude00"`, `"\ud800😀"`, true},
	{`{"\u0061":1,"a":2}`, `{"a":2,"\u0061":1}`, false},
	{`[1,true]`, `[12,true]`, false},
	{`{"\udc00":1}`, `{"\udc01":1}`, false},
}

func TestDocumentsAreEqualByMeaning(t *testing.T) {
	for _, v := range verdicts {
		if got := verdict(t, []byte(v.a), []byte(v.b)); got != v.equal {
			t.Errorf("Equal(%s, %s) = %v", v.a, v.b, got)
		}
	}
}

// verdict returns what Equal says, after holding it against the trees and against itself reversed.
func verdict(t interface{ Fatalf(string, ...any) }, a, b []byte) bool {
	before := string(a) + string(b)
	equal, err := Compare(a, b, nil)
	reversed, _ := Compare(b, a, nil)
	x, _ := Parse(a)
	y, _ := Parse(b)
	if err != nil || equal != reversed || equal != reflect.DeepEqual(x, y) || before != string(a)+string(b) {
		t.Fatalf("%s and %s: Equal = %v, %v; reversed %v; trees %#v and %#v", a, b, equal, err, reversed, x, y)
	}
	_, _ = Compare(a, b, func(trees *Trees) {
		if reflect.DeepEqual(trees.A, trees.B) {
			t.Fatalf("%s and %s: the difference was elided", a, b)
		}
		if trees.Complete(); !reflect.DeepEqual([]any{x, y}, []any{trees.A, trees.B}) {
			t.Fatalf("%s and %s: completed to %#v and %#v", a, b, trees.A, trees.B)
		}
	})
	return equal
}

func TestCanonicalNumbersStayReadable(t *testing.T) {
	for text, want := range map[string]Number{
		"1.25e3": "1250", "125e-1": "12.5", "-0.00100": "-0.001", "-0.0e5": "0", "1e20": "100000000000000000000",
		"1e21": "1e+21", "15e-41": "1.5e-40", "123456789012345678901234567890": "123456789012345678901234567890",
		"0.1e1000000000000000000": "1e+999999999999999999", "100e-100000000000000000001": "1e-99999999999999999999",
		"10e99999999999999999999": "1e+100000000000000000000", "1e-0000000000000000000000001": "0.1",
	} {
		if got, err := Parse([]byte(text)); got != want {
			t.Errorf("Parse(%s) = %v, %v; want %s", text, got, err, want)
		}
	}
	if f, ok := Number("12.5").Float64(); f != 12.5 || !ok {
		t.Errorf("Float64 = %v, %v", f, ok)
	}
	if _, ok := Number("1e+999").Float64(); ok {
		t.Error("1e+999 fits a float64")
	}
}

func TestInvalidJSONIsAnErrorEvenWhenBothSidesAreTheSame(t *testing.T) {
	for _, c := range []struct {
		text   string
		offset int
		reason string
	}{
		{"", 0, "empty"}, {" \n", 2, "empty"}, {`{"secret":`, 10, "ends"}, {`{"secret":1,}`, 12, "not allow"},
		{`["secret\q"]`, 8, "not allow"}, {`{} secret`, 3, "more follows"}, {`01`, 1, "more follows"},
		{"\"secret\xff\"", 7, "UTF-8"}, {"\"\xed\xa0\x80\"", 1, "UTF-8"}, {"\uFEFF[NaN]", 4, "not allow"},
		{strings.Repeat("[", 5_000_000), MaxDepth, "10000 levels"},
	} {
		bad := []byte(c.text)
		for i, sides := range [][2][]byte{{bad, bad}, {bad, []byte("1")}, {[]byte("1"), bad}} {
			equal, err := Compare(sides[0], sides[1], nil)
			var e *Error
			if equal || !errors.As(err, &e) || e.Second != (i == 2) || e.Offset != c.offset ||
				!strings.Contains(e.Reason, c.reason) || strings.Contains(e.Error(), "secret") {
				t.Errorf("%.20q, case %d: %v, %v", c.text, i, equal, err)
			}
		}
	}
}

func TestNestingUpToTheLimitIsCompared(t *testing.T) {
	a := strings.Repeat(`{"a":1,"b":`, MaxDepth) + "1" + strings.Repeat("}", MaxDepth)
	b := strings.Repeat(`{"b":`, MaxDepth) + "1.0" + strings.Repeat(`,"a":1}`, MaxDepth)
	if !verdict(t, []byte(a), []byte(b)) || verdict(t, []byte(a), []byte(strings.Replace(b, "1.0", "2", 1))) {
		t.Error("wrong verdict at the deepest level")
	}
}

func TestOneNameRepeatedManyTimesIsMatchedInOrder(t *testing.T) {
	var members strings.Builder
	for i := range 10_000 {
		fmt.Fprintf(&members, `"a":%d,`, i)
	}
	a, b := `{`+members.String()+`"a":0,"b":0}`, `{"b":0,`+members.String()+`"a":0}`
	if !verdict(t, []byte(a), []byte(b)) || verdict(t, []byte(a), []byte(strings.Replace(b, `:7,"a":8,`, `:8,"a":7,`, 1))) {
		t.Error("wrong verdict")
	}
}

// exact is the oracle's number: digits × 10^exponent, with no trailing zero.
func exact(text string) [2]string {
	mantissa, power, _ := strings.Cut(strings.ToLower(text)+"e0", "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits, _ := new(big.Int).SetString(whole+fraction, 10)
	exponent, _ := new(big.Int).SetString(strings.TrimSuffix(power, "e0"), 10)
	if digits.Sign() == 0 {
		return [2]string{}
	}
	short := strings.TrimRight(digits.String(), "0")
	exponent.Add(exponent, big.NewInt(int64(len(digits.String())-len(short)-len(fraction))))
	return [2]string{short, exponent.String()}
}

// oracle reads one value with encoding/json and math/big.
func oracle(d *json.Decoder) any {
	token, _ := d.Token()
	switch token {
	case json.Delim('['):
		elements := []any{}
		for d.More() {
			elements = append(elements, oracle(d))
		}
		_, _ = d.Token()
		return elements
	case json.Delim('{'):
		members := map[any][]any{}
		for d.More() {
			name := oracle(d)
			members[name] = append(members[name], oracle(d))
		}
		_, _ = d.Token()
		return members
	}
	if n, ok := token.(json.Number); ok {
		return exact(string(n))
	}
	return token
}

func oracleEqual(a, b []byte) bool {
	x, y := json.NewDecoder(bytes.NewReader(a)), json.NewDecoder(bytes.NewReader(b))
	x.UseNumber()
	y.UseNumber()
	return reflect.DeepEqual(oracle(x), oracle(y))
}

// spellTwice writes one random value in two ways, now and then with a slip that may change it.
func spellTwice(t *rapid.T, depth int) (a, b string) {
	pick := func(n int) int { return rapid.IntRange(0, n-1).Draw(t, "") }
	switch kind := pick(3 + min(depth, 1)*3); kind {
	case 0:
		literals := []string{"null", "true", "false", "[]", "{}"}
		if a = literals[pick(5)]; pick(30) == 15 {
			return a, literals[pick(5)]
		}
		return a, a
	case 1:
		n, e := rapid.Int64().Draw(t, ""), pick(80)-40
		return fmt.Sprintf("%d.0e%d", n, e), fmt.Sprintf("%dE%+d", n, e)
	case 2:
		text := rapid.String().Draw(t, "")
		quoted, _ := json.Marshal(text)
		for _, unit := range utf16.Encode([]rune(text)) {
			b += fmt.Sprintf(`\u%04X`, unit)
		}
		return string(quoted), `"` + b + `"`
	default:
		var as, bs []string
		for range pick(3 + 24/depth/depth) {
			x, y := spellTwice(t, depth-1)
			if kind > 3 {
				name := fmt.Sprintf(`"k%d":`, pick(300))
				x, y = name+x, name+y
			}
			as, bs = append(as, x), append(bs, y)
		}
		if kind == 3 {
			return "[" + strings.Join(as, ",") + "]", "[ " + strings.Join(bs, " , ") + " ]"
		}
		slices.Reverse(bs[pick(len(bs)+1):])
		return "{" + strings.Join(as, ",") + "}", "{\n" + strings.Join(bs, ",\n") + "\n}"
	}
}

func TestEqualAgreesWithEncodingJSONAndMathBig(t *testing.T) {
	seen := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			a, b := spellTwice(t, 3)
			got := verdict(t, []byte(a), []byte(b))
			if seen[got]++; got != oracleEqual([]byte(a), []byte(b)) {
				t.Fatalf("Equal(%s, %s) = %v", a, b, got)
			}
		}
	})
	if seen[true] < 20 || seen[false] < 20 {
		t.Errorf("the generator is one-sided: %v", seen)
	}
}

// The second document is mostly checked by being held against the first.
func TestADamagedSecondDocumentIsRefusedExactlyIfItIsInvalid(t *testing.T) {
	var many []string
	for i := range 2 * fewMembers {
		many = append(many, fmt.Sprintf(`"%d":0`, i))
	}
	first := `{"a":[1,-2.5,true,null,"é\n",{},[]],"":"x","m":{` + strings.Join(many, ",") + `}}`
	slices.Reverse(many[4:])
	for _, second := range []string{first, `{"m":{` + strings.Join(many, ",") + `}, "":"x", "a":[1,-2.5,true,null,"é\n",{},[]]}`} {
		for i := range len(second) + 1 {
			for _, with := range append(strings.Split(`,:"\[]{}0.et`, ""), "", " ", "\n", "\x00", "\xff") {
				for _, rest := range []string{second[i:], second[min(i+1, len(second)):], ""} {
					a, b := []byte(first), []byte(second[:i]+with+rest)
					equal, err := Compare(a, b, func(*Trees) {})
					if valid := json.Valid(b) && utf8.Valid(b); valid != (err == nil) || equal != (valid && oracleEqual(a, b)) {
						t.Fatalf("%q: %v, %v", b, equal, err)
					}
				}
			}
		}
	}
}

func FuzzEqual(f *testing.F) {
	for _, v := range verdicts {
		f.Add([]byte(v.a), []byte(v.b))
	}
	surrogate := regexp.MustCompile(`(?i)\\ud[89a-f]`) // the oracle loses lone ones
	f.Fuzz(func(t *testing.T, a, b []byte) {
		a, b = bytes.TrimLeft(a, "\uFEFF"), bytes.TrimLeft(b, "\uFEFF")
		valid := json.Valid(a) && json.Valid(b) && utf8.Valid(a) && utf8.Valid(b)
		if _, err := Compare(a, b, nil); valid != (err == nil) {
			t.Fatalf("valid is %v, but the error is %v", valid, err)
		}
		if !valid {
			return
		}
		got, want := verdict(t, a, b), oracleEqual(a, b)
		if got != want && (got || !surrogate.Match(a) && !surrogate.Match(b)) {
			t.Fatalf("Equal = %v", got)
		}
	})
}

func FuzzNumber(f *testing.F) {
	for _, seed := range []string{"0", "-12.50", "0.001e-19", "120e+19", "0.01e1000000000000000000", "99e-99999999999999999999"} {
		f.Add(seed)
	}
	number := regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)
	f.Fuzz(func(t *testing.T, text string) {
		if !number.MatchString(text) {
			return
		}
		got, value := string(appendNumber(nil, []byte(text))), exact(text)
		if !number.MatchString(got) || exact(got) != value {
			t.Fatalf("%s became %s", text, got)
		}
		if value[0] != "" && string(appendNumber(nil, []byte(value[0]+"e"+value[1]))) != got {
			t.Fatalf("%s has two canonical forms", text)
		}
	})
}
