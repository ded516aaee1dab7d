package publisher

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"
)

// A Cluster is most likely one bug: a finding, or several that have only ever
// come together.
type Cluster struct {
	// Findings has the leading one first. Their Count is of differences, over all results.
	Findings []Finding `json:"findings"`
	// Outcome is what a result with only this cluster would be: Inconclusive
	// if it has been noise every time.
	Outcome Outcome `json:"outcome"`
	// Count is the number of results that show the cluster.
	Count uint64 `json:"count"`
	// Fixes is the number of penguins that show nothing else but phantoms and noise,
	// and so would go if this cluster alone were fixed.
	Fixes uint64 `json:"fixes"`
	// Noisy is the number of results in which the control disagreed with
	// itself here. The findings' Noise holds the rules.
	Noisy     uint64     `json:"noisy,omitempty"`
	FirstSeen time.Time  `json:"first_seen"`
	LastSeen  time.Time  `json:"last_seen"`
	Keys      []KeyCount `json:"keys,omitempty"` // those most hit
	Examples  []Example  `json:"examples,omitempty"`
}

// A findingSet stands for Count results that had the same findings.
type findingSet struct {
	Findings            []Finding // as in each of the results
	MoreFindings        int       // as in Result
	Count               uint64
	FirstSeen, LastSeen time.Time
}

// clustering keeps a few numbers for each finding and nothing for each set,
// since twenty findings can make a million sets. D is the owner's detail.
type clustering[D any] struct {
	tallies catalog[tally[D]]
	sets    uint64
	touched []*entry[tally[D]]
}

type tally[D any] struct {
	count, noisy uint64
	first, last  time.Time
	// company is a sum over a random number for each set, and so equal for
	// two findings only if they were in the same sets, and noise in the same.
	company uint64
	noise   bool // in the set being added
	// Any set with this finding holds its whole cluster. A set that holds no
	// more must be among the smallest, so counting those gives Fixes.
	smallest   int
	inSmallest uint64
	detail     D
}

// add returns the entries that the set counted for, valid until the next call.
func (c *clustering[D]) add(set *findingSet) []*entry[tally[D]] {
	c.sets++
	c.touched = c.touched[:0]
	for i := range set.Findings {
		f := &set.Findings[i]
		e := c.tallies.find(scope{}, f)
		e.finding.Count += f.Count * int(set.Count)
		if e.visit != c.sets {
			e.visit, e.state.noise = c.sets, true
			c.touched = append(c.touched, e)
		}
		e.state.noise = e.state.noise && f.Noise != "" // an entry may stand for several findings
		e.finding.Noise = cmp.Or(f.Noise, e.finding.Noise)
	}
	penguins := 0
	for _, e := range c.touched {
		if !e.state.noise && e.finding.outcome().Penguin() {
			penguins++
		}
	}
	if n := len(set.Findings); n > 0 && !set.Findings[n-1].Cause.Phantom() {
		penguins += set.MoreFindings // phantoms come last, so these may be real
	}
	company := rand.Uint64()
	for _, e := range c.touched {
		e.state.record(set, company, penguins)
	}
	return c.touched
}

func (t *tally[D]) record(set *findingSet, company uint64, penguins int) {
	if t.count == 0 || set.FirstSeen.Before(t.first) {
		t.first = set.FirstSeen
	}
	if set.LastSeen.After(t.last) {
		t.last = set.LastSeen
	}
	t.count += set.Count
	t.company += company
	if t.noise {
		t.noisy += set.Count
		t.company += company
		return
	}
	if t.inSmallest == 0 || penguins < t.smallest {
		t.smallest, t.inSmallest = penguins, 0
	}
	if penguins == t.smallest {
		t.inSmallest += set.Count
	}
}

func (t *tally[D]) outcome(f *Finding) Outcome {
	if t.noisy == t.count {
		return Inconclusive
	}
	return f.outcome()
}

// ranked calls describe with each cluster and its leading finding's detail.
func (c *clustering[D]) ranked(describe func(*Cluster, *D)) []Cluster {
	type together struct {
		company uint64
		rank    int
	}
	groups := map[together][]*entry[tally[D]]{}
	for _, e := range c.tallies.ordered {
		key := together{e.state.company, rank(e.state.outcome(&e.finding))}
		groups[key] = append(groups[key], e)
	}
	clusters := make([]Cluster, 0, len(groups))
	for _, members := range groups {
		t := &members[0].state
		cluster := Cluster{Outcome: t.outcome(&members[0].finding), Count: t.count, FirstSeen: t.first, LastSeen: t.last}
		for _, e := range members {
			cluster.Findings = append(cluster.Findings, e.finding)
			cluster.Noisy = max(cluster.Noisy, e.state.noisy)
		}
		if cluster.Outcome.Penguin() && t.smallest == len(members) {
			cluster.Fixes = t.inSmallest
		}
		describe(&cluster, &t.detail)
		clusters = append(clusters, cluster)
	}
	slices.SortFunc(clusters, func(a, b Cluster) int {
		x, y := &a.Findings[0], &b.Findings[0]
		return cmp.Or(
			cmp.Compare(rank(a.Outcome), rank(b.Outcome)),
			cmp.Compare(b.Count, a.Count),
			cmp.Compare(b.Fixes, a.Fixes),
			cmp.Compare(x.Pattern, y.Pattern),
			cmp.Compare(x.Fingerprint, y.Fingerprint),
			cmp.Compare(x.Cause.Name, y.Cause.Name),
		)
	})
	return clusters
}

func rank(o Outcome) int {
	switch o {
	case Inconclusive:
		return 1
	case Phantom:
		return 2
	}
	return 0
}

// outcome is that of a result with no other finding.
func (f *Finding) outcome() Outcome {
	if f.Cause.Phantom() {
		return Phantom
	}
	for _, o := range [...]Outcome{Panic, OverBudget, Inconclusive} {
		if name := o.String(); string(f.Kind) == name || f.Cause.Name == name {
			return o
		}
	}
	return Mismatch
}
