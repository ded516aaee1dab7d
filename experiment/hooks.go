package experiment

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	"github.com/penguin/penguin/compare"
)

// WithKey derives a call's key, such as its tenant, from the input. Sticky
// samplers decide by it and results carry it. It runs on every call.
func WithKey[In any](key func(context.Context, In) string) Option {
	return setNonNil("WithKey", key, func(s *settings) { s.key = newInputHook("WithKey", key) })
}

// WithLabels derives the labels of a sampled call from the input.
func WithLabels[In any](labels func(context.Context, In) map[string]string) Option {
	return setNonNil("WithLabels", labels, func(s *settings) { s.labels = newInputHook("WithLabels", labels) })
}

// WithCondition skips the calls for which run returns false, before the
// sampler is asked.
func WithCondition[In any](run func(context.Context, In) bool) Option {
	return setNonNil("WithCondition", run, func(s *settings) { s.condition = newInputHook("WithCondition", run) })
}

// WithRelease is handed each candidate result once it has been discarded, even
// one that arrives after the budget, so that it can be closed or pooled. Zero
// values, and the very object that the control returned, are left out.
func WithRelease[Out any](release func(Out)) Option {
	return setNonNil("WithRelease", release, func(s *settings) {
		s.release = func(v any) { release(as[Out]("WithRelease", v)) }
	})
}

// A Call is one call as a phantom sees it: raw, and only to be read until the
// phantom's function returns. Input is as it was before either side ran.
type Call[In, Out any] struct {
	Input                    In
	Control, Candidate       Out
	ControlErr, CandidateErr error
}

// WithPhantom accepts, for the given reason, the differences for which accept
// returns true. A result is a phantom only if all its differences are. Under
// [Run], In is the type of the value given to [Input], or any.
//
// Phantoms that need only the difference are rules: see [WithRules].
func WithPhantom[In, Out any](name, reason string, accept func(Call[In, Out], compare.Difference) bool) Option {
	if strings.TrimSpace(name) == "" || strings.TrimSpace(reason) == "" {
		return refuse("WithPhantom %q: a phantom needs a name and the reason why it is acceptable", name)
	}
	option := fmt.Sprintf("WithPhantom %q", name)
	return setNonNil(option, accept, func(s *settings) {
		s.phantoms = append(s.phantoms, phantom{
			cause: compare.Cause{Name: name, Emoji: compare.PhantomCause.Emoji, Reason: reason},
			accepts: func(c Call[any, any], d compare.Difference) bool {
				return accept(Call[In, Out]{
					Input:   as[In](option, c.Input),
					Control: as[Out](option, c.Control), ControlErr: c.ControlErr,
					Candidate: as[Out](option, c.Candidate), CandidateErr: c.CandidateErr,
				}, d)
			},
		})
	})
}

type phantom struct {
	cause   compare.Cause
	accepts func(Call[any, any], compare.Difference) bool
}

// as recovers the type that an option was written for. Options cannot be tied
// to the types of a call, so a wrong one is a panic, contained like any other
// in a hook.
func as[T any](option string, v any) T {
	typed, ok := v.(T)
	if want := reflect.TypeFor[T](); !ok && (v != nil || want.Kind() != reflect.Interface) {
		panic(fmt.Sprintf("%s takes %v, but this call has %T", option, want, v))
	}
	return typed
}

// An inputHook is a function of the input whose type is settled by Wrap.
type inputHook[R any] struct {
	typed  any
	erased func(context.Context, any) R
}

func newInputHook[In, R any](option string, f func(context.Context, In) R) inputHook[R] {
	return inputHook[R]{f, func(ctx context.Context, in any) R { return f(ctx, as[In](option, in)) }}
}

func bindHook[In, R any](h inputHook[R]) func(context.Context, In) R {
	if f, ok := h.typed.(func(context.Context, In) R); ok || h.typed == nil {
		return f
	}
	return func(ctx context.Context, in In) R { return h.erased(ctx, in) }
}

type hooks[In any] struct {
	key       func(context.Context, In) string
	labels    func(context.Context, In) map[string]string
	condition func(context.Context, In) bool
}

func bindHooks[In any](s *settings) hooks[In] {
	return hooks[In]{bindHook[In](s.key), bindHook[In](s.labels), bindHook[In](s.condition)}
}
