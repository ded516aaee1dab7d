package store

import (
	"maps"
	"math/bits"
	"slices"
	"time"
)

// A Latency describes the times of one side. Quantiles are within 7%.
type Latency struct {
	Count   uint64          `json:"count"`
	Mean    time.Duration   `json:"mean_ns"`
	P50     time.Duration   `json:"p50_ns"`
	P90     time.Duration   `json:"p90_ns"`
	P99     time.Duration   `json:"p99_ns"`
	Max     time.Duration   `json:"max_ns"`
	Buckets []LatencyBucket `json:"buckets"` // rising, without empty ones; eight to each doubling
}

// A LatencyBucket counts the times from From up to, but not including, To.
type LatencyBucket struct {
	From  time.Duration `json:"from_ns"`
	To    time.Duration `json:"to_ns"`
	Count uint64        `json:"count"`
}

type histogram struct {
	Buckets map[int]uint64 `json:"buckets"`
	Sum     float64        `json:"sum_ns"`
	Max     time.Duration  `json:"max_ns"`
}

// bucketOf keeps a duration's exponent and its four leading bits.
func bucketOf(d time.Duration) int {
	shift := max(bits.Len64(uint64(d))-4, 0)
	return shift*8 + int(d>>shift)
}

func bucketStart(i int) time.Duration {
	shift := max(i/8-1, 0)
	return time.Duration(i-shift*8) << shift
}

func (h *histogram) observe(d time.Duration) {
	d = min(max(d, 0), 1<<62)
	count(&h.Buckets, bucketOf(d), 1)
	h.Sum += float64(d)
	h.Max = max(h.Max, d)
}

func (h *histogram) merge(other *histogram) {
	for i, n := range other.Buckets {
		count(&h.Buckets, i, n)
	}
	h.Sum += other.Sum
	h.Max = max(h.Max, other.Max)
}

func (h *histogram) latency() Latency {
	l := Latency{Max: h.Max, Buckets: []LatencyBucket{}}
	for _, i := range slices.Sorted(maps.Keys(h.Buckets)) {
		l.Buckets = append(l.Buckets, LatencyBucket{bucketStart(i), bucketStart(i + 1), h.Buckets[i]})
		l.Count += h.Buckets[i]
	}
	l.Mean = time.Duration(h.Sum / float64(max(l.Count, 1)))
	l.P50, l.P90, l.P99 = l.Quantile(0.5), l.Quantile(0.9), l.Quantile(0.99)
	return l
}

// Quantile returns the time that the share q of runs stayed within.
func (l Latency) Quantile(q float64) time.Duration {
	var seen uint64
	for _, b := range l.Buckets {
		if seen += b.Count; float64(seen) >= q*float64(l.Count) {
			return min(b.From+(b.To-b.From)/2, l.Max)
		}
	}
	return l.Max
}
