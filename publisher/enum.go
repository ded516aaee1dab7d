package publisher

import (
	"fmt"
	"slices"
	"strings"
)

// enum holds the names of a type's constants, which count up from zero.
type enum[T ~uint8] struct {
	what  string
	names []string
}

func (e enum[T]) name(v T) string {
	if int(v) < len(e.names) {
		return e.names[v]
	}
	return fmt.Sprintf("%s(%d)", e.what, uint8(v))
}

func (e enum[T]) all() []T {
	values := make([]T, len(e.names))
	for i := range values {
		values[i] = T(i)
	}
	return values
}

func (e enum[T]) parse(text []byte, v *T) error {
	i := slices.Index(e.names, string(text))
	if i < 0 {
		return fmt.Errorf("publisher: unknown %s %.40q: want one of %s", e.what, text, strings.Join(e.names, ", "))
	}
	*v = T(i)
	return nil
}
