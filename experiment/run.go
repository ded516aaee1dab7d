package experiment

import (
	"context"
	"reflect"
	"runtime"
	"strings"
	"sync"

	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

// Run returns what control returns. If the call is sampled it also runs
// candidate and publishes how the two compare.
//
// Without [Using], the experiment has default settings and is named after the
// control function, and penguins are on standard error before Run returns.
//
// Run cannot protect variables that the two closures share; [Wrap] can.
func Run[T any](ctx context.Context, control, candidate func(context.Context) (T, error), opts ...CallOption) (T, error) {
	var e *Experiment
	if opt := lastOption(opts, usingOption); opt == nil {
		e = defaultExperiment(reflect.ValueOf(control).Pointer())
	} else if e = opt.experiment; e == nil {
		reportNilExperiment()
		return control(ctx)
	}
	if e.skipsCall(opts) {
		return control(ctx)
	}
	input := describedInput(opts)
	var t ticket
	if !admit(ctx, e, &e.runHooks, input, opts, 1, &t) {
		return control(ctx)
	}
	c := newCall[any, T](ctx, &t, described)
	c.control.closure = control
	c.attempts[0].closure = candidate
	return c.conduct(input)
}

// Default experiments are kept apart by control function, so that one hung
// candidate does not pause the others, and share one allowance of time.
var (
	defaultExperiments sync.Map // code pointer → *Experiment
	sharedSampler      = sync.OnceValue(func() sampler.Sampler { return sampler.Overhead(defaultOverhead, defaultAllowance) })
)

func defaultExperiment(control uintptr) *Experiment {
	e, ok := defaultExperiments.Load(control)
	if !ok {
		e, _ = defaultExperiments.LoadOrStore(control, newDefaultExperiment(functionName(control)))
	}
	return e.(*Experiment)
}

func newDefaultExperiment(name string) *Experiment {
	e, err := New(name, set(func(s *settings) { s.sampler, s.defaultSampler = sharedSampler(), true }))
	if err != nil {
		// Only the environment can be wrong here, which must not fail the caller.
		e = &Experiment{name: name, disabled: true}
		e.log = publisher.Stderr()
		e.fault(publisher.FaultSetup, err)
	}
	return e
}

// functionName returns a name such as "billing.legacyTotal".
func functionName(pc uintptr) string {
	f := runtime.FuncForPC(pc)
	if f == nil {
		return "default"
	}
	name := strings.TrimSuffix(f.Name(), "-fm")
	return name[strings.LastIndexByte(name, '/')+1:]
}

var reportNilExperiment = sync.OnceFunc(func() {
	newDefaultExperiment("nil").notice(topicSetup, "the experiment is nil, so only the control runs; check the error from experiment.New")
})
