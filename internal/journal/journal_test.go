package journal

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/penguin/penguin/compare"
)

type storedJSON struct {
	InStorage
	payload
}

// A payload has all of a Stored's methods that a user's type can have.
type payload string

func (p payload) Decode(into any) error { return json.Unmarshal([]byte(p), into) }
func (p payload) JSON() string          { return string(p) }

type line struct {
	SKU   string
	Count int
}

// stored records a read and a write, and passes them through JSON.
func stored(t *testing.T) []Saved {
	_, j := Record(t.Context(), DefaultMaxSize)
	Finish(j.Begin("stock", Read, "a"), line{"a", 20}, nil)
	Finish(j.Begin("take", Write, line{"a", 3}), 17, io.EOF)
	Finish(j.Begin("commit", Write, nil), true, nil)
	calls := j.Save()
	for i := range calls {
		for _, v := range []*any{&calls[i].Args, &calls[i].Result} {
			if *v != nil {
				data, _ := json.Marshal(*v)
				*v = storedJSON{payload: payload(data)}
			}
		}
	}
	return calls
}

func differences(t *testing.T, j *Journal) (found []string) {
	c := compare.Begin(compare.Rule{})
	if err := j.Compare(&c, Order{}); err != nil {
		t.Fatal(err)
	}
	for _, d := range c.Diff().Differences {
		found = append(found, string(d.Kind)+" "+d.Path.String())
	}
	return found
}

func TestReplayAnswersFromStorage(t *testing.T) {
	ctx, j := Replay(t.Context(), stored(t), DefaultMaxSize)
	if From(ctx) != j || !j.IsCandidate() || !j.Offline() {
		t.Fatal("a replay must run as an offline candidate")
	}
	if got, ok, err := Answer[line](j.Begin("stock", Read, "a")); got != (line{"a", 20}) || !ok || err != nil {
		t.Errorf("the read got %v, %v, %v", got, ok, err)
	}
	if got, ok, err := Answer[int](j.Begin("take", Write, line{"a", 3})); got != 17 || !ok || !errors.Is(err, io.EOF) {
		t.Errorf("the write got %v, %v, %v", got, ok, err)
	}
	j.Begin("commit", Write, nil)
	if got := differences(t, j); got != nil {
		t.Error(got)
	}
}

func TestOneOperationIsReplayedWithArgumentsOfSeveralTypes(t *testing.T) {
	all := []any{line{"a", 1}, "a", 5, line{"a", 1}, "a", line{"b", 2}}
	var calls []Saved
	for i, args := range all {
		data, _ := json.Marshal(args)
		calls = append(calls, Saved{Op: "find", Args: storedJSON{payload: payload(data)}, Result: i})
	}
	_, j := Replay(t.Context(), calls, DefaultMaxSize)
	for i, args := range all {
		if got, ok, _ := Answer[int](j.Begin("find", Read, args)); got != i || !ok {
			t.Errorf("call %d got %v, %v", i, got, ok)
		}
	}
	if got := differences(t, j); got != nil {
		t.Error(got)
	}
}

func TestAUsersValueIsNotTakenForAStoredOne(t *testing.T) {
	_, control := Record(t.Context(), DefaultMaxSize)
	Finish(control.Begin("get", Read, payload("1")), payload("2"), nil)
	Finish(control.Begin("send", Write, payload("3")), true, nil)
	_, j := control.Follow(t.Context())
	if got, ok, _ := Answer[payload](j.Begin("get", Read, payload("1"))); got != "2" || !ok {
		t.Errorf("the answer is %q, %v", got, ok)
	}
	if j.Begin("send", Write, payload("4")).Twin() != nil {
		t.Fatal("a write with other arguments has a twin")
	}
	if got := differences(t, j); len(got) != 1 {
		t.Error(got)
	}
}

func TestReplayComparesCallsAndRefusesUnrecordedReads(t *testing.T) {
	_, j := Replay(t.Context(), stored(t), DefaultMaxSize)
	if err := j.GoThrough(j.Begin("price", Read, "a"), "price", true); !errors.Is(err, ErrCannotReplay) || !slices.Equal(j.Unanswered(), []string{"price"}) {
		t.Errorf("got %v and %q", err, j.Unanswered())
	}
	j.Begin("take", Write, line{"a", 4})
	want := []string{"value (calls).take[1].Count", "missing (calls).stock[0]", "missing (calls).commit[2]", "extra (calls).price[0]"}
	if got := differences(t, j); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestReplayRefusesADamagedParent(t *testing.T) {
	if _, j := Replay(t.Context(), []Saved{{Op: "a", Parent: 1}}, DefaultMaxSize); j.Spoiled() == "" {
		t.Error("a call was accepted as its own parent")
	}
}

func TestRecordingInsideACandidateDoesNotLetItWrite(t *testing.T) {
	ctx, _ := Replay(t.Context(), nil, DefaultMaxSize)
	if ctx, j := Record(ctx, DefaultMaxSize); !From(ctx).IsCandidate() || j.Spoiled() == "" {
		t.Error("the candidate became a control")
	}
}

func TestAFullInnerRecordDoesNotEndTheOuter(t *testing.T) {
	ctx, outer := Record(t.Context(), DefaultMaxSize)
	_, inner := Record(ctx, 2*entrySize)
	for i := range 5 {
		Finish(inner.Begin("get", Read, i), i, nil)
	}
	if calls := outer.Save(); inner.Spoiled() == "" || outer.Spoiled() != "" || len(calls) != 5 || calls[4].Result != 4 {
		t.Errorf("inner %q, outer %q with %v", inner.Spoiled(), outer.Spoiled(), calls)
	}
}

func TestAttachmentsWorkInEitherOrder(t *testing.T) {
	type key int
	_, control := Record(t.Context(), DefaultMaxSize)
	ctx, _ := control.Follow(Attach(context.Background(), key(1), "before"))
	if j := From(Attach(ctx, key(2), "after")); j.Attached(key(1)) != "before" || j.Attached(key(2)) != "after" {
		t.Error("an attachment was lost")
	}
}
