package ledger_test

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/experiment/ledger/internal/ledgertest"
	_ "github.com/penguin/penguin/internal/testseed"
	"github.com/penguin/penguin/publisher"
)

func runScripts(t *testing.T, s experiment.Sandbox, control, candidate string, rules ...compare.Rule) publisher.Result {
	t.Helper()
	w := new(world)
	opts := []experiment.Option{experiment.WithSandbox(s)}
	if rules != nil {
		opts = append(opts, experiment.WithRules(rules...))
	}
	return ledgertest.Run(t, w.script(control), w.script(candidate), opts...)
}

func TestEachDriftIsNamedAlthoughTheResultsAreEqual(t *testing.T) {
	exact, multiset, writes := ledger.Ordered(), ledger.Unordered(), ledger.Ordered(ledger.WritesOnly())
	for _, c := range []struct {
		name                     string
		sandbox                  experiment.Sandbox
		control, candidate, want string
	}{
		{"same", exact, "get:a Put:a Commit", "get:a Put:a Commit", ""},
		{"reordered", exact, "Put:a Put:b Put:c Send", "Send Put:a Put:b Put:c", "order (calls).Send[*] ×1"},
		{"fan-out", exact, "get:abc Commit", "get:a get:b get:c Commit", "fan-out (calls).get[*] ×1"},
		{"fan-out to another operation", exact, "list Commit", "get:a get:b Commit", "fan-out (calls).list[*] ×1"},
		{"fan-in", exact, "get:a get:b get:c", "get:abc", "fan-in (calls).get[*] ×1"},
		{"fan-in to another operation", exact, "Put:a Put:b", "PutAll", "fan-in (calls).Put[*] ×1"},
		{"far apart is no fan", exact, "list Commit", "Commit get:a get:b", "extra (calls).get[*] ×2, missing (calls).list[*] ×1"},
		{"second commit", exact, "Put:a Commit", "Put:a Commit Commit", "repeated (calls).Commit[*] ×1"},
		{"second read", exact, "get:a", "get:a get:a get:a", "repeated (calls).get[*] ×2"},
		{"missing", exact, "Put:a Send Commit", "Put:a Commit", "missing (calls).Send[*] ×1"},
		{"one of two is missing", exact, "Send Send", "Send", "missing (calls).Send[*] ×1"},
		{"extra", exact, "Put:a", "Put:a Send", "extra (calls).Send[*] ×1"},
		{"other arguments", exact, "Put:a Put:b", "Put:a Put:x", "value (calls).Put[*].SKU ×1"},
		{"other arguments, moved", exact, "Put:a Send Commit", "Send Commit Put:x", "order (calls).Put[*] ×1, value (calls).Put[*].SKU ×1"},
		{"multiset allows any order", multiset, "Put:a Put:b Send", "Send Put:b Put:a", ""},
		{"multiset counts", multiset, "Put:a Put:b", "Put:b Put:a Put:b", "repeated (calls).Put[*] ×1"},
		{"writes only allows other reads", writes, "get:a get:b Put:a", "list Put:a get:a get:a", ""},
		{"writes only keeps their order", writes, "get:a Put:a Put:b Send", "Send Put:a Put:b", "order (calls).Send[*] ×1"},
		{"writes only, any order", ledger.Unordered(ledger.WritesOnly()), "get:a Put:a Put:b", "list Put:b Put:a", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := runScripts(t, c.sandbox, c.control, c.candidate)
			if c.want == "" {
				ledgertest.Want(t, r, publisher.Match)
			} else if got := ledgertest.Findings(r); r.Outcome != publisher.Mismatch || got != c.want || r.Cause != compare.CallsCause {
				t.Errorf("got %v %s: %s %s\nwant a mismatch 📒: %s", r.Outcome, r.Cause.Emoji, got, r.Reason, c.want)
			}
		})
	}
}

func TestListsMatchExactlyWhenTheyAreEqual(t *testing.T) {
	lists := rapid.SliceOfN(rapid.SampledFrom([]string{"get:a", "get:b", "Put:a", "Put:b"}), 0, 4)
	rapid.Check(t, func(rt *rapid.T) {
		control := lists.Draw(rt, "control")
		candidate := rapid.OneOf(lists, rapid.Permutation(control)).Draw(rt, "candidate")
		a, b := strings.Join(control, " "), strings.Join(candidate, " ")
		if got := runScripts(t, ledger.Ordered(), a, b).Outcome; (got == publisher.Match) != (a == b) {
			rt.Errorf("ordered: %v", got)
		}
		sameSet := compare.Values(append(control, ""), append(candidate, ""), compare.Unordered()).Equal()
		if got := runScripts(t, ledger.Unordered(), a, b).Outcome; (got == publisher.Match) != sameSet {
			rt.Errorf("unordered: %v", got)
		}
	})
}

func TestFingerprintsDependOnOperationAndKindAlone(t *testing.T) {
	of := func(control, candidate string) string {
		return runScripts(t, ledger.Ordered(), control, candidate).Fingerprint
	}
	fanOut := of("get:ab", "get:a get:b")
	if want := compare.Fingerprint(ledger.FanOut, "(calls).get[*]", ""); fanOut != want {
		t.Errorf("got %s, want %s", fanOut, want)
	}
	if of("Put:x get:xyz", "Put:x get:x get:y get:z") != fanOut {
		t.Error("the position, the count or the arguments changed the fingerprint")
	}
	if of("load:ab", "load:a load:b") == fanOut {
		t.Error("two operations share a fingerprint")
	}
}

func TestRulesApplyToCalls(t *testing.T) {
	for name, c := range map[string]struct {
		rule               compare.Rule
		control, candidate string
		want               publisher.Outcome
	}{
		"an ignored read":              {compare.Ignore(compare.At("(calls).cache")), "cache:a Put:a", "Put:a cache:b cache:a", publisher.Match},
		"an ignored argument":          {compare.Ignore(compare.At("(calls).get[*].SKU")), "get:a", "get:b", publisher.Match},
		"an accepted fan-in":           {compare.Phantom("batched", compare.OfKind(ledger.FanIn)), "get:a get:b", "get:ab", publisher.Phantom},
		"an accepted write":            {compare.Phantom("new audit", compare.At("(calls).Audit")), "", "Audit", publisher.Phantom},
		"ignoring hides no other call": {compare.Ignore(compare.At("(calls).list")), "list", "get:a get:b", publisher.Mismatch},
		"an ignored write":             {compare.Ignore(compare.At("(calls)")), "", "Put:a", publisher.Inconclusive},
		"an ignored write's argument":  {compare.Ignore(compare.At("**.SKU")), "Put:a", "Put:b", publisher.Inconclusive},
		"an ignored second commit":     {compare.Ignore(compare.OfKind(ledger.Repeated)), "Commit", "Commit Commit", publisher.Inconclusive},
		"an ignored write beside a phantom": {
			compare.Rules(compare.Ignore(compare.At("(calls).Put")), compare.Phantom("cached", compare.At("(calls).get"))),
			"get:a", "Put:a", publisher.Inconclusive,
		},
	} {
		t.Run(name, func(t *testing.T) {
			ledgertest.Want(t, runScripts(t, ledger.Ordered(), c.control, c.candidate, c.rule), c.want)
		})
	}
}

func TestAReadOutOfStepWithTheWritesIsNoPenguin(t *testing.T) {
	stock := 20
	side := func(op string) func(context.Context) any {
		return func(ctx context.Context) any {
			n, _ := ledger.Read(ctx, op, nil, func(context.Context) (int, error) { return stock, nil })
			_, _ = ledger.Write(ctx, "take", 3, func(context.Context) (int, error) { stock -= 3; return 0, nil })
			return n
		}
	}
	r := ledgertest.Run(t, side("one"), side("batch"), experiment.WithSandbox(ledger.Ordered(ledger.WritesOnly())))
	ledgertest.Want(t, r, publisher.Inconclusive, "read batch", "ledger.Independent")

	writes := ledger.Ordered(ledger.WritesOnly())
	ledgertest.Want(t, runScripts(t, writes, "Put:a Send", "Put:a list"), publisher.Inconclusive, "read list")
	ledgertest.Want(t, runScripts(t, writes, "get:a Put:a Send", "get:a Put:a get:a"), publisher.Inconclusive, "read get")
	t.Run("but it is after a write that already differed", func(t *testing.T) {
		ledgertest.Want(t, runScripts(t, writes, "Put:a", "Put:b list"), publisher.Mismatch)
	})
	t.Run("or once both have made the same writes", func(t *testing.T) {
		ledgertest.Want(t, runScripts(t, writes, "Put:a", "Put:a list Send"), publisher.Mismatch)
	})
	t.Run("or if it is declared independent", func(t *testing.T) {
		s := ledger.Ordered(ledger.WritesOnly(), ledger.Independent("list"))
		ledgertest.Want(t, runScripts(t, s, "Put:a", "list Put:b"), publisher.Mismatch)
	})
}

func TestConcurrentCallsAreNotTakenForNestedOnes(t *testing.T) {
	const n = 40
	side := func(skip int) func(context.Context) any {
		return func(ctx context.Context) any {
			var all, begun sync.WaitGroup
			begun.Add(n)
			for i := range n {
				all.Go(func() {
					if i == skip {
						return
					}
					_, _ = ledger.Write(ctx, "outer", i, func(context.Context) (int, error) {
						begun.Done()
						begun.Wait()
						return new(world).write(ctx, "inner", i), nil
					})
				})
			}
			all.Wait()
			return nil
		}
	}
	sandbox := experiment.WithSandbox(ledger.Unordered())
	ledgertest.Want(t, ledgertest.Run(t, side(-1), side(-1), sandbox), publisher.Match)
	if got := ledgertest.Findings(ledgertest.Run(t, side(-1), side(7), sandbox)); got != "missing (calls).outer[*] ×1" {
		t.Error(got)
	}
}

func TestALongListIsComparedWhole(t *testing.T) {
	const n = 20_000
	side := func(at func(int) int) func(context.Context) any {
		return func(ctx context.Context) any {
			for i := range n {
				_, _ = ledger.Write(ctx, "put", at(i), func(context.Context) (int, error) { return 0, nil })
			}
			return nil
		}
	}
	r := ordered(t, side(func(i int) int { return i }), side(func(i int) int { return n - 1 - i }))
	ledgertest.Want(t, r, publisher.Mismatch, "order (calls).put[*] ×"+strconv.Itoa(n-1))
}
