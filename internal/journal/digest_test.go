package journal

import (
	"errors"
	"math"
	"math/big"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
	"pgregory.net/rapid"

	"github.com/penguin/penguin/internal/deep"
	_ "github.com/penguin/penguin/internal/testseed"
)

func digestOf(t interface{ Fatal(...any) }, v any) Digest {
	_, digest, _, err := keepArgs(v, DefaultMaxSize)
	if err != nil {
		t.Fatal(err)
	}
	return digest
}

type node struct {
	n    int
	next *node
}

func ring(values ...int) *node {
	first := &node{n: values[0]}
	last := first
	for _, n := range values[1:] {
		last.next = &node{n: n}
		last = last.next
	}
	last.next = first
	return first
}

func TestDigestsAreEqualExactlyForEqualValues(t *testing.T) {
	type private struct{ a, b string }
	type otherName private
	values := func(used bool) []any {
		shared := new(1)
		pair := []*int{shared, shared}
		message := &structpb.ListValue{Values: []*structpb.Value{structpb.NewBoolValue(true)}}
		zero := 0.0
		if used { // none of this is data
			pair[1], zero = new(1), math.Copysign(0, -1)
			proto.Size(message)
		}
		return []any{
			nil, 0, int64(0), "", false, zero, math.NaN(), 1i, []int(nil), []int{}, []int{0}, [1]int{}, []byte{}, []byte{0}, (*int)(nil), new(0), pair,
			private{"ab", ""}, private{"a", "b"}, otherName{"a", "b"}, []any{1, []any{2}}, []any{[]any{1}, 2},
			map[string]int(nil), map[string]int{}, map[string]int{"a": 1, "b": 2, "c": 3}, map[string]int{"a": 2, "b": 1, "c": 3},
			map[*int]int{new(1): 1, new(2): 2}, ring(1, 2), ring(1, 3), ring(1, 2, 3, 4, 5, 6, 7, 8, 9, 10), ring(1, 2, 3, 4, 5, 6, 7, 8, 9, 11),
			time.Unix(1, 0).UTC(), time.Unix(1, 1).UTC(), time.Unix(1, 0).In(time.FixedZone("", -3600)), time.UTC, time.FixedZone("X", 0),
			big.NewInt(1), big.NewInt(-1), big.NewRat(1, 2), big.NewFloat(0.5), errors.New("a"), errors.New("b"),
			netip.MustParseAddr("fe80::1%a"), netip.MustParseAddr("fe80::1%b"), reflect.TypeFor[int](), reflect.TypeFor[uint](),
			message, &structpb.ListValue{}, struct{ f func() }{},
		}
	}
	for i, a := range values(false) {
		for k, b := range values(true) {
			if same := digestOf(t, a) == digestOf(t, b); same != (i == k) {
				t.Errorf("values %d (%T) and %d (%T): same digest is %v", i, a, k, b, same)
			}
		}
	}
}

func TestDigestsAgreeWithDeepEqual(t *testing.T) {
	type tree struct {
		Flag  *bool
		Lists [][]bool
		Sets  map[bool][]bool
	}
	trees := rapid.Make[tree]()
	rapid.Check(t, func(t *rapid.T) {
		a, b := trees.Draw(t, "a"), trees.Draw(t, "b")
		copied, _ := deep.Copy(a, nil)
		if digestOf(t, a) != digestOf(t, copied) || (digestOf(t, a) == digestOf(t, b)) != reflect.DeepEqual(a, b) {
			t.Fail()
		}
	})
}

func TestEndlessArgumentsAreRefused(t *testing.T) {
	var list *node
	for range 2 * maxDepth {
		list = &node{next: list}
	}
	var doubling any
	for range 100 {
		doubling = []any{doubling, doubling}
	}
	for want, args := range map[error]any{errTooDeep: list, deep.ErrTooLarge: doubling} {
		if _, _, _, err := keepArgs(args, 1<<18); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestVolatileFieldsAreNeitherFollowedNorChanged(t *testing.T) {
	type job struct {
		Cache []byte `ledger:"volatile"`
		Peers map[string]*job
	}
	original := &job{Cache: make([]byte, 1<<20)}
	original.Peers = map[string]*job{"self": original}
	kept, _, _, err := keepArgs(original, 1<<12)
	if err != nil {
		t.Fatal(err)
	}
	if got := kept.(*job); got.Cache != nil || got.Peers["self"] != got || original.Cache == nil || original.Peers["self"] != original {
		t.Error("the copy has the volatile field or lost its cycle, or the original was changed")
	}
}

func TestSizeCountsWhatAResultHolds(t *testing.T) {
	text := strings.Repeat("x", 1000)
	for _, v := range []any{text, []byte(text), &text, map[int]any{1: []string{text}}, struct{ s string }{text}, []any{ring(1, 2), text}} {
		if got := sizeOf(&v, 1<<20); got < 1000 || got > 1200 {
			t.Errorf("%T: %d bytes", v, got)
		}
	}
}
