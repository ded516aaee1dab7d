package publisher

import (
	"cmp"
	"slices"
	"strings"

	"github.com/penguin/penguin/internal/digests"
	"github.com/penguin/penguin/internal/label"
)

const keptExamples = 3

func init() { digests.Provide(func() digests.Digest[Result, Report] { return new(digest) }) }

// A digest is a [digests.Digest]. The zero digest is empty.
type digest struct {
	version  string
	outcomes [label.NumOutcomes]uint64
	clusters clustering[evidence]
	times    keyTimes
}

type evidence struct {
	keys     frequentKeys
	examples []Result
}

// Add counts r, whose Outcome must be a known one.
func (d *digest) Add(r *Result) {
	d.version = r.Version
	d.outcomes[r.Outcome]++
	key := label.Valid(r.Key)
	// A candidate that panicked or was cut short has no time worth comparing.
	if key != "" && r.CandidateDuration > 0 && r.Outcome != Panic && r.Outcome != Inconclusive {
		d.times.add(key, timePair{r.ControlDuration, r.CandidateDuration})
	}
	if r.Outcome == Match {
		return
	}
	for _, e := range d.clusters.add(&findingSet{r.findings(), r.MoreFindings, 1, r.Time, r.Time}) {
		if key != "" {
			e.state.detail.keys.add(key, 1, 0)
		}
		e.state.detail.keep(r, e.finding.Cause.Phantom())
	}
}

// keep holds on to the first examples and the latest. Of a phantom it keeps
// only the latest ones, since a new bug may be hiding behind its fingerprint.
func (e *evidence) keep(r *Result, phantom bool) {
	if len(e.examples) == keptExamples {
		if phantom {
			copy(e.examples, e.examples[1:])
		}
		e.examples = e.examples[:keptExamples-1]
	}
	e.examples = append(e.examples, *r)
	e.examples[len(e.examples)-1].Key = label.Valid(r.Key)
}

// Merge adds the later results in later, which it does not change.
func (d *digest) Merge(later digests.Digest[Result, Report]) {
	other := later.(*digest)
	d.version = other.version
	var differing uint64
	for o, n := range other.outcomes {
		if d.outcomes[o] += n; Outcome(o) != Match {
			differing += d.outcomes[o]
		}
	}
	for _, from := range other.clusters.tallies.ordered {
		t := &d.absorb(from).state
		// Findings that are folded together only now may have shared results.
		t.count = min(t.count, differing)
		t.inSmallest = min(t.inSmallest, t.count)
	}
	d.times.merge(other.times.keys)
}

func (d *digest) absorb(from *entry[tally[evidence]]) *entry[tally[evidence]] {
	f, source := &from.finding, &from.state
	to := d.clusters.tallies.place(f)
	to.finding.Count += f.Count
	to.finding.Noise = cmp.Or(f.Noise, to.finding.Noise)
	t := &to.state
	t.record(&findingSet{Count: source.count, FirstSeen: source.first, LastSeen: source.last}, source.company, source.smallest)
	if source.smallest == t.smallest {
		t.inSmallest -= source.count - source.inSmallest
	}
	t.noisy += source.noisy
	for _, k := range source.detail.keys {
		t.detail.keys.add(k.key, k.count, k.inherited)
	}
	for i := range source.detail.examples {
		t.detail.keep(&source.detail.examples[i], f.Cause.Phantom())
	}
	return to
}

// place is find for a finding that another catalog may have folded already.
func (c *catalog[E]) place(f *Finding) *entry[E] {
	prefix, folded := strings.CutSuffix(f.Pattern, "**")
	if f.Fingerprint != "" || !folded {
		return c.find(scope{}, f)
	}
	return c.fold(identity{cause: f.Cause.Name, phantom: f.Cause.Phantom(), prefix: strings.TrimSuffix(prefix, ".")}, f)
}

// mergedKeys is how many keys stay timed from one merge to the next.
const mergedKeys = 1024

// merge starts timing a key only once it has been slow, so that thousands of
// healthy keys cost nothing to keep.
func (k *keyTimes) merge(others []keyTime) {
	for _, from := range others {
		i, ok := k.index[from.key]
		if !ok {
			if from.slower > 0 {
				k.keys = append(k.keys, from)
			}
			continue
		}
		t := &k.keys[i]
		t.calls += from.calls
		t.slower += from.slower
		t.total.control += from.total.control
		t.total.candidate += from.total.candidate
		if from.worst.lost() > t.worst.lost() {
			t.worst = from.worst
		}
	}
	if len(k.keys) > mergedKeys {
		slices.SortFunc(k.keys, func(a, b keyTime) int { return cmp.Compare(b.evidence(), a.evidence()) })
		k.keys = k.keys[:mergedKeys]
	}
	k.index = make(map[string]int, len(k.keys))
	for i, t := range k.keys {
		k.index[t.key] = i
	}
}

// Report ranks what d holds, under the given names.
func (d *digest) Report(experiment, candidate string) Report {
	report := Report{Experiment: experiment, Candidate: candidate, Version: d.version, Outcomes: map[Outcome]uint64{}}
	for _, o := range Outcomes() {
		report.Outcomes[o] = d.outcomes[o]
	}
	report.Clusters = d.clusters.ranked(func(c *Cluster, e *evidence) {
		c.Keys = e.keys.top()
		for _, r := range e.examples {
			c.addExample(r)
		}
	})
	report.SlowKeys, report.MoreSlowKeys = d.times.slowest()
	return report
}
