package experiment

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/deep"
	"github.com/penguin/penguin/internal/killswitch"
	"github.com/penguin/penguin/mask"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

// An Experiment holds the settings and counters of one migration. It is safe
// for concurrent use.
type Experiment struct {
	settings
	name      string
	epoch     time.Time // the origin of monotonic times kept as integers
	disabled  bool
	onlyGate  *sampler.Dial // the sampler, if it is a probability with none of the user's code before it
	rules     compare.Rule
	masker    *mask.Masker
	outlets   []*outlet
	runHooks  hooks[any]
	copying   deep.CopyOptions // for inputs, which must not share live objects
	snapshots deep.CopyOptions // for values that are only read later
	closed    atomic.Bool

	counters
	notices    notices
	pause      pause
	waiters    waiterPool
	crew       crew
	controls   runningControls
	spareCalls sync.Pool

	inFlight   atomic.Int64 // candidates holding a slot
	undecided  atomic.Int64 // sampled calls still within their budget
	publishing atomic.Int64 // results on their way to a publisher
}

// New makes an experiment and reports every bad setting.
func New(name string, opts ...Option) (*Experiment, error) {
	e := &Experiment{settings: defaultSettings(), name: strings.TrimSpace(name), epoch: time.Now()}
	var errs []error
	for _, opt := range opts {
		if opt.apply != nil {
			errs = append(errs, opt.apply(&e.settings))
		}
	}
	e.fillDefaults()

	var maskErr error
	e.masker, maskErr = mask.New(e.maskRules...)
	e.rules = compare.Rules(slices.Concat(e.userRules, []compare.Rule{compareExtras.Concurrent(), compare.MaxSize(e.maxSize)})...)
	errs = append(errs, checkName(e.name), e.checkOrder(), sampler.Validate(e.sampler), validateSandboxes(e.sandboxes), e.rules.Err(), maskErr)
	if err := errors.Join(errs...); err != nil {
		return nil, fmt.Errorf("experiment %q: %w", name, err)
	}

	if !inFakeTime(e.epoch) {
		e.crew.jobs = make(chan job)
	}
	e.disabled = killswitch.Disabled(e.name)
	if e.key.typed == nil && e.condition.typed == nil && !e.disabled {
		e.onlyGate, _ = e.sampler.(*sampler.Dial)
	}
	e.runHooks = bindHooks[any](&e.settings)
	e.copying = deep.CopyOptions{MaxBytes: e.maxSize, Shared: e.shared.contains, AsData: compareExtras.IsData(e.rules)}
	e.snapshots = e.copying
	e.snapshots.KeepLive = true
	for _, p := range e.publishers {
		e.outlets = append(e.outlets, &outlet{experiment: e, publisher: p})
	}
	if err := e.announce(nil); err != nil {
		return nil, fmt.Errorf("experiment %q: %w", name, err)
	}
	return e, nil
}

// Name returns the name that the experiment's results carry.
func (e *Experiment) Name() string { return e.name }

func checkName(name string) error {
	switch {
	case name == "":
		return errors.New("the name is empty; results, metrics and " + killswitch.Variable + " need one")
	case strings.ContainsFunc(name, killswitch.IsSeparator):
		return errors.New("the name holds a comma, semicolon or line break, which separate names in " + killswitch.Variable)
	}
	return nil
}

// announce tells the publishers that watch what they can expect.
func (e *Experiment) announce(candidates []string) error {
	source := publisher.Source{
		Experiment: e.name,
		Version:    e.version,
		Candidates: candidates,
		Causes:     compareExtras.Causes(e.rules),
		Windows:    sampler.WindowNames(e.sampler),
		Stats:      e.Stats,
	}
	for _, p := range e.phantoms {
		source.Causes = append(source.Causes, p.cause)
	}
	for _, p := range e.publishers {
		if w, ok := p.(publisher.Watcher); ok {
			if err := contain(func() error { return w.Watch(source) }); err != nil {
				return fmt.Errorf("publisher %T: %w", p, err)
			}
		}
	}
	return nil
}
