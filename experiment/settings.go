package experiment

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/mask"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

const (
	minDefaultBudget = 250 * time.Millisecond
	publishGrace     = 50 * time.Millisecond

	defaultOverhead  = 0.10
	defaultAllowance = 5 * time.Second
)

type settings struct {
	sampler        sampler.Sampler
	defaultSampler bool
	budget         time.Duration // zero: follow the control's time
	publishers     []publisher.Publisher
	sandboxes      []Sandbox
	openTimeout    time.Duration
	background     bool
	order          order
	userRules      []compare.Rule
	maskRules      []mask.Rule
	version        string
	log            *zap.Logger
	maxInFlight    int64
	maxSize        int64
	pauseAfter     int64
	pauseFor       time.Duration
	shared         typeSet
	hiddenTypes    typeSet
	hiddenKeys     []any
	repeatable     bool

	key       inputHook[string]
	labels    inputHook[map[string]string]
	condition inputHook[bool]
	release   func(any)
	phantoms  []phantom
}

func defaultSettings() settings {
	return settings{
		openTimeout: 250 * time.Millisecond,
		maxInFlight: 64,
		maxSize:     64 << 20,
		pauseAfter:  5,
		pauseFor:    30 * time.Second,
	}
}

func (s *settings) fillDefaults() {
	if s.sampler == nil {
		s.sampler, s.defaultSampler = sampler.Overhead(defaultOverhead, defaultAllowance), true
	}
	if s.log == nil {
		s.log = publisher.Stderr()
	}
	if len(s.publishers) == 0 {
		s.publishers = []publisher.Publisher{publisher.Zap(s.log)}
	}
}

type order uint8

const (
	controlFirst order = iota
	candidateFirst
	shuffled
)

func (o order) putsCandidateFirst() bool {
	return o == candidateFirst || o == shuffled && rand.IntN(2) == 0
}

func (s *settings) checkOrder() error {
	if s.order == controlFirst {
		return nil
	}
	var errs []error
	if s.budget == 0 {
		errs = append(errs, errors.New("CandidateFirst and Shuffled need WithBudget: the default budget follows the control's time, which is not known yet"))
	}
	if s.background {
		errs = append(errs, errors.New("CandidateFirst and Shuffled make the caller wait, so they cannot go with InBackground"))
	}
	for _, sandbox := range s.sandboxes {
		if r, ok := sandbox.(interface{ NeedsControlFirst() bool }); ok && r.NeedsControlFirst() {
			errs = append(errs, fmt.Errorf("sandbox %T needs the control's record, so it cannot go with CandidateFirst or Shuffled", sandbox))
		}
	}
	return errors.Join(errs...)
}

// typeSet holds types, of which an interface stands for all that implement it.
type typeSet []reflect.Type

func (set typeSet) contains(t reflect.Type) bool {
	return slices.ContainsFunc(set, func(member reflect.Type) bool {
		return t == member || member.Kind() == reflect.Interface && t.Implements(member)
	})
}
