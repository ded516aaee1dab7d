package bench

import (
	"fmt"
	"reflect"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/penguin/penguin/compare"
)

func penguinEqual[T any](x, y T) bool { return compare.Values(x, y).Equal() }

func timeEqual[T any](b *testing.B, name string, x, y T, equal func(x, y T) bool) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			if !equal(x, y) {
				b.Fatal("not equal")
			}
		}
	})
}

func equalBesideReflect[T any](b *testing.B, name string, build func() T) (x, y T) {
	x, y = build(), build()
	timeEqual(b, name+"/impl=penguin", x, y, penguinEqual)
	timeEqual(b, name+"/impl=reflect", x, y, func(x, y T) bool { return reflect.DeepEqual(x, y) })
	return x, y
}

func BenchmarkEqual(b *testing.B) {
	for _, n := range []int{1000, 100_000} {
		x, y := equalBesideReflect(b, strconv.Itoa(n), func() []OrderLine { return OrderLines(n) })
		timeEqual(b, fmt.Sprint(n, "/impl=cmp"), x, y, func(x, y []OrderLine) bool { return cmp.Equal(x, y) })
	}
}

type flatOrderLine struct {
	ID, Quantity, Price int64
	SKU, Warehouse      string
	Due                 time.Time
}

func flatOrderLines(n int) []flatOrderLine {
	lines := make([]flatOrderLine, n)
	for i, l := range OrderLines(n) {
		lines[i] = flatOrderLine{l.ID, l.Quantity, l.Price, l.SKU, l.Warehouse, l.Due}
	}
	return lines
}

func equalByHand(x, y []flatOrderLine) bool {
	if len(x) != len(y) {
		return false
	}
	for i := range x {
		a, b := &x[i], &y[i]
		if a.ID != b.ID || a.Quantity != b.Quantity || a.Price != b.Price || a.SKU != b.SKU || a.Warehouse != b.Warehouse || !a.Due.Equal(b.Due) {
			return false
		}
	}
	return true
}

func BenchmarkEqualWithoutMap(b *testing.B) {
	for _, n := range []int{1000, 100_000} {
		x, y := flatOrderLines(n), flatOrderLines(n)
		timeEqual(b, fmt.Sprint(n, "/impl=penguin"), x, y, penguinEqual)
		timeEqual(b, fmt.Sprint(n, "/impl=hand"), x, y, equalByHand)
	}
}

type linkedNode struct {
	Value      int
	Next, Prev *linkedNode
}

// valueShapes are values unlike a list of order lines.
var valueShapes = []struct {
	name  string
	build func() any
}{
	{"one-line", func() any { return &OrderLines(1)[0] }},
	{"any-tree", func() any {
		rows := make([]any, 1000)
		for i := range rows {
			rows[i] = map[string]any{"id": float64(i), "tags": []any{"a", strconv.Itoa(i), true}, "owner": map[string]any{"n": i}}
		}
		return rows
	}},
	{"pointers", func() any {
		lines := make([]*flatOrderLine, 1000)
		for i, l := range flatOrderLines(len(lines)) {
			lines[i] = &l
		}
		return lines
	}},
	{"linked", func() any {
		head := &linkedNode{}
		for i := range 10_000 {
			head = &linkedNode{Value: i, Next: head}
			head.Next.Prev = head
		}
		return head
	}},
	{"big-map", func() any {
		bySKU := map[string]flatOrderLine{}
		for _, l := range flatOrderLines(10_000) {
			bySKU[l.SKU] = l
		}
		return bySKU
	}},
	{"varied-keys", func() any {
		rows := make([]map[string]string, 1000)
		for i := range rows {
			rows[i] = map[string]string{"a": "x", strconv.Itoa(i): "y"}
		}
		return rows
	}},
}

func BenchmarkEqualShapes(b *testing.B) {
	equalBesideReflect(b, "int", func() int { return 1000 })
	for _, shape := range valueShapes {
		equalBesideReflect(b, shape.name, shape.build)
	}
}
