package compare

import (
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"
	"time"

	"github.com/penguin/penguin/internal/deep"
	"github.com/penguin/penguin/internal/jsonvalue"
)

var (
	anyType    = reflect.TypeFor[any]()
	floatType  = reflect.TypeFor[float64]()
	timeType   = reflect.TypeFor[time.Time]()
	numberType = reflect.TypeFor[jsonvalue.Number]()
	objectType = reflect.TypeFor[map[string]any]()
	elidedType = reflect.TypeFor[jsonvalue.Elided]()
	arrayType  = reflect.TypeFor[[]any]()
)

func (w *walker) normalize(n *node, a, b reflect.Value) {
	// Where the fast path was not tried, the two may yet be equal.
	if !w.shortcuts(n) && deep.EqualValues(a, b, &w.meter) {
		return
	}
	if n.hasParts() {
		w.complete()
	}
	for _, c := range n.rules[normalizes] {
		var ok bool
		if a, ok = w.normalized(c, a); !ok {
			return
		}
		if b, ok = w.normalized(c, b); !ok {
			return
		}
	}
	if n.open {
		w.keep = append(w.keep, a, b)
	}
	before := w.found
	if w.walk(n.afterNormalizing(), a, b); w.found == before {
		for _, c := range n.rules[normalizes] {
			w.hit(c)
		}
	}
}

func (w *walker) normalized(c *clause, v reflect.Value) (_ reflect.Value, ok bool) {
	if v.IsValid() && c.takesAsFloat(v.Type()) {
		f := reflect.ValueOf(asFloat(v.Interface()))
		if f.Type() != floatType {
			return v, true
		}
		f, ok = w.normalized(c, f)
		return reflect.ValueOf(jsonvalue.NumberOf(f.Float())), ok
	}
	var err error
	ok = w.guard(c.text, func() { v, err = c.normalize(v, w.plan.set) })
	if err != nil {
		w.obstruct(fmt.Sprintf("%s needs a copy of the value (%v): normalise a smaller part, or use EqualFunc", c.text, err), false)
	}
	return v, ok && err == nil
}

// askRule lets a user's function decide. It returns false if that does not apply.
func (w *walker) askRule(n *node, a, b reflect.Value) bool {
	c := n.rules[decidesEquality][0]
	if c.skipsNil && (isNil(a) || isNil(b)) {
		return false
	}
	if n.hasParts() {
		w.complete()
	}
	x, y := a, b
	if c.takesAsFloat(n.t) {
		if x, y = reflect.ValueOf(asFloat(raw(a))), reflect.ValueOf(asFloat(raw(b))); !x.CanFloat() || !y.CanFloat() {
			return false
		}
	}
	var equal bool
	switch {
	case !w.shortcuts(n) && deep.EqualValues(a, b, &w.meter):
	case !w.guard(c.text, func() { equal = c.equal(x, y) }):
	case equal:
		w.hit(c)
	default:
		w.differ(n, Difference{Kind: Changed}, a, b)
	}
	return true
}

// special compares values that are not plain data. It returns false for those
// that are to be walked all the same.
func (w *walker) special(n *node, a, b reflect.Value) bool {
	var equal bool
	switch n.class {
	case deep.Lock:
		return true
	case deep.Live, deep.Guarded:
		return w.live(n, a, b)
	case deep.Time:
		equal = w.closeTimes(n, timeOf(a), timeOf(b), false)
	case deep.OwnEqual:
		if !w.guard("an Equal method", func() { equal = deep.CallEqual(a, b) }) {
			return true
		}
	case deep.Identity, deep.Big: // the fast path is exact
	default:
		return false
	}
	if !equal {
		w.differ(n, Difference{Kind: Changed}, a, b)
	}
	return true
}

func (w *walker) live(n *node, a, b reflect.Value) bool {
	switch {
	case deep.Same(a, b):
	case n.class == deep.Guarded && !w.meter.Concurrent:
		return false
	case w.allows(n, readsAsData):
		return false
	case n.kind != reflect.Struct && a.IsZero() != b.IsZero():
		w.nilness(n, a, b, a.IsZero(), b.IsZero())
	case w.trials > 0:
		w.failed = true
	case n.class == deep.Guarded:
		w.obstruct(fmt.Sprintf("%s holds a lock, so others may be changing it: add compare.AsData[%s]() if it is safe to read, or compare.Ignore(%s)",
			n.t, n.t.Elem(), w.selectorHere()), false)
	default:
		w.obstruct(fmt.Sprintf("%s is a live object, which is never read: add compare.Ignore(%s), or compare.EqualFunc for its type",
			n.t, w.selectorHere()), false)
	}
	return true
}

func (w *walker) selectorHere() string {
	pattern := w.shape().String()
	if pattern == "" {
		pattern = "."
	}
	return fmt.Sprintf("compare.At(%#q)", pattern)
}

// scalar is given two values that the fast path has found to differ.
func (w *walker) scalar(n *node, a, b reflect.Value) {
	var equal bool
	switch {
	case a.CanFloat():
		equal = w.closeFloats(n, a.Float(), b.Float(), nil)
	case n.t == numberType:
		equal = w.closeNumbers(n, jsonvalue.Number(a.String()), jsonvalue.Number(b.String()))
	case n.kind == reflect.String:
		w.meter.Left -= int64(min(a.Len(), b.Len()))
		if x, ok := n.timeIn(a.String()); ok {
			y, ok := n.timeIn(b.String())
			equal = ok && w.closeTimes(n, x, y, true)
		}
	}
	if !equal {
		w.differ(n, Difference{Kind: Changed}, a, b)
	}
}

// bytes reports bytes as one value, unless a rule looks at single ones.
func (w *walker) bytes(n *node, a, b reflect.Value) {
	if n.state.numbered || n.elem().ignored != nil {
		w.byPosition(n, a, b, 0)
		return
	}
	w.meter.Left -= int64(min(a.Len(), b.Len()))
	w.differ(n, Difference{Kind: Changed}, a, b)
}

// closeFloats applies the tolerances. If x and y are rounded, exact returns their true distance.
func (w *walker) closeFloats(n *node, x, y float64, exact func() float64) bool {
	distance, smaller := math.Abs(x-y), min(math.Abs(x), math.Abs(y))
	if math.IsInf(x, 0) || math.IsInf(y, 0) {
		return false
	}
	if exact != nil {
		distance = exact()
	}
	for _, c := range n.rules[toleratesFloats] {
		if distance <= c.absolute+c.relative*smaller {
			w.hit(c)
			return true
		}
	}
	return false
}

func (w *walker) closeNumbers(n *node, a, b jsonvalue.Number) bool {
	if n.rules[toleratesFloats] == nil {
		return false
	}
	x, okX := a.Float64()
	y, okY := b.Float64()
	// A float64 cannot tell 2^53 from 2^53+1, and puts 1.01 more than 0.01 from 1.
	return okX && okY && w.closeFloats(n, x, y, func() float64 {
		const precision, maxDigits = 1400, 400
		if len(a) > maxDigits || len(b) > maxDigits {
			return math.Inf(1)
		}
		p, _, errP := big.ParseFloat(string(a), 10, precision, big.ToNearestEven)
		q, _, errQ := big.ParseFloat(string(b), 10, precision, big.ToNearestEven)
		if errP != nil || errQ != nil {
			return math.Inf(1)
		}
		distance, _ := p.Sub(p, q).Float64()
		return max(math.Abs(distance), math.SmallestNonzeroFloat64)
	})
}

func timeOf(v reflect.Value) time.Time {
	if v.Type() != timeType {
		v = v.Convert(timeType)
	}
	return as[time.Time](v)
}

func hasSelector(c *clause) bool { return c.Selector.pattern != nil }

// timeIn reads text as a time, if a rule at n asks for that.
func (n *node) timeIn(text string) (time.Time, bool) {
	if !slices.ContainsFunc(n.rules[toleratesTime], hasSelector) && !slices.ContainsFunc(n.rules[ignoresZone], hasSelector) {
		return time.Time{}, false
	}
	t, err := time.Parse(time.RFC3339Nano, text)
	return t, err == nil
}

func (w *walker) closeTimes(n *node, x, y time.Time, fromText bool) bool {
	_, offsetX := x.Zone()
	_, offsetY := y.Zone()
	if x, y = x.Round(0), y.Round(0); x.After(y) {
		x, y = y, x
	}
	var tolerance, zone *clause
	for _, c := range n.rules[toleratesTime] {
		if tolerance == nil && !x.Add(c.within).Before(y) && (!fromText || hasSelector(c)) {
			tolerance = c
		}
	}
	if n.rules[ignoresZone] != nil {
		zone = n.rules[ignoresZone][0]
	}
	if !x.Equal(y) && tolerance == nil || offsetX != offsetY && zone == nil {
		return false
	}
	// Two spellings of one time are owed to whichever rule had them read.
	respelled := fromText && x.Equal(y) && offsetX == offsetY
	if tolerance != nil && (!x.Equal(y) || respelled) {
		w.hit(tolerance)
	}
	if offsetX != offsetY || respelled && tolerance == nil {
		w.hit(zone)
	}
	return true
}
