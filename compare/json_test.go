package compare_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/jsonvalue"
)

func ExampleJSON() {
	control := []byte(`{"id": "a1", "lines": [{"sku": "A", "price": 12.50}], "note": null}`)
	candidate := []byte(`{"lines": [{"price": 12.49, "sku": "A"}], "id": "b7"}`)

	diff, err := compare.JSON(control, candidate, compare.Ignore(compare.At("id")))
	if err != nil {
		log.Fatal(err)
	}
	for _, d := range diff.Differences {
		fmt.Println(d.Path, d.Kind)
	}
	// Output:
	// lines[0].price value
	// note missing
}

func TestJSONFindsEachDifferenceAtItsPath(t *testing.T) {
	var none compare.Rule
	near := func(a, b float64) bool { return math.Abs(a-b) < 0.5 }
	for _, c := range []struct {
		why, control, candidate string
		rule                    compare.Rule
		want                    []string
	}{
		{"spelling", `{"a":1.0,"b":"é"}`, `{ "b":"\u00e9", "a":10e-1 }`, none, nil},
		{"exact numbers", `{"n":9007199254740992}`, `{"n":9007199254740993}`, none, []string{"n value"}},
		{"a number is not a string", `[1]`, `["1"]`, none, []string{"[0] value"}},
		{"null is not absent", `{"a":null}`, `{"b":null}`, none, []string{"a missing", "b extra"}},
		{"null is not empty", `{"a":null,"b":[]}`, `{"a":[],"b":{}}`, none, []string{"a value", "b value"}},
		{"a null document", `null`, `0`, none, []string{"value"}},
		{"an insertion", `{"a":[1,2,3,4]}`, `{"a":[1,9,2,3,4]}`, none, []string{"a[1] extra"}},
		{"order", `{"a":[1,2,3]}`, `{"a":[3,1,2]}`, none, []string{"a order"}},
		{"lone surrogates", `{"a":"\ud800"}`, `{"a":"\ud801"}`, none, []string{"a value"}},
		{"a repeated name", `{"a":1,"a":2}`, `{"a":2}`, none, []string{"a value"}},
		{"repeats are no list", `{"a":1,"a":2}`, `{"a":2,"a":1}`, compare.Unordered(), []string{"a[0] value", "a[1] value"}},
		{"ignored at any depth", `{"x":{"at":1,"v":1}}`, `{"x":{"at":2,"v":2}}`, compare.Ignore(compare.At("**.at")), []string{"x.v value"}},
		{"unordered", `{"a":[1,2.0],"b":[1,2]}`, `{"a":[2,1],"b":[2,1]}`, compare.Unordered(compare.At("a")), []string{"b order"}},
		{"keyed", `[{"id":1,"v":1},{"id":2}]`, `[{"id":2.0},{"v":1,"id":1}]`, compare.KeyedBy("id"), nil},
		{"tolerance", `{"a":1,"b":1}`, `{"a":1.01,"b":1.02}`, compare.FloatTolerance(0.01), []string{"b value"}},
		{"tolerance stays exact", `[9007199254740992]`, `[9007199254740993]`, compare.FloatTolerance(0.5), []string{"[0] value"}},
		{"a numeric key", `[{"id":7,"v":1}]`, `[{"id":7,"v":2}]`, compare.KeyedBy("id"), []string{"[7].v value"}},
		{"normalised floats", `{"a":1.2,"b":1.2,"c":9007199254740993}`, `{"a":1,"b":2,"c":9007199254740992}`, compare.Normalize(math.Round), []string{"b value", "c value"}},
		{"a function of floats", `{"a":1.2,"b":1.2,"c":9007199254740993}`, `{"a":1,"b":2,"c":9007199254740992}`, compare.EqualFunc(near), []string{"b value", "c value"}},
		{"a test of floats", `{"a":1.2,"b":1.2,"c":9007199254740993}`, `{"a":1,"b":2,"c":9007199254740992}`, compare.Ignore(compare.When(compare.Both(near))), []string{"b value", "c value"}},
		{"null for empty", `{"a":null}`, `{"a":[]}`, compare.NilEqualsEmpty(), nil},
	} {
		diff, err := compare.JSON([]byte(c.control), []byte(c.candidate), c.rule)
		var got []string
		for _, d := range diff.Differences {
			if len(d.Path) == 0 {
				got = append(got, string(d.Kind))
			} else {
				got = append(got, fmt.Sprint(d.Path, " ", d.Kind))
			}
		}
		if slices.Sort(got); err != nil || !slices.Equal(got, c.want) || diff.Equal() != (c.want == nil) {
			t.Errorf("%s: got %q, %v; want %q\n%s", c.why, got, err, c.want, diff)
		}
	}
}

func TestInvalidJSONIsATypedErrorAndNeverAMatch(t *testing.T) {
	good, bad := []byte(`{}`), []byte(`{"secret":secret}`)
	for _, c := range []struct {
		control, candidate []byte
		side               string
	}{{bad, good, "control"}, {good, bad, "candidate"}, {bad, bad, "control"}} {
		diff, err := compare.JSON(c.control, c.candidate, compare.Ignore(compare.At(".")))
		e, ok := errors.AsType[*compare.JSONError](err)
		if !ok || e.Side != c.side || e.Offset != 10 || diff.Equal() || strings.Contains(fmt.Sprint(err, diff), "secret") {
			t.Errorf("%s: %v, %v", c.side, diff, err)
		}
	}
}

func TestJSONIsComparedDownToTheNestingLimitAndRefusedPastIt(t *testing.T) {
	nest := func(depth int, leaf string) []byte {
		return []byte(strings.Repeat(`{"a":[`, depth/2) + leaf + strings.Repeat("]}", depth/2))
	}
	diff, err := compare.JSON(nest(10_000, "1"), nest(10_000, "2"))
	if err != nil || diff.Total != 1 {
		t.Errorf("at the limit: %d differences, %v", diff.Total, err)
	}
	if _, err = compare.JSON(nest(10_000, "1"), nest(10_000, "[]")); err == nil || !strings.Contains(err.Error(), "10000 levels") {
		t.Errorf("past the limit: %v", err)
	}
}

func TestAddJSONMatchesRulesBeneathItsPathAndAddsNothingOnAnError(t *testing.T) {
	body := compare.Part("body")
	c := compare.Begin(compare.Ignore(compare.At("(body).id")))
	if err := c.AddJSON(body, nil, nil); err == nil || !c.Diff().Equal() {
		t.Errorf("empty documents: %v, %v", c.Diff(), err)
	}
	err := c.AddJSON(body, []byte(`{"id":1,"n":1}`), []byte(`{"id":2,"n":2}`))
	if d := c.Diff(); err != nil || d.Total != 1 || d.Differences[0].Path.String() != "(body).n" {
		t.Errorf("%v, %v", d, err)
	}
}

func TestJSONIsNoMatchPastMaxSizeOrUnderABadRule(t *testing.T) {
	doc := []byte(`[1,2,3,4,5,6]`)
	for _, rule := range []compare.Rule{compare.MaxSize(10), compare.FloatTolerance(-1)} {
		if diff, err := compare.JSON(doc, doc, rule); err != nil || len(diff.Obstacles) != 1 {
			t.Errorf("%v, %v", diff, err)
		}
	}
}

func TestEqualJSONAllocatesNothing(t *testing.T) {
	a, b := []byte(`{"a":[1.0],"b":{}}`), []byte(`{"b":{},"a":[1]}`)
	least := 1e9
	for range 50 { // pools drop items at random under the race detector
		least = min(least, testing.AllocsPerRun(1, func() { _, _ = compare.JSON(a, b) }))
	}
	if least != 0 {
		t.Errorf("%v allocations", least)
	}
}

// drawJSON draws a small tree whose few names and values often recur.
func drawJSON(t *rapid.T, depth int) any {
	switch kind := rapid.IntRange(0, min(depth, 1)*4).Draw(t, ""); {
	case kind == 0:
		return rapid.SampledFrom([]any{nil, 1, 2, 3, "a", "B", "b"}).Draw(t, "")
	case kind < 3:
		list := make([]any, rapid.IntRange(0, 5).Draw(t, ""))
		for i := range list {
			list[i] = drawJSON(t, depth-1)
		}
		return list
	}
	object := map[string]any{}
	for _, name := range rapid.SliceOfN(rapid.SampledFrom([]string{"id", "a", "b", "c", "t1", "t2", "t3"}), 0, 7).Draw(t, "") {
		object[name] = drawJSON(t, depth-1)
	}
	return object
}

// editJSON returns v with one change, mostly deep inside.
func editJSON(t *rapid.T, v any) any {
	pick := func(n int) int { return rapid.IntRange(0, n-1).Draw(t, "") }
	if list, _ := v.([]any); len(list) > 0 {
		list = slices.Clone(list)
		switch i, j := pick(len(list)), pick(len(list)); pick(6) {
		case 3:
			list[i], list[j] = list[j], list[i]
		case 4:
			list = slices.Delete(list, i, i+1)
		case 5:
			list = slices.Insert(list, i, list[j])
		default:
			list[i] = editJSON(t, list[i])
		}
		return list
	}
	if object, _ := v.(map[string]any); len(object) > 0 {
		object = maps.Clone(object)
		if name := slices.Sorted(maps.Keys(object))[pick(len(object))]; pick(6) == 5 {
			delete(object, name)
		} else {
			object[name] = editJSON(t, object[name])
		}
		return object
	}
	return drawJSON(t, 1)
}

func TestJSONGivesTheDiffOfTheWholeTrees(t *testing.T) {
	short := func(v any) bool { return len(fmt.Sprint(v))%2 == 0 }
	rules := []compare.Rule{
		{}, compare.Unordered(), compare.Unordered(compare.At("*")), compare.KeyedBy("id"), compare.FloatTolerance(1), compare.NilEqualsEmpty(),
		compare.Ignore(compare.At("**.a")), compare.Ignore(compare.At("**[1]")), compare.Ignore(compare.OfKind(compare.Extra)),
		compare.Explain("🐳", "second", compare.At("**[1]")), compare.Normalize(strings.ToLower),
		compare.Phantom("short", compare.When(func(d compare.Difference) bool { return short(d.Control) })),
		compare.EqualFunc(func(a, b map[string]any) bool { return short(a) == short(b) }, compare.At("*")),
		compare.Normalize(func(list []any) []any { return slices.DeleteFunc(list, short) }),
	}
	rapid.Check(t, func(t *rapid.T) {
		v := drawJSON(t, 4)
		control, _ := json.Marshal(v)
		for range 3 {
			v = editJSON(t, v)
			candidate, _ := json.Marshal(v)
			a, _ := jsonvalue.Parse(control)
			b, _ := jsonvalue.Parse(candidate)
			for _, rule := range rules {
				got, _ := compare.JSON(control, candidate, rule)
				if want := compare.Values(a, b, rule); !reflect.DeepEqual(got, want) {
					t.Fatalf("%s and %s under %v:\n%v\nwant\n%v", control, candidate, rule, got, want)
				}
			}
		}
	})
}
