package compare

import (
	"reflect"
	"sync"

	"github.com/penguin/penguin/internal/deep"
)

// typeInfo is what the walker needs to know of a type, whatever the rules.
type typeInfo struct {
	t           reflect.Type
	kind        reflect.Kind
	fields      []fieldInfo
	open        bool         // its values can be of any depth
	linked      bool         // and probably form a graph: it is recursive, or holds interfaces with methods
	owner       reflect.Type // t, if meeting it twice on a path means recursion
	emptyIsNil  bool
	whole       bool // its fields would mean nothing to a reader
	sortsByText bool // it may hold a type with its own Equal, and is cheap and safe to print
}

type fieldInfo struct {
	reflect.StructField
	step Step
}

var typeInfos sync.Map // reflect.Type to *typeInfo

func infoOf(t reflect.Type) *typeInfo {
	if info, ok := typeInfos.Load(t); ok {
		return info.(*typeInfo)
	}
	info := &typeInfo{t: t, kind: t.Kind(), whole: t.PkgPath() == "net/netip"}
	info.survey(t, map[reflect.Type]bool{})
	if t.Name() != "" && info.linked || info.kind == reflect.Struct {
		info.owner = t
	}
	isOwnEqual := func(t reflect.Type) bool { return deep.ClassOf(t) == deep.OwnEqual }
	isGuarded := func(t reflect.Type) bool { return deep.ClassOf(t) == deep.Guarded }
	info.sortsByText = !info.linked && (info.open || holds(t, isOwnEqual) && !holds(t, isGuarded))
	if info.kind == reflect.Struct {
		for _, f := range deep.Fields(t) {
			info.fields = append(info.fields, fieldInfo{f, Step{Name: f.Name, Tag: f.Tag, owner: info.owner}})
		}
	}
	typeInfos.Store(t, info)
	return info
}

// survey visits the types inside t; entered is true for those on the way to it.
func (info *typeInfo) survey(t reflect.Type, entered map[reflect.Type]bool) {
	if above, seen := entered[t]; seen {
		info.open, info.linked = info.open || above, info.linked || above
		return
	}
	entered[t] = true
	defer func() { entered[t] = false }()
	if isOpaque(deep.ClassOf(t)) {
		return
	}
	switch t.Kind() {
	case reflect.Interface:
		if !t.Implements(errorType) {
			info.open, info.linked = true, info.linked || t.NumMethod() > 0
		}
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		info.survey(t.Elem(), entered)
	case reflect.Struct:
		for _, f := range deep.Fields(t) {
			info.survey(f.Type, entered)
		}
	}
}

// isOpaque reports whether values of a class are only ever compared whole.
func isOpaque(c deep.Class) bool {
	return c == deep.Time || c == deep.Lock || c == deep.Identity || c == deep.Big || c == deep.OwnEqual
}
