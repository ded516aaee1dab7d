package compare_test

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/penguin/penguin/compare"
)

type link struct {
	Next  *link
	Value int
}

func chain(n, last, rest int) *link {
	head := &link{Value: last}
	for range n - 1 {
		head = &link{head, rest}
	}
	return head
}

func TestDepthChangesNeitherStackNorFingerprint(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(8 << 20))
	long, nested := 1_000_000, 20_000
	if raceDetector {
		long, nested = 5000, 200
	}
	want := compare.Values(chain(1, 1, 0), chain(1, 2, 0)).Findings[0].Fingerprint
	for _, n := range []int{2, 3, 70, long} {
		d := compare.Values(chain(n, 1, 0), chain(n, 2, 0))
		if d.Total != 1 || d.Findings[0].Fingerprint != want || d.Findings[0].Pattern != "**.Value" {
			t.Fatalf("%d nodes: %v", n, d.Findings)
		}
		path := d.Differences[0].Path
		pattern, err := compare.ParsePattern(path.Pattern())
		if len(path) > 20 || path.Pattern() != "**.Value" || err != nil || !pattern.Covers(path) {
			t.Errorf("%d nodes: path %v, pattern %q, %v", n, path, path.Pattern(), err)
		}
	}
	always := compare.Explain("🐳", "any", compare.When(func(d compare.Difference) bool { return len(d.Path) <= 64 }))
	if d := compare.Values(chain(long/20, 1, 1), chain(long/20, 2, 2), always); d.Total != long/20 || len(d.Findings) != 1 {
		t.Errorf("all different: %v", d.Findings)
	}

	nest := func(depth int, v any) any {
		for range depth {
			v = map[string]any{"children": []any{v}}
		}
		return v
	}
	leaf := func(n int) any { return map[string]any{"size": n} }
	shallow, deep := compare.Values(nest(1, leaf(1)), nest(1, leaf(2))), compare.Values(nest(nested, leaf(1)), nest(nested, leaf(2)))
	if deep.Total != 1 || deep.Findings[0].Fingerprint != shallow.Findings[0].Fingerprint {
		t.Errorf("%v against %v", deep.Findings, shallow.Findings)
	}
	if d := compare.Values(nest(nested, leaf(1)), nest(nested, leaf(2)), compare.Unordered()); d.Total != 1 {
		t.Errorf("unordered: %v", d)
	}
}

func TestALongPathKeepsTheNamesThatItLeadsThrough(t *testing.T) {
	type box struct {
		Next, Secret *box
		N            int
	}
	build := func(n int) *box {
		b := &box{N: n}
		for i := range 1000 {
			if b = (&box{Next: b}); i == 500 {
				b = &box{Secret: b}
			}
		}
		return b
	}
	if path := compare.Values(build(1), build(2)).Differences[0].Path.String(); !strings.Contains(path, "Secret") || len(path) > 200 {
		t.Error(path)
	}
}

func TestCyclesEnd(t *testing.T) {
	ring := func(values ...int) *link {
		nodes := make([]link, len(values))
		for i, v := range values {
			nodes[i] = link{&nodes[(i+1)%len(nodes)], v}
		}
		return &nodes[0]
	}
	knot := func(n int) map[string]any {
		m := map[string]any{"n": n}
		list := []any{nil, m}
		list[0], m["self"], m["list"] = list, m, list
		return m
	}
	same := compare.Normalize(func(l *link) *link { return l })
	cases{
		"equal":      {compare.Values(ring(1, 2), ring(1, 2)), ""},
		"different":  {compare.Values(ring(1, 2), ring(1, 3)), "value Next.Value"},
		"normalised": {compare.Values(ring(1, 2), ring(1, 3), same), "value Next.Value"},
		"maps":       {compare.Values(knot(1), knot(2)), "value n"},
		"unordered":  {compare.Values(knot(1), knot(2), compare.Unordered(), compare.Ignore(compare.At("**.n"))), ""},
	}.run(t)
}

func TestSharedPartsDoNotTakeExponentialTime(t *testing.T) {
	if raceDetector {
		t.Skip("slow, and uses one goroutine")
	}
	var a, b any = 1, 2
	for range 24 {
		a, b = []any{a, a}, []any{b, b}
	}
	for _, rule := range []compare.Rule{{}, compare.Unordered()} {
		if d := compare.Values(a, b, rule); d.Total == 0 {
			t.Errorf("%v: %v", rule, d)
		}
	}
}

func TestARuleAtOnePathDoesNotExcuseWhatAnotherShares(t *testing.T) {
	type pair struct{ A, B *link }
	x, y := &link{Value: 1}, &link{Value: 2}
	if got := summary(compare.Values(pair{x, x}, pair{y, y}, compare.Ignore(compare.At("A.Value")))); got != "value B.Value" {
		t.Error(got)
	}
	if d := compare.Values(pair{x, x}, pair{y, y}, compare.Phantom("known", compare.At("A"))); d.Phantom() {
		t.Error(d)
	}
}

func TestSyntaxTreesMatchUntilAnIdentifierIsRenamed(t *testing.T) {
	for _, name := range []string{"server.go", "cookie.go", "transport.go", "request.go"} {
		parse := func() *ast.File {
			file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(build.Default.GOROOT, "src/net/http", name), nil, parser.ParseComments)
			if err != nil {
				t.Fatal(err)
			}
			return file
		}
		control, candidate := parse(), parse()
		if d := compare.Values(control, candidate); !d.Equal() {
			t.Fatalf("%s: %v", name, d)
		}
		for _, i := range []int{len(candidate.Decls) / 3, len(candidate.Decls) / 2, len(candidate.Decls) - 1} {
			var last *ast.Ident
			for node := range ast.Preorder(candidate.Decls[i]) {
				if ident, ok := node.(*ast.Ident); ok {
					last = ident
				}
			}
			original := last.Name
			last.Name = "renamed"
			d := compare.Values(control, candidate)
			if d.Total != 1 {
				t.Fatalf("%s: %v", name, d)
			}
			path := d.Differences[0].Path
			if !strings.HasPrefix(path.String(), fmt.Sprintf("Decls[%d].", i)) || strings.Contains(path.String(), "Obj") ||
				follow(reflect.ValueOf(candidate), path).Addr().Interface() != &last.Name {
				t.Errorf("%s: Decls[%d] changed, found at %v", name, i, path)
			}
			last.Name = original
		}
	}
}

func follow(v reflect.Value, path compare.Path) reflect.Value {
	for _, step := range path {
		for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
			v = v.Elem()
		}
		if step.Kind == compare.IndexStep {
			v = v.Index(step.Index)
		} else {
			v = v.FieldByName(step.Name)
		}
	}
	return v
}
