package publisher

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/label"
)

const digestFormat = 1

// What JSON keeps of examples, so that a flood of findings stays small.
const (
	fullyIllustrated  = 64  // findings, by rank, that keep every example
	illustrated       = 256 // and those that keep the latest, and their keys
	storedDifferences = 8
	storedValue       = 1 << 10 // bytes
	storedText        = 4 << 10
)

type storedDigest struct {
	Format   int                `json:"format"`
	Version  string             `json:"version"`
	Outcomes map[Outcome]uint64 `json:"outcomes"`
	Findings []storedFinding    `json:"findings"`
	Keys     []storedKeyTime    `json:"keys"`
}

type storedFinding struct {
	Finding    Finding          `json:"finding"`
	Results    uint64           `json:"results"`
	Noisy      uint64           `json:"noisy,omitempty"`
	First      time.Time        `json:"first"`
	Last       time.Time        `json:"last"`
	Company    uint64           `json:"company"`
	Smallest   int              `json:"smallest"`
	InSmallest uint64           `json:"in_smallest"`
	Keys       []storedKeyCount `json:"keys,omitempty"`
	Examples   []Result         `json:"examples,omitempty"`
}

type storedKeyCount struct {
	Key       string `json:"k"`
	Count     uint64 `json:"n"`
	Inherited uint64 `json:"i,omitempty"`
}

type storedKeyTime struct {
	Key    string           `json:"k"`
	Calls  uint64           `json:"n"`
	Slower uint64           `json:"s"`
	Times  [4]time.Duration `json:"t"` // control and candidate: in total, then in the worst call
}

// MarshalJSON writes every count, and shortened examples of the leading findings.
func (d *digest) MarshalJSON() ([]byte, error) {
	out := storedDigest{Format: digestFormat, Version: d.version, Outcomes: map[Outcome]uint64{}}
	for o, n := range d.outcomes {
		out.Outcomes[Outcome(o)] = n
	}
	places := d.places()
	for _, e := range d.clusters.tallies.ordered {
		out.Findings = append(out.Findings, storeFinding(e, places[e]))
	}
	for _, t := range d.times.keys {
		out.Keys = append(out.Keys, storedKeyTime{t.key, t.calls, t.slower,
			[...]time.Duration{t.total.control, t.total.candidate, t.worst.control, t.worst.candidate}})
	}
	return json.Marshal(out)
}

func (d *digest) places() map[*entry[tally[evidence]]]int {
	ranked := slices.Clone(d.clusters.tallies.ordered)
	slices.SortStableFunc(ranked, func(a, b *entry[tally[evidence]]) int { return cmp.Compare(b.state.count, a.state.count) })
	// Past the leaders, a flood beneath one field must not crowd out a rare finding elsewhere.
	rest, crowd := ranked[min(len(ranked), fullyIllustrated):], map[string]int{}
	field := func(e *entry[tally[evidence]]) string {
		if e.finding.Pattern == "" {
			return ""
		}
		return nextPrefix(e.finding.Pattern, 0)
	}
	for _, e := range rest {
		crowd[field(e)]++
	}
	slices.SortStableFunc(rest, func(a, b *entry[tally[evidence]]) int { return cmp.Compare(crowd[field(a)], crowd[field(b)]) })
	places := make(map[*entry[tally[evidence]]]int, len(ranked))
	for i, e := range ranked {
		places[e] = i
	}
	return places
}

func storeFinding(e *entry[tally[evidence]], place int) storedFinding {
	t, f := &e.state, e.finding
	f.Pattern, f.Class, f.Noise, f.Cause = shortened(f.Pattern), shortened(f.Class), shortened(f.Noise), storedCause(f.Cause)
	out := storedFinding{Finding: f, Results: t.count, Noisy: t.noisy, First: t.first, Last: t.last,
		Company: t.company, Smallest: t.smallest, InSmallest: t.inSmallest}
	if place >= illustrated {
		return out
	}
	for _, k := range t.detail.keys {
		out.Keys = append(out.Keys, storedKeyCount{k.key, k.count, k.inherited})
	}
	examples := t.detail.examples
	if place >= fullyIllustrated {
		examples = examples[max(len(examples)-1, 0):]
	}
	for _, r := range examples {
		out.Examples = append(out.Examples, storedExample(r, f))
	}
	return out
}

// storedExample keeps what addExample reads, with f's own differences first.
func storedExample(r Result, f Finding) Result {
	out := Result{Time: r.Time, Key: label.Valid(r.Key), Outcome: r.Outcome,
		Input: clip(r.Input, storedText), Reason: shortened(r.Reason), Stack: clip(r.Stack, storedText)}
	for _, own := range []bool{true, false} {
		room := len(out.Differences) + storedDifferences/2
		for _, d := range r.Differences {
			if d.belongsTo(f) == own && len(out.Differences) < room {
				d.Path, d.Control, d.Candidate, d.Note = shortened(d.Path), shortened(d.Control), shortened(d.Candidate), shortened(d.Note)
				d.Cause = storedCause(d.Cause)
				out.Differences = append(out.Differences, d)
			}
		}
	}
	return out
}

func shortened(text string) string { return clip(printable(clip(text, storedValue)), storedValue) }

// UnmarshalJSON replaces d with what MarshalJSON wrote.
func (d *digest) UnmarshalJSON(data []byte) error {
	var in storedDigest
	if err := json.Unmarshal(data, &in); err != nil {
		return err
	}
	if in.Format != digestFormat {
		return fmt.Errorf("publisher: the digest has format %d, and this release reads format %d", in.Format, digestFormat)
	}
	*d = digest{version: in.Version}
	for o, n := range in.Outcomes {
		d.outcomes[o] = n
	}
	for _, f := range in.Findings {
		t := tally[evidence]{count: f.Results, noisy: f.Noisy, first: f.First, last: f.Last,
			company: f.Company, smallest: f.Smallest, inSmallest: f.InSmallest, detail: evidence{examples: f.Examples}}
		for _, k := range f.Keys {
			t.detail.keys = append(t.detail.keys, keyCounter{k.Key, k.Count, k.Inherited})
		}
		d.absorb(&entry[tally[evidence]]{finding: f.Finding, state: t})
	}
	keys := make([]keyTime, len(in.Keys))
	for i, k := range in.Keys {
		keys[i] = keyTime{k.Key, k.Calls, k.Slower, timePair{k.Times[0], k.Times[1]}, timePair{k.Times[2], k.Times[3]}}
	}
	d.times.merge(keys)
	return nil
}

func storedCause(c compare.Cause) compare.Cause {
	c.Name, c.Emoji, c.Reason, c.Expires = label.Valid(c.Name), label.Valid(c.Emoji), shortened(c.Reason), label.Time(c.Expires)
	return c
}
