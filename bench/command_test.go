package bench

import (
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/penguin/penguin/experiment/golden"
	"github.com/penguin/penguin/publisher/store"
)

// BenchmarkCommand times whole runs of the penguin program.
func BenchmarkCommand(b *testing.B) {
	program := filepath.Join(b.TempDir(), "penguin.exe")
	if out, err := exec.CommandContext(b.Context(), "go", "-C", "..", "build", "-o", program, "./cmd/penguin").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	repeat := func(b *testing.B, args ...string) {
		for b.Loop() {
			if out, err := exec.CommandContext(b.Context(), program, args...).CombinedOutput(); err != nil {
				b.Fatalf("%v\n%s", err, out)
			}
		}
		b.ReportMetric(0, "B/op") // the memory is another process's
	}
	for _, n := range []int{1, 1000, 10_000} {
		b.Run(fmt.Sprint("diff/", n), func(b *testing.B) {
			service := httptest.NewServer(httpJSON(2<<10, httpRow))
			defer service.Close()
			var paths strings.Builder
			for i := range n {
				fmt.Fprintf(&paths, "/orders/%d\n", i)
			}
			list := filepath.Join(b.TempDir(), "paths.txt")
			goldenCheck(b, os.WriteFile(list, []byte(paths.String()), 0o600))
			repeat(b, "diff", service.URL, service.URL, list)
		})
		b.Run(fmt.Sprint("audit/", n), func(b *testing.B) {
			repeat(b, "golden", "audit", goldenFolder(b, n, func(r *golden.Recorder, i int) {
				_, _ = golden.Capture(r, goldenTotal)(b.Context(), goldenOrderOf(i))
			}))
		})
	}
	for _, size := range dashboardSizes {
		b.Run("report/"+size.name, func(b *testing.B) {
			file := filepath.Join(b.TempDir(), "penguin.db")
			s, err := store.Open(file)
			storeCheck(b, err)
			size.fill(b, s)
			storeCheck(b, s.Close(b.Context()))
			repeat(b, "report", "e0", "--store", file)
		})
	}
}
