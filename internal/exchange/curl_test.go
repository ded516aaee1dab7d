package exchange

import (
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/penguin/penguin/mask"
)

func TestTheCommandIsMaskedAndOtherwiseExact(t *testing.T) {
	r := Request{
		Method: "POST", Target: "/orders/7?b=1;c", Host: "shop.example", Body: []byte(`{"sku":"A-1"}`),
		Header: http.Header{"Content-Type": {"application/json"}, "Content-Length": {"13"}, "X-Empty": {""}},
	}
	const want = `curl -i -X POST 'https://shop.example/orders/7?b=1;c' -H 'Content-Type: application/json' -H 'X-Empty;' --data-raw '{"sku":"A-1"}'`
	if got, masked := r.Curl(nil, true, "POST /orders/{id}"); got != want || masked {
		t.Errorf("got %s (masked: %v)", got, masked)
	}
	m, _ := mask.New(mask.Hide("(input).Body.sku"))
	if got, masked := r.Curl(m, true, ""); strings.Contains(got, "A-1") || !masked {
		t.Errorf("got %s", got)
	}
}

func TestTheCommandKeepsARequestsTextAsText(t *testing.T) {
	m, _ := mask.New(mask.Reveal("(input)", "(url)"))
	const awkward = `it's "$(echo x)" ` + "`echo y` \\ !! ; #"
	r := Request{Method: "A'$B", Target: "/?q='$HOME", Host: "h", Header: http.Header{"X-A": {awkward}, "Content-Type": {"a/b"}}, Body: []byte("@file\n\x1b\xff" + awkward)}
	command, _ := r.Curl(m, false, "")
	out, err := exec.Command("bash", "-c", `curl() { printf '%s\0' "$@"; }; `+command).Output()
	want := []string{"-i", "-X", r.Method, "http://h" + r.Target, "-H", "Content-Type: a/b", "-H", "X-A: " + awkward, "--data-raw", string(r.Body), ""}
	if got := strings.Split(string(out), "\x00"); err != nil || !slices.Equal(got, want) || strings.ContainsAny(command, "\n\x1b") {
		t.Errorf("%s\ngave %q, %v", command, got, err)
	}
}
