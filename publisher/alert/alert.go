// Package alert tells someone when an experiment goes wrong, without Prometheus.
//
// [Check] asks a store, and so sees every process and every run of a cron job.
// A [Notifier] is a publisher that calls a function, for a service without a
// store. Both apply [Limits], whose defaults are those of the Prometheus rules
// in package prom.
package alert

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/penguin/penguin/internal/figure"
	"github.com/penguin/penguin/internal/label"
	"github.com/penguin/penguin/internal/render"
	"github.com/penguin/penguin/publisher"
)

// A Kind is what an Alert is about.
type Kind string

// The kinds of alert. Only [Check] gives the last two.
const (
	MismatchRate Kind = "mismatch_rate"
	Panics       Kind = "panics"
	Overruns     Kind = "overruns"
	Faults       Kind = "faults"    // of the experiment itself, such as a rule that panicked
	LostRuns     Kind = "lost_runs" // calls that were drawn but left no result
	RampLowered  Kind = "ramp_lowered"
	Silent       Kind = "silent"
)

// Kinds lists every Kind.
func Kinds() []Kind {
	return []Kind{MismatchRate, Panics, Overruns, Faults, LostRuns, RampLowered, Silent}
}

// An Alert is one limit that has been passed. It holds no compared values.
type Alert struct {
	Kind       Kind   `json:"kind"`
	Experiment string `json:"experiment"`
	Candidate  string `json:"candidate,omitempty"`
	// Count of the period's Judged runs were mismatches, panics or overruns. Other kinds leave both zero.
	Count   uint64 `json:"count,omitempty"`
	Judged  uint64 `json:"judged,omitempty"`
	Message string `json:"message"`
}

// String returns the alert as one line of plain text.
func (a Alert) String() string {
	name := a.Experiment
	if a.Candidate != "" {
		name += "/" + a.Candidate
	}
	return render.Line(name+": "+a.Message, math.MaxInt32)
}

// Limits say what is worth an alert. A zero field takes its default.
type Limits struct {
	Period          time.Duration // how far back to look; an hour, and at least a minute
	MaxMismatchRate float64       // the share of judged runs that may be mismatches; 0.01
	MaxOverrunRate  float64       // the share that may be over budget; 0.01
	MinCount        uint64        // fewer mismatches or overruns are no alert at any rate; 10
	MaxPanics       uint64        // none
	Silence         time.Duration // how long no job may report; an hour
	Ignore          []Kind
}

func (l Limits) withDefaults() (Limits, error) {
	l.Period, l.Silence = cmp.Or(l.Period, time.Hour), cmp.Or(l.Silence, time.Hour)
	l.MaxMismatchRate, l.MaxOverrunRate = cmp.Or(l.MaxMismatchRate, 0.01), cmp.Or(l.MaxOverrunRate, 0.01)
	l.MinCount, l.Ignore = cmp.Or(l.MinCount, 10), slices.Clone(l.Ignore)
	errs := []error{checkRate("mismatch", l.MaxMismatchRate), checkRate("overrun", l.MaxOverrunRate)}
	if l.Period < time.Minute {
		errs = append(errs, fmt.Errorf("alert: the period is %v; want a minute or more", l.Period))
	}
	if l.Silence < 0 {
		errs = append(errs, fmt.Errorf("alert: the silence is %v; want more than zero", l.Silence))
	}
	for _, kind := range l.Ignore {
		if !slices.Contains(Kinds(), kind) {
			errs = append(errs, fmt.Errorf("alert: there is no kind %q to ignore; there are %q", kind, Kinds()))
		}
	}
	return l, errors.Join(errs...)
}

func checkRate(of string, rate float64) error {
	if rate > 0 && rate < 1 {
		return nil
	}
	return fmt.Errorf("alert: the %s rate is %v; want a share between 0 and 1, such as 0.01 for 1%%", of, rate)
}

func (l Limits) ignores(a Alert) bool { return slices.Contains(l.Ignore, a.Kind) }

// outcomes counts one candidate's results.
type outcomes [label.NumOutcomes]uint64

func (o *outcomes) judged() (n uint64) {
	for _, count := range o {
		n += count
	}
	return n - o[publisher.Inconclusive]
}

// judge returns the alerts that a period's results call for.
func (l Limits) judge(experiment, candidate string, o *outcomes) (alerts []Alert) {
	judged := o.judged()
	raise := func(kind Kind, n uint64, what string) {
		message := fmt.Sprintf("%s of %s judged runs in the last %s %s", figure.Grouped(n), figure.Grouped(judged), span(l.Period), what)
		alerts = append(alerts, Alert{kind, experiment, candidate, n, judged, message})
	}
	atRate := func(kind Kind, n uint64, limit float64, what string) {
		if rate := float64(n) / float64(judged); n >= l.MinCount && rate > limit {
			raise(kind, n, fmt.Sprintf("%s: %s, above the limit of %s%%", what, figure.Percent(rate), humanize.Ftoa(100*limit)))
		}
	}
	atRate(MismatchRate, o[publisher.Mismatch], l.MaxMismatchRate, "mismatched")
	if n := o[publisher.Panic]; n > l.MaxPanics {
		raise(Panics, n, "panicked")
	}
	atRate(Overruns, o[publisher.OverBudget], l.MaxOverrunRate, "went over budget")
	return alerts
}

func (l Limits) faults(experiment string) Alert {
	return Alert{Kind: Faults, Experiment: experiment, Message: "the experiment itself had a fault in the last " + span(l.Period) + "; its log has the error"}
}

func (l Limits) lostRuns(experiment string) Alert {
	return Alert{Kind: LostRuns, Experiment: experiment, Message: "runs were drawn but left no result in the last " + span(l.Period)}
}

// span writes 1h0m0s as 1h.
func span(d time.Duration) string {
	text := d.Round(time.Second).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	return strings.Replace(text, "h0m", "h", 1)
}
