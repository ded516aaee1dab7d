package deep

import (
	"log/slog"
	"reflect"
	"time"
	"unsafe"
)

// This file is for the types whose fields do not say what they hold.

var (
	// A slog.Value packs a string or a list as a length and a pointer to its
	// first element. Its Equal method panics on slices and overlooks time zones.
	slogValueType = reflect.TypeFor[slog.Value]()
	locationType  = reflect.TypeFor[*time.Location]()
)

// isTagPointer reports whether t is a pointer type with a name of its own, such
// as `type stringptr *byte`. In an interface that is how a package tags a
// pointer to more than its type says, so copying the target would cut it short.
func isTagPointer(t reflect.Type) bool { return t.Kind() == reflect.Pointer && t.Name() != "" }

func (c *comparer) slogValues(a, b slog.Value) bool {
	held, p := &[2]any{a.Any(), b.Any()}, planOf(reflect.TypeFor[any]())
	if a.Kind() == slog.KindGroup && len(a.Group()) == 0 {
		return b.Kind() == slog.KindGroup && len(b.Group()) == 0
	}
	return c.follow(visit{unsafe.Pointer(&held[0]), unsafe.Pointer(&held[1]), p, 1}, int64(p.size))
}

func (c *copier) slogValue(v *slog.Value) bool {
	ok := true
	switch v.Kind() {
	case slog.KindGroup:
		attrs := v.Group()
		ok = c.detach(planOf(reflect.TypeFor[[]slog.Attr]()), unsafe.Pointer(&attrs))
		*v = slog.GroupValue(attrs...)
	case slog.KindAny, slog.KindLogValuer:
		held := v.Any()
		ok = c.detach(planOf(reflect.TypeFor[any]()), unsafe.Pointer(&held))
		*v = slog.AnyValue(held)
	}
	return ok
}

// sameLocation reports whether two zones have one name and keep the same time.
// Each call of time.LoadLocation makes a new one.
func sameLocation(a, b *time.Location) bool {
	if a == b || a == nil || b == nil {
		return a == b
	}
	const lastYear = 2100 // zones repeat a yearly rule for ever
	for t := (time.Time{}); a.String() == b.String(); {
		nameA, offsetA := t.In(a).Zone()
		nameB, offsetB := t.In(b).Zone()
		_, endA := t.In(a).ZoneBounds()
		_, endB := t.In(b).ZoneBounds()
		if nameA != nameB || offsetA != offsetB || !endA.Equal(endB) {
			return false
		}
		if endA.IsZero() || endA.Year() > lastYear {
			return true
		}
		// At the end of a leap year, ZoneBounds may give a time that has passed.
		if t = t.Add(time.Hour); endA.After(t) {
			t = endA
		}
	}
	return false
}
