package httpdiff

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/penguin/penguin/internal/requestlist"
)

// NameRoutes returns a [Run.Route] that goes by patterns of [http.ServeMux].
func NameRoutes(patterns []string) (route func(*requestlist.Item) string, err error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("%v; want a pattern such as /users/{name}", problem)
		}
	}()
	mux := http.NewServeMux()
	for _, pattern := range slices.Compact(slices.Sorted(slices.Values(patterns))) {
		mux.Handle(pattern, http.NotFoundHandler())
	}
	return func(item *requestlist.Item) string {
		r, err := item.Incoming(context.Background())
		if err != nil {
			return ""
		}
		_, pattern := mux.Handler(r)
		return pattern[max(strings.Index(pattern, "/"), 0):]
	}, nil
}
