package dashboard_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	_ "modernc.org/sqlite"

	"github.com/penguin/penguin/publisher/dashboard"
	"github.com/penguin/penguin/publisher/store"
)

// requireAdmin stands for the application's own authentication.
func requireAdmin(next http.Handler) http.Handler { return next }

func ExampleHandler() {
	mux := http.NewServeMux()

	s, err := store.Open("penguin.db", store.ReadOnly())
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close(context.Background())
	mux.Handle("/admin/penguin", requireAdmin(dashboard.Handler(s)))

	page := httptest.NewRecorder()
	mux.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/admin/penguin", nil))
	fmt.Println(page.Code, page.Header().Get("Content-Type"))
	// Output: 200 text/html; charset=utf-8
}
