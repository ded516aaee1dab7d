package requestlist

import (
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func describe(items []Item) (lines []string) {
	for _, it := range items {
		text := fmt.Sprintf("%d %s %s%s", it.Line, it.Method, it.Origin, it.Target)
		if it.Held != "" {
			lines = append(lines, text+" HELD "+it.Held)
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(it.Header)) {
			text += fmt.Sprintf(" [%s: %s]", name, strings.Join(it.Header[name], "|"))
		}
		lines = append(lines, strings.TrimRight(text+" "+it.Host+string(it.Body), " "))
	}
	return lines
}

func sample(t testing.TB, name string) string {
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

var samples = map[string][]string{
	"paths.txt": {"2 GET /orders", "3 GET /orders/1?expand=lines,customer", "4 HEAD /orders/2", "6 DELETE /orders/3", "7 GET /search?q=blue%20caf%C3%A9"},
	"requests.http": {
		"6 GET shop.example.com/v1/orders?page=2&q=a%26b [Accept: application/json] [Authorization: Basic YWRhOnNlY3JldA==]",
		"20 POST shop.example.com/v1/orders [Content-Type: application/json] {\n  \"q\": \"a&b\"\n}",
		"30 PUT shop.example.com/v1/orders/1 [Content-Type: application/json] {\"sku\":\"A-1\"}\n",
		"36 POST shop.example.com/login [Content-Type: application/x-www-form-urlencoded] user=ada&remember=1",
		"44 GET shop.example.com/v1/health",
	},
	"browser.har": {
		"7 GET shop.example.com/orders?a=1;b=%2F [Accept: text/html] [Cookie: a=1; b=2]",
		"19 GET data:… HELD " + notHTTP,
		"20 GET wss://… HELD " + notHTTP,
		"21 GET bank.example.org/me [Authorization: Bearer for-the-bank]",
		"22 POST shop.example.com/login [Content-Type: application/x-www-form-urlencoded] [Cookie: c=3] to=a%40example.com&next=%2Fcart",
		`26 PUT shop.example.com/orders/1 [Content-Type: application/json] {"n":1}`,
		"28 POST shop.example.com/upload HELD cannot be sent: the browser did not save the whole body",
	},
}

func TestFilesAreReadAlikeHoweverTheyAreSavedOrNamed(t *testing.T) {
	for name, want := range samples {
		text := sample(t, name)
		crlf := strings.ReplaceAll(text, "\n", "\r\n")
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		for form, saved := range map[string]string{"plain": text, "CRLF": crlf, "BOM": "\ufeff" + text, "UTF-16": utf16, "no last newline": strings.TrimSpace(text)} {
			for _, as := range []string{name, "unnamed"} {
				items, err := Read("testdata/"+as, strings.NewReader(saved), Options{})
				if diff := cmp.Diff(want, describe(items)); err != nil || diff != "" {
					t.Errorf("%s, %s, as %s: %v\n%s", name, form, as, err, diff)
				}
			}
		}
	}
}

func TestWhatPeopleTypeIsUnderstood(t *testing.T) {
	t.Setenv("SHOP_TOKEN", "t1")
	for _, c := range []struct{ name, text, want string }{
		{"a.txt", "### Orders\n/a\n\n/b  # slow\n", "2 GET /a;4 GET /b"},
		{"a.txt", "  get\t/a HTTP/1.1 \nlocalhost:8080/b\nHTTP://Example.com?x", "1 GET /a;2 GET localhost:8080/b;3 GET example.com/?x"},
		{"a.txt", "http://u:p%40@example.com/a", "1 GET example.com/a [Authorization: Basic dTpwQA==]"},
		{"a.http", "GET http://10.0.0.1/a\nHost: shop", "1 GET 10.0.0.1/a shop"},
		{"a.http", "@v=1\nGET /{{v}}\n###\n@v=2\nGET /{{ v }}", "2 GET /1;5 GET /2"},
		{"a.http", "@given=no\nGET /{{given}}/{{$processEnv SHOP_TOKEN}}/{{$randomInt 3 4}}", "2 GET /yes/t1/3"},
		{"a.http", "< {% request.variables.set('a', 1) %}\nGET http://a\n  /b\n  ?c=1&\n  d=2\n> check.js", "2 GET a/b?c=1&d=2"},
		{"a.http", "POST /a\nContent-Type: multipart/form-data; boundary=x\n\n--x\n\nv\n--x--\n", "1 POST /a [Content-Type: multipart/form-data; boundary=x] --x\r\n\r\nv\r\n--x--\r\n"},
		{"a.http", "POST /a\n\n<a>\n</a>", "1 POST /a <a>\n</a>"},
		{"a.har", `{"log":{"entries":[{"request":{"method":"POST","url":"http://a/","postData":{"text":"--x--","params":[{"name":"f","value":"(binary)"}]}}}]}}`, "1 POST a/ HELD cannot be sent: " + errBodyNotSaved.Error()},
		{"a.http", "WEBSOCKET ws://a/b", "1 WEBSOCKET ws://… HELD " + notHTTP},
	} {
		items, err := Read(c.name, strings.NewReader(c.text), Options{Variables: map[string]string{"given": "yes"}})
		if got := strings.Join(describe(items), ";"); err != nil || got != c.want {
			t.Errorf("%q: got %q, %v; want %q", c.text, got, err, c.want)
		}
	}
}

func TestErrorsNameFileAndLine(t *testing.T) {
	doubling := "@v0=x\n"
	for i := range 60 {
		doubling += fmt.Sprintf("@v%d={{v%d}}{{v%[2]d}}\n", i+1, i)
	}
	for _, c := range []struct{ name, text, want string }{
		{"a.txt", "# nothing\n", "a.txt: there is no request"},
		{"a.txt", "/a\norders", "a.txt:2: want a path"},
		{"a.txt", "/a 200", "a.txt:1: there is more after the path"},
		{"a.txt", "//a", "a.txt:1: this could be a comment or a path"},
		{"a.txt", "/a\n/100%", "a.txt:2: invalid URL escape"},
		{"a.txt", "/a\n/caf\xe9", "a.txt:2: this is not UTF-8"},
		{"a.http", "GET /a\nX-Key: {{key}}", "a.http:2: {{key}} is not defined"},
		{"a.http", "@a={{b}}\n@b={{a}}\nGET /{{a}}", "a.http:3: {{a}} is defined by itself"},
		{"a.http", doubling + "GET /{{v60}}", "too large"},
		{"a.http", "GET /a\n\nGET /b", "a.http:3: this looks like another request"},
		{"a.http", "http://a/a\nhttp://a/b", "a.http:2: this looks like another request"},
		{"a.http", "POST /a\n{\"a\": 1}", "a.http:2: want a header"},
		{"a.txt", "### Orders\n/a\n\norders/1", "a.txt:4: this would be sent as the body of a GET"},
		{"a.har", "", "a.har: there is no request"},
		{"a.http", "POST /a\n\n< missing.json", "a.http:3: open missing.json"},
		{"a.http", "GET /a\n\n> {%\n###\nGET /b\n> {% %}", "a.http:3: this script has no closing"},
		{"a.har", `{"item": []}`, `a.har:1: this JSON has no "log"`},
		{"a.har", "{\"log\": {\"entries\": [\n{},\n{]}}", "a.har:2: the entry's request"},
		{"a.har", sample(t, "browser.har")[:700], "this is not valid JSON"},
		{"a.har", sample(t, "browser.har") + sample(t, "browser.har"), "a.har:33: this is not valid JSON"},
	} {
		if _, err := Read(c.name, strings.NewReader(c.text), Options{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %q", c.text, err, c.want)
		}
	}
}

func TestAnotherHostsRequestsAreNeverTakenForTheServices(t *testing.T) {
	services := []*url.URL{{Host: "old:8080", Path: "/v1/"}, {Host: "new"}}
	for _, c := range []struct{ text, host, want string }{
		{"http://shop/v1/a\nhttp://shop/v10", "", "1 GET shop/a;2 GET shop/v10"},
		{"http://old:8080/a\nhttp://bank/b", "", "1 GET old:8080/a;2 GET bank/b HELD written for bank; --from-host sends them"},
		{"/v1/a\nhttp://bank/b", "", "1 GET /v1/a;2 GET bank/b HELD written for bank; --from-host sends them"},
		{"http://shop/a\nhttp://bank/b", "https://Shop/", "1 GET shop/a;2 GET bank/b HELD written for bank; --from-host sends them"},
		{"http://shop/a\nhttp://bank/b\nhttp://shop/c", "", "the requests are for shop (2), bank (1); say which is the service with --from-host"},
		{"http://bank/b", "shop", "the requests are for bank (1); say which is the service with --from-host"},
	} {
		items, err := Read("a.txt", strings.NewReader(c.text), Options{})
		if err != nil {
			t.Fatal(err)
		}
		err = KeepService(items, services, strings.Fields(c.host))
		got := strings.Join(describe(items), ";")
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%q: got %q, want %q", c.text, got, c.want)
		}
	}
}

func FuzzEveryRequestReadIsAPath(f *testing.F) {
	for name := range samples {
		f.Add(strings.ReplaceAll(sample(f, name), "< ", ""))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "<") { // it would name a file to open
			t.Skip()
		}
		items, _ := Read("fuzz", strings.NewReader(text), Options{})
		for _, item := range items {
			if in, err := item.Incoming(t.Context()); item.Held == "" && (err != nil || in.URL.Host != "" || strings.ContainsAny(item.Target, " \r\n")) {
				t.Errorf("target %q: %v", item.Target, err)
			}
		}
	})
}

func TestAHARsBinaryBodyIsRestoredOrHeld(t *testing.T) {
	entry := func(method, header, value, text string) string {
		return `{"request":{"method":"` + method + `","url":"https://a.example/","headers":[{"name":"` + header + `","value":"` + value + `"}],"postData":{"text":"` + text + `"}}}`
	}
	items, err := Read("a.har", strings.NewReader(`{"log":{"entries":[`+strings.Join([]string{
		entry("POST", "content-length", "3", `\b\u0096ÿ`), entry("POST", "content-length", "5", "café"),
		entry("POST", "content-length", "2", `\u001f\ufffd`), entry("GET", "accept", "text/event-stream", ""),
	}, ",")+`]}}`), Options{})
	if err != nil {
		t.Fatal(err)
	}
	if string(items[0].Body) != "\b\x96\xff" || string(items[1].Body) != "café" || items[0].Held+items[1].Held != "" || items[2].Held == "" || items[3].Held == "" {
		t.Errorf("got %+v", items)
	}
}
