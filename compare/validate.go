package compare

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/penguin/penguin/internal/deep"
)

// Validate reports what [Rule.Err] does, and any path under at that cannot
// exist in T or does not suit its rule. Paths in other parts of a call, and
// what follows a ** or an interface, are not checked.
func Validate[T any](r Rule, at Path) error {
	return errors.Join(r.Err(), r.rules().check(reflect.TypeFor[T](), at))
}

// fits is check for a result, remembered by type.
func (s *ruleSet) fits(t reflect.Type) error {
	if len(s.clauses) == 0 {
		return nil
	}
	verdict, ok := s.validated.Load(t)
	if !ok {
		verdict = s.check(t, nil)
		s.validated.Store(t, verdict)
	}
	err, _ := verdict.(error)
	return err
}

func (s *ruleSet) check(t reflect.Type, at Path) (all error) {
	for _, c := range s.clauses {
		if err := c.check(t, at); err != nil {
			all = errors.Join(all, fmt.Errorf("compare: %s: %w", c.text, err))
		}
	}
	return all
}

func (c *clause) check(t reflect.Type, at Path) error {
	p, skip := c.Selector.pattern, len(at)
	switch {
	case p == nil || c.Selector.from != nil && len(p.steps) == 0:
		return nil
	case c.Selector.from != nil:
		t, skip = c.Selector.from, 0
	case len(p.steps) < skip || len(p.steps) > skip && p.steps[skip].kind == part:
		return nil
	default:
		for i := range at {
			if p.steps[i].kind == anyDepth || !p.steps[i].matches(&at[i]) {
				return nil
			}
		}
	}
	ends, err := resolve(t, p, skip)
	if err != nil || ends == nil || slices.ContainsFunc(ends, c.suits) {
		return err
	}
	switch {
	case c.effect == keys && isList(pointee(ends[0])):
		return fmt.Errorf("the elements of %s have no such key%s", ends[0], hint(c.keyField, fieldNames(pointee(pointee(ends[0]).Elem()))))
	case c.effect == keys || c.effect == unorders:
		return fmt.Errorf("%s is not a list: give the path of the list itself, such as Lines", ends[0])
	}
	return fmt.Errorf("%s holds nothing that the rule applies to", ends[0])
}

// suits reports whether the rule could do anything at a value of type t.
func (c *clause) suits(t reflect.Type) bool {
	if c.effect == unorders || c.effect == keys {
		return pointee(t).Kind() == reflect.Interface || c.concerns(pointee(t))
	}
	return holds(t, c.concerns)
}

// holds reports whether a value of type t may be or contain one that want accepts.
func holds(t reflect.Type, want func(reflect.Type) bool) bool {
	types := []reflect.Type{t}
	for i := 0; i < len(types); i++ {
		if t := types[i]; want(t) || t.Kind() == reflect.Interface {
			return true
		}
		inner := inside(types[i], patternStep{kind: anyStep})
		if types[i].Kind() == reflect.Pointer {
			inner = []reflect.Type{types[i].Elem()}
		}
		for _, t := range inner {
			if !slices.Contains(types, t) {
				types = append(types, t)
			}
		}
	}
	return false
}

// resolve returns the types that a pattern, less its first steps, leads to
// from t. It returns none if they cannot be known.
func resolve(t reflect.Type, p *Pattern, skip int) ([]reflect.Type, error) {
	types := []reflect.Type{t}
	for _, step := range p.steps[skip:] {
		var next []reflect.Type
		for _, t := range types {
			if step.kind == anyDepth || pointee(t).Kind() == reflect.Interface {
				return nil, nil
			}
			for _, inner := range inside(pointee(t), step) {
				if !slices.Contains(next, inner) {
					next = append(next, inner)
				}
			}
		}
		if next == nil {
			prefix := spell(p.steps[:skip])
			return nil, fmt.Errorf("%s has no path %s%s", t, p.text, hint(spell(p.steps), pathsIn(t, prefix)))
		}
		types = next
	}
	return types, nil
}

// inside returns the types that one step leads to from t.
func inside(t reflect.Type, step patternStep) (types []reflect.Type) {
	if isOpaque(deep.ClassOf(t)) || step.kind == part {
		return nil
	}
	_, err := strconv.Atoi(step.name)
	numeric := step.kind == anyStep || err == nil
	switch t.Kind() {
	case reflect.Struct:
		for _, f := range deep.Fields(t) {
			if step.kind == anyStep || f.Name == step.name {
				types = append(types, f.Type)
			}
		}
	case reflect.Slice, reflect.Array:
		// Any other name may be a key of a keyed list, but a field's is a forgotten [*].
		if elem := pointee(t.Elem()); numeric || step.bracketed && (elem.Kind() == reflect.Struct || elem.Kind() == reflect.Map || elem.Kind() == reflect.Interface) {
			types = append(types, t.Elem())
		}
	case reflect.Map:
		if key := reflect.Zero(t.Key()); numeric || !key.CanInt() && !key.CanUint() {
			types = append(types, t.Elem())
		}
	}
	return types
}

func pointee(t reflect.Type) reflect.Type {
	for range maxShapeDepth { // a pointer type can be its own element
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
	}
	return t
}

func fieldNames(t reflect.Type) (names []string) {
	if t.Kind() == reflect.Struct && !isOpaque(deep.ClassOf(t)) {
		for _, f := range deep.Fields(t) {
			names = append(names, f.Name)
		}
	}
	return names
}

func spell(steps []patternStep) string {
	var b []byte
	for _, s := range steps {
		switch s.kind {
		case named:
			b = appendName(b, s.name)
		case part:
			b = fmt.Appendf(b, "(%s)", s.name)
		default:
			b = append(b, "[*]"...)
		}
	}
	return string(b)
}

// pathsIn lists the shortest paths in t.
func pathsIn(t reflect.Type, prefix string) []string {
	const maxPaths = 2000
	paths, types := []string{prefix}, []reflect.Type{t}
	for i := 0; i < len(paths) && len(paths) < maxPaths && len(paths[i]) < 200; i++ {
		t := pointee(types[i])
		names := fieldNames(t)
		for k, inner := range inside(t, patternStep{kind: anyStep}) {
			path := paths[i] + "[*]"
			if names != nil {
				path = string(appendName([]byte(paths[i]), names[k]))
			}
			paths, types = append(paths, path), append(types, inner)
		}
	}
	return paths[1:]
}

// hint suggests the choice nearest to what was written. One that ends in the
// same name is preferred: a step on the way was probably left out.
func hint(written string, choices []string) string {
	fold := strings.NewReplacer("_", "", "[*]", "*")
	last := func(path string) string { return path[strings.LastIndexByte(path, '.')+1:] }
	written = fold.Replace(strings.ToLower(written[:min(len(written), 200)]))
	best, least := "", 0
	for _, choice := range choices {
		folded := fold.Replace(strings.ToLower(choice))
		if d := distance(written, folded) + 3*distance(last(written), last(folded)); best == "" || d < least {
			best, least = choice, d
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + best + "?"
}

// distance counts the bytes to insert, delete or replace to turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
