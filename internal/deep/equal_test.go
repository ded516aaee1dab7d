package deep_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"net"
	"net/netip"
	"reflect"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unique"

	"github.com/shopspring/decimal"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/penguin/penguin/internal/deep"
)

type (
	date    time.Time
	stamped struct {
		time.Time
		note string
	}
	folded struct{ text string }
	tagged struct {
		folded
		tag int
	}
	entity   struct{ ID, Age int }
	entities []entity
	faulty   struct{ n int }
	counter  struct {
		mu sync.Mutex
		n  int
	}
	closable struct{ Rows []int }
	node     struct {
		value      int
		next, prev *node
	}
	line struct {
		id, price int64
		sku       string
		due       time.Time
		tags      map[string]string
	}
)

func (f *folded) Equal(other *folded) bool { return strings.EqualFold(f.text, other.text) }
func (e entity) Equal(other entity) bool   { return e.ID == other.ID }
func (entities) Equal(entities) bool       { return true }
func (faulty) Equal(faulty) bool           { panic("faulty") }
func (*closable) Close() error             { return nil }

func syncMap(value int) *sync.Map {
	var m sync.Map
	m.Store("k", value)
	return &m
}

func atomicValue(value int) *atomic.Value {
	var v atomic.Value
	v.Store(value)
	return &v
}

func atomicPointer(value int) *atomic.Pointer[int] {
	var p atomic.Pointer[int]
	p.Store(&value)
	return &p
}

func lockedCounter(n int) *counter {
	c := &counter{n: n}
	c.mu.Lock()
	return c
}

func message(t testing.TB, n int) *structpb.Struct {
	m, err := structpb.NewStruct(map[string]any{"list": []any{n, "x"}})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func lines(n int) []line {
	all := make([]line, n)
	for i := range all {
		all[i] = line{int64(i), 5, "SKU-" + strconv.Itoa(i), time.Unix(int64(i), 0), map[string]string{"lot": strconv.Itoa(i)}}
	}
	return all
}

func TestEqualFollowsTheDefaultRules(t *testing.T) {
	now, channel, buffer := time.Now(), make(chan int), new(bytes.Buffer)
	closure := func(n int) func() int { return func() int { return n } }
	one, nan, marshalled := closure(1), math.NaN(), message(t, 1)
	if _, err := proto.Marshal(marshalled); err != nil {
		t.Fatal(err)
	}
	type maps = []map[string]string
	for _, c := range []struct {
		why  string
		a, b any
		want bool
	}{
		{"NaN equals NaN", nan, -nan, true},
		{"zero has no sign", 0.0, math.Copysign(0, -1), true},
		{"nil is not empty", []int(nil), []int{}, false},
		{"types count", int32(1), uint32(1), false},
		{"the monotonic reading is ignored", now, now.Round(0), true},
		{"also in a type defined on Time", date(now), date(now.Round(0)), true},
		{"zone names are ignored", now.In(time.FixedZone("a", 60)), now.In(time.FixedZone("b", 60)), true},
		{"offsets count", now.UTC(), now.In(time.FixedZone("", 60)), false},
		{"fields beside an embedded time count", stamped{now, "a"}, stamped{now, "b"}, false},
		{"a decimal's own Equal is used", decimal.New(10, -1), decimal.New(1, 0), true},
		{"and can say no", decimal.New(11, -1), decimal.New(1, 0), false},
		{"so is an IP's", net.IP{10, 0, 0, 1}, net.IPv4(10, 0, 0, 1), true},
		{"and one with a pointer receiver", map[int]folded{1: {"a"}}, map[int]folded{1: {"A"}}, true},
		{"which is never called on nil", (*folded)(nil), &folded{}, false},
		{"a promoted Equal does not speak for the whole", tagged{folded{"a"}, 1}, tagged{folded{"a"}, 2}, false},
		{"an entity's Equal is not trusted", entity{1, 2}, entity{1, 3}, false},
		{"nor that of a list of them", entities{{1, 2}}, entities{{1, 3}}, false},
		{"a panicking Equal proves nothing", faulty{1}, faulty{1}, false},
		{"big integers go by content", new(big.Int), new(big.Int).Sub(big.NewInt(9), big.NewInt(9)), true},
		{"with their signs", big.NewInt(1), big.NewInt(-1), false},
		{"fractions too", big.NewRat(4, 2), new(big.Rat).SetInt64(2), true},
		{"with their denominators", big.NewRat(1, 2), big.NewRat(1, 3), false},
		{"floats whatever their precision", big.NewFloat(2), big.NewFloat(2).SetPrec(200), true},
		{"protobuf bookkeeping is ignored", marshalled, message(t, 1), true},
		{"protobuf content is not", marshalled, message(t, 2), false},
		{"an empty repeated field is unset", &structpb.ListValue{}, &structpb.ListValue{Values: []*structpb.Value{}}, true},
		{"so are empty bytes", wrapperspb.Bytes(nil), wrapperspb.Bytes([]byte{}), true},
		{"unless presence is tracked", &descriptorpb.UninterpretedOption{}, &descriptorpb.UninterpretedOption{StringValue: []byte{}}, false},
		{"locks are ignored", lockedCounter(1), &counter{n: 1}, true},
		{"what they guard is not", &counter{n: 1}, &counter{n: 2}, false},
		{"a sync.Map is never passed over", syncMap(1), syncMap(2), false},
		{"an atomic.Value is data", atomicValue(1), atomicValue(1), true},
		{"that can differ", atomicValue(1), atomicValue(2), false},
		{"an atomic.Pointer is followed", atomicPointer(1), atomicPointer(1), true},
		{"to a difference", atomicPointer(1), atomicPointer(2), false},
		{"NaN keys cannot be matched", map[float64]int{nan: 1}, map[float64]int{nan: 2}, false},
		{"nor can separate pointer keys", map[*int]int{new(1): 1}, map[*int]int{new(2): 1}, false},
		{"a missing key is not an empty value", maps{{"a": ""}, {"a": ""}}, maps{{"a": ""}, {"b": ""}}, false},
		{"keys may change from row to row", maps{{"a": "1"}, {"b": "2"}}, maps{{"a": "1"}, {"b": "2"}}, true},
		{"and new ones count", maps{{"a": "1"}, {"a": "1", "b": "2"}}, maps{{"a": "1"}, {"a": "1", "b": "3"}}, false},
		{"errors built alike are equal", []error{errors.New("x")}, []error{errors.New("x")}, true},
		{"others are not certainly so", []error{errors.New("x")}, []error{fmt.Errorf("%w", errors.New("x"))}, false},
		{"handles go by identity", netip.MustParseAddr("fe80::1%a"), netip.MustParseAddr("fe80::1%b"), false},
		{"which equal values share", unique.Make("a"), unique.Make("a"), true},
		{"so do types", reflect.TypeFor[int](), reflect.TypeFor[uint](), false},
		{"the same live objects are equal", []any{channel, buffer, one}, []any{channel, buffer, one}, true},
		{"two closures of one func are not", one, closure(2), false},
		{"nor two streams", new(bytes.Buffer), buffer, false},
		{"nor plain data with a Close method", &closable{}, &closable{}, false},
		{"nor two contexts", context.WithoutCancel(t.Context()), t.Context(), false},
		{"a nil live value is just nil", (*closable)(nil), (*closable)(nil), true},
	} {
		a, b := reflect.ValueOf(c.a), reflect.ValueOf(c.b)
		if equal(c.a, c.b) != c.want || equal(c.b, c.a) != c.want || deep.EqualValues(a, b, nil) != c.want {
			t.Errorf("%s: want %v", c.why, c.want)
		}
		if c.want && deep.Hash(a, nil) != deep.Hash(b, nil) {
			t.Errorf("%s: the hashes differ", c.why)
		}
	}
}

func TestGuardedPointersAreNotReadWhenConcurrent(t *testing.T) {
	a, b := &counter{}, &counter{}
	if m := (deep.Meter{Left: 1 << 20, Concurrent: true}); deep.Equal(&a, &b, &m) || !deep.Equal(&a, &a, &m) {
		t.Error("only the same guarded object is certainly equal")
	}
}

func TestFieldOpensUnexportedFields(t *testing.T) {
	c := counter{n: 1}
	fields := deep.Fields(reflect.TypeFor[counter]())
	deep.Field(reflect.ValueOf(&c).Elem(), fields[0].Index[0]).SetInt(2)
	if len(fields) != 1 || c.n != 2 {
		t.Errorf("fields %v, n = %d", fields, c.n)
	}
	if got := deep.Field(reflect.ValueOf(folded{"a"}), 0).Interface(); got != "a" {
		t.Errorf("got %v", got)
	}
	pointer := reflect.ValueOf(atomicPointer(3)).Elem()
	if got := deep.Field(pointer, deep.Fields(pointer.Type())[0].Index[0]).Interface(); *got.(*int) != 3 {
		t.Errorf("got %v", got)
	}
}

func list(n, last int, doubly bool) *node {
	head := &node{value: last}
	for range n {
		head = &node{next: head}
		if doubly {
			head.next.prev = head
		}
	}
	return head
}

func nest(n int, leaf any, wrap func(any) any) any {
	for range n {
		leaf = wrap(leaf)
	}
	return leaf
}

// awkward builds values that defeat plain recursion, each with leaf at its far end.
var awkward = map[string]func(leaf int) any{
	"million-node list":  func(leaf int) any { return list(1_000_000, leaf, false) },
	"doubly linked list": func(leaf int) any { return list(20_000, leaf, true) },
	"nested slices":      func(leaf int) any { return nest(20_000, leaf, func(v any) any { return []any{v} }) },
	"nested maps":        func(leaf int) any { return nest(20_000, leaf, func(v any) any { return map[int8]any{0: v} }) },
	"nested boxes":       func(leaf int) any { return nest(20_000, leaf, func(v any) any { return [1]any{v} }) },
	"shared slices":      func(leaf int) any { return nest(300, leaf, func(v any) any { return []any{v, v} }) },
	"shared boxes":       func(leaf int) any { return nest(300, leaf, func(v any) any { return [2]any{v, v} }) },
	"shared maps":        func(leaf int) any { return nest(100, leaf, func(v any) any { return map[string]any{"a": v, "b": v} }) },
	"slice cycle":        func(leaf int) any { s := []any{nil, nil, leaf}; s[0], s[1] = s, s; return s },
	"map cycle":          func(leaf int) any { m := map[string]any{"leaf": leaf}; m["self"] = m; return m },
	"pointer cycle":      func(leaf int) any { n := &node{value: leaf}; n.next, n.prev = n, n; return n },
}

func TestAwkwardShapesTakeLittleStackAndLinearWork(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(2 << 20))
	for name, build := range awkward {
		t.Run(name, func(t *testing.T) {
			if raceEnabled && name == "million-node list" {
				t.Skip("slow under the race detector; the other lists take the same path")
			}
			a, b, other := build(1), build(1), build(2)
			if !deep.Equal(&a, &b, &deep.Meter{Left: 32 << 20}) || equal(a, other) {
				t.Error("wrong verdict")
			}
			if deep.Hash(reflect.ValueOf(a), nil) != deep.Hash(reflect.ValueOf(b), nil) {
				t.Error("the hashes differ")
			}
			copied, err := deep.Copy(a, &deep.CopyOptions{MaxBytes: 32 << 20})
			if err != nil || !equal(copied, b) {
				t.Errorf("the copy differs: %v", err)
			}
		})
	}
}

func TestTheMeterStopsLargeValues(t *testing.T) {
	for _, build := range []func() any{
		func() any { return strings.Repeat("x", 1<<16) },
		func() any { return make([]byte, 1<<16) },
		func() any { return lines(1000) },
		func() any { return list(1000, 0, false) },
		func() any { return map[string]string{"a": strings.Repeat("x", 1<<16)} },
	} {
		a, b := build(), build()
		small, large := deep.Meter{Left: 1000}, deep.Meter{Left: 1 << 20}
		if deep.Equal(&a, &b, &small) || small.Left >= 0 || !deep.Equal(&a, &b, &large) || large.Left >= 1<<20 {
			t.Errorf("%T left %d and %d", a, small.Left, large.Left)
		}
	}
}

func TestHashTellsRecordsApart(t *testing.T) {
	hashes := map[uint64]bool{}
	for _, l := range lines(1000) {
		for _, v := range []any{&l, l.tags, l.due, []any{l.sku}, errors.New(l.sku + "!"), big.NewInt(l.id<<8 + 1)} {
			hashes[deep.Hash(reflect.ValueOf(v), nil)] = true
		}
	}
	if len(hashes) != 6000 {
		t.Errorf("%d hashes for 6000 values", len(hashes))
	}
}

func TestHotPathsDoNotAllocate(t *testing.T) {
	if raceEnabled {
		t.Skip("the race detector empties pools at random")
	}
	a, b := lines(10_000), lines(10_000)
	index := func() map[int32]*entity { return map[int32]*entity{1: {}, 2: {}} }
	x, y := index(), index()
	for name, f := range map[string]func() bool{
		"Equal of ints":  func() bool { return equal(1000, 1000) },
		"Equal of lines": func() bool { return deep.Equal(&a, &b, &deep.Meter{Left: 1 << 30}) },
		"Equal of maps":  func() bool { return equal(x, y) },
		"Copy of an int": func() bool { n, _ := deep.Copy(1000, nil); return n == 1000 },
		"Copy of a time": func() bool { s, _ := deep.Copy(stamped{note: "a"}, nil); return s.note == "a" },
	} {
		if allocations := testing.AllocsPerRun(10, func() { f() }); allocations > 0 || !f() {
			t.Errorf("%s: %v allocations, result %v", name, allocations, f())
		}
	}
}

func TestStripeDiffersBetweenGoroutines(t *testing.T) {
	stripes, seen := make(chan uint32), map[uint32]bool{}
	for range 64 {
		go func() {
			stripes <- 0 // the first send may outgrow the stack, which the next goroutine then gets
			stripes <- deep.Stripe()
			<-t.Context().Done()
		}()
		<-stripes
		seen[<-stripes%16] = true
	}
	if len(seen) < 8 {
		t.Errorf("64 goroutines used %d of 16 stripes", len(seen))
	}
}
