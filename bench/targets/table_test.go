package main

import (
	"strings"
	"testing"
)

func TestTheTableJudgesTheMedianRatio(t *testing.T) {
	var rounds []round
	for _, peer := range []string{"300", "900", "150"} {
		r, err := parse(strings.NewReader("BenchmarkX/impl=penguin-2 10 100 ns/op 4 allocs/op\nBenchmarkX/impl=peer-2 10 " + peer + " ns/op\n"))
		if err != nil {
			t.Fatal(err)
		}
		rounds = append(rounds, r)
	}
	got := table([]target{
		faster("a", "X", "peer", "the peer", 2),
		faster("b", "X", "peer", "the peer", 4),
		allocations("c", "X", 3),
		faster("d", "X", "skipped", "the peer", 2),
	}, rounds)
	want := `| a | 100 ns | times as fast as the peer | ≥ 2 | 3 | 1.5–9 | met |
| b | 100 ns | times as fast as the peer | ≥ 4 | 3 | 1.5–9 | **missed** |
| c |  | allocations | ≤ 3 | 4 | 4–4 | **missed** |
| d |  | times as fast as the peer | ≥ 2 |  |  | not measured |
`
	if !strings.HasSuffix(got, want) {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
