package bench

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/penguin/penguin/compare"
)

// benchShuffled compares lines with the same in a random order, at two sizes
// whose times should grow in proportion.
func benchShuffled(b *testing.B, edit func(*OrderLine), rules ...compare.Rule) {
	for _, n := range []int{10_000, 100_000} {
		candidate := OrderLines(n)
		for i := range candidate {
			edit(&candidate[i])
		}
		rand.New(rand.NewPCG(1, 2)).Shuffle(n, func(i, j int) { candidate[i], candidate[j] = candidate[j], candidate[i] })
		benchDifferences(b, strconv.Itoa(n), OrderLines(n), candidate, 0, rules...)
	}
}

func BenchmarkUnordered(b *testing.B) {
	benchShuffled(b, func(*OrderLine) {}, compare.Unordered())
}

func BenchmarkKeyed(b *testing.B) {
	benchShuffled(b, func(*OrderLine) {}, compare.KeyedBy("SKU"))
}

func BenchmarkUnorderedWithIgnoredField(b *testing.B) {
	benchShuffled(b, func(l *OrderLine) { l.ID = -1 }, compare.Unordered(), compare.Ignore(compare.At("[*].ID")))
}
