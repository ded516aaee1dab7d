package compare_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	. "github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/deep"
	"github.com/penguin/penguin/internal/jsonvalue"
)

func tree(t *testing.T, text string) any {
	t.Helper()
	v, err := jsonvalue.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestRulesRelaxWhatTheySelectAndNoMore(t *testing.T) {
	base := order{Lines: lines(5)}
	with := func(edit func(l []line)) order { o := order{Lines: lines(5)}; edit(o.Lines); return o }
	renumbered := with(func(l []line) {
		for i := range l {
			l[i].ID += 10
			l[i].Price += 0.001
		}
		slices.Reverse(l)
	})
	tokyo := epoch.In(time.FixedZone("JST", 9*3600))
	json := func(a, b string, rules ...Rule) Diff { return Values(tree(t, a), tree(t, b), rules...) }
	type point struct{ X, Y float64 }
	one, two := decimal.New(1, 0), decimal.New(2, 0)
	cases{
		"ignore":        {Values(base, with(func(l []line) { l[1].ID, l[1].SKU = 9, "" }), Ignore(At("Lines[*].ID"))), "value Lines[1].SKU"},
		"ignore one":    {Values(base, with(func(l []line) { l[0].ID, l[1].ID = 9, 9 }), Ignore(At("Lines[0].ID"))), "value Lines[1].ID"},
		"any depth":     {Values(base, with(func(l []line) { l[1].ID = 9 }), Ignore(At("**.ID"))), ""},
		"by type":       {Values(base, with(func(l []line) { l[1].Due = tokyo }), Ignore(Type[time.Time]())), ""},
		"by field":      {Values([]any{line{ID: 1}, entity{ID: 1}}, []any{line{ID: 2}, entity{ID: 2}}, Ignore(Field[line]("ID"))), "value [1].ID"},
		"by interface":  {Values(order{Extra: strings.NewReader("")}, order{}, Ignore(Type[io.Reader]())), ""},
		"by kind":       {json(`{"a":1,"b":1}`, `{"a":1,"c":1}`, Ignore(OfKind(Extra))), "missing b"},
		"absent key":    {Values(order{Stock: map[string]int{"a": 1}}, order{Stock: map[string]int{"b": 1}}, Ignore(At("Stock.a"))), `extra Stock["b"]`},
		"header case":   {Values(http.Header{"X-Id": {"1"}}, http.Header{"X-Id": {"2"}}, Ignore(At(`["x-ID"]`))), ""},
		"shifted":       {Values(base, order{Lines: with(func(l []line) { l[3].ID, l[4].ID = 0, 0 }).Lines[1:]}, Ignore(At("**.ID"))), "missing Lines[0]"},
		"unordered":     {Values([]int{1, 2, 2}, []int{2, 1, 2}, Unordered()), ""},
		"duplicates":    {Values([]int{1, 2, 2}, []int{2, 1, 1}, Unordered()), "missing [2]; extra [2]"},
		"inner order":   {Values(base, with(func(l []line) { slices.Reverse(l[0].Tags); slices.Reverse(l) }), Unordered(At("Lines"))), "order Lines[0].Tags"},
		"composed":      {Values(base, renumbered, Unordered(Type[line]()), Ignore(At("Lines[*].ID")), FloatTolerance(0.01)), ""},
		"greedy fails":  {Values([]float64{1.1, 1}, []float64{1.1, 1.2}, Unordered(), FloatTolerance(0.15)), ""},
		"sweep fails":   {Values([]point{{0, 1}, {0.1, 0}}, []point{{0, 0.5}, {0.1, 1.5}}, Unordered(), FloatTolerance(0.6)), ""},
		"own Equal":     {Values([]decimal.Decimal{one, two}, []decimal.Decimal{two, one}, Unordered()), ""},
		"live elements": {Values([]chan int{make(chan int)}, []chan int{make(chan int)}, Unordered()), "? [0]"},
		"keyed":         {Values(base, with(func(l []line) { l[1].Price, l[2].SKU = 0, "X"; slices.Reverse(l) }), KeyedBy("SKU", At("Lines"))), `value Lines["SKU-1"].Price; missing Lines["SKU-2"]; extra Lines["X"]`},
		"key func":      {Values(base, with(func(l []line) { l[1].Price = 0; slices.Reverse(l) }), KeyedByFunc(func(l line) int { return l.ID + 100 })), "value Lines[101].Price"},
		"repeated key":  {Values([]entity{{1, 1}, {1, 2}}, []entity{{1, 2}, {1, 1}, {1, 1}}, KeyedBy("ID")), "extra [1]"},
		"keyed JSON":    {json(`{"l":[{"id":1,"n":1},{"id":2},7]}`, `{"l":[7,{"id":2},{"id":1,"n":2}]}`, KeyedBy("id", At("l"))), `value l[1].n`},
		"tolerance":     {Values([]float64{1, 1, math.Inf(1), 1}, []float64{1.05, 1.2, 1e308, math.NaN()}, RelativeTolerance(0.1)), "value [1]; value [2]; value [3]"},
		"JSON numbers":  {json(`{"l":[{"p":1,"q":1}]}`, `{"l":[{"p":1.01,"q":1.01}]}`, FloatTolerance(0.01, At("l[*].p"))), "value l[0].q"},
		"JSON integers": {json(`9007199254740992`, `9007199254740993`, FloatTolerance(0.5)), "value"},
		"time":          {Values([]time.Time{epoch, epoch, epoch}, []time.Time{epoch.Add(-time.Second), epoch.Add(time.Second + 1), tokyo}, TimeTolerance(time.Second)), "value [1]; value [2]"},
		"zone":          {Values([]time.Time{epoch, epoch}, []time.Time{tokyo, tokyo.Add(1)}, IgnoreTimeZone()), "value [1]"},
		"time as text":  {json(`{"a":"2026-01-01T00:00:00Z","b":"2026-01-01T00:00:00Z"}`, `{"a":"2026-01-01T00:00:01Z","b":"2026-01-01T00:00:01Z"}`, TimeTolerance(time.Second, At("a")), TimeTolerance(time.Hour)), "value b"},
		"nil and empty": {Values(order{}, order{Lines: []line{}, Stock: map[string]int{}}, NilEqualsEmpty(At("Lines"))), "value Stock"},
		"null":          {json(`{"a":null,"b":null,"c":[]}`, `{"a":[],"b":"","c":{}}`, NilEqualsEmpty()), "value b; value c"},
		"normalise":     {Values([]string{"a", "B"}, []string{"b", "A"}, Normalize(strings.ToLower), Unordered()), ""},
		"EqualFunc":     {Values([]string{"a", "b"}, []string{"A", "c"}, EqualFunc(strings.EqualFold)), "value [1]"},
		"UseEqual":      {Values([]*entity{{1, 1}, nil}, []*entity{{1, 2}, {}}, UseEqual[entity]()), "value [1]"},
		"rule panics":   {Values([]int{1}, []int{2}, EqualFunc(func(int, int) bool { panic("no") })), "? [0]"},
		"test panics":   {Values(1, 2, Ignore(When(func(Difference) bool { panic("no") }))), "value; ?"},
		"key panics":    {Values([]int{1}, []int{2}, KeyedByFunc(func(int) int { panic("no") })), "?"},
	}.run(t)
}

func TestUnorderedPairsManyValuesThatCannotBeHashed(t *testing.T) {
	var amounts []decimal.Decimal
	var opaque []slow
	for i := range 2000 {
		amounts, opaque = append(amounts, decimal.New(int64(i), 0)), append(opaque, slow{i})
	}
	cases{
		"decimals": {Values(amounts, reversed(amounts), Unordered()), ""},
		"gives up": {Values(opaque, reversed(opaque), Unordered()), "?"},
	}.run(t)
}

type slow struct{ n int }

func (s slow) Equal(o slow) bool { return s == o }
func (slow) String() string      { return "slow" }

func reversed[T any](list []T) []T {
	list = slices.Clone(list)
	slices.Reverse(list)
	return list
}

func TestNormalizeCannotChangeTheValues(t *testing.T) {
	a, b := []int{2, 1}, []int{1, 2}
	d := Values(a, b, Normalize(func(s []int) []int { slices.Sort(s); return s }))
	if !d.Equal() || a[0] != 2 {
		t.Error(d, a)
	}
}

type loopError struct{ text string }

func (e *loopError) Error() string { return e.text }
func (e *loopError) Unwrap() error { return e }

func errorDiff(a, b error, rules ...Rule) Diff {
	c := Begin(Rules(rules...))
	c.AddErrors(a, b)
	return c.Diff()
}

func TestErrorRules(t *testing.T) {
	wrap := func(err error) error { return fmt.Errorf("loading: %w", err) }
	frozen := &deep.FrozenError{Message: "was EOF", Err: io.EOF}
	const differs = "error (error)"
	cases{
		"message":        {errorDiff(io.EOF, wrap(io.EOF)), differs},
		"Is":             {errorDiff(frozen, wrap(io.EOF), ErrorsByIs()), ""},
		"Is not":         {errorDiff(wrap(io.EOF), wrap(fs.ErrClosed), ErrorsByIs()), differs},
		"one more":       {errorDiff(io.EOF, errors.Join(io.EOF, fs.ErrClosed), ErrorsByIs()), differs},
		"loop":           {errorDiff(&loopError{"a"}, &loopError{"b"}, ErrorsByIs()), differs},
		"type":           {errorDiff(&fs.PathError{Op: "a", Err: io.EOF}, wrap(&fs.PathError{Op: "b", Err: io.EOF}), ErrorsByType()), ""},
		"other type":     {errorDiff(&fs.PathError{Err: io.EOF}, io.EOF, ErrorsByType()), differs},
		"presence":       {errorDiff(io.EOF, fs.ErrClosed, ErrorsByPresence(At("(error)"))), ""},
		"absence":        {errorDiff(io.EOF, nil, ErrorsByPresence()), differs},
		"typed nil":      {errorDiff(nil, (*brokenError)(nil), ErrorsByPresence()), differs},
		"ignored":        {errorDiff(io.EOF, nil, Ignore(At("(error)"))), ""},
		"not the result": {errorDiff(io.EOF, nil, Ignore(At("."))), differs},
		"EqualFunc":      {errorDiff(frozen, wrap(io.EOF), EqualFunc(func(a, b error) bool { return errors.Is(b, a) })), ""},
	}.run(t)
}

func TestAWrongRuleIsNeverEqual(t *testing.T) {
	for want, rule := range map[string]Rule{
		"did you mean Lines[*].Price?": Ignore(At("Lines[*].Prise")),
		"did you mean Lines[*].SKU?":   Ignore(At("Lines.SKU")),
		"did you mean Lines[*].Due?":   Ignore(At("due")),
		"did you mean Tags?":           Ignore(Field[line]("tags")),
		"did you mean SKU?":            KeyedBy("sku", At("Lines")),
		"is not a list":                Unordered(At("Lines[*]")),
		"holds nothing":                FloatTolerance(1, At("Lines[*].ID")),
		"bracket":                      Ignore(At("Lines[*")),
		"the path is empty":            Ignore(At(" ")),
		"say where":                    Ignore(),
		"needs a reason":               Phantom(" ", At("Lines")),
		"expires":                      PhantomFingerprint("0123456789ab", "why", time.Time{}),
		"12 hex digits":                PhantomFingerprint("0123", "why", epoch),
		"function is nil":              EqualFunc[int](nil),
		"not negative":                 FloatTolerance(math.NaN()),
		"emoji comes first":            Explain("rounding", "🐳", At("Lines")),
		"serve only":                   Unordered(OfKind(Extra)),
	} {
		d := Values(order{}, order{}, rule)
		if d.Equal() || !d.Obstacles[0].Fault || !strings.Contains(d.String(), want) {
			t.Errorf("%v: got %q, want %q", rule, d, want)
		}
	}
	fine := Ignore(At("(input).Cache"), At("(error)"), At("**.Nowhere"), At("Extra.a[3]"), At(` Stock['a b'] `), At("Lines[].ID"), At(`Lines["k"].ID`), At("$.total"))
	if err := Validate[order](fine, nil); err != nil {
		t.Error(err)
	}
	if err := Validate[line](fine, Part("input")); err == nil || !strings.Contains(err.Error(), "did you mean (input).") {
		t.Error(err)
	}
}

func TestAHitIsAChangedVerdict(t *testing.T) {
	candidate := lines(100)
	candidate[3].ID, candidate[4].ID, candidate[60].ID, candidate[7].SKU, candidate[50].SKU = 0, 0, 0, "", ""
	candidate[7].Price += 0.001
	rules := Rules(Ignore(At("[*].ID")), Ignore(At("[*].Due")), FloatTolerance(0.01), Unordered(At("[*].Tags")), Explain("🐳", "sku", At("[*].SKU")), MaxSize(1<<30))
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() { Values(lines(100), candidate, rules) })
	}
	wg.Wait()
	var got []uint64
	for _, u := range rules.Usage() {
		got = append(got, u.Hits/4)
	}
	if !slices.Equal(got, []uint64{3, 0, 1, 0, 2}) {
		t.Error(rules.Usage())
	}
}

type phantomList map[string]time.Time

func (l phantomList) Phantom(fingerprint string) (string, time.Time) { return "listed", l[fingerprint] }

func TestPhantomsAcceptOnlyWhatTheyName(t *testing.T) {
	a, b := line{Price: 1}, line{Price: 1.5}
	fingerprint, tomorrow := Values(a, b).Findings[0].Fingerprint, time.Now().Add(24*time.Hour)
	small := Phantom("rounding", At("Price").When(Both(func(x, y float64) bool { return math.Abs(x-y) < 1 })))
	list := phantomList{}
	listed := PhantomsFrom(list)
	before := Values(a, b, listed)
	list[fingerprint] = tomorrow
	for name, c := range map[string]struct {
		diff Diff
		want bool
	}{
		"by test":            {Values(a, b, small), true},
		"failing the test":   {Values(a, line{Price: 3}, small), false},
		"beside a real one":  {Values(a, line{ID: 1, Price: 1.5}, small), false},
		"beside an obstacle": {Values([]any{1, func() {}}, []any{2, func() {}}, Phantom("any", OfKind(Changed))), false},
		"by fingerprint":     {Values(a, b, PhantomFingerprint(fingerprint, "known", tomorrow)), true},
		"expired":            {Values(a, b, PhantomFingerprint(fingerprint, "known", time.Now())), false},
		"not yet listed":     {before, false},
		"listed":             {Values(a, b, listed), true},
	} {
		if c.diff.Equal() || c.diff.Phantom() != c.want {
			t.Errorf("%s: %v", name, c.diff)
		}
	}
}

func TestInputsAndCallsAreReadThoughTheyHoldLocks(t *testing.T) {
	c := Begin(Concurrent())
	a, b := &guarded{N: 1}, &guarded{N: 2}
	AddValues(&c, Part("calls"), &a, &b)
	AddValues(&c, Part("input"), &a, &b)
	AddValues(&c, nil, &a, &b)
	if d := c.Diff(); summary(d) != "value (calls).N; value (input).N; ?" || d.Cause() != CallsCause {
		t.Error(d)
	}
}

func TestAKeyFromASensitiveFieldIsTaggedForTheMasker(t *testing.T) {
	type user struct{ Email, Code string }
	for field, want := range map[string]string{"Email": "mask", "Code": "key"} {
		d := Values([]user{{"a", "b"}}, nil, KeyedBy(field))
		if got := d.Differences[0].Path[0].Tag.Get("penguin"); got != want {
			t.Errorf("%s: tagged %q", field, got)
		}
	}
}

func TestASizeLimitInventsNoDifference(t *testing.T) {
	build := func(id int) order {
		return order{Lines: []line{{ID: id, SKU: "a", Due: epoch}}, Stock: map[string]int{"a": 1}, Extra: make([]byte, 200)}
	}
	for limit := range int64(2000) {
		if d := Values(build(1), build(2), Ignore(At("**.ID")), MaxSize(limit+1)); d.Total > 0 || limit < 200 && d.Equal() || limit > 1500 && !d.Equal() {
			t.Fatalf("limit %d: %v", limit+1, d)
		}
	}
}

func TestAComparisonGathersItsParts(t *testing.T) {
	c := Begin(Rules(Ignore(At("(input).ID"), At("(calls)[1]"), At(".")), Explain("🐳", "late", At("(calls)[3]"))))
	AddValues(&c, Part("input"), &line{ID: 1}, &line{SKU: "x"})
	for i := 1; i <= 3; i++ {
		c.Add(Difference{Path: Part("calls").Index(i), Kind: Extra, Cause: CallsCause})
	}
	c.Add(Difference{Kind: Panicked})
	c.Obstruct(Part("calls"), "cut short")
	d := c.Diff()
	if got := summary(d); got != "panic; value (input).SKU; extra (calls)[2]; extra (calls)[3]; ? (calls)" ||
		d.Findings[2].Cause != CallsCause || d.Findings[3].Cause.Name != "late" {
		t.Error(got, d.Findings)
	}
	if !c.Ignores(Part("input").Field("ID")) || c.Ignores(Part("input")) {
		t.Error("Ignores disagrees with the rules")
	}
}

func TestTestsSeeTheErrorThatAFrozenOneStandsFor(t *testing.T) {
	frozen := &deep.FrozenError{Message: "was EOF", Err: io.EOF}
	c := Begin(Phantom("renamed", When(func(d Difference) bool { return d.Control == any(io.EOF) })))
	var classified any
	c.Classify(func(d Difference) (Cause, bool) {
		classified = d.Control
		return Cause{}, false
	})
	c.AddErrors(frozen, io.ErrClosedPipe)
	if d := c.Diff(); !d.Phantom() || classified != any(io.EOF) || d.Differences[0].Control != any(frozen) {
		t.Errorf("%v; the classifier saw a %T", d, classified)
	}
}
