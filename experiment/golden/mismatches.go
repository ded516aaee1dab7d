package golden

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/internal/casefile"
	"github.com/penguin/penguin/internal/codec"
	"github.com/penguin/penguin/internal/exchange"
	"github.com/penguin/penguin/internal/journal"
)

// Mismatches returns a sandbox for experiment.WithSandbox that saves each call
// on which the candidate differs or panics, with the control's output and
// ledger as expected. In and Out are those of the wrapped function. Under
// experiment.Run, In is the type of the value given to experiment.Input.
//
// The Recorder's sampler is not asked. Close the experiment before the Recorder.
func Mismatches[In, Out any](r *Recorder) experiment.Sandbox {
	if r != nil {
		r.bind(reflect.TypeFor[func(context.Context, In) (Out, error)]().String())
	}
	return keeperOf{r, func(t *take, input, output any) {
		t.call = &casefile.Case{Kind: casefile.Function}
		keepAs[In](t, "the input", input, &t.call.Input)
		keepAs[Out](t, "the output", output, &t.call.Output)
	}}
}

// HandlerMismatches is [Mismatches] for the experiment of shadow.Handler or
// shadow.Proxy. Replay its cases with [ReplayHandler].
func HandlerMismatches(r *Recorder) experiment.Sandbox {
	if r != nil {
		r.bind(anyHandler)
	}
	return keeperOf{r, func(t *take, input, output any) {
		request, _ := input.(*exchange.Request)
		response, _ := output.(*exchange.Response)
		if request == nil || response == nil {
			t.problem = errors.New("golden.HandlerMismatches is for shadowed handlers; for a function, use golden.Mismatches")
			return
		}
		t.call, t.problem = casefile.NewHTTP(request, nil, response)
	}}
}

func keepAs[T any](t *take, what string, v any, part **codec.Node) {
	typed, ok := v.(T)
	if want := reflect.TypeFor[T](); !ok && (v != nil || want.Kind() != reflect.Interface) && t.problem == nil {
		t.problem = fmt.Errorf("%s is a %T, but golden.Mismatches was told to expect a %v", what, v, want)
	}
	keep(t, what, typed, part)
}

type keeperOf struct {
	recorder *Recorder
	fill     func(t *take, input, output any)
}

func (k keeperOf) Open(context.Context) (experiment.Session, error) { return &keeper{keeperOf: k}, nil }

// A keeper is the session of one call.
type keeper struct {
	keeperOf
	ledger *journal.Journal // nil: the Recorder is not capturing
	once   sync.Once        // several candidates may differ
}

func (k *keeper) Control(ctx context.Context) context.Context {
	if r := k.recorder; r != nil && !r.closed.Load() && !r.disabled() {
		ctx, k.ledger = journal.Record(ctx, r.limits.CaseSize)
	}
	return ctx
}

func (*keeper) Candidate(ctx context.Context) context.Context    { return ctx }
func (*keeper) Check(context.Context, *compare.Comparison) error { return nil }

func (k *keeper) Keep(input, output any, err error) {
	k.once.Do(func() {
		if k.ledger == nil || !k.recorder.hasRoom() {
			return
		}
		t := take{Recorder: k.recorder}
		if k.fill(&t, input, output); t.problem == nil {
			t.call.Mismatch = true
			t.keepError(err)
		}
		t.finish(k.ledger)
	})
}

func (k *keeper) Close() {
	if k.ledger != nil {
		k.ledger.Seal()
	}
}
