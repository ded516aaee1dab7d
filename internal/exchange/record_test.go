package exchange

import (
	"fmt"
	"net/http"
	"testing"
)

func TestAnIncomingRequestHasCanonicalHeadersOfItsOwn(t *testing.T) {
	r := Request{
		Method: "PUT", Target: "/",
		Header: http.Header{"Accept": {"a"}, "accept": {"b"}, "x-id": {"1"}}, Trailer: http.Header{"Sum": {"2"}},
	}
	before := fmt.Sprint(r)
	in, err := r.Incoming(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(in.Header); got != "map[Accept:[a b] X-Id:[1]]" {
		t.Error(got)
	}
	in.Header["Accept"][0], in.Trailer["Sum"][0] = "c", "3"
	if after := fmt.Sprint(r); after != before {
		t.Errorf("%s became %s", before, after)
	}
}
