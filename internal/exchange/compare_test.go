package exchange

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/penguin/penguin/compare"
)

func reply(body string, header ...string) *Response {
	r := &Response{Status: http.StatusOK, Body: []byte(body), Header: http.Header{}}
	for _, line := range header {
		name, value, _ := strings.Cut(line, ": ")
		r.Header.Add(name, value)
	}
	return r
}

func packed(body string, level int) *Response {
	var b bytes.Buffer
	w, _ := gzip.NewWriterLevel(&b, level)
	_, _ = w.Write([]byte(body))
	w.Close()
	return reply(b.String(), "Content-Encoding: gzip")
}

func diff(a, b *Response, rules ...compare.Rule) compare.Diff {
	c := compare.Begin(compare.Rules(rules...))
	Compare(&c, a, b)
	return c.Diff()
}

func summary(d compare.Diff) string {
	var lines []string
	for _, x := range d.Differences {
		lines = append(lines, strings.TrimSpace(fmt.Sprint(x.Path, " ", x.Kind, " ", x.Note)))
	}
	if len(d.Obstacles) > 0 {
		lines = append(lines, "inconclusive")
	}
	return strings.Join(lines, " | ")
}

const formType = "Content-Type: application/x-www-form-urlencoded"

func TestDifferencesAreNamedAndHaveFingerprintsOfTheirOwn(t *testing.T) {
	seen := map[string]string{}
	for _, c := range []struct {
		a, b *Response
		want string
	}{
		{&Response{Status: 302}, &Response{Status: 303}, "Status status"},
		{&Response{Status: 401}, &Response{Status: 400}, "Status status"},
		{reply("ok\n"), reply("ok"), "Body value trailing newline missing"},
		{reply("a\r\nb"), reply("a\nb"), "Body value line endings"},
		{reply("yes"), reply("no"), "Body value"},
		{reply("yes"), reply(""), "Body value empty in the candidate"},
		{reply("{}"), reply("{}\n"), "Body json-spelling trailing newline added"},
		{reply(`{"a": 1}`), reply(`{"a":1}`), "Body json-spelling same JSON in other bytes: spacing"},
		{reply(`{"a":1,"b":2}`), reply(`{"b":2,"a":1}`), "Body json-spelling same JSON in other bytes: member order"},
		{reply(`["<"]`), reply(`["\u003c"]`), "Body json-spelling same JSON in other bytes: escapes"},
		{reply(`[1.0]`), reply(`[1]`), "Body json-spelling same JSON in other bytes: number format"},
		{reply(`{"items":[{"price":1}]}`), reply(`{"items":[{"price":2}]}`), "Body.items[0].price value"},
		{reply("a=1&b=2", formType), reply("a=1&b=3", formType), "Body.b value"},
		{reply("a=x+y", formType), reply("a=x%20y", formType), "Body.a value the same value escaped differently"},
		{reply("", "Content-Type: text/html; charset=utf-8"), reply("", "Content-Type: text/html;charset=UTF-8"), `Header["Content-Type"] value the same Content-Type in another spelling`},
		{reply("", "Content-Type: text/html; charset=utf-8"), reply("", "Content-Type: text/html"), `Header["Content-Type"] value the same media type, but for its charset`},
		{reply("", "Vary: A", "Vary: B"), reply("", "Vary: A, B"), `Header["Vary"] value the same values on a different number of lines`},
		{reply("", "Vary: A", "Vary: B"), reply("", "Vary: B", "Vary: A"), `Header["Vary"] order the same values in another order`},
		{reply("", "X-A: "), reply(""), `Header["X-A"] missing`},
		{reply("", "Content-Length: 1"), reply("", "Content-Length: 2"), `Header["Content-Length"] value`},
		{reply("", "Set-Cookie: s=1; Secure"), reply("", "Set-Cookie: s=1"), `Header["Set-Cookie"]["s"].Secure missing`},
		{&Response{Trailer: http.Header{"Sum": {"1"}}}, &Response{}, `Trailer["Sum"] missing`},
		{&Response{Interim: []Interim{{Status: 103}}}, &Response{}, "Interim[0] missing"},
		{packed(`{"total":1}`, 1), packed(`{"total":2}`, 9), "Body.total value"},
		{packed("same", 0), packed("same", 9), "Body value the same content, compressed differently"},
		{packed("a", 1), packed(strings.Repeat("a", maxUnpacked+1), 1), "Body value the bytes differ, and the candidate's body unpacks to more than 8 MiB"},
		{reply("a"), &Response{Status: 200, Body: []byte("a"), CutOff: true}, "(error) error the candidate's response was cut off"},
		{reply("a"), &Response{Failure: "timed out"}, "(error) error the candidate gave no response"},
	} {
		d := diff(c.a, c.b)
		if got := summary(d); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		} else if other, taken := seen[d.Findings[0].Fingerprint]; taken {
			t.Errorf("%q has the fingerprint of %q", got, other)
		} else {
			seen[d.Findings[0].Fingerprint] = got
		}
	}
	if got, want := diff(&Response{Status: 302}, &Response{Status: 303}).Findings[0].Fingerprint, compare.Fingerprint("status", "Status", "302 → 303"); got != want {
		t.Errorf("the fingerprint of 302 → 303 changed to %s", got)
	}
}

func TestWhatWasNotSeenIsNeverEqual(t *testing.T) {
	for _, r := range []*Response{{TooLarge: true}, {CutOff: true}, {Hijacked: true}, {Failure: "timed out"}} {
		if got := summary(diff(r, r)); got != "inconclusive" {
			t.Errorf("%+v: %q", r, got)
		}
	}
}

func TestARuleForgivesOnlyWhatItNames(t *testing.T) {
	ignore := func(pattern string) compare.Rule { return compare.Ignore(compare.At(pattern)) }
	id, meaning := ignore("Body.id"), compare.Ignore(compare.OfKind(JSONSpelling))
	const spelling = "Body json-spelling same JSON in other bytes: "
	for _, c := range []struct {
		a, b *Response
		rule compare.Rule
		want string
	}{
		{reply(`{"id":1,"n":1}`), reply(`{"id":22,"n":1}`), id, ""},
		{reply(`{"id": [1, 2], "n": 1}`), reply(`{"id": [1,2], "n": 1}`), id, ""},
		{reply(`{"id": 1, "n": 1}`), reply(`{"n": 1}`), id, ""},
		{reply(`{"id":1,"n":1}`), reply(`{"id":2,"n":2}`), id, "Body.n value"},
		{reply(`{"id":1,"n":1}`), reply(`{"id":2,"n":1.0}`), id, spelling + "number format"},
		{reply(`{"id":1,"n":1}`), reply(`{"id":2, "n":1}`), id, spelling + "spacing"},
		{reply(`{"id":1,"n":1}`), reply(`{"n":1,"id":2}`), id, spelling + "member order"},
		{reply(`{"id":1}` + "\n"), reply(`{"id":2}`), id, "Body json-spelling trailing newline missing"},
		{reply(`{"id":1}`), reply(`{"id":1}}`), id, "Body value"},
		{reply(`{"id":1,"n":1}` + "\n"), reply(`{"n": 1.0, "id": 2}`), compare.Rules(id, meaning), ""},
		{reply("ok\n"), reply("ok"), meaning, "Body value trailing newline missing"},
		{reply(`[1.001]`), reply(`[1.002]`), compare.FloatTolerance(0.01), ""},
		{reply(`[1,2]`), reply(`[2,1]`), compare.Unordered(), ""},
		{reply(`[1.0,2]`), reply(`[2,1]`), compare.Unordered(), spelling + "number format"},
		{reply("id=1&n=1", formType), reply("id=2&n=1", formType), id, ""},
		{reply("", "X-Request-Id: 1"), reply("", "X-Request-Id: 2"), ignore(`Header["x-request-ID"]`), ""},
		{reply("", "Set-Cookie: s=1; Path=/"), reply("", "Set-Cookie: s=2; Path=/a"), ignore(`Header["Set-Cookie"].s.Value`), `Header["Set-Cookie"]["s"].Path value`},
		{reply("id 1"), reply("id 2"), compare.Normalize(func(s string) string { return s[:2] }, compare.At("Body")), ""},
	} {
		if got := summary(diff(c.a, c.b, c.rule)); got != c.want {
			t.Errorf("%q against %q under %v: got %q, want %q", c.a.Body, c.b.Body, c.rule, got, c.want)
		}
	}
}

func drawJSON(t *rapid.T, depth int) string {
	space := func() string { return oneOf(t, "", "", "", "", "", " ", "\n") }
	kind := oneOf(t, "{}", "[]", "")
	if depth == 0 || kind == "" {
		return space() + oneOf(t, "1", "1.0", `"a"`, `"\u0061"`, "null", `"\ud800"`, "-0", "0") + space()
	}
	items := make([]string, oneOf(t, 1, 0, 2))
	for i := range items {
		if items[i] = drawJSON(t, depth-1); kind == "{}" {
			items[i] = space() + oneOf(t, `"a"`, `"b"`, `"\u0061"`) + space() + ":" + items[i]
		}
	}
	return space() + kind[:1] + strings.Join(items, ",") + space() + kind[1:] + space()
}

func TestResponsesAreEqualOnlyIfTheirBytesAre(t *testing.T) {
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "=", "&", ";", " ", "%61", "A", ",", "Path", "path"}), 0, 4)
	rapid.Check(t, func(t *rapid.T) {
		var responses []*Response
		for range 10 {
			text := strings.Join(pieces.Draw(t, ""), "")
			responses = append(responses, reply(oneOf(t, "", "", "\uFEFF")+drawJSON(t, 2), "Content-Type: application/json"),
				reply("a="+text, formType), reply("", "Set-Cookie: a="+text), reply("", "Content-Type: a/b"+text))
		}
		for i, a := range responses {
			for j := i % 4; j < len(responses); j += 4 {
				b := responses[j]
				same := slices.Equal(a.Body, b.Body) && fmt.Sprint(a.Header) == fmt.Sprint(b.Header)
				if d := diff(a, b); d.Equal() != same || len(d.Obstacles) > 0 {
					t.Fatalf("%q %v against %q %v: %v", a.Body, a.Header, b.Body, b.Header, d)
				}
			}
		}
	})
}

func TestEverySecondSpellingOfAValueIsSeen(t *testing.T) {
	for _, spellings := range [][]string{{"0", "-0", "0.0", "-0.0", "0e1"}, {"100", "1e2", "1E2", "100.0"}, {"-1.5", "-1.50", "-15e-1"}, {`"/"`, `"\/"`, `"\u002f"`}} {
		for _, a := range spellings {
			for _, b := range spellings {
				control, candidate := &Response{Body: []byte("[" + a + ",true]")}, &Response{Body: []byte("[" + b + ",true]")}
				moved := &Response{Body: []byte("[true," + b + "]")}
				if diff(control, candidate).Equal() != (a == b) || diff(control, moved, compare.Unordered(compare.At("Body"))).Equal() != (a == b) {
					t.Errorf("%s and %s", a, b)
				}
			}
		}
	}
}
