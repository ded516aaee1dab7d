package journal

import (
	"github.com/penguin/penguin/internal/role"
	"github.com/penguin/penguin/internal/stackmark"
)

// Lost returns the side that is making a call on this goroutine without its own
// context, or nil. j is the journal that the call did come with, if any.
//
// A control is not lost inside the body of a recorded call, which stands for
// all that the body does: that is how code without contexts is wrapped.
func Lost(j *Journal) role.Role {
	if !role.AnyRunning() || j != nil && j.IsCandidate() {
		return nil
	}
	side := role.Running()
	if side == nil || side.IsCandidate() {
		return side
	}
	if j != nil {
		return nil
	}
	if _, wrapped := stackmark.Innermost[*Entry](); wrapped {
		return nil
	}
	return side
}

// WithholdLost spoils the run of a side, which may be nil, that has lost its
// context in a write. It reports whether the write must not be made. The context
// should have been passed to target.
func WithholdLost(side role.Role, target string) bool {
	switch {
	case side == nil:
		return false
	case side.IsCandidate():
		side.Spoil("the candidate made a write without its context, so it was withheld and cannot be compared: pass the context to " + target)
		return true
	}
	side.Spoil("the control made a write without its context, so it cannot be compared: pass the context to " + target)
	return false
}
