package experiment

import (
	"fmt"
	"reflect"
	"runtime"
	"strings"

	"github.com/penguin/penguin/compare"
)

// A crash is a candidate's panic or Goexit.
type crash struct {
	value    any
	function string // the first on the stack outside the runtime
	stack    string
}

var ownFrames = reflect.TypeFor[crash]().PkgPath() + ".(*"

// newCrash must be called while the panic unwinds. It formats the stack
// itself, because the runtime's format shows argument values.
func newCrash(recovered any) *crash {
	c := &crash{value: recovered}
	if recovered == nil {
		c.value = panicError(nil)
	}
	var stack strings.Builder
	var pcs [48]uintptr
	const ownDepth = 3 // Callers, newCrash and the deferred function
	frames := runtime.CallersFrames(pcs[:runtime.Callers(ownDepth, pcs[:])])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if strings.HasPrefix(frame.Function, ownFrames+"side") || strings.HasPrefix(frame.Function, ownFrames+"attempt") {
			break
		}
		if c.function == "" {
			if strings.HasPrefix(frame.Function, "runtime.") || strings.HasPrefix(frame.Function, "internal/runtime/") {
				continue
			}
			c.function = frame.Function
		}
		fmt.Fprintf(&stack, "%s\n\t%s:%d\n", frame.Function, frame.File, frame.Line)
	}
	c.stack = stack.String()
	return c
}

// diff applies no rule, so that none can hide a panic.
func (c *crash) diff() compare.Diff {
	comparison := compare.Begin(compare.Rule{})
	comparison.Add(c.difference())
	return comparison.Diff()
}

func (c *crash) difference() compare.Difference {
	return compare.Difference{
		Path:      compare.Part("panic"),
		Kind:      compare.Panicked,
		Candidate: c.value,
		Class:     c.function,
		Cause:     compare.PanicCause,
	}
}
