package align

import (
	"testing"

	"pgregory.net/rapid"

	_ "github.com/penguin/penguin/internal/testseed"
)

func longestCommon(a, b []uint64) int {
	switch {
	case len(a) == 0 || len(b) == 0:
		return 0
	case a[0] == b[0]:
		return 1 + longestCommon(a[1:], b[1:])
	}
	return max(longestCommon(a[1:], b), longestCommon(a, b[1:]))
}

func checkLongest(t *rapid.T, p Pairs, a, b []uint64) {
	count := 0
	for i, j := range p.A {
		if j == None {
			continue
		}
		if count++; a[i] != b[j] || p.B[j] != i {
			t.Fatalf("bad pair %d, %d", i, j)
		}
	}
	if want := longestCommon(a, b); count != want || p.FirstCrossing() != None {
		t.Fatalf("%v, want %d pairs in order", p, want)
	}
}

func TestCommonFindsALongestSubsequence(t *testing.T) {
	list := rapid.SliceOfN(rapid.Uint64Range(0, 3), 0, 10)
	rapid.Check(t, func(t *rapid.T) {
		a, b := list.Draw(t, "a"), list.Draw(t, "b")
		p := New(len(a), len(b))
		p.Common(a, b)
		checkLongest(t, p, a, b)
	})
}

func TestUncrossKeepsTheMostPairsOfDistinctElements(t *testing.T) {
	list := rapid.SliceOfNDistinct(rapid.Uint64Range(0, 12), 0, 9, rapid.ID)
	rapid.Check(t, func(t *rapid.T) {
		a, b := list.Draw(t, "a"), list.Draw(t, "b")
		p := New(len(a), len(b))
		p.Equal(a, b)
		p.Uncross()
		checkLongest(t, p, a, b)
	})
}
