package compare_test

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/penguin/penguin/compare"
	_ "github.com/penguin/penguin/internal/testseed"
	"github.com/penguin/penguin/internal/testvalue"
)

func TestVerdictsAgreeWithGoCmp(t *testing.T) {
	oracle := cmp.Options{cmpopts.EquateNaNs(), cmp.Transformer("parts", func(z complex128) [2]float64 {
		return [2]float64{real(z), imag(z)}
	}), cmp.Comparer(func(a, b time.Time) bool {
		return a.Equal(b) && a.Format("-07:00:00") == b.Format("-07:00:00")
	})}
	idle := compare.Ignore(compare.At("**.NoSuchField"), compare.Type[line]())
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			recipe := testvalue.Draw(t)
			mutant, _ := recipe.Mutant(rapid.Uint().Draw(t, "change"))
			a := recipe.Build().Interface()
			for _, b := range []any{recipe.Build().Interface(), mutant.Interface()} {
				want := cmp.Equal(a, b, oracle)
				for _, rule := range []compare.Rule{{}, idle} {
					// The second field differs, so that the fast path cannot decide.
					d := compare.Values([]any{a, 1}, []any{b, "x"}, rule)
					if (d.Total == 1) != want || d.Obstacles != nil || compare.Values(a, b, rule).Equal() != want {
						t.Fatalf("%v\ngo-cmp says %s", d, cmp.Diff(a, b, oracle))
					}
				}
			}
		}
	})
}

func drawLines(t *rapid.T, label string) []line {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) line {
		small := rapid.IntRange(0, 2)
		return line{ID: small.Draw(t, "id"), Price: float64(small.Draw(t, "price")), Due: epoch, Tags: []string{"a", "b"}}
	}), 1, 6).Draw(t, label)
}

func TestAnyChangeOutsideARulesPathIsFound(t *testing.T) {
	type twins struct{ Inside, Outside []line }
	inside := compare.At("Inside")
	rules := []compare.Rule{
		compare.Ignore(inside), compare.Ignore(compare.At("Inside[*].ID")), compare.Ignore(compare.At("Inside.**").OfKind(compare.Changed)),
		compare.Unordered(compare.At("Inside.**")), compare.KeyedBy("ID", inside), compare.FloatTolerance(9, inside),
		compare.TimeTolerance(time.Hour, inside), compare.IgnoreTimeZone(inside), compare.NilEqualsEmpty(inside),
		compare.Normalize(func(string) string { return "" }, inside), compare.EqualFunc(func(_, _ line) bool { return true }, inside),
		compare.Phantom("inside", inside),
		// These reach the changed list, but not what is changed in it.
		compare.Ignore(compare.At("Outside[*].SKU")), compare.Normalize(strings.ToLower, compare.At("Outside[*].SKU")),
	}
	changes := []func(*line){
		func(l *line) { l.ID += 7 }, func(l *line) { l.Price += 0.5 }, func(l *line) { l.Due = l.Due.Add(1) },
		func(l *line) { l.Due = l.Due.In(time.FixedZone("", 60)) }, func(l *line) { l.Tags = []string{"b", "a"} },
		func(l *line) { l.Tags = []string{"a", "B"} }, func(l *line) { l.Tags = nil },
	}
	rapid.Check(t, func(t *rapid.T) {
		control := drawLines(t, "lines")
		chosen := rapid.SliceOfN(rapid.IntRange(0, len(rules)-1), 1, 4).Draw(t, "rules")
		var bundle compare.Rule
		for _, i := range chosen {
			bundle = compare.Rules(bundle, rules[i])
		}
		for i := range control {
			for _, change := range changes {
				changed := slices.Clone(control)
				change(&changed[i])
				d := compare.Values(twins{control, control}, twins{changed, changed}, bundle)
				if d.Obstacles != nil || !slices.ContainsFunc(d.Differences, func(x compare.Difference) bool {
					return x.Path[0].Name == "Outside" && x.Path[1].Index == i && !x.Cause.Phantom()
				}) {
					t.Fatalf("%v hid a change to line %d: %v", bundle, i, d)
				}
			}
		}
	})
}

func TestIgnoringOneFieldOfAnyValueLeavesTheOthers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		recipe := testvalue.Draw(t)
		mutant, changed := recipe.Mutant(rapid.Uint().Draw(t, "change"))
		a, b := recipe.Build().Interface(), mutant.Interface()
		d := compare.Values(map[string]any{"x": a, "y": a}, map[string]any{"x": b, "y": b}, compare.Ignore(compare.At("x")))
		if d.Equal() == changed || changed && d.Differences[0].Path[0].Name != "y" {
			t.Fatalf("changed %v: %v", changed, d)
		}
	})
}

// canPair tries every way to pair two lists.
func canPair(a, b []line, equal func(x, y line) bool) bool {
	if len(a) == 0 {
		return len(b) == 0
	}
	for j := range b {
		if equal(a[0], b[j]) && canPair(a[1:], slices.Delete(slices.Clone(b), j, j+1), equal) {
			return true
		}
	}
	return false
}

func TestUnorderedAgreesWithTryingEveryOrder(t *testing.T) {
	near := func(x, y line) bool { return math.Abs(x.Price-y.Price) <= 1 && x.Due.Sub(y.Due).Abs() <= 1 }
	tolerant := compare.Rules(compare.FloatTolerance(1), compare.TimeTolerance(1))
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			a := drawLines(t, "lines")
			b := rapid.Permutation(a).Draw(t, "order")
			shuffled := compare.Values(a, b)
			if reflect.DeepEqual(a, b) != shuffled.Equal() || !shuffled.Equal() && summary(shuffled) != "order" {
				t.Fatalf("shuffled: %v", shuffled)
			}
			for i := range b {
				a[i].Due = epoch.Add(time.Duration(rapid.IntRange(0, 2).Draw(t, "due")))
				b[i].Due = epoch.Add(time.Duration(rapid.IntRange(0, 2).Draw(t, "due")))
			}
			sameID := func(x, y line) bool { return x.ID == y.ID && near(x, y) }
			for rule, equal := range map[compare.Rule]func(x, y line) bool{
				compare.Unordered():                            func(x, y line) bool { return reflect.DeepEqual(x, y) },
				compare.Rules(compare.KeyedBy("ID"), tolerant): sameID,
				compare.Rules(compare.Unordered(), tolerant, compare.Ignore(compare.At("[*].ID"))): near,
			} {
				if d := compare.Values(a, b, rule); d.Equal() != canPair(a, b, equal) || d.Obstacles != nil {
					t.Fatalf("%v: %v", rule, d)
				}
			}
		}
	})
}

func TestTheDifferencesOfTwoListsTurnOneIntoTheOther(t *testing.T) {
	numbers := rapid.SliceOfN(rapid.IntRange(0, 3), 1, 12)
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			a, b := numbers.Draw(t, "a"), numbers.Draw(t, "b")
			d := compare.Values(a, b)
			patched := slices.Clone(a)
			for _, x := range d.Differences {
				switch x.Kind {
				case compare.Changed:
					patched[x.Path[0].Index] = x.Candidate.(int)
				case compare.Missing:
					patched[x.Path[0].Index] = -1
				case compare.Reordered:
					slices.Sort(patched)
					slices.Sort(b)
				}
			}
			patched = slices.DeleteFunc(patched, func(n int) bool { return n < 0 })
			for _, x := range d.Differences {
				if x.Kind == compare.Extra {
					patched = slices.Insert(patched, x.Path[0].Index, x.Candidate.(int))
				}
			}
			if !slices.Equal(patched, b) {
				t.Fatalf("%v patched to %v, not %v:\n%v", a, patched, b, d)
			}
		}
	})
}

func TestLongShuffledListsDifferBehindTheirPointersToo(t *testing.T) {
	type record struct {
		Code  string
		Sizes map[string]int
	}
	rapid.Check(t, func(t *rapid.T) {
		n, codes := rapid.IntRange(1, 100).Draw(t, "length"), rapid.IntRange(1, 100).Draw(t, "codes")
		build := func() (list []record) {
			for i := range n {
				list = append(list, record{strings.Repeat("x", i%codes), map[string]int{"s": i}})
			}
			return list
		}
		a, b := build(), rapid.Permutation(build()).Draw(t, "order")
		rules := []compare.Rule{compare.Unordered(), compare.KeyedBy("Code")}
		for _, want := range []bool{true, false} {
			for _, rule := range rules {
				if d := compare.Values(a, b, rule); d.Equal() != want || d.Obstacles != nil {
					t.Fatalf("%v: want equal = %v, got %v", rule, want, d)
				}
			}
			b[rapid.IntRange(0, n-1).Draw(t, "changed")].Sizes["s"] = -1
		}
	})
}
