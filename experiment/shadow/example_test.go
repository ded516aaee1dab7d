package shadow_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/shadow"
	"github.com/penguin/penguin/publisher"
)

var printResults = experiment.WithPublisher(publisher.Func(func(_ context.Context, r publisher.Result) error {
	fmt.Println(r.Outcome, r.Labels[shadow.RouteLabel])
	for _, d := range r.Differences {
		fmt.Printf("%s\n%s\n", d, r.Input)
	}
	return nil
}))

func redirecting(status int) *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /orders/{id}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/login")
		w.WriteHeader(status)
	})
	return mux
}

func ExampleHandler() {
	legacy, rewrite := redirecting(http.StatusFound), redirecting(http.StatusSeeOther)

	e, err := experiment.New("orders", printResults)
	if err != nil {
		log.Fatal(err)
	}
	handler := shadow.Handler(e, legacy, rewrite, shadow.AllowRoutes("POST /search"))

	handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/orders/7", nil))
	if err := e.Close(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// mismatch GET /orders/{id}
	// 🐧 Status: 302 → 303
	// curl -i 'http://example.com/orders/7'
}

func ExampleProxy() {
	legacy, rewrite := httptest.NewServer(redirecting(http.StatusFound)), httptest.NewServer(redirecting(http.StatusFound))
	defer legacy.Close()
	defer rewrite.Close()
	e, err := experiment.New("orders", printResults)
	if err != nil {
		log.Fatal(err)
	}

	proxy, err := shadow.Proxy(e, legacy.URL, rewrite.URL, shadow.WithRouteNames("/orders/{id}"))
	if err != nil {
		log.Fatal(err)
	}

	proxy.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/orders/7", nil))
	if err := e.Close(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output: match GET /orders/{id}
}

func ExampleJSONByMeaning() {
	answering := func(id, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-Request-Id", id)
			http.SetCookie(w, &http.Cookie{Name: "session", Value: id, Secure: true})
			fmt.Fprintf(w, body, id)
		}
	}
	e, err := experiment.New("orders", printResults,
		experiment.WithRules(
			shadow.JSONByMeaning(),
			shadow.IgnoreHeader("x-request-id"),
			shadow.IgnoreCookieValue("session"),
			compare.Ignore(compare.At("Body.items[*].etag")),
		),
		experiment.WithKey(func(_ context.Context, r *http.Request) string { return r.Header.Get("X-Tenant") }),
	)
	if err != nil {
		log.Fatal(err)
	}
	handler := shadow.Handler(e, answering("a", `{"items":[{"etag":%q,"price":1.0}]}`), answering("b", `{"items": [{"price": 1, "etag": %q}]}`))

	handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil))
	if err := e.Close(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output: match GET /
}
