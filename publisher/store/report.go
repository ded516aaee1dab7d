package store

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/steering"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler/ramp"
)

// ReportFormat is the version of a Report's JSON.
const ReportFormat = 1

// A Query selects a report. A name that is not there gives [ErrNotFound] and lists those that are.
type Query struct {
	Experiment string // may be empty if there is only one
	Candidate  string // likewise
	Version    string // empty for the current one

	// Since and Step shape the trend only. It starts with the bucket that holds
	// Since, or with the first one kept. Step is a minute (kept for a day), an
	// hour or a day; zero picks the finest that gives at most 200 buckets.
	Since time.Time
	Step  time.Duration

	// Ready replaces the plan's criteria for the verdict.
	Ready *ramp.Criteria

	// Brief leaves out what costs most to read: the clusters, the slow keys and the ramp's changes.
	Brief bool
}

// A Report is all that is known about one version of one candidate, from one
// snapshot of the store. It is meant for JSON too.
type Report struct {
	Format int `json:"format"`
	// Report has the names, the outcomes, the ranked clusters with their masked
	// examples, and the slow keys. Its String is the table for a terminal.
	publisher.Report
	Span              // of this version's results
	LastRun time.Time `json:"last_run"`         // when a job of any version last reported
	Retired time.Time `json:"retired,omitzero"` // see [Store.Retire]

	Windows          []WindowRuns `json:"windows"` // by name; "" is outside any named window
	ControlLatency   Latency      `json:"control_latency"`
	CandidateLatency Latency      `json:"candidate_latency"`

	// The version's calls that left no result, over all its candidates. The maps hold every key.
	Skips   map[publisher.SkipReason]uint64 `json:"skips"`
	Faults  map[publisher.Fault]uint64      `json:"faults"`
	Dropped uint64                          `json:"dropped"`
	Rules   []compare.Usage                 `json:"rules,omitempty"`

	// Verdict's runs can differ from Outcomes: adding a phantom starts them
	// afresh, and those of a lapsed phantom are mismatches.
	Verdict ramp.Verdict `json:"verdict"`

	// The rest is the experiment's, across versions.

	Trend    Trend             `json:"trend"`
	Emoji    map[string]string `json:"emoji"` // by the name of the cause
	Versions []Version         `json:"versions"`
	Ramp     *Ramp             `json:"ramp,omitempty"` // nil without a Migration
	Phantoms []Phantom         `json:"phantoms"`
}

// WindowRuns counts the results in one named window, such as "day" or "night".
type WindowRuns struct {
	Name string    `json:"name"`
	Runs ramp.Runs `json:"runs"`
	Days int       `json:"days"` // separate days or nights in the verdict's evidence
}

// Report reads a report. Its time does not grow with the number of results.
func (s *Store) Report(ctx context.Context, q Query) (r *Report, err error) {
	if q.Ready != nil {
		if err := steering.ValidateCriteria(*q.Ready); err != nil {
			return nil, err
		}
	}
	err = s.db.read(ctx, func(t *transaction) error {
		c, o, err := t.experiment(q.Experiment)
		if err != nil {
			return err
		}
		version, candidate, err := o.resolve(q)
		if err != nil {
			return err
		}
		r = t.report(c, o, version, candidate, q)
		r.Trend, err = t.trend(o, candidate, q)
		return err
	})
	if err != nil {
		return nil, err
	}
	return r, nil
}

func (o *overview) resolve(q Query) (version, candidate string, err error) {
	var names []string
	for _, v := range o.Versions {
		names = append(names, v.Name)
	}
	if q.Version == "" {
		q.Version = o.Totals.Version
	}
	if version, err = choose("version", q.Version, names); err != nil {
		return "", "", err
	}
	if ran := o.Versions[slices.Index(names, version)].Candidates; q.Candidate == "" && len(ran) == 1 {
		return version, ran[0], nil
	}
	candidate, err = choose("candidate", q.Candidate, o.candidates())
	return version, candidate, err
}

func (t *transaction) report(c *control, o *overview, version, candidate string, q Query) *Report {
	experiment := o.Totals.Experiment
	var v versionRecord
	digest := newDigest()
	t.get(key{experiment: experiment, kind: versionKind, version: version}, &v)
	if !q.Brief {
		t.get(key{experiment, digestKind, version, candidate, 0}, digest)
	}
	tally, stats := at(&v.Candidates, candidate), complete(v.Stats)

	var plan steering.Plan
	if c.Plan != nil {
		plan = *c.Plan
	}
	if q.Ready != nil {
		plan.Ready = *q.Ready
	}
	r := &Report{
		Format: ReportFormat, Report: digest.Report(experiment, candidate), Span: tally.Span, LastRun: o.LastRun, Retired: c.Retired,
		ControlLatency: tally.Control.latency(), CandidateLatency: tally.Candidate.latency(),
		Skips: stats.Skips, Faults: stats.Faults, Dropped: stats.Dropped, Rules: stats.Rules,
		Verdict: plan.Judge(c.State, version, tally.evidence(c, stats.Lost(), time.Now())),
		Emoji:   o.Emoji, Versions: o.Versions, Ramp: t.ramp(c, o, q.Brief), Phantoms: c.phantoms(), Windows: []WindowRuns{},
	}
	r.Version, r.Outcomes = version, tally.outcomes()
	for _, cause := range compare.BuiltinCauses() {
		learnEmoji(&r.Emoji, cause.Name, cause.Emoji)
	}
	for _, w := range plan.Windows {
		tally.window(w.Name()) // so that nights without runs show
	}
	for _, name := range slices.Sorted(maps.Keys(tally.Windows)) {
		r.Windows = append(r.Windows, WindowRuns{name, tally.Windows[name].All, tally.Windows[name].Evidence.Days})
	}
	return r
}
