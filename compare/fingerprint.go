package compare

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/penguin/penguin/internal/sensitive"
)

// Fingerprint names a bug: 12 hex digits made from a difference's kind, the
// pattern of its path and its class. It is the same in every process and
// release, and at every depth of a recursive type.
func Fingerprint(kind Kind, pattern, class string) string {
	pattern = strings.TrimPrefix(strings.ReplaceAll(strings.ReplaceAll(pattern, ".**", ""), "**", ""), ".")
	sum := sha256.Sum256(fmt.Appendf(nil, "%d:%s%d:%s%s", len(kind), kind, len(pattern), pattern, class))
	return hex.EncodeToString(sum[:6])
}

const (
	maxShapeDepth = 24 // steps beyond it are folded into **
	maxPeriod     = 4  // the longest run of JSON steps that is recognised when it repeats
)

// shape is a path less its indices and ids. Shapes form a tree in which each
// exists once, so the shape of a longer path costs one lookup.
type shape struct {
	shapeStep
	parent   *shape
	depth    int
	firstKey shapeStep // most shapes have one child, and need no map
	first    *shape
	children map[shapeStep]*shape
}

type shapeStep struct {
	kind    StepKind // IndexStep also stands for a key that is an id
	name    string
	owner   reflect.Type
	gap     bool // steps were left out before this one
	private bool // at or beneath a name under which the masker hides keys
}

func (s *shape) next(step *Step) *shape {
	key := shapeStep{kind: step.Kind, name: step.Name, owner: step.owner}
	// A fingerprint has no key, so a hidden name could be found from it by trying.
	hidden := s.private && key.kind == FieldStep && (step.member || step.Key != nil) && !sensitive.Structural(step.Name)
	if hidden || key.kind == KeyStep && !step.header {
		key.kind, key.name = IndexStep, ""
	}
	child := s.recall(key)
	if child == nil {
		next := key
		next.private = s.private || key.kind == FieldStep && classOfField(reflect.StructField{Name: key.name, Tag: step.Tag}, true) != sensitive.Harmless
		child = s.fold(next)
		s.remember(key, child)
	}
	return child
}

// fold appends a step, first taking out any loop that the step closes.
func (s *shape) fold(key shapeStep) *shape {
	if s.kind == GapStep {
		s, key.gap = s.parent, true
	}
	for up := s; up.parent != nil && key.owner != nil; up = up.parent {
		if up.owner == key.owner {
			s, key.gap = up.parent, true
			break
		}
	}
	for s.depth >= maxShapeDepth && key.kind != GapStep {
		s, key.gap = s.parent, true
	}
	child := s.child(key)
	if first := child.repeats(); first != nil {
		return first.child(shapeStep{kind: GapStep, private: key.private})
	}
	return child
}

// repeats recognises recursion where there are no types to tell it by, as in
// children[*].children[*]. It returns the end of the first occurrence.
func (s *shape) repeats() *shape {
	first := s
	for period := 1; period <= maxPeriod && 2*period <= s.depth; period++ {
		first = first.parent
		a, b, same, hasName := first, s, true, false
		for range period {
			same = same && a.kind == b.kind && a.name == b.name && a.owner == nil && b.owner == nil
			hasName = hasName || a.name != ""
			a, b = a.parent, b.parent
		}
		if same && hasName {
			return first
		}
	}
	return nil
}

func (s *shape) child(key shapeStep) *shape {
	if c := s.recall(key); c != nil && c.parent == s && c.shapeStep == key {
		return c
	}
	c := &shape{shapeStep: key, parent: s, depth: s.depth + 1}
	s.remember(key, c)
	return c
}

func (s *shape) recall(key shapeStep) *shape {
	if key == s.firstKey {
		return s.first
	}
	return s.children[key]
}

func (s *shape) remember(key shapeStep, c *shape) {
	if s.first == nil || key == s.firstKey {
		s.firstKey, s.first = key, c
		return
	}
	if s.children == nil {
		s.children = map[shapeStep]*shape{}
	}
	s.children[key] = c
}

func (s *shape) String() string {
	var steps []shapeStep
	for ; s.parent != nil; s = s.parent {
		steps = append(steps, s.shapeStep)
	}
	var b []byte
	for _, step := range slices.Backward(steps) {
		if step.gap || step.kind == GapStep {
			if len(b) > 0 {
				b = append(b, '.')
			}
			b = append(b, "**"...)
		}
		switch step.kind {
		case FieldStep:
			b = appendName(b, step.name)
		case IndexStep:
			b = append(b, "[*]"...)
		case KeyStep:
			b = fmt.Appendf(b, "[%q]", step.name)
		case PartStep:
			b = fmt.Appendf(b, "(%s)", step.name)
		}
	}
	return string(b)
}
