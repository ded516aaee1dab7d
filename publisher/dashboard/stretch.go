package dashboard

import (
	"slices"
	"time"

	"github.com/penguin/penguin/internal/render"
	"github.com/penguin/penguin/publisher/store"
	"github.com/penguin/penguin/sampler/ramp"
)

// A stretch is the time under a chart in which one step of the ramp, or one version, was in force.
type stretch struct {
	X, Width, Middle share
	Label, Title     string
	Fit              string // the narrowest screen on which the label fits, if any
	Lowered          bool
}

// How many characters the style sheet leaves room for across a plot, on each kind of screen.
var screens = []struct {
	class      string
	characters share
}{{"fit-xs", 36}, {"fit-s", 44}, {"fit-m", 76}, {"fit-l", 128}}

const longestLabel = 12 // bytes: a commit's short hash

// appendStretch leaves out what is too short to see.
func appendStretch(to []stretch, axis timeAxis, from, until time.Time, s stretch) []stretch {
	s.X, s.Width = axis.at(from), axis.at(until)-axis.at(from)
	s.Middle = s.X + s.Width/2
	if s.Width < 0.002 {
		return to
	}
	// A label is shown whole or not at all: cut short, 1/1000 would read 1/10.
	for _, screen := range slices.Backward(screens) {
		if s.Width*screen.characters >= share(len(s.Label))+0.5 {
			s.Fit = screen.class
		}
	}
	return append(to, s)
}

func rampStretches(r *store.Report, axis timeAxis, c clock) (stretches []stretch) {
	if r.Ramp == nil {
		return nil
	}
	changes := slices.CompactFunc(slices.Clone(r.Ramp.Changes), func(a, b ramp.Change) bool { return a.To.String() == b.To.String() })
	for i, change := range changes {
		until := axis.start(axis.columns)
		if i+1 < len(changes) {
			until = changes[i+1].Time
		}
		stretches = appendStretch(stretches, axis, change.Time, until, stretch{
			Label:   odds(change.To),
			Title:   text(change.To) + " from " + c.When(change.Time) + ": " + text(change.Reason),
			Lowered: change.To.Probability < change.From.Probability,
		})
	}
	return stretches
}

// versionStretches gives each version the time from its first result to the
// next one's. The current one has the rest, also after a rollback.
func versionStretches(r *store.Report, axis timeAxis, c clock) (stretches []stretch) {
	versions := slices.DeleteFunc(slices.Clone(r.Versions), func(v store.Version) bool { return v.FirstSeen.IsZero() })
	if len(versions) == 0 || len(versions) == 1 && versions[0].Name == "" {
		return nil
	}
	current := versions[0]
	slices.SortFunc(versions, func(a, b store.Version) int { return a.FirstSeen.Compare(b.FirstSeen) })
	if newest := versions[len(versions)-1]; newest.Name != current.Name {
		current.FirstSeen = newest.LastSeen
		versions = append(versions, current)
	}
	for i, v := range versions {
		until := axis.start(axis.columns)
		if i+1 < len(versions) {
			until = versions[i+1].FirstSeen
		}
		stretches = appendStretch(stretches, axis, v.FirstSeen, until, stretch{
			Label: render.Line(name(v.Name), longestLabel), Title: name(v.Name) + " from " + c.When(v.FirstSeen),
		})
	}
	return stretches
}
