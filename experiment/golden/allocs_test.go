//go:build !race

package golden_test

import (
	"io"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"github.com/penguin/penguin/experiment/golden"
)

func TestResponsesThatMatchDoNotEachTakeNewMemory(t *testing.T) {
	const cases = 400
	body := strings.Repeat(".", 32<<10)
	h := numbered(func(w http.ResponseWriter, n int) { _, _ = io.WriteString(w, body[n:]) })
	dir := served(t, h, cases)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	summarized(t, "400 cases: 400 match")(golden.ReplayHandler(t.Context(), dir, h))
	runtime.ReadMemStats(&after)
	if each := (after.TotalAlloc - before.TotalAlloc) / cases; each > uint64(len(body)*2/3) {
		t.Errorf("%d bytes for each body of %d", each, len(body))
	}
}
