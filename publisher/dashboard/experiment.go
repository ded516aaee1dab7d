package dashboard

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/store"
	"github.com/penguin/penguin/sampler/ramp"
)

type experimentView struct {
	frame
	*store.Report
	Current             string // leads to the current version, if this is an earlier one
	Candidates, Periods []link
	Chart               *timeline
	Causes              causeList
	Latency             *latencyChart
	History             []versionRow
}

func (h *handler) experiment(ctx context.Context, experiments []store.Experiment, at place, c clock) (*experimentView, error) {
	i := slices.IndexFunc(experiments, func(e store.Experiment) bool { return e.Name == *at.experiment })
	if i < 0 {
		return nil, notFound("experiment")
	}
	e := experiments[i]
	candidates := candidatesOf(e, at.version)
	if at.candidate == nil && len(e.Candidates) > 1 {
		at.candidate = &candidates[0]
	}
	if at.candidate != nil && !slices.Contains(e.Candidates, *at.candidate) {
		return nil, notFound("candidate")
	}
	r, err := h.store.Report(ctx, at.query(c))
	if err != nil {
		return nil, err
	}
	view := &experimentView{
		frame: frame{c, e.Name}, Report: r,
		Chart: newTimeline(r, periods[at.period], c), Causes: newCauseList(r, at, c), Latency: newLatencyChart(r),
	}
	if len(r.Versions) > 0 && r.Versions[0].Name != r.Version {
		view.Current = place{experiment: at.experiment, period: at.period}.href()
	}
	for i, p := range periods {
		to := at
		to.period = i
		view.Periods = append(view.Periods, link{p.label, to.href(), i == at.period})
	}
	for _, candidate := range candidates {
		to := place{experiment: at.experiment, candidate: &candidate, version: at.version, period: at.period}
		view.Candidates = append(view.Candidates, link{name(candidate), to.href(), candidate == r.Candidate})
	}
	view.History, err = h.versions(ctx, r, at, c)
	return view, err
}

// candidatesOf lists those that ran in a version, by default the current one. It is never empty.
func candidatesOf(e store.Experiment, version *string) []string {
	i := slices.IndexFunc(e.Versions, func(v store.Version) bool { return version == nil || v.Name == *version })
	if i >= 0 && len(e.Versions[i].Candidates) > 0 {
		return e.Versions[i].Candidates
	}
	return e.Candidates
}

func (at place) query(c clock) store.Query {
	// To the store an empty name means "the usual one", and a blank one the unnamed one.
	exactly := func(name *string) string {
		if name == nil {
			return ""
		}
		return cmp.Or(*name, " ")
	}
	p := periods[at.period]
	return store.Query{
		Experiment: exactly(at.experiment), Candidate: exactly(at.candidate), Version: exactly(at.version),
		Since: p.start(c.Now), Step: p.step,
	}
}

type versionRow struct {
	link
	store.Span
	Runs ramp.Runs
	Bar  share
}

// versions returns a row for each version that r's candidate ran in, newest first.
func (h *handler) versions(ctx context.Context, r *store.Report, at place, c clock) (rows []versionRow, err error) {
	var worst float64
	for i, v := range r.Versions {
		to, other := place{experiment: at.experiment, candidate: at.candidate, version: &v.Name, period: at.period}, r
		if v.Name != r.Version {
			if !slices.Contains(v.Candidates, r.Candidate) {
				continue
			}
			q := to.query(c)
			q.Brief, q.Since, q.Step = true, c.Now, day // the least trend there is
			if other, err = h.store.Report(ctx, q); err != nil {
				return nil, err
			}
		}
		if i == 0 {
			to.version = nil // so that a bookmark follows the migration
		}
		row := versionRow{link: link{name(v.Name), to.href(), other == r}, Span: other.Span}
		for _, w := range other.Windows {
			row.Runs.Add(w.Runs)
		}
		rows, worst = append(rows, row), max(worst, row.Runs.Rate())
	}
	for i := range rows {
		rows[i].Bar = shareOf(rows[i].Runs.Rate(), worst)
	}
	return rows, nil
}

// Evidence is how far the judged runs have come towards the number that "ready" takes.
func (v *experimentView) Evidence() share {
	judged := float64(v.Verdict.Runs.Judged())
	return shareOf(judged, judged+float64(v.Verdict.MoreRuns))
}

func (v *experimentView) HasWindows() bool {
	return slices.ContainsFunc(v.Windows, func(w store.WindowRuns) bool { return w.Name != "" })
}

type rampStep struct {
	ramp.Step
	Passed, Current bool
}

func (v *experimentView) Steps() (steps []rampStep) {
	for i, s := range v.Ramp.Plan.Steps {
		steps = append(steps, rampStep{s, i+1 <= v.Ramp.State.Number, i+1 == v.Ramp.State.Number && s.Probability == v.Ramp.State.Step.Probability})
	}
	return steps
}

const recentChanges = 8

type changeTable struct {
	clock
	Rows []ramp.Change
}

// Changes returns the ramp's recent changes and its earlier ones, newest first.
func (v *experimentView) Changes() [2]changeTable {
	all := slices.Clone(v.Ramp.Changes)
	slices.Reverse(all)
	n := min(len(all), recentChanges)
	return [2]changeTable{{v.clock, all[:n]}, {v.clock, all[n:]}}
}

type tally struct {
	Label string
	Count uint64
}

var skipLabels = map[publisher.SkipReason]string{
	publisher.SkipProbability: "not drawn",
	publisher.SkipWindow:      "outside the time window",
	publisher.SkipRate:        "over the rate cap",
	publisher.SkipOverhead:    "over the overhead cap",
	publisher.SkipSampler:     "refused by the sampler",
	publisher.SkipCondition:   "condition not met",
	publisher.SkipPaused:      "paused after overruns",
	publisher.SkipUncopyable:  "input could not be copied",
	publisher.SkipSandbox:     "sandbox did not open",
}

// Calls accounts for the version's calls, leaving out what never happened.
func (v *experimentView) Calls() (calls []tally) {
	for _, o := range []publisher.Outcome{publisher.Match, publisher.Mismatch, publisher.Panic, publisher.OverBudget, publisher.Phantom, publisher.Inconclusive} {
		calls = append(calls, tally{words(o), v.Outcomes[o]})
	}
	for _, reason := range slices.Sorted(maps.Keys(v.Skips)) {
		calls = append(calls, tally{"skipped: " + cmp.Or(skipLabels[reason], words(reason)), v.Skips[reason]})
	}
	calls = append(calls, tally{"result dropped", v.Dropped})
	for _, fault := range slices.Sorted(maps.Keys(v.Faults)) {
		calls = append(calls, tally{"fault contained: " + words(fault), v.Faults[fault]})
	}
	return slices.DeleteFunc(calls, func(t tally) bool { return t.Count == 0 })
}
