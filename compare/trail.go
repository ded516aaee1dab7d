package compare

import (
	"reflect"
	"slices"
)

// A path longer than maxPath keeps its ends, and between them the first step
// of each name, by which the masker knows what the path leads through.
const (
	maxPath  = 64
	pathEnds = 8
	maxNames = 48
)

// trail is the way from the top to where the walker is. Going down and up
// allocates nothing: paths and shapes are made only when asked for.
type trail struct {
	frames []frame
	top    *place
}

// frame is a step on the trail: a field, an index or a key.
type frame struct {
	step  *Step
	index int
	key   reflect.Value
	in    *node // the collection
	role  keyRole

	source *keySource // in a keyed list

	depth int
	shape *shape
	place *place
}

// keyRole says what a string key is taken for.
type keyRole uint8

const (
	idKey     keyRole = iota
	memberKey         // a member of an object, if it looks like one
	headerKey
)

// place is a path that outlives its frames.
type place struct {
	step   Step
	parent *place
	depth  int
	shape  *shape
	kept   *place // the nearest one at or above that a shortened path keeps
}

func (t *trail) depth() int {
	if len(t.frames) == 0 {
		return 0
	}
	return t.frames[len(t.frames)-1].depth
}

func (t *trail) push(f frame) {
	f.depth = t.depth() + 1
	t.frames = append(t.frames, f)
}

func (t *trail) resume(p *place) {
	t.frames = append(t.frames, frame{depth: p.depth, shape: p.shape, place: p})
}

func (t *trail) pop() { t.frames = t.frames[:len(t.frames)-1] }

func (t *trail) root() *place {
	if t.top == nil {
		t.top = &place{shape: new(shape)}
	}
	return t.top
}

// toStep leaves out the key, which costs an allocation.
func (f *frame) toStep() Step {
	if f.step != nil {
		return *f.step
	}
	if !f.key.IsValid() {
		return Step{Kind: IndexStep, Index: f.index, owner: f.in.owner}
	}
	s := Step{Kind: KeyStep, owner: f.in.owner}
	if f.source != nil {
		s.Name, s.Tag = f.source.field, f.source.tag
	} else if key := concrete(f.key); key.Kind() == reflect.String {
		if name := key.String(); f.role == memberKey && isMember(name) {
			s.Kind, s.Name, s.member = FieldStep, name, true
		} else if f.role == headerKey && headerLike(name) {
			s.Name, s.header = name, true
		}
	}
	return s
}

func (t *trail) shape() *shape { return t.shapeOf(len(t.frames) - 1) }

func (t *trail) shapeOf(i int) *shape {
	if i < 0 {
		return t.root().shape
	}
	f := &t.frames[i]
	if f.shape == nil {
		step := f.toStep()
		f.shape = t.shapeOf(i - 1).next(&step)
	}
	return f.shape
}

func (t *trail) here() *place { return t.placeOf(len(t.frames) - 1) }

func (t *trail) placeOf(i int) *place {
	if i < 0 {
		return t.root()
	}
	f := &t.frames[i]
	if f.place == nil {
		p := &place{step: f.toStep(), parent: t.placeOf(i - 1), depth: f.depth, shape: t.shapeOf(i)}
		if f.key.IsValid() {
			p.step.Key = raw(f.key)
		}
		if p.kept = p.parent.kept; p.depth <= pathEnds || p.newName() {
			p.kept = p
		}
		f.place = p
	}
	return f.place
}

// name returns the name of the field or frame that the trail has just entered.
func (t *trail) name() string {
	if len(t.frames) == 0 {
		return ""
	}
	switch f := &t.frames[len(t.frames)-1]; {
	case f.step != nil:
		return f.step.spokenName()
	case f.source != nil:
	case concrete(f.key).Kind() == reflect.String:
		return concrete(f.key).String()
	case f.place != nil:
		return f.place.step.spokenName()
	}
	return ""
}

func (p *place) newName() bool {
	key, _ := p.step.Key.(string)
	if p.step.Name == "" && key == "" {
		return false
	}
	count := 0
	for k := p.parent.kept; k != nil; k = k.parent.kept {
		other, _ := k.step.Key.(string)
		if count++; count > maxNames || k.step.Name == p.step.Name && k.step.Tag == p.step.Tag && other == key {
			return false
		}
	}
	return true
}

func (p *place) path() Path {
	if p.depth == 0 {
		return nil
	}
	path := make(Path, 0, min(p.depth, maxPath))
	for at := p; at.depth > 0; {
		path = append(path, at.step)
		next := at.parent
		if p.depth > maxPath && len(path) >= pathEnds && next.kept != nil && next.kept != next {
			path = append(path, Step{Kind: GapStep, Index: next.depth - next.kept.depth})
			next = next.kept
		}
		at = next
	}
	slices.Reverse(path)
	return slices.Clip(path)
}
