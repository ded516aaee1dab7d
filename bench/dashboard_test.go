package bench

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/dashboard"
	"github.com/penguin/penguin/publisher/store"
)

type dashboardSize struct {
	name                                string
	experiments, days, versions, causes int
}

var dashboardSizes = []dashboardSize{{"small", 1, 2, 2, 5}, {"large", 40, 179, 32, 3000}}

// fill gives the first experiment every cause in each of its versions, and each other one five.
func (size dashboardSize) fill(b *testing.B, s *store.Store) {
	now, length := time.Now(), time.Duration(size.days)*24*time.Hour
	for e := range size.experiments {
		versions, causes, each := size.versions, size.causes, 3*size.causes
		if e > 0 {
			versions, causes, each = 1, 5, size.days
		}
		for i := range versions * each {
			path := fmt.Sprintf("A%d.B%d.C%d", i%causes%16, i%causes/16%16, i%causes/256)
			cause, fingerprint := compare.Cause{Name: fmt.Sprint("cause ", i%causes%20), Emoji: "🐧"}, compare.Fingerprint(compare.Changed, path, "")
			storeCheck(b, s.Publish(b.Context(), publisher.Result{
				Experiment: fmt.Sprint("e", e), Version: fmt.Sprint("v", i/each), Key: fmt.Sprint("tenant-", i%6500),
				Time:    now.Add(-length + length/time.Duration(versions*each)*time.Duration(i+1)),
				Outcome: publisher.Mismatch, Cause: cause, Fingerprint: fingerprint, Input: `{ID:17 Lines:[{SKU:"SKU-12" Quantity:3}]}`,
				ControlDuration: time.Duration(1000 + i), CandidateDuration: time.Duration(900 + i),
				Findings:    []publisher.Finding{{Fingerprint: fingerprint, Pattern: path, Kind: compare.Changed, Cause: cause, Count: 1}},
				Differences: []publisher.Difference{{Path: path, Kind: compare.Changed, Control: "1200", Candidate: "1201", Cause: cause, Fingerprint: fingerprint}},
			}))
			if (i+1)%each == 0 {
				storeCheck(b, s.Flush(b.Context()))
			}
		}
	}
}

func BenchmarkDashboard(b *testing.B) {
	onEachStore(b, func(b *testing.B, _ string, location func(*testing.B) string) {
		for _, size := range dashboardSizes {
			b.Run(size.name, func(b *testing.B) {
				s, err := store.Open(location(b))
				storeCheck(b, err)
				defer s.Close(b.Context())
				size.fill(b, s)
				h := dashboard.Handler(s)
				for _, page := range [][2]string{{"overview", "/"}, {"experiment", "/?experiment=e0"}, {"week", "/?experiment=e0&period=7d"}} {
					b.Run(page[0], func(b *testing.B) {
						for b.Loop() {
							w := httptest.NewRecorder()
							if h.ServeHTTP(w, httptest.NewRequest(http.MethodGet, page[1], nil)); w.Code != http.StatusOK {
								b.Fatalf("status %d", w.Code)
							}
							b.ReportMetric(float64(w.Body.Len()), "bytes/page")
						}
					})
				}
			})
		}
	})
}
