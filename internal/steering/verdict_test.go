package steering

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/penguin/penguin/sampler/ramp"
)

// simulate reports whether a candidate with the given rate is ever proven
// below the limit. Wealth only grows between penguins, so looking just before
// each penguin and at the end is the same as looking after every single run.
func simulate(random *rand.Rand, rate, limit float64, runs uint64) (ready bool, e Evidence) {
	var k, n uint64
	for {
		n = min(n+uint64(math.Log(1-random.Float64())/math.Log1p(-rate)), runs)
		if ready = provenBelow(k, n, limit); ready || n == runs {
			return ready, Evidence{Runs: ramp.Runs{Matches: n - k, Mismatches: k}}
		}
		k, n = k+1, n+1
	}
}

func readyOf10000(t *testing.T, rate, limit float64, runs uint64) (count int) {
	random := rand.New(rand.NewPCG(1, runs))
	for range 10_000 {
		ready, e := simulate(random, rate, limit, runs)
		if v := judge(ramp.Criteria{Limit: limit}, e); ready != (v.Status == ramp.Ready) || ready != (v.UpperBound <= limit) {
			t.Fatalf("proven %v, but the verdict is %+v", ready, v)
		}
		if ready {
			count++
		}
	}
	t.Logf("rate %v, limit %v, %d runs: ready in %d of 10,000", rate, limit, runs, count)
	return count
}

func TestCandidateAtTheLimitIsRarelyReadyHoweverOftenOneLooks(t *testing.T) {
	for _, limit := range []float64{0.05, 0.001} {
		if n := readyOf10000(t, limit, limit, uint64(500/limit)); n > 70 {
			t.Errorf("limit %v: ready in %d of 10,000", limit, n)
		}
	}
}

func TestCandidateAtATenthOfTheLimitIsSoonReady(t *testing.T) {
	for _, limit := range []float64{0.05, 0.001, 0.00001} {
		if n := readyOf10000(t, limit/10, limit, uint64(20/limit)); n < 9800 {
			t.Errorf("limit %v: ready in only %d of 10,000", limit, n)
		}
	}
}

func TestMoreRunsIsExactlyWhatReadyTakes(t *testing.T) {
	for _, runs := range []ramp.Runs{{}, {Matches: 3000, Mismatches: 2}, {Mismatches: 1}} {
		runs.Matches += judge(ramp.Criteria{}, Evidence{Runs: runs}).MoreRuns
		enough := judge(ramp.Criteria{}, Evidence{Runs: runs})
		runs.Matches--
		if short := judge(ramp.Criteria{}, Evidence{Runs: runs}); enough.Status != ramp.Ready || short.Status != ramp.NotEnoughEvidence {
			t.Errorf("%v, and with one run less %v", enough, short)
		}
	}
}

func TestEveryKindOfRunIsAccountedFor(t *testing.T) {
	nights := ramp.Criteria{Windows: []ramp.WindowNeed{{Name: "night", Days: 3}}}
	night := func(days int, runs ramp.Runs) Evidence {
		return Evidence{Runs: ramp.Runs{Matches: 1e6}, Windows: map[string]WindowEvidence{"night": {runs, days}}}
	}
	for _, c := range []struct {
		criteria ramp.Criteria
		evidence Evidence
		want     string
	}{
		{ramp.Criteria{}, Evidence{Runs: ramp.Runs{Matches: 5000, Phantoms: 5000}}, "ready: "},
		{ramp.Criteria{}, Evidence{Runs: ramp.Runs{Matches: 1e4, Mismatches: 100}}, "not ready: 100 penguins"},
		{ramp.Criteria{}, Evidence{Runs: ramp.Runs{Matches: 1e4, Overruns: 100}}, "not ready: 100 penguins"},
		{ramp.Criteria{}, Evidence{Runs: ramp.Runs{Matches: 1e6, Panics: 1}}, "not ready: the candidate panicked"},
		{ramp.Criteria{MaxPanics: 1}, Evidence{Runs: ramp.Runs{Matches: 1e6, Panics: 1}}, "ready: "},
		{ramp.Criteria{}, Evidence{Runs: ramp.Runs{Inconclusive: 1e6}}, "not enough evidence: needs 6"},
		{ramp.Criteria{}, Evidence{Runs: ramp.Runs{Matches: 95_000, Inconclusive: 2500, Lost: 2500}}, "not enough evidence: needs under 5%"},
		{ramp.Criteria{}, Evidence{Runs: ramp.Runs{Matches: 95_001, Inconclusive: 2500, Lost: 2500}}, "ready: "},
		{nights, night(1, ramp.Runs{Matches: 500}), `not enough evidence: needs runs in the window "night" on 2 more`},
		{nights, night(3, ramp.Runs{Matches: 40}), "not enough evidence: needs 60 more judged runs"},
		{nights, night(3, ramp.Runs{Matches: 450, Mismatches: 50}), `not ready: the rate in the window "night" is 10%`},
		{ramp.Criteria{}, night(3, ramp.Runs{Matches: 450, Mismatches: 50}), `not ready: the rate in the window "night" is 10%`},
		{nights, night(3, ramp.Runs{Matches: 500}), "ready: "},
	} {
		if got := judge(c.criteria, c.evidence).String(); !strings.HasPrefix(got, c.want) {
			t.Errorf("%+v: got %q, want %q", c.evidence, got, c.want)
		}
	}
}

func TestRunsThatProveTheDefaultLimitAreAsDocumented(t *testing.T) {
	for penguins, want := range map[uint64]uint64{0: 6144, 1: 9063, 2: 11718, 10: 26725} {
		if got := penguins + judge(ramp.Criteria{}, Evidence{Runs: ramp.Runs{Mismatches: penguins}}).MoreRuns; got != want {
			t.Errorf("with %d penguins: %d runs, want %d", penguins, got, want)
		}
	}
}
