package bench

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/prom"
)

// publishedResults returns n results over n keys, with the given number of
// fingerprints, or matches if that is zero.
func publishedResults(n, fingerprints int) []publisher.Result {
	results := make([]publisher.Result, n)
	for i := range results {
		r := &results[i]
		*r = publisher.Result{
			Experiment: "allocate", Key: fmt.Sprint("tenant-", i), Time: time.Now(), Outcome: publisher.Match,
			ControlDuration: time.Millisecond, CandidateDuration: 2 * time.Millisecond,
		}
		if fingerprints == 0 {
			continue
		}
		pattern := fmt.Sprintf("Stock.k%d.Qty", i%fingerprints)
		r.Outcome, r.Cause, r.Fingerprint = publisher.Mismatch, compare.ValueCause, compare.Fingerprint(compare.Changed, pattern, "")
		r.Findings = []publisher.Finding{{Fingerprint: r.Fingerprint, Pattern: pattern, Kind: compare.Changed, Cause: r.Cause, Count: 1}}
		r.Differences = []publisher.Difference{{Fingerprint: r.Fingerprint, Path: pattern, Kind: compare.Changed, Cause: r.Cause, Control: "1", Candidate: "2"}}
	}
	return results
}

// benchPublishers times each publisher on each shape. They are made afresh, since they learn.
func benchPublishers(b *testing.B, impls map[string]func() publisher.Publisher, order ...string) {
	for _, shape := range []struct {
		name               string
		keys, fingerprints int
	}{{"match", 100, 0}, {"20causes", 100, 20}, {"100000causes", 100_000, 100_000}} {
		results := publishedResults(shape.keys, shape.fingerprints)
		for _, impl := range order {
			b.Run(shape.name+"/impl="+impl, func(b *testing.B) {
				p, ctx := impls[impl](), b.Context()
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					if err := p.Publish(ctx, results[i%len(results)]); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func BenchmarkPublishLog(b *testing.B) {
	log := zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(zap.NewProductionEncoderConfig()), zapcore.AddSync(io.Discard), zap.InfoLevel))
	benchPublishers(b, map[string]func() publisher.Publisher{
		"penguin":      func() publisher.Publisher { return publisher.Zap(log) },
		"penguin-slog": func() publisher.Publisher { return publisher.Slog(slog.New(slog.NewJSONHandler(io.Discard, nil))) },
		"byhand": func() publisher.Publisher { // logs every mismatch
			return publisher.Func(func(_ context.Context, r publisher.Result) error {
				if r.Outcome != publisher.Match {
					log.Warn("mismatch", zap.String("key", r.Key), zap.Any("differences", r.Differences))
				}
				return nil
			})
		},
	}, "penguin", "penguin-slog", "byhand")
}

func BenchmarkPublishMetrics(b *testing.B) {
	benchPublishers(b, map[string]func() publisher.Publisher{
		"penguin": func() publisher.Publisher {
			p, err := prom.New(prometheus.NewRegistry())
			if err != nil {
				b.Fatal(err)
			}
			return p
		},
		"byhand": func() publisher.Publisher { // client_golang's vectors
			results := prometheus.NewCounterVec(prometheus.CounterOpts{Name: "results"}, []string{"experiment", "outcome", "cause"})
			times := prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: "times"}, []string{"experiment", "side"})
			return publisher.Func(func(_ context.Context, r publisher.Result) error {
				results.WithLabelValues(r.Experiment, r.Outcome.String(), r.Cause.Name).Inc()
				times.WithLabelValues(r.Experiment, "control").Observe(r.ControlDuration.Seconds())
				times.WithLabelValues(r.Experiment, "candidate").Observe(r.CandidateDuration.Seconds())
				return nil
			})
		},
	}, "penguin", "byhand")
}

func BenchmarkPublishSummary(b *testing.B) {
	benchPublishers(b, map[string]func() publisher.Publisher{
		"penguin": func() publisher.Publisher { return publisher.NewSummary() },
	}, "penguin")
}
