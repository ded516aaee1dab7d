package experiment

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/mask"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

// An Option is a setting for [New]. Options that take a list add to it when
// they are given again.
type Option struct{ apply func(*settings) error }

func set(apply func(*settings)) Option {
	return Option{func(s *settings) error { apply(s); return nil }}
}

func refuse(format string, args ...any) Option {
	return Option{func(*settings) error { return fmt.Errorf(format, args...) }}
}

func setPositive[N int | int64 | time.Duration](option string, n N, apply func(*settings)) Option {
	if n <= 0 {
		return refuse("%s: got %v, want more than zero", option, n)
	}
	return set(apply)
}

func setList[T any](option string, list []T, apply func(*settings)) Option {
	if i := slices.IndexFunc(list, func(item T) bool { return isNil(item) }); i >= 0 {
		return refuse("%s: argument %d is nil", option, i+1)
	}
	return set(apply)
}

func setNonNil(option string, v any, apply func(*settings)) Option {
	return setList(option, []any{v}, apply)
}

func isNil(v any) bool {
	r := reflect.ValueOf(v)
	return v == nil || (r.Kind() == reflect.Pointer || r.Kind() == reflect.Func) && r.IsNil()
}

// WithSampler chooses the calls that run the candidate, and is followed
// exactly. Without it every call does until candidates have cost five seconds;
// from then on they may add 10% to the run.
func WithSampler(s sampler.Sampler) Option {
	return setNonNil("WithSampler", s, func(to *settings) { to.sampler = s })
}

// WithBudget limits how long a candidate may take. The default is twice the
// control's time, and at least 250 ms.
func WithBudget(d time.Duration) Option {
	return setPositive("WithBudget", d, func(s *settings) { s.budget = d })
}

// WithPublisher sends results to p instead of to standard error.
func WithPublisher(p ...publisher.Publisher) Option {
	return setList("WithPublisher", p, func(s *settings) { s.publishers = append(s.publishers, p...) })
}

// WithSandbox surrounds both sides of every sampled call. Sandboxes open in
// the order given and close in reverse.
func WithSandbox(s ...Sandbox) Option {
	return setList("WithSandbox", s, func(to *settings) { to.sandboxes = append(to.sandboxes, s...) })
}

// WithOpenTimeout limits how long the sandboxes of a call may take to open
// before the call is skipped. The default is 250 ms.
func WithOpenTimeout(d time.Duration) Option {
	return setPositive("WithOpenTimeout", d, func(s *settings) { s.openTimeout = d })
}

// InBackground returns to the caller as soon as the control's result has been
// copied. The caller's cancellation does not reach the candidate.
func InBackground() Option { return set(func(s *settings) { s.background = true }) }

// CandidateFirst runs the candidate before the control. It needs [WithBudget].
func CandidateFirst() Option { return set(func(s *settings) { s.order = candidateFirst }) }

// Shuffled runs either side first at random, which evens out warm caches in
// the latencies. It needs [WithBudget].
func Shuffled() Option { return set(func(s *settings) { s.order = shuffled }) }

// WithRules adds comparison rules, causes and phantoms.
func WithRules(rules ...compare.Rule) Option {
	return set(func(s *settings) { s.userRules = append(s.userRules, rules...) })
}

// WithMasking changes what results reveal.
func WithMasking(rules ...mask.Rule) Option {
	return set(func(s *settings) { s.maskRules = append(s.maskRules, rules...) })
}

// WithVersion names the version of the candidate. Results carry it, and a store
// keeps evidence by it, so change it whenever the candidate changes. Without
// one, a store takes every build of the program for a new version.
func WithVersion(version string) Option { return set(func(s *settings) { s.version = version }) }

// WithLogger receives the experiment's own faults and notices, and its results
// if no publisher is given. The default writes to standard error.
func WithLogger(log *zap.Logger) Option {
	return setNonNil("WithLogger", log, func(s *settings) { s.log = log })
}

// WithMaxInFlight caps the candidates that run at once, abandoned ones
// included. At the cap calls are skipped. The default is 64.
func WithMaxInFlight(n int) Option {
	return setPositive("WithMaxInFlight", n, func(s *settings) { s.maxInFlight = int64(n) })
}

// WithMaxSize limits the bytes that are copied or compared for one value. A
// larger input skips the call; a larger result is inconclusive. The default is
// 64 MiB.
func WithMaxSize(bytes int64) Option {
	return setPositive("WithMaxSize", bytes, func(s *settings) { s.maxSize = bytes })
}

// WithPause stops the experiment for d once it has overrun its budget the
// given number of times. Ten calls in time forgive one overrun. The default is
// five overruns and 30 seconds.
func WithPause(overruns int, d time.Duration) Option {
	if overruns <= 0 {
		return refuse("WithPause: got %d overruns, want more than zero", overruns)
	}
	return setPositive("WithPause", d, func(s *settings) { s.pauseAfter, s.pauseFor = int64(overruns), d })
}

// WithShared hands values of type T in an input to the candidate as they are,
// instead of skipping the call because they cannot be copied. What the
// candidate does to them, it does to production. If T is an interface, every
// type that implements it is shared.
func WithShared[T any]() Option {
	return set(func(s *settings) { s.shared = append(s.shared, reflect.TypeFor[T]()) })
}

// WithHiddenType hides context values of type T from the candidate, as
// database transactions and connections always are.
func WithHiddenType[T any]() Option {
	return set(func(s *settings) { s.hiddenTypes = append(s.hiddenTypes, reflect.TypeFor[T]()) })
}

// WithHiddenKeys hides the context values under keys from the candidate.
func WithHiddenKeys(keys ...any) Option {
	return Option{func(s *settings) error {
		for _, key := range keys {
			if key == nil || !reflect.ValueOf(key).Comparable() {
				return errors.New("WithHiddenKeys: a context key must be comparable and not nil")
			}
		}
		s.hiddenKeys = append(s.hiddenKeys, keys...)
		return nil
	}}
}

// RepeatableControl declares the control safe to run twice. After a mismatch
// it runs again, like a candidate and within the same budget, and paths on
// which it disagrees with itself are reported as noise.
func RepeatableControl() Option { return set(func(s *settings) { s.repeatable = true }) }
