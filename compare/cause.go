package compare

import "time"

// Kind says in what way two values differ. Other packages define more.
type Kind string

// The kinds of difference that this package reports.
const (
	Changed      Kind = "value"
	Missing      Kind = "missing" // only the control has it
	Extra        Kind = "extra"   // only the candidate has it
	Reordered    Kind = "order"
	ErrorDiffers Kind = "error"
	Panicked     Kind = "panic"
)

// Cause is what a difference is put down to.
type Cause struct {
	Name    string    `json:"name"`
	Emoji   string    `json:"emoji"`
	Reason  string    `json:"reason,omitempty"` // why it is accepted: a Reason makes a phantom
	Expires time.Time `json:"expires,omitzero"` // of a phantom declared by fingerprint
}

// Phantom reports whether the cause has been accepted.
func (c Cause) Phantom() bool { return c.Reason != "" }

// The built-in causes.
var (
	ValueCause        = Cause{Name: "value", Emoji: "🐧"}
	PresenceCause     = Cause{Name: "missing_or_extra", Emoji: "🐤"}
	OrderCause        = Cause{Name: "order", Emoji: "🔀"}
	ErrorCause        = Cause{Name: "error", Emoji: "🦉"}
	CallsCause        = Cause{Name: "calls", Emoji: "📒"}
	PanicCause        = Cause{Name: "panic", Emoji: "💥"}
	OverBudgetCause   = Cause{Name: "over_budget", Emoji: "🐢"}
	PhantomCause      = Cause{Name: "phantom", Emoji: "👻"}
	InconclusiveCause = Cause{Name: "inconclusive", Emoji: "🎲"}
)

// BuiltinCauses lists the built-in causes.
func BuiltinCauses() []Cause {
	return []Cause{ValueCause, PresenceCause, OrderCause, ErrorCause, CallsCause, PanicCause, OverBudgetCause, PhantomCause, InconclusiveCause}
}

func (k Kind) cause() Cause {
	switch k {
	case Missing, Extra:
		return PresenceCause
	case Reordered:
		return OrderCause
	case ErrorDiffers:
		return ErrorCause
	case Panicked:
		return PanicCause
	}
	return ValueCause
}
