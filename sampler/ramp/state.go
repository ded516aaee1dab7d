package ramp

import (
	"time"

	"github.com/penguin/penguin/internal/rampmove"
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
	Alarm    string `json:"alarm,omitempty"`
	Suspect  string `json:"suspect,omitempty"`
	Revision int64  `json:"revision"` // counts changes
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

// A Move is a change that a person asks for, through a store's MoveRamp.
type Move rampmove.Move

// Up moves to the next step. From off that is the first.
func Up() Move { return Move(rampmove.New(rampmove.Up, 0, 0)) }

// Down moves to the step before. From the first that is off.
func Down() Move { return Move(rampmove.New(rampmove.Down, 0, 0)) }

// Off stops sampling until a person raises the ramp again.
func Off() Move { return ToStep(0) }

// ToStep moves to the plan's step with that number, counted from 1.
func ToStep(number int) Move { return Move(rampmove.New(rampmove.ToStep, number, 0)) }

// ToProbability moves to the first step with that probability. One that no
// step has keeps the window of the step below it. Zero is off.
func ToProbability(probability float64) Move {
	if probability == 0 {
		return Off()
	}
	return Move(rampmove.New(rampmove.ToProbability, 0, probability))
}
