package experiment_test

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/publisher"
)

type receipt struct {
	Serial int64
	Total  int
	Tags   []string
}

// printer returns functions that number their receipts and take turns in the order of the tags.
func printer() func(surcharge int) func(context.Context, int) (receipt, error) {
	var serial atomic.Int64
	return func(surcharge int) func(context.Context, int) (receipt, error) {
		return func(_ context.Context, n int) (receipt, error) {
			s := serial.Add(1)
			tags := []string{"a", "b", "c"}
			return receipt{s, n + surcharge, slices.Concat(tags[s%3:], tags[:s%3])}, nil
		}
	}
}

func TestNoiseIsNamedWithItsRuleAndIsNeverAMatch(t *testing.T) {
	eachForm(t, func(t *testing.T, f form) {
		for surcharge, want := range []publisher.Outcome{publisher.Inconclusive, publisher.Mismatch} {
			r, p := f.rig(t, experiment.RepeatableControl()), printer()
			got, _ := bind(r, p(0), p(surcharge))(t.Context(), 5)
			wantEqual(t, "the caller's serial", got.Serial, 1)
			result := r.only(want)
			noise := map[string]string{}
			for _, finding := range result.Findings {
				noise[finding.Pattern] = finding.Noise
			}
			wantEqual(t, "Serial", noise["Serial"], `compare.Ignore(compare.At("Serial"))`)
			wantEqual(t, "Tags", noise["Tags"], `compare.Unordered(compare.At("Tags"))`)
			wantEqual(t, "Total", noise["Total"], "")
			wantEqual(t, "led by the real difference", result.Findings[0].Pattern == "Total", want == publisher.Mismatch)
		}
	})
}

func TestTheControlRepeatsOnlyWhenAllowedAndAfterAMismatch(t *testing.T) {
	eachForm(t, func(t *testing.T, f form) {
		for _, tc := range []struct {
			option    experiment.Option
			candidate function
			runs      int32
		}{{experiment.Option{}, offByOne, 1}, {experiment.RepeatableControl(), legacy, 1}, {experiment.RepeatableControl(), offByOne, 2}} {
			r := f.rig(t, tc.option)
			var runs atomic.Int32
			r.call(t.Context(), func(ctx context.Context, n int) (stock, error) {
				wantEqual(t, "runs as a candidate", experiment.IsCandidate(ctx), runs.Add(1) == 2)
				return legacy(ctx, n)
			}, tc.candidate)
			r.close()
			wantEqual(t, "runs", runs.Load(), tc.runs)
		}
	})
}

func TestARepeatThatHangsOrPanicsLeavesTheMismatchStanding(t *testing.T) {
	for name, repeat := range map[string]function{"hangs": taking(time.Second, offByOne), "panics": explode} {
		t.Run(name, func(t *testing.T) {
			eachForm(t, func(t *testing.T, f form) {
				r := f.rig(t, experiment.RepeatableControl())
				took := r.call(t.Context(), func(ctx context.Context, n int) (stock, error) {
					if experiment.IsCandidate(ctx) {
						return repeat(ctx, n)
					}
					return legacy(ctx, n)
				}, offByOne)
				if took > 250*ms {
					t.Errorf("the caller waited %v", took)
				}
				r.only(publisher.Mismatch)
			})
		})
	}
}

func TestCalibrateFindsNoiseAndItsRulesQuietIt(t *testing.T) {
	control := printer()(0)
	noise, err := experiment.Calibrate(t.Context(), control, []int{1, 2, 3})
	want := []experiment.Noise{
		{Pattern: "Serial", Rule: `compare.Ignore(compare.At("Serial"))`, Inputs: 3},
		{Pattern: "Tags", Rule: `compare.Unordered(compare.At("Tags"))`, Inputs: 3},
	}
	if err != nil || len(noise) != 2 || !slices.Contains(noise, want[0]) || !slices.Contains(noise, want[1]) {
		t.Errorf("got %v, %v; want %v", noise, err, want)
	}
	noise, err = experiment.Calibrate(t.Context(), control, []int{1, 2, 3}, compare.Ignore(compare.At("Serial")), compare.Unordered(compare.At("Tags")))
	if err != nil || len(noise) != 0 {
		t.Errorf("with the rules: got %v, %v", noise, err)
	}
}

func TestTheRuleForNoiseIsValidAndHidesNoMoreThanTheNoise(t *testing.T) {
	calls := 0
	for want, value := range map[string]func() any{
		`compare.Ignore(compare.At("."))`:                                          func() any { return calls },
		`compare.Ignore(compare.At("[*]").OfKind(compare.Missing, compare.Extra))`: func() any { return map[int]int{calls: 1} },
	} {
		noise, err := experiment.Calibrate(t.Context(), func(context.Context, int) (any, error) { calls++; return value(), nil }, []int{0})
		if err != nil || len(noise) != 1 || noise[0].Rule != want {
			t.Errorf("got %v, %v; want %s", noise, err, want)
		}
	}
}
