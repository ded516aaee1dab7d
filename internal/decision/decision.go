// Package decision lets the library ask what a mask.Masker would hide, without
// making that part of its public API.
package decision

import (
	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/render"
	"github.com/penguin/penguin/internal/sensitive"
)

// A Cursor moves through a value as a masker would. A user's rule may panic in it.
type Cursor interface {
	Descend(compare.Step)
	Leave()
	// ByPlace returns the class under which l is hidden whatever it says.
	ByPlace(l render.Leaf) sensitive.Class
	// ByContent returns the class under which all of l is hidden, or else its hidden parts.
	ByContent(l render.Leaf) (sensitive.Class, []sensitive.Span)
	// Revealed and Forced report whether the user has shown or hidden this place.
	Revealed() bool
	Forced() bool
}

// At returns the Cursor of a *mask.Masker at a path. Package mask sets it.
var At func(masker any, path compare.Path) Cursor
