package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/penguin/penguin/internal/figure"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/store"
	"github.com/penguin/penguin/sampler/ramp"
)

// A reportPage writes one report, with what matters most first.
type reportPage struct {
	document
	*store.Report
	all bool
	now time.Time
}

func (p reportPage) write() {
	p.title(say("🐧 ", subject(p.Report)))
	p.summary()
	p.causes()
	p.trend()
	p.windows()
	p.latencies()
	p.slowKeys()
}

func subject(r *store.Report) phrase {
	name := r.Experiment
	if r.Candidate != "" {
		name += "/" + r.Candidate
	}
	if r.Version == "" {
		return verbatim(name)
	}
	return say(verbatim(name), " ", verbatim(r.Version))
}

func status(s ramp.Status) phrase {
	color := map[ramp.Status]style{ramp.Ready: green, ramp.NotReady: red, ramp.NotEnoughEvidence: yellow}[s]
	return say(strings.ReplaceAll(string(s), "_", " ")).in(bold.and(color))
}

// grounds returns a verdict's status, then its reasons.
func grounds(v ramp.Verdict) []phrase {
	lines := []phrase{status(v.Status)}
	if v.Status == ramp.Ready {
		lines = append(lines, say("the penguin rate is below ", figure.Percent(v.UpperBound), " after ", tally(v.Runs.Judged()), " judged runs; the limit is ", figure.Percent(v.Limit)))
	}
	for _, reason := range v.Against {
		lines = append(lines, say(reason))
	}
	for _, need := range v.Missing {
		lines = append(lines, say("needs ", need))
	}
	return lines
}

// runsIn counts all of a version's results, whereas its verdict may have started afresh.
func runsIn(r *store.Report) (runs ramp.Runs) {
	for _, w := range r.Windows {
		runs.Add(w.Runs)
	}
	return runs
}

func (p reportPage) summary() {
	runs, verdict := runsIn(p.Report), grounds(p.Verdict)
	if judged := p.Verdict.Runs.Judged(); judged < runs.Judged() {
		verdict = append(verdict, say("counts only the ", tally(judged), " judged runs since a phantom was last added").in(dim))
	}
	facts := []fact{{"Verdict", verdict}}
	if runs == (ramp.Runs{}) {
		facts = append(facts, factOf("Runs", "none yet"))
	} else {
		penguins := "none"
		if runs.Penguins() > 0 {
			penguins = tally(runs.Penguins()) + ", " + share(runs.Penguins(), runs.Judged()) + " of judged runs"
		}
		facts = append(facts,
			factOf("Runs", breakdown("%s %s", publisher.Outcomes(), p.Outcomes)),
			factOf("Penguins", penguins),
			factOf("Seen", between(p.FirstSeen, p.LastSeen), " UTC"))
	}
	facts = append(facts, factOf("Last job", ago(p.LastRun)))
	if !p.Retired.IsZero() {
		facts = append(facts, factOf("Retired", moment(p.Retired), " UTC"))
	}
	if p.Ramp != nil {
		facts = append(facts, factOf("Ramp", standing(p.Ramp)))
	}
	if skips := breakdown("%s (%s)", publisher.SkipReasons(), p.Skips); skips != "" {
		facts = append(facts, factOf("Skipped", skips))
	}
	if faults := breakdown("%s (%s)", publisher.Faults(), p.Faults); faults != "" {
		facts = append(facts, factOf("Faults", say(faults).in(red), "; the job's log has the errors"))
	}
	if p.Dropped > 0 {
		facts = append(facts, factOf("Dropped", say(count(int(p.Dropped), "result")).in(red)))
	}
	if len(p.Versions) > 1 && p.Versions[0].Name != p.Version {
		facts = append(facts, factOf("Note", "the current version is ", verbatim(p.Versions[0].Name)))
	}
	p.facts(facts...)
}

// breakdown lists counts and their names, the largest first.
func breakdown[K interface {
	comparable
	String() string
}](format string, keys []K, counts map[K]uint64) string {
	slices.SortStableFunc(keys, func(a, b K) int { return cmp.Compare(counts[b], counts[a]) })
	var parts []string
	for _, key := range keys {
		if counts[key] > 0 {
			parts = append(parts, fmt.Sprintf(format, tally(counts[key]), strings.ReplaceAll(key.String(), "_", " ")))
		}
	}
	return strings.Join(parts, ", ")
}

func (p reportPage) windows() {
	if runsIn(p.Report) == (ramp.Runs{}) || len(p.Windows) == 1 && p.Windows[0].Name == "" {
		return
	}
	var rows []row
	for _, w := range p.Windows {
		name := verbatim(w.Name)
		if w.Name == "" {
			name = say("(other hours)")
		}
		rows = append(rows, rowOf(tally(w.Runs.Judged()), tally(w.Runs.Penguins()), share(w.Runs.Penguins(), w.Runs.Judged()), w.Days, name))
	}
	p.heading("Day and night")
	p.table([]string{">Judged", ">Penguins", ">Rate", ">Days", "Window"}, rows)
}

func (p reportPage) latencies() {
	control, candidate := p.ControlLatency, p.CandidateLatency
	if candidate.Count == 0 {
		return
	}
	rows := []row{rowOf("control"), rowOf("candidate"), rowOf("ratio")}
	for _, pair := range [][2]time.Duration{
		{control.P50, candidate.P50}, {control.P90, candidate.P90}, {control.P99, candidate.P99}, {control.Max, candidate.Max}, {control.Mean, candidate.Mean},
	} {
		for i, cell := range []string{latency(pair[0]), latency(pair[1]), times(pair[1], pair[0])} {
			rows[i].cells = append(rows[i].cells, say(cell))
		}
	}
	p.heading("Time")
	p.table([]string{"Side", ">p50", ">p90", ">p99", ">Max", ">Mean"}, rows)
}

func (p reportPage) slowKeys() {
	if len(p.SlowKeys) == 0 {
		return
	}
	var rows []row
	for _, k := range p.SlowKeys {
		rows = append(rows, rowOf(tally(k.Calls), tally(k.Slower), latency(k.Control), latency(k.Candidate), times(k.Candidate, k.Control), verbatim(k.Key)))
	}
	if p.MoreSlowKeys > 0 {
		rows = append(rows, rowOf("", "", "", "", "", say("and ", number(p.MoreSlowKeys), " more").in(dim)))
	}
	p.heading("Slow keys")
	p.table([]string{">Calls", ">Slower", ">Control", ">Candidate", ">Ratio", "Key"}, rows)
}

// writeOverview gives each report one line.
func writeOverview(d document, reports []*store.Report) {
	var rows []row
	for _, r := range reports {
		runs, step := runsIn(r), "-"
		if r.Ramp != nil {
			step = ramp.Step{Probability: r.Ramp.State.Step.Probability}.String()
		}
		if !r.Retired.IsZero() {
			step = "retired"
		}
		rows = append(rows, rowOf(status(r.Verdict.Status), step, tally(runs.Judged()), tally(runs.Penguins()), share(runs.Penguins(), runs.Judged()), ago(r.LastRun), subject(r)))
	}
	d.table([]string{"Verdict", ">Ramp", ">Judged", ">Penguins", ">Rate", "Last job", "Experiment"}, rows)
}
