package compare_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/penguin/penguin/compare"
)

type line struct {
	ID    int
	SKU   string
	Price float64
	Due   time.Time
	Tags  []string
}

type order struct {
	Lines []line
	Stock map[string]int
	Note  *string
	Err   error
	Extra any
	total int
}

var epoch = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

func lines(n int) []line {
	all := make([]line, n)
	for i := range all {
		all[i] = line{i, "SKU-" + strconv.Itoa(i), float64(i%90) + 0.5, epoch.Add(time.Duration(i) * time.Hour), []string{"a", "b"}}
	}
	return all
}

func edited(n int, edit func([]line) []line) []line { return edit(lines(n)) }

// summary spells a diff as "kind path" for each difference and "? path" for each obstacle.
func summary(d compare.Diff) string {
	var parts []string
	for _, x := range d.Differences {
		parts = append(parts, strings.TrimSpace(fmt.Sprint(x.Kind, " ", x.Path)))
	}
	for _, o := range d.Obstacles {
		parts = append(parts, strings.TrimSpace(fmt.Sprint("? ", o.Path)))
	}
	return strings.Join(parts, "; ")
}

type cases map[string]struct {
	diff compare.Diff
	want string
}

func (cs cases) run(t *testing.T) {
	t.Helper()
	for name, c := range cs {
		if got := summary(c.diff); got != c.want || c.diff.Equal() != (c.want == "") {
			t.Errorf("%s: got %q, want %q\n%.600s", name, got, c.want, c.diff)
		}
	}
}

type entity struct{ ID, Version int }

func (e entity) Equal(o entity) bool { return e.ID == o.ID }

type touchy struct{ n int }

func (touchy) Equal(touchy) bool { panic("no") }

type guarded struct {
	mu sync.Mutex
	N  int
}

type brokenError struct{ text string }

func (e *brokenError) Error() string { return e.text[:1] }

func TestDefaultsTolerateNothing(t *testing.T) {
	now, reader, locked := time.Now(), strings.NewReader("x"), &guarded{N: 1}
	locked.mu.Lock()
	defer locked.mu.Unlock()
	nan := math.NaN()
	read := &descriptorpb.FileDescriptorProto{Name: new("a"), Dependency: []string{}}
	proto.Size(read)
	type stream struct {
		R io.Reader
		N int
	}
	cases{
		"unexported":     {compare.Values(order{total: 1}, order{total: 2}), "value total"},
		"NaN":            {compare.Values([]float64{nan, 1}, []float64{nan, 2}), "value [1]"},
		"NaN keys":       {compare.Values(map[float64]int{nan: 1}, map[float64]int{nan: 1}), ""},
		"NaN key values": {compare.Values(map[float64]int{nan: 1}, map[float64]int{nan: 2}), "value [NaN]"},
		"nil and empty":  {compare.Values(order{}, order{Lines: []line{}, Stock: map[string]int{}}), "value Lines; value Stock"},
		"nil pointer":    {compare.Values(order{}, order{Note: new("")}), "value Note"},
		"map":            {compare.Values(map[string]int{"a": 1, "b": 1}, map[string]int{"b": 2, "c": 1}), `missing ["a"]; value ["b"]; extra ["c"]`},
		"dynamic type":   {compare.Values[any](1, int64(1)), "value"},
		"monotonic":      {compare.Values(now, now.Round(0)), ""},
		"offset":         {compare.Values(epoch, epoch.In(time.FixedZone("", 3600))), "value"},
		"decimal":        {compare.Values(decimal.RequireFromString("1.0"), decimal.RequireFromString("1.00")), ""},
		"entity":         {compare.Values(entity{1, 1}, entity{1, 2}), "value Version"},
		"big":            {compare.Values([]*big.Int{big.NewInt(1), big.NewInt(2)}, []*big.Int{big.NewInt(1), big.NewInt(3)}), "value [1]"},
		"protobuf":       {compare.Values(read, &descriptorpb.FileDescriptorProto{Name: new("b")}), "value Name"},
		"lock":           {compare.Values(locked, &guarded{N: 2}), "value N"},
		"guarded":        {compare.Values(locked, &guarded{N: 1}, compare.Concurrent()), "?"},
		"as data":        {compare.Values(locked, &guarded{N: 2}, compare.Concurrent(), compare.AsData[guarded]()), "value N"},
		"bytes":          {compare.Values([]byte("abc"), []byte("xbz")), "value"},
		"same message":   {compare.Values(order{Err: errors.New("EOF"), total: 1}, order{Err: io.EOF}), "value total"},
		"other message":  {compare.Values(order{Err: errors.New("a")}, order{Err: errors.New("b")}), "error Err"},
		"typed nil":      {compare.Values[error](nil, (*brokenError)(nil)), "error"},
		"Error panics":   {compare.Values[error](io.EOF, &brokenError{}), "?"},
		"Equal panics":   {compare.Values(touchy{1}, touchy{2}), "?"},
		"same stream":    {compare.Values(stream{reader, 1}, stream{reader, 2}), "value N"},
		"other stream":   {compare.Values(stream{reader, 1}, stream{strings.NewReader("x"), 1}), "? R"},
		"channels":       {compare.Values(make(chan int), make(chan int)), "?"},
		"buffer as data": {compare.Values(bytes.NewBufferString("a"), bytes.NewBufferString("a"), compare.AsData[bytes.Buffer]()), ""},
		"too large":      {compare.Values(lines(1000), lines(1000), compare.MaxSize(1000)), "?"},
		"large, ignored": {compare.Values(order{Lines: lines(1000)}, order{Lines: lines(1000)}, compare.MaxSize(1000), compare.Ignore(compare.At("Lines"))), ""},
		"large, not":     {compare.Values(order{Lines: lines(1000)}, order{Lines: lines(1000)}, compare.MaxSize(1000), compare.Ignore(compare.At("Note"))), "?"},
	}.run(t)
	if reader.Len() != 1 {
		t.Error("the reader was consumed")
	}
}

func TestListsReadAsTheEditThatWasMade(t *testing.T) {
	odd := line{ID: -1, SKU: "new"}
	reverse := func(l []line) []line { slices.Reverse(l); return l }
	cases{
		"insertion": {compare.Values(lines(10_000), slices.Insert(lines(10_000), 77, odd)), "extra [77]"},
		"deletion":  {compare.Values(lines(10_000), lines(10_000)[1:]), "missing [0]"},
		"both":      {compare.Values(lines(10_000), append(lines(10_000)[1:], odd)), "missing [0]; extra [9999]"},
		"reversed":  {compare.Values(lines(10_000), edited(10_000, reverse)), "order"},
		"swapped":   {compare.Values([]int{1, 2, 2, 3}, []int{1, 3, 2, 2}), "order"},
		"changed":   {compare.Values([]int{1, 2, 3}, []int{2, 2, 1}), "value [0]; value [2]"},
		"reordered and changed": {compare.Values(lines(9), edited(9, func(l []line) []line { l[2].Price++; return reverse(l) })),
			"order; value [2].Price"},
		"inserted and changed": {compare.Values(lines(9), edited(9, func(l []line) []line { l[2].Price++; return slices.Insert(l, 2, odd) })),
			"value [2].Price; extra [2]"},
		"duplicates": {compare.Values([]int{0, 0, 1, 0, 0, 1, 0}, []int{0, 1, 0, 0, 1, 0, 0, 1}), "missing [1]; extra [6]; extra [7]"},
		"in a graph": {compare.Values([]*link{{Value: 1}, {Value: 2}}, []*link{{Value: 2}, {Value: 1}}), "order"},
	}.run(t)

	var spread []int
	for i := range 10_000 {
		if spread = append(spread, i); i%10 == 0 {
			spread = append(spread, -1)
		}
	}
	if d := compare.Values(slices.DeleteFunc(slices.Clone(spread), func(i int) bool { return i < 0 }), spread); d.Total != 1000 || len(d.Findings) != 1 {
		t.Errorf("1,000 insertions gave %d differences in %v", d.Total, d.Findings)
	}
}

func TestEverythingIsCountedButLittleIsKept(t *testing.T) {
	candidate := lines(20_000)
	for i := range candidate {
		candidate[i].Price++
	}
	candidate[19_999].SKU = "rare"
	d := compare.Values(lines(20_000), candidate, compare.Phantom("repriced", compare.At("[*].Price")))
	if d.Total != 20_001 || len(d.Differences) != 100 || d.Phantom() || d.Cause() != compare.ValueCause ||
		d.Differences[0].Path.String() != "[19999].SKU" || d.Findings[1].Count != 20_000 {
		t.Errorf("total %d, kept %d, findings %v", d.Total, len(d.Differences), d.Findings)
	}
}

func TestOutputIsStable(t *testing.T) {
	a, b := map[any]int{}, map[any]int{}
	for i := range 300 {
		a[i], b[i], a[strconv.Itoa(i)] = 1, 2, 3
	}
	first := compare.Values(a, b).String()
	for range 5 {
		if again := compare.Values(a, b).String(); again != first {
			t.Fatalf("%s\nthen\n%s", first, again)
		}
	}
}

func TestTextHidesCredentials(t *testing.T) {
	type login struct {
		Password string
		Secrets  struct{ A []string }
		Header   http.Header
		Tokens   map[string]bool
	}
	a, b := login{Password: "hunter2", Header: http.Header{"Cookie": {"hunter5"}}}, login{Password: "hunter3", Tokens: map[string]bool{"hunter6": true}}
	a.Secrets.A = []string{"hunter4"}
	if d := compare.Values(a, b); d.Total != 4 || strings.Contains(d.String(), "hunter") {
		t.Error(d)
	}
}

func TestAddingTheSameBugAgainIsCheap(t *testing.T) {
	c := compare.Begin(compare.Rule{})
	d := compare.Difference{Path: compare.Part("calls").Index(1), Kind: compare.Extra}
	for range 100 {
		c.Add(d)
	}
	if got := testing.AllocsPerRun(99, func() { c.Add(d) }); got > 1 && !raceDetector || c.Diff().Findings[0].Count != 200 {
		t.Errorf("%v allocations; %v", got, c.Diff().Findings)
	}
}

func TestAllocationsDoNotGrowWithWhatIsEqual(t *testing.T) {
	if raceDetector {
		t.Skip("sync.Pool drops entries under the race detector")
	}
	a, same, renumbered := lines(10_000), lines(10_000), lines(10_000)
	for i := range renumbered {
		renumbered[i].ID--
	}
	ignore := compare.Ignore(compare.At("[*].ID"))
	errA, errB := errors.New("x"), errors.New("x")
	for name, c := range map[string]struct {
		most float64
		run  func() compare.Diff
	}{
		"int":     {0, func() compare.Diff { return compare.Values(1000, 1000) }},
		"equal":   {0, func() compare.Diff { return compare.Values(a, same, ignore) }},
		"ignored": {2, func() compare.Diff { return compare.Values(a, renumbered, ignore) }},
		"errors": {0, func() compare.Diff {
			c := compare.Begin(ignore)
			c.AddErrors(errA, errB)
			return c.Diff()
		}},
	} {
		if got := testing.AllocsPerRun(5, func() { c.run() }); got > c.most || !c.run().Equal() {
			t.Errorf("%s: %v allocations, want at most %v; %v", name, got, c.most, c.run())
		}
	}
}
