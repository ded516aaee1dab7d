package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/penguin/penguin/internal/label"
	"github.com/penguin/penguin/publisher"
)

const (
	day = 24 * time.Hour

	minutesKept       = day + time.Hour
	trendPoints       = 200
	maxBucketVersions = 8
)

// resolutions name the kinds of trend record. Every result counts in each.
var resolutions = map[time.Duration]string{time.Minute: "minute", time.Hour: "hour", day: "day"}

// A Trend is one candidate's results over time, across all versions.
type Trend struct {
	Step    time.Duration `json:"step_ns"` // a minute, an hour or a day in UTC
	Buckets []Bucket      `json:"buckets"` // oldest first, without empty ones
}

// A Bucket counts the results of one step of a Trend.
type Bucket struct {
	Start    time.Time                    `json:"start"`
	Outcomes map[publisher.Outcome]uint64 `json:"outcomes"`
	Causes   map[string]uint64            `json:"causes,omitempty"`   // penguins by the name of the leading cause
	Versions []string                     `json:"versions,omitempty"` // the first few that ran
}

// Sum adds up the buckets, under the first one's Start.
func (t Trend) Sum() Bucket {
	sum := Bucket{Outcomes: map[publisher.Outcome]uint64{}}
	for _, b := range slices.Backward(t.Buckets) {
		sum.Start = b.Start
		sum.merge(&b)
	}
	return sum
}

func (b *Bucket) add(r *publisher.Result) {
	count(&b.Outcomes, r.Outcome, 1)
	if r.Outcome.Penguin() && r.Cause.Name != "" {
		b.addCause(r.Cause.Name, 1)
	}
	b.addVersion(r.Version)
}

func (b *Bucket) merge(other *Bucket) {
	for o, n := range other.Outcomes {
		count(&b.Outcomes, o, n)
	}
	for cause, n := range other.Causes {
		b.addCause(cause, n)
	}
	for _, version := range other.Versions {
		b.addVersion(version)
	}
}

func (b *Bucket) addCause(name string, n uint64) {
	count(&b.Causes, label.Bounded(b.Causes, name, label.MaxCauses), n)
}

func (b *Bucket) addVersion(version string) {
	if version != "" && len(b.Versions) < maxBucketVersions && !slices.Contains(b.Versions, version) {
		b.Versions = append(b.Versions, version)
	}
}

// Trend returns only the trend of the report that q selects. It is cheaper than [Store.Report].
func (s *Store) Trend(ctx context.Context, q Query) (trend Trend, err error) {
	err = s.db.read(ctx, func(t *transaction) error {
		_, o, err := t.experiment(q.Experiment)
		if err != nil {
			return err
		}
		candidate, err := choose("candidate", q.Candidate, o.candidates())
		if err != nil {
			return err
		}
		trend, err = t.trend(o, candidate, q)
		return err
	})
	return trend, err
}

func (t *transaction) trend(o *overview, candidate string, q Query) (Trend, error) {
	trend := Trend{Step: q.Step}
	if trend.Step == 0 {
		from := q.Since
		if from.IsZero() {
			from = o.FirstSeen
		}
		switch span := o.LastSeen.Sub(from); {
		case span <= trendPoints*time.Minute && time.Since(from) <= day:
			trend.Step = time.Minute
		case span <= trendPoints*time.Hour:
			trend.Step = time.Hour
		default:
			trend.Step = day
		}
	}
	kind, ok := resolutions[trend.Step]
	if !ok {
		return trend, fmt.Errorf("a trend's step is 1m, 1h or 24h, not %v", trend.Step)
	}
	trend.Buckets = list[Bucket](t, key{o.Totals.Experiment, kind, "", candidate, q.Since.Truncate(trend.Step).Unix()})
	return trend, nil
}
