package alert

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/penguin/penguin/internal/selection"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/store"
)

// Check flushes the store, and returns the alerts that hold now for the named
// experiments, or for all. It remembers nothing, so it returns an alert for as
// long as that holds. The period reaches back to the start of a minute, or, if
// longer than a day, of an hour. A store without experiments is an error.
func Check(ctx context.Context, s *store.Store, limits Limits, experiments ...string) ([]Alert, error) {
	limits, err := limits.withDefaults()
	if err != nil {
		return nil, err
	}
	if err := s.Flush(ctx); err != nil {
		return nil, err
	}
	all, err := selection.Experiments(ctx, s, experiments)
	if err != nil {
		return nil, err
	} else if len(all) == 0 {
		return nil, fmt.Errorf("store %v: experiments: %w; no job has reported yet", s, store.ErrNotFound)
	}
	alerts, now := []Alert{}, time.Now()
	for _, e := range all {
		for _, candidate := range e.Candidates {
			recent, err := limits.recent(ctx, s, e.Name, candidate, now)
			if err != nil {
				return nil, err
			}
			alerts = append(alerts, limits.judge(e.Name, candidate, recent)...)
		}
		alerts = append(alerts, limits.health(e, now)...)
	}
	return slices.DeleteFunc(alerts, limits.ignores), nil
}

func (l Limits) recent(ctx context.Context, s *store.Store, experiment, candidate string, now time.Time) (*outcomes, error) {
	step := time.Minute
	if l.Period > 24*time.Hour { // minutes are kept no longer
		step = time.Hour
	}
	trend, err := s.Trend(ctx, store.Query{Experiment: experiment, Candidate: candidate, Since: now.Add(-l.Period), Step: step})
	sum, o := trend.Sum(), new(outcomes)
	for _, outcome := range publisher.Outcomes() {
		o[outcome] = sum.Outcomes[outcome]
	}
	return o, err
}

// health returns the alerts that concern an experiment as a whole.
func (l Limits) health(e store.Experiment, now time.Time) (alerts []Alert) {
	if now.Sub(e.LastFault) < l.Period {
		alerts = append(alerts, l.faults(e.Name))
	}
	if now.Sub(e.LastLost) < l.Period {
		alerts = append(alerts, l.lostRuns(e.Name))
	}
	if selection.Lowered(e) {
		message := fmt.Sprintf("a guard lowered the ramp to %v because %s", e.Ramp.Step, e.Ramp.Alarm)
		alerts = append(alerts, Alert{Kind: RampLowered, Experiment: e.Name, Message: message})
	}
	if resting := !e.Retired.IsZero() || e.Ramp != nil && e.Ramp.Number == 0; !resting && now.Sub(e.LastRun) > l.Silence {
		message := fmt.Sprintf("no job has reported for %s, longer than %s", span(now.Sub(e.LastRun)), span(l.Silence))
		alerts = append(alerts, Alert{Kind: Silent, Experiment: e.Name, Message: message})
	}
	return alerts
}
