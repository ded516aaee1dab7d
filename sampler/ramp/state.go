package ramp

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A State is where a ramp stands. The zero State is off.
type State struct {
	Number int       `json:"number"` // of the plan's step, from 1; 0 is off
	Step   Step      `json:"step"`   // in force; set by hand, it may lie between two of the plan's
	Since  time.Time `json:"since"`
	Reason string    `json:"reason"` // of the last change
	// Held stops the ramp from rising by itself, after it was lowered.
	Held Actor `json:"held,omitempty"`
	// Alarm is why a guard lowered the ramp, and Suspect the version that made
	// it. They stay until the ramp is raised by hand or the hold is released.
	Alarm   string `json:"alarm,omitempty"`
	Suspect string `json:"suspect,omitempty"`
	// Revision counts changes. Runs sampled before revision Fresh steer nothing,
	// so that one bad minute on fifty machines costs one step.
	Revision int64 `json:"revision"`
	Fresh    int64 `json:"fresh"`
}

// An Actor is who changed a ramp.
type Actor string

// The actors.
const (
	ByHand  Actor = "hand"  // a person, through a Move
	ByPlan  Actor = "plan"  // the start, an automatic rise, or an edited plan
	ByGuard Actor = "guard" // panics, overruns or a rising rate
)

// A Change is the record of one change of state.
type Change struct {
	Revision int64     `json:"revision"`
	Time     time.Time `json:"time"`
	From     Step      `json:"from"`
	To       Step      `json:"to"`
	Number   int       `json:"number"` // of the new step; 0 is off
	By       Actor     `json:"by"`
	Reason   string    `json:"reason"`
}

func (s *State) change(number int, to Step, by Actor, reason string, now time.Time) *Change {
	c := &Change{s.Revision + 1, now, s.Step, to, number, by, reason}
	*s = State{Number: number, Step: to, Since: now, Reason: reason, Revision: c.Revision, Fresh: s.Fresh}
	if by != ByPlan {
		s.Fresh = s.Revision
	}
	return c
}

func (p Plan) step(number int) Step {
	if number == 0 {
		return Step{}
	}
	return p.Steps[number-1]
}

// Adopt starts a new ramp at its first step, or fits s to a plan whose steps
// were edited, never raising the probability. It returns nil if nothing changed.
func (p Plan) Adopt(s *State, now time.Time) *Change {
	p = p.WithDefaults()
	if s.Revision == 0 {
		return s.change(1, p.step(1), ByPlan, "the first run", now)
	}
	if s.Number == 0 {
		return nil
	}
	if i := slices.IndexFunc(p.Steps, s.Step.Equal); i >= 0 {
		s.Number = i + 1
		return nil
	}
	number, to := p.at(min(s.Step.Probability, p.last().Probability))
	if to.Equal(s.Step) {
		s.Number = number
		return nil
	}
	before := *s
	c := s.change(number, to, ByPlan, "the plan's steps changed", now)
	s.Held, s.Alarm, s.Suspect = before.Held, before.Alarm, before.Suspect
	return c
}

// at returns a step with the probability, in the window of the first step that
// has it or else of the last one below.
func (p Plan) at(probability float64) (number int, step Step) {
	number = 1
	for i, s := range p.Steps {
		if s.Probability <= probability && p.step(number).Probability < probability {
			number = i + 1
		}
	}
	return number, Step{probability, p.step(number).Window}
}

func (p Plan) above(s State) int {
	if s.Step.Probability < p.step(s.Number).Probability {
		return s.Number
	}
	return s.Number + 1
}

func (p Plan) below(s State) int {
	if s.Step.Probability > p.step(s.Number).Probability {
		return s.Number
	}
	return s.Number - 1
}

// A Move is a change that a person asks for.
type Move struct {
	target func(Plan, State) (int, Step, error)
}

// Up moves to the next step. From off that is the first.
func Up() Move {
	return Move{func(p Plan, s State) (int, Step, error) {
		if p.above(s) > len(p.Steps) {
			return 0, Step{}, fmt.Errorf("ramp: already at the last step (%v)", s.Step)
		}
		return ToStep(p.above(s)).target(p, s)
	}}
}

// Down moves to the step before. From the first that is off.
func Down() Move {
	return Move{func(p Plan, s State) (int, Step, error) {
		if s.Number == 0 {
			return 0, Step{}, errors.New("ramp: already off")
		}
		return ToStep(p.below(s)).target(p, s)
	}}
}

// Off stops sampling until a person raises the ramp again.
func Off() Move { return ToStep(0) }

// ToStep moves to the plan's step with that number, counted from 1.
func ToStep(number int) Move {
	return Move{func(p Plan, _ State) (int, Step, error) {
		if number < 0 || number > len(p.Steps) {
			return 0, Step{}, fmt.Errorf("ramp: there is no step %d; the plan has steps 1 to %d", number, len(p.Steps))
		}
		return number, p.step(number), nil
	}}
}

// ToProbability moves to the first step with that probability. One that no
// step has keeps the window of the step below it. Zero is off.
func ToProbability(probability float64) Move {
	if probability == 0 {
		return Off()
	}
	return Move{func(p Plan, _ State) (int, Step, error) {
		if !(probability > 0 && probability <= 1) {
			return 0, Step{}, fmt.Errorf("ramp: probability %v is not from 0 to 1", probability)
		}
		number, step := p.at(probability)
		return number, step, nil
	}}
}

// Apply makes a person's move. One that lowers the ramp also holds it there;
// any other releases a hold.
func (p Plan) Apply(s *State, m Move, reason string, now time.Time) (*Change, error) {
	if reason = strings.TrimSpace(reason); reason == "" {
		return nil, errors.New("ramp: a change needs a reason, for whoever reads the history")
	}
	if m.target == nil {
		return nil, errors.New("ramp: the move is empty; use Up, Down, Off, ToStep or ToProbability")
	}
	number, to, err := m.target(p.WithDefaults(), *s)
	if err != nil {
		return nil, err
	}
	before := *s
	c := s.change(number, to, ByHand, reason, now)
	if number == 0 || number < before.Number || to.Probability < before.Step.Probability {
		s.Held, s.Alarm, s.Suspect = ByHand, before.Alarm, before.Suspect
	}
	return c, nil
}
