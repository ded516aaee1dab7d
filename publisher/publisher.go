package publisher

import (
	"context"

	"github.com/penguin/penguin/compare"
)

// A Publisher receives the result of every sampled call. Publish is called
// from several goroutines at once. It may keep the Result but must not change
// its maps and slices, which other publishers share. An error or a panic is
// counted and logged, and never reaches the experiment's caller.
type Publisher interface {
	Publish(context.Context, Result) error
}

// Func makes a Publisher of a function.
type Func func(context.Context, Result) error

// Publish calls f.
func (f Func) Publish(ctx context.Context, r Result) error { return f(ctx, r) }

// A Flusher is a Publisher that holds something back. Closing an experiment
// flushes it. It stays usable, since other experiments may share it.
type Flusher interface {
	Flush(context.Context) error
}

// A Watcher is a Publisher that also wants what no Result tells, such as the
// calls that were skipped. Creating an experiment calls Watch, and fails if
// Watch does. Naming candidates calls it again, with the same counters.
type Watcher interface {
	Watch(Source) error
}

// A Source describes an experiment to a Watcher.
type Source struct {
	Experiment string
	Version    string
	Candidates []string        // empty the first time; set when the same experiment is given named candidates
	Causes     []compare.Cause // the user's own
	Windows    []string        // the sampler's named windows
	Stats      func() Stats    // safe for concurrent use, also after Close
}
