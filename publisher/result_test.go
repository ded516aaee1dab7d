package publisher_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/label"
	"github.com/penguin/penguin/publisher"
)

func TestNamesAreStableAndComplete(t *testing.T) {
	got := fmt.Sprintf("%v %v %v", publisher.Outcomes(), publisher.SkipReasons(), publisher.Faults())
	const want = "[inconclusive match mismatch phantom panic over_budget] " +
		"[probability window rate overhead sampler condition disabled closed nested paused at_capacity uncopyable sandbox fault] " +
		"[sampler hook compare mask sandbox publisher setup]"
	if got != want {
		t.Error(got)
	}
	if len(publisher.Outcomes()) != label.NumOutcomes || len(publisher.SkipReasons()) != label.NumSkipReasons || len(publisher.Faults()) != label.NumFaults {
		t.Error("a constant has no name")
	}
}

func TestAnUnjudgedOrUnknownOutcomeIsNeverAMatch(t *testing.T) {
	var o publisher.Outcome
	err := o.UnmarshalText([]byte("matched"))
	if o != publisher.Inconclusive || err == nil || !strings.Contains(err.Error(), "over_budget") {
		t.Errorf("%v, %v", o, err)
	}
}

func TestResultAndStatsSurviveJSON(t *testing.T) {
	r := resultOf(finding("Total"), phantom("Tax"))
	r.Candidate, r.Version, r.Key, r.Window, r.Labels = "batched", "v2", "k", "night", map[string]string{"a": "b"}
	r.Reason, r.Input, r.Stack, r.Masked, r.MoreFindings = "why", "{}", "main.f()\n", true, 2
	checkRoundTrip(t, r)
	checkRoundTrip(t, resultOf())
	stats := publisher.Stats{
		Outcomes: map[publisher.Outcome]uint64{publisher.Match: 5, publisher.Panic: 1},
		Skips:    map[publisher.SkipReason]uint64{publisher.SkipAtCapacity: 2, publisher.SkipRate: 7},
		Faults:   map[publisher.Fault]uint64{publisher.FaultMask: 3},
		Rules:    []compare.Usage{{Rule: "Ignore(ID)", Hits: 4}},
	}
	checkRoundTrip(t, stats)
	if stats.Sampled() != 6 || stats.Skipped() != 9 {
		t.Errorf("%d sampled, %d skipped", stats.Sampled(), stats.Skipped())
	}
}
