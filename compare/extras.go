package compare

import (
	"reflect"

	"github.com/penguin/penguin/internal/comparing"
)

var extras = comparing.Extras[Rule, Comparison, Difference, Cause]{
	Concurrent: func() Rule { return declare(&declaration{effect: configures, concurrent: true}, "Concurrent", nil) },
	IsData:     func(r Rule) func(reflect.Type) bool { return r.isData },
	Causes:     Rule.causes,
	Classify:   func(c *Comparison, f func(Difference) (Cause, bool)) { c.classify = f },
}

func init() { comparing.Lent = extras }
