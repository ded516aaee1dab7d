package dashboard

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/penguin/penguin/publisher/store"
)

// A latencyChart lays the two sides' histograms over each other, on a logarithmic axis.
type latencyChart struct {
	Control, Candidate string // paths in a box of 1 by 1
	Ticks              []tick
	Rows               []latencyRow
}

type latencyRow struct {
	Label              string
	Control, Candidate time.Duration
}

// binsPerDoubling is coarser than the store's buckets, which are uneven on a logarithmic axis.
const binsPerDoubling = 3

// newLatencyChart returns nil if no call was timed.
func newLatencyChart(r *store.Report) *latencyChart {
	a, b := r.ControlLatency, r.CandidateLatency
	if len(a.Buckets) == 0 || len(b.Buckets) == 0 {
		return nil
	}
	low := math.Floor(position(min(a.Buckets[0].From, b.Buckets[0].From))) - 1
	n := int(position(max(a.Buckets[len(a.Buckets)-1].To, b.Buckets[len(b.Buckets)-1].To))-low) + 2
	control, candidate := bins(a, low, n), bins(b, low, n)
	top := max(slices.Max(control), slices.Max(candidate))
	return &latencyChart{
		Control: outline(control, top), Candidate: outline(candidate, top), Ticks: latencyTicks(low, n),
		Rows: []latencyRow{
			{"Median", a.P50, b.P50}, {"90% within", a.P90, b.P90}, {"99% within", a.P99, b.P99},
			{"Slowest", a.Max, b.Max}, {"Mean", a.Mean, b.Mean},
		},
	}
}

func position(d time.Duration) float64 { return binsPerDoubling * math.Log2(float64(d)+1) }

// bins shares each bucket's count among the bins that it overlaps.
func bins(l store.Latency, low float64, n int) []float64 {
	counts := make([]float64, n)
	for _, b := range l.Buckets {
		from, to := position(b.From)-low, position(b.To)-low
		for i := math.Floor(from); i < to; i++ {
			counts[int(i)] += float64(b.Count) * (min(to, i+1) - max(from, i)) / (to - from)
		}
	}
	return counts
}

func outline(counts []float64, top float64) string {
	var path strings.Builder
	path.WriteString("M0 1")
	for i, n := range counts {
		fmt.Fprintf(&path, "L%.4f %.4f", (float64(i)+0.5)/float64(len(counts)), 1-n/top)
	}
	return path.String() + "L1 1"
}

// latencyTicks tries ever sparser round times until there are few enough.
func latencyTicks(low float64, n int) (ticks []tick) {
	for _, scale := range []struct {
		base    time.Duration
		factors []time.Duration
	}{{10, []time.Duration{1, 2, 5}}, {10, []time.Duration{1, 3}}, {10, []time.Duration{1}}, {1000, []time.Duration{1}}} {
		ticks = nil
		for power := time.Nanosecond; power < time.Hour; power *= scale.base {
			for _, factor := range scale.factors {
				if at := shareOf(position(power*factor)-low, float64(n)); at > 0.05 && at < 0.95 {
					ticks = append(ticks, tick{At: at, Label: duration(power * factor)})
				}
			}
		}
		if len(ticks) <= 5 {
			break
		}
	}
	return ticks
}
