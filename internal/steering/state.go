package steering

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/penguin/penguin/internal/rampmove"
	"github.com/penguin/penguin/sampler/ramp"
)

// A State is where a ramp stands. The zero State is off.
type State struct {
	ramp.State
	// Runs sampled before revision Fresh steer nothing, so that one bad minute
	// on fifty machines costs one step.
	Fresh int64 `json:"fresh"`
}

func (s *State) change(number int, to ramp.Step, by ramp.Actor, reason string, now time.Time) *ramp.Change {
	c := &ramp.Change{Revision: s.Revision + 1, Time: now, From: s.Step, To: to, Number: number, By: by, Reason: reason}
	s.State = ramp.State{Number: number, Step: to, Since: now, Reason: reason, Revision: c.Revision}
	if by != ramp.ByPlan {
		s.Fresh = s.Revision
	}
	return c
}

func (p Plan) step(number int) ramp.Step {
	if number == 0 {
		return ramp.Step{}
	}
	return p.Steps[number-1]
}

// Adopt starts a new ramp at its first step, or fits s to a plan whose steps
// were edited, never raising the probability. It returns nil if nothing changed.
func (p Plan) Adopt(s *State, now time.Time) *ramp.Change {
	p = p.WithDefaults()
	if s.Revision == 0 {
		return s.change(1, p.step(1), ramp.ByPlan, "the first run", now)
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
	c := s.change(number, to, ramp.ByPlan, "the plan's steps changed", now)
	s.Held, s.Alarm, s.Suspect = before.Held, before.Alarm, before.Suspect
	return c
}

// at returns a step with the probability, in the window of the first step that
// has it or else of the last one below.
func (p Plan) at(probability float64) (number int, step ramp.Step) {
	number = 1
	for i, s := range p.Steps {
		if s.Probability <= probability && p.step(number).Probability < probability {
			number = i + 1
		}
	}
	return number, ramp.Step{Probability: probability, Window: p.step(number).Window}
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

// Apply makes a person's move. One that lowers the ramp also holds it there;
// any other releases a hold.
func (p Plan) Apply(s *State, m ramp.Move, reason string, now time.Time) (*ramp.Change, error) {
	if reason = strings.TrimSpace(reason); reason == "" {
		return nil, errors.New("ramp: a change needs a reason, for whoever reads the history")
	}
	number, to, err := p.WithDefaults().target(*s, m)
	if err != nil {
		return nil, err
	}
	before := *s
	c := s.change(number, to, ramp.ByHand, reason, now)
	if number == 0 || number < before.Number || to.Probability < before.Step.Probability {
		s.Held, s.Alarm, s.Suspect = ramp.ByHand, before.Alarm, before.Suspect
	}
	return c, nil
}

func (p Plan) target(s State, m ramp.Move) (int, ramp.Step, error) {
	kind, number, probability := rampmove.Move(m).Parts()
	switch kind {
	case rampmove.Up:
		if number = p.above(s); number > len(p.Steps) {
			return 0, ramp.Step{}, fmt.Errorf("ramp: already at the last step (%v)", s.Step)
		}
	case rampmove.Down:
		if s.Number == 0 {
			return 0, ramp.Step{}, errors.New("ramp: already off")
		}
		number = p.below(s)
	case rampmove.ToStep:
		if number < 0 || number > len(p.Steps) {
			return 0, ramp.Step{}, fmt.Errorf("ramp: there is no step %d; the plan has steps 1 to %d", number, len(p.Steps))
		}
	case rampmove.ToProbability:
		if !(probability > 0 && probability <= 1) {
			return 0, ramp.Step{}, fmt.Errorf("ramp: probability %v is not from 0 to 1", probability)
		}
		number, step := p.at(probability)
		return number, step, nil
	default:
		return 0, ramp.Step{}, errors.New("ramp: the move is empty; use Up, Down, Off, ToStep or ToProbability")
	}
	return number, p.step(number), nil
}
