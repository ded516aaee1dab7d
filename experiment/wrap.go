package experiment

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/deep"
	"github.com/penguin/penguin/publisher"
)

// Wrap returns a function that behaves as control does and, for sampled calls,
// also runs candidate on a deep copy of the input. The results are compared,
// and so is what each side did to its input.
//
// An input that holds a live object, such as a func, a channel or a *sql.DB,
// cannot be copied, and the call is skipped: give the type a Clone method or
// see [WithShared]. If e is nil, Wrap returns control.
func Wrap[In, Out any](e *Experiment, control, candidate func(context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	return WrapAll(e, control, Candidates[In, Out]{"": candidate})
}

// Candidates are rival rewrites by name.
type Candidates[In, Out any] map[string]func(context.Context, In) (Out, error)

// WrapAll is [Wrap] for several candidates. They run side by side within one
// budget, each on its own copy of the input, and each gets its own result.
func WrapAll[In, Out any](e *Experiment, control func(context.Context, In) (Out, error), candidates Candidates[In, Out]) func(context.Context, In) (Out, error) {
	if e == nil {
		reportNilExperiment()
		return control
	}
	if len(candidates) == 0 {
		e.fault(publisher.FaultSetup, errors.New("WrapAll got no candidates, so only the control runs"))
		return control
	}
	if err := errors.Join(compare.Validate[Out](e.rules, nil), compare.Validate[In](e.rules, inputPart)); err != nil {
		e.fault(publisher.FaultSetup, ownError("a rule does not fit the wrapped function: "+err.Error()))
	}
	w := &wrapper[In, Out]{control: control, hooks: bindHooks[In](&e.settings), mode: copied}
	if deep.Immutable(reflect.TypeFor[In]()) {
		w.mode = immutable
	}
	w.names = slices.Sorted(maps.Keys(candidates))
	for _, name := range w.names {
		w.candidates = append(w.candidates, candidates[name])
	}
	if w.names[len(w.names)-1] != "" {
		if err := e.announce(slices.Clone(w.names)); err != nil {
			e.fault(publisher.FaultPublisher, err)
		}
	}
	return func(ctx context.Context, in In) (Out, error) {
		if e.skipsByChance() {
			return control(ctx, in)
		}
		return w.call(ctx, e, in)
	}
}

type wrapper[In, Out any] struct {
	control    func(context.Context, In) (Out, error)
	candidates []func(context.Context, In) (Out, error)
	names      []string
	hooks      hooks[In]
	mode       inputMode
}

func (w *wrapper[In, Out]) call(ctx context.Context, e *Experiment, in In) (Out, error) {
	var t ticket
	if !admit(ctx, e, &w.hooks, in, nil, len(w.names), &t) {
		return w.control(ctx, in)
	}
	c := newCall[In, Out](ctx, &t, w.mode)
	c.control.function = w.control
	for i := range c.attempts {
		c.attempts[i].name, c.attempts[i].function = w.names[i], w.candidates[i]
	}
	return c.conduct(in)
}
