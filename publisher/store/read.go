package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/penguin/penguin/internal/label"
	"github.com/penguin/penguin/internal/totals"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler/ramp"
)

// An Experiment is an entry in the store's list.
type Experiment struct {
	Name string `json:"name"`
	// Span is of results. LastRun is when a job last reported, even if it sampled nothing.
	Span
	Created    time.Time   `json:"created"`             // the first write; it never changes
	LastFault  time.Time   `json:"last_fault,omitzero"` // the last write that reported a fault
	LastLost   time.Time   `json:"last_lost,omitzero"`  // and a call that was drawn but left no result
	LastRun    time.Time   `json:"last_run"`
	Retired    time.Time   `json:"retired,omitzero"` // see [Store.Retire]
	Candidates []string    `json:"candidates"`       // of all versions; "" is the single unnamed one
	Versions   []Version   `json:"versions"`         // the current one first, then those it replaced; at most 32
	Ramp       *ramp.State `json:"ramp,omitempty"`   // nil without a Migration
}

// A Version is one version of an experiment's candidates. The current one is
// the last to have appeared, unless that has been silent for an hour while an
// older one ran.
type Version struct {
	Name string `json:"name"`
	Span
	LastRun    time.Time `json:"last_run"`
	Candidates []string  `json:"candidates"` // those with results
}

// Experiments lists the experiments by name.
func (s *Store) Experiments(ctx context.Context) ([]Experiment, error) {
	return each(ctx, s, func(c *control, o *overview) Experiment {
		e := Experiment{Name: o.Totals.Experiment, Span: o.Span, Created: o.Created, LastFault: o.LastFault, LastLost: o.LastLost,
			LastRun: o.LastRun, Retired: c.Retired, Candidates: o.candidates(), Versions: o.Versions}
		if c.Plan != nil {
			e.Ramp = &c.State.State
		}
		return e
	})
}

func init() {
	totals.OfStore = func(ctx context.Context, s any) ([]totals.Totals, error) { return s.(*Store).totals(ctx) }
}

func (s *Store) totals(ctx context.Context) ([]totals.Totals, error) {
	return each(ctx, s, func(c *control, o *overview) totals.Totals {
		o.Totals.Stats = complete(o.Totals.Stats)
		if c.Plan != nil {
			o.Totals.Stats.Probability = c.State.Step.Probability
		}
		return o.Totals
	})
}

// complete gives the maps of skips and faults every key.
func complete(s publisher.Stats) publisher.Stats {
	for _, reason := range publisher.SkipReasons() {
		count(&s.Skips, reason, 0)
	}
	for _, fault := range publisher.Faults() {
		count(&s.Faults, fault, 0)
	}
	return s
}

func each[T any](ctx context.Context, s *Store, describe func(*control, *overview) T) (all []T, err error) {
	err = s.db.read(ctx, func(t *transaction) error {
		all = []T{}
		for _, name := range t.experimentNames() {
			all = append(all, describe(t.load(name)))
		}
		return nil
	})
	return all, err
}

func (t *transaction) experimentNames() []string {
	names := t.texts(`SELECT name FROM penguin_experiments`)
	slices.Sort(names)
	return names
}

func (t *transaction) experiment(wanted string) (*control, *overview, error) {
	name, err := choose("experiment", wanted, t.experimentNames())
	if err != nil {
		return nil, nil, err
	}
	c, o := t.load(name)
	return c, o, t.err
}

func (t *transaction) load(name string) (*control, *overview) {
	c, _ := t.control(name)
	o := new(overview)
	t.get(key{experiment: name, kind: overviewKind}, o)
	return c, o
}

// candidates leaves out the unnamed one if it only ever stood for named ones to come.
func (o *overview) candidates() (names []string) {
	for name, c := range o.Totals.Candidates {
		ran := name != ""
		for _, counts := range c.Windows {
			ran = ran || slices.Max(counts.Outcomes[:]) > 0
		}
		if ran {
			names = append(names, name)
		}
	}
	if slices.Sort(names); len(names) == 0 {
		return []string{""}
	}
	return names
}

// choose returns the wanted name, or the only one if none is wanted.
func choose(what, wanted string, names []string) (string, error) {
	for _, name := range []string{label.Valid(wanted), label.Valid(strings.TrimSpace(wanted))} {
		if slices.Contains(names, name) {
			return name, nil
		}
	}
	switch {
	case len(names) == 0:
		return "", fmt.Errorf("%s %q: %w; there is none yet", what, label.Valid(wanted), ErrNotFound)
	case wanted != "":
		return "", fmt.Errorf("%s %q: %w; there are %q", what, label.Valid(wanted), ErrNotFound, names)
	case len(names) > 1:
		return "", fmt.Errorf("name the %s, one of %q", what, names)
	}
	return names[0], nil
}
