package bench

import (
	"context"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

// callExperiment publishes nowhere, and fails the benchmark if anything but
// want came of its calls.
func callExperiment(b *testing.B, probability float64, want publisher.Outcome, opts ...experiment.Option) *experiment.Experiment {
	b.Helper()
	e, err := experiment.New("bench", append(opts,
		experiment.WithSampler(sampler.Probability(probability)),
		experiment.WithBudget(10*time.Second),
		experiment.WithPublisher(publisher.Func(func(context.Context, publisher.Result) error { return nil })))...)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() {
		err := e.Close(context.Background())
		if s := e.Stats(); err != nil || s.Outcomes[want] != s.Sampled() || probability == 1 && s.Skipped() > 0 {
			b.Errorf("got %+v, %v; want only %v", s, err, want)
		}
	})
	return e
}

var (
	byHandMatched bool
	byHandTimes   [2]time.Duration
)

// byHand is the experiment that people write for themselves.
func byHand[In, Out any](control, candidate func(context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	type result struct {
		out  Out
		err  error
		took time.Duration
	}
	return func(ctx context.Context, in In) (Out, error) {
		start := time.Now()
		out, err := control(ctx, in)
		took := time.Since(start)

		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		done := make(chan result, 1)
		go func() {
			defer func() {
				if p := recover(); p != nil {
					done <- result{err: fmt.Errorf("panic: %v", p)}
				}
			}()
			start := time.Now()
			out, err := candidate(ctx, in)
			done <- result{out, err, time.Since(start)}
		}()
		select {
		case r := <-done:
			byHandMatched = (r.err == nil) == (err == nil) && reflect.DeepEqual(out, r.out)
			byHandTimes = [2]time.Duration{took, r.took}
		case <-ctx.Done():
		}
		return out, err
	}
}

func echo(_ context.Context, n int) (int, error) { return n, nil }

func thousand(context.Context) (int, error) { return 1000, nil }

func constant[T any](v T) func(context.Context, int) (T, error) {
	return func(context.Context, int) (T, error) { return v, nil }
}

//go:noinline
func repeatCall[In, Out any](b *testing.B, call func(context.Context, In) (Out, error), in In) {
	ctx := context.Background()
	b.ReportAllocs()
	for b.Loop() {
		_, _ = call(ctx, in)
	}
}

const almostNever = 1e-12

func BenchmarkNotSampled(b *testing.B) {
	b.Run("wrap/impl=penguin", func(b *testing.B) {
		repeatCall(b, experiment.Wrap(callExperiment(b, almostNever, publisher.Match), echo, echo), 1000)
	})
	b.Run("wrap/impl=bare", func(b *testing.B) { repeatCall(b, echo, 1000) })
	b.Run("wrap/impl=timeNow", func(b *testing.B) {
		for b.Loop() {
			time.Now()
		}
	})
	b.Run("run/impl=penguin", func(b *testing.B) {
		ctx, e := context.Background(), callExperiment(b, almostNever, publisher.Match)
		b.ReportAllocs()
		for b.Loop() {
			_, _ = experiment.Run(ctx, thousand, thousand, experiment.Using(e))
		}
	})
	b.Run("parallel/impl=penguin", func(b *testing.B) {
		call := experiment.Wrap(callExperiment(b, almostNever, publisher.Match), echo, echo)
		b.RunParallel(func(pb *testing.PB) {
			for ctx := context.Background(); pb.Next(); {
				_, _ = call(ctx, 1000)
			}
		})
	})
}

func againstByHand[In, Out any](b *testing.B, name string, want publisher.Outcome, control, candidate func(context.Context, In) (Out, error), in In) {
	b.Run(name+"/impl=penguin", func(b *testing.B) {
		repeatCall(b, experiment.Wrap(callExperiment(b, 1, want), control, candidate), in)
	})
	b.Run(name+"/impl=byHand", func(b *testing.B) {
		repeatCall(b, byHand(control, candidate), in)
		if byHandMatched != (want == publisher.Match) {
			b.Error("wrong verdict")
		}
	})
}

func BenchmarkSampled(b *testing.B) {
	againstByHand(b, "int", publisher.Match, echo, echo, 1000)
	againstByHand(b, "100", publisher.Match, constant(OrderLines(100)), constant(OrderLines(100)), 0)
}

// BenchmarkHandOff is the floor under a sampled call: both sides timed, and one
// of them on a waiting goroutine. It has no budget, context, comparison or result.
func BenchmarkHandOff(b *testing.B) {
	begin, end := make(chan time.Time), make(chan time.Duration, 1)
	defer close(begin)
	go func() {
		for start := range begin {
			began := time.Since(start)
			end <- time.Since(start) - began
		}
	}()
	for b.Loop() {
		start := time.Now()
		byHandTimes[0] = time.Since(start)
		begin <- start
		byHandTimes[1] = <-end
	}
}

// BenchmarkForms times each form of a sampled call until its result is published.
func BenchmarkForms(b *testing.B) {
	for _, n := range []int{1, 1000, 10_000} {
		lines, same, changed := OrderLines(n), OrderLines(n), OrderLines(n)
		changed[n/2].Price++
		b.Run(fmt.Sprint("run/", n), func(b *testing.B) {
			e := callExperiment(b, 1, publisher.Match)
			repeatCall(b, func(ctx context.Context, _ int) ([]OrderLine, error) {
				return experiment.Run(ctx,
					func(context.Context) ([]OrderLine, error) { return lines, nil },
					func(context.Context) ([]OrderLine, error) { return same, nil },
					experiment.Using(e))
			}, 0)
		})
		b.Run(fmt.Sprint("mismatch/", n), func(b *testing.B) {
			repeatCall(b, experiment.Wrap(callExperiment(b, 1, publisher.Mismatch), constant(lines), constant(changed)), 0)
		})
		b.Run(fmt.Sprint("input/", n), func(b *testing.B) {
			count := func(_ context.Context, lines []OrderLine) (int, error) { return len(lines), nil }
			repeatCall(b, experiment.Wrap(callExperiment(b, 1, publisher.Match), count, count), lines)
		})
		b.Run(fmt.Sprint("background/", n), func(b *testing.B) {
			published := make(chan struct{}, 1)
			signal := publisher.Func(func(context.Context, publisher.Result) error { published <- struct{}{}; return nil })
			e := callExperiment(b, 1, publisher.Match, experiment.InBackground(), experiment.WithPublisher(signal))
			call := experiment.Wrap(e, constant(lines), constant(same))
			b.ReportAllocs()
			for b.Loop() {
				_, _ = call(b.Context(), 0)
				<-published
			}
		})
	}
}
