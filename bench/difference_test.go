package bench

import (
	"slices"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/penguin/penguin/compare"
)

func benchDifferences[T any](b *testing.B, name string, control, candidate T, want int, rules ...compare.Rule) {
	bundle := compare.Rules(rules...)
	b.Run(name+"/impl=penguin", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			if d := compare.Values(control, candidate, bundle); d.Total != want || d.Obstacles != nil {
				b.Fatalf("%d differences, want %d: %.500s", d.Total, want, d)
			}
		}
	})
}

func BenchmarkOneDifference(b *testing.B) {
	for _, n := range []int{10, 1000} {
		control, candidate := OrderLines(n), OrderLines(n)
		candidate[n/2].Price++
		benchDifferences(b, strconv.Itoa(n), control, candidate, 1)
		b.Run(strconv.Itoa(n)+"/impl=cmp", func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if cmp.Diff(control, candidate) == "" {
					b.Fatal("no difference")
				}
			}
		})
	}
}

// BenchmarkDifferenceShapes times shapes that no target names.
func BenchmarkDifferenceShapes(b *testing.B) {
	const n = 10_000
	each := func(edit func(*OrderLine)) []OrderLine {
		lines := OrderLines(n)
		for i := range lines {
			edit(&lines[i])
		}
		return lines
	}
	control, renumbered := OrderLines(n), each(func(l *OrderLine) { l.ID += n })
	reversed := OrderLines(n)
	slices.Reverse(reversed)
	benchDifferences(b, "equal", control, OrderLines(n), 0)
	benchDifferences(b, "ignored-field", control, renumbered, 0, compare.Ignore(compare.At("[*].ID")))
	benchDifferences(b, "one-field-everywhere", control, renumbered, n)
	benchDifferences(b, "most-fields-everywhere", control, each(func(l *OrderLine) {
		l.ID, l.Price, l.Quantity, l.SKU, l.Warehouse = -1, -1, -1, "", ""
	}), 5*n)
	benchDifferences(b, "insertion", control, slices.Insert(OrderLines(n), n/3, OrderLine{}), 1)
	benchDifferences(b, "reversed", control, reversed, 1)

	type link struct {
		Next  *link
		Value int
	}
	x, y := &link{Value: 1}, &link{Value: 2}
	stockX, stockY := map[string]int{}, map[string]int{}
	treeX, treeY := make([]any, n), make([]any, n)
	for i := range n {
		x, y = &link{Next: x}, &link{Next: y}
		key := "SKU-" + strconv.Itoa(i)
		stockX[key], stockY[key] = i, i
		treeX[i], treeY[i] = map[string]any{"sku": key, "n": i, "tags": []any{"a"}}, map[string]any{"sku": key, "n": i, "tags": []any{"a"}}
	}
	stockY["SKU-7"]++
	treeY[n/2].(map[string]any)["n"] = -1
	benchDifferences(b, "linked-list", x, y, 1)
	benchDifferences(b, "big-map", stockX, stockY, 1)
	benchDifferences(b, "tree-of-any", treeX, treeY, 1)
}
