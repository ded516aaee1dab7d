// Package selection picks a store's experiments by name, and by whether they
// wait for a person.
package selection

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/penguin/penguin/internal/label"
	"github.com/penguin/penguin/publisher/store"
	"github.com/penguin/penguin/sampler/ramp"
)

// Experiments returns the named experiments, each once, or all if none is
// named. A name that is not there is an error, since a typo must not look like
// an experiment without trouble.
func Experiments(ctx context.Context, s *store.Store, names []string) ([]store.Experiment, error) {
	all, err := s.Experiments(ctx)
	if err != nil || len(names) == 0 {
		return all, err
	}
	known, wanted := Names(all), map[string]bool{}
	for _, typed := range names {
		name := label.Valid(typed)
		if !slices.Contains(known, name) {
			name = label.Valid(strings.TrimSpace(typed))
		}
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("store %v: experiment %q: %w; there are %q", s, name, store.ErrNotFound, known)
		}
		wanted[name] = true
	}
	return slices.DeleteFunc(all, func(e store.Experiment) bool { return !wanted[e.Name] }), nil
}

// Lowered reports whether a guard has lowered the ramp, and nobody has moved it since.
func Lowered(e store.Experiment) bool {
	return e.Ramp != nil && e.Ramp.Alarm != "" && (e.Ramp.Held == ramp.ByGuard || e.Ramp.Reason == e.Ramp.Alarm)
}

// Names returns the experiments' names.
func Names(experiments []store.Experiment) []string {
	names := make([]string, len(experiments))
	for i, e := range experiments {
		names[i] = e.Name
	}
	return names
}
