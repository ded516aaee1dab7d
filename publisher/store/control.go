package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/label"
	"github.com/penguin/penguin/internal/steering"
	"github.com/penguin/penguin/sampler/ramp"
)

const (
	maxPhantoms = 1000
	maxReason   = 1000 // bytes
)

// control is what running jobs read every few seconds.
type control struct {
	Plan     *steering.Plan           `json:"plan,omitempty"` // nil until a Migration has run
	State    steering.State           `json:"state"`
	Phantoms map[string]storedPhantom `json:"phantoms,omitempty"`
	Epoch    int64                    `json:"epoch"` // counts the phantoms added
	Retired  time.Time                `json:"retired,omitzero"`
}

// adopt takes plan on. The state is fitted only to steps that are new, so a
// probability that was set by hand above the last step stays.
func (c *control) adopt(plan *steering.Plan, now time.Time) (change *ramp.Change) {
	if c.Plan == nil || !slices.EqualFunc(c.Plan.Steps, plan.Steps, ramp.Step.Equal) {
		change = plan.Adopt(&c.State, now)
	}
	c.Plan = plan
	return change
}

// A Phantom accepts the differences with one fingerprint, for a while.
type Phantom struct {
	Fingerprint string    `json:"fingerprint"`
	Title       string    `json:"title,omitempty"` // names the difference in lists; optional, and shortened to 200 bytes
	Reason      string    `json:"reason"`
	Expires     time.Time `json:"expires"`
	Added       time.Time `json:"added"` // set by AddPhantom
}

type storedPhantom struct {
	Phantom
	// Removed entries are kept only so that the runs which they accepted count as mismatches again.
	Removed bool `json:"removed,omitempty"`
}

func (t *transaction) control(experiment string) (c *control, found bool) {
	var data string
	c = new(control)
	if t.scan(&data, `SELECT control FROM penguin_experiments WHERE name = $1`, experiment) == nil && data != "" {
		t.decode(data, c)
	}
	return c, data != ""
}

// change updates the control of an experiment that exists.
func (s *Store) change(ctx context.Context, experiment string, f func(t *transaction, name string, c *control) error) error {
	var name string
	err := s.db.read(ctx, func(t *transaction) (err error) {
		name, err = choose("experiment", experiment, t.experimentNames())
		return err
	})
	if err != nil {
		return err
	}
	return s.db.update(ctx, name, func(t *transaction, c *control) error {
		if _, found := t.control(name); !found {
			return fmt.Errorf("experiment %q: %w; it has just been deleted", name, ErrNotFound)
		}
		return f(t, name, c)
	})
}

// MoveRamp changes an experiment's ramp by hand, and records why. Here as
// everywhere, the name may be empty if the store holds one experiment.
func (s *Store) MoveRamp(ctx context.Context, experiment string, move ramp.Move, reason string) (ramp.Change, error) {
	if err := checkReason(reason); err != nil {
		return ramp.Change{}, err
	}
	var change *ramp.Change
	err := s.change(ctx, experiment, func(t *transaction, name string, c *control) (err error) {
		if c.Plan == nil {
			return fmt.Errorf("%q has no ramp: its job does not use a Migration", name)
		}
		change, err = c.Plan.Apply(&c.State, move, reason, time.Now().UTC())
		if t.record(name, change); c.State.Number > 0 {
			c.Retired = time.Time{}
		}
		return err
	})
	if err != nil {
		return ramp.Change{}, err
	}
	return *change, nil
}

func checkReason(reason string) error {
	if len(reason) > maxReason {
		return fmt.Errorf("store: the reason has %d bytes; keep it within %d", len(reason), maxReason)
	}
	return nil
}

func normalFingerprint(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

// AddPhantom accepts a fingerprint until p.Expires, or renews it. A new one
// starts afresh the evidence of candidates that had mismatches. It reaches the
// jobs that use a [Migration].
func (s *Store) AddPhantom(ctx context.Context, experiment string, p Phantom) error {
	now := time.Now().UTC()
	p = Phantom{Fingerprint: normalFingerprint(p.Fingerprint), Title: label.Valid(p.Title), Reason: strings.TrimSpace(p.Reason), Expires: p.Expires.UTC(), Added: now}
	if err := errors.Join(checkReason(p.Reason), compare.PhantomFingerprint(p.Fingerprint, p.Reason, p.Expires).Err()); err != nil {
		return err
	}
	if !p.Expires.After(now) || p.Expires.Year() > 9999 {
		return fmt.Errorf("store: the phantom would expire at %s; give a time in the future", p.Expires.Format(time.RFC3339))
	}
	return s.change(ctx, experiment, func(_ *transaction, name string, c *control) error {
		old, known := c.Phantoms[p.Fingerprint]
		if !known && len(c.Phantoms) >= maxPhantoms {
			first := slices.MinFunc(slices.Collect(maps.Values(c.Phantoms)), func(a, b storedPhantom) int { return a.Expires.Compare(b.Expires) })
			if first.Expires.After(now) {
				return fmt.Errorf("%q already has %d phantoms; remove some, or accept them by path with compare.Phantom", name, maxPhantoms)
			}
			delete(c.Phantoms, first.Fingerprint)
		}
		if !old.Expires.After(now) {
			c.Epoch++
		}
		if c.Phantoms == nil {
			c.Phantoms = map[string]storedPhantom{}
		}
		p.Title = cmp.Or(p.Title, old.Title)
		c.Phantoms[p.Fingerprint] = storedPhantom{Phantom: p}
		return nil
	})
}

// RemovePhantom stops accepting a fingerprint. The runs that it had accepted
// then count against the verdict, as they do when it expires.
func (s *Store) RemovePhantom(ctx context.Context, experiment, fingerprint string) error {
	return s.change(ctx, experiment, func(_ *transaction, name string, c *control) error {
		p, ok := c.Phantoms[normalFingerprint(fingerprint)]
		if !ok || p.Removed {
			return fmt.Errorf("phantom %q of %q: %w", label.Valid(fingerprint), name, ErrNotFound)
		}
		c.Phantoms[p.Fingerprint] = storedPhantom{Phantom{Fingerprint: p.Fingerprint, Expires: time.Unix(0, 0).UTC(), Added: p.Added}, true}
		return nil
	})
}

// Phantoms lists an experiment's phantoms, expired ones included, oldest first.
func (s *Store) Phantoms(ctx context.Context, experiment string) (phantoms []Phantom, err error) {
	err = s.db.read(ctx, func(t *transaction) error {
		c, _, err := t.experiment(experiment)
		if err == nil {
			phantoms = c.phantoms()
		}
		return err
	})
	return phantoms, err
}

func (c *control) phantoms() []Phantom {
	phantoms := []Phantom{}
	for _, p := range c.Phantoms {
		if !p.Removed {
			phantoms = append(phantoms, p.Phantom)
		}
	}
	slices.SortFunc(phantoms, func(a, b Phantom) int {
		return cmp.Or(a.Added.Compare(b.Added), cmp.Compare(a.Fingerprint, b.Fingerprint))
	})
	return phantoms
}

// A Ramp is an experiment's plan, where it stands, and how it got there.
type Ramp struct {
	Plan    ramp.Plan     `json:"plan"` // of the current version, with its defaults
	State   ramp.State    `json:"state"`
	Waiting string        `json:"waiting,omitempty"` // why it does not rise by itself now
	Changes []ramp.Change `json:"changes"`           // oldest first; the last 1,000
}

// Ramp returns an experiment's ramp, or nil if its job uses no [Migration].
func (s *Store) Ramp(ctx context.Context, experiment string) (r *Ramp, err error) {
	err = s.db.read(ctx, func(t *transaction) error {
		c, o, err := t.experiment(experiment)
		if err == nil {
			r = t.ramp(c, o, false)
		}
		return err
	})
	return r, err
}

func (t *transaction) ramp(c *control, o *overview, brief bool) *Ramp {
	if c.Plan == nil {
		return nil
	}
	var v versionRecord
	t.get(key{experiment: o.Totals.Experiment, kind: versionKind, version: o.Totals.Version}, &v)
	changes := []ramp.Change{}
	if !brief {
		changes = list[ramp.Change](t, key{experiment: o.Totals.Experiment, kind: changeKind})
	}
	return &Ramp{ramp.Plan(*c.Plan), c.State.State, c.Plan.Waiting(c.State, v.progress(), time.Now()), changes}
}
