package publisher_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/mask"
	"github.com/penguin/penguin/publisher"
)

func described(t *testing.T, d compare.Diff, rules ...mask.Rule) publisher.Result {
	t.Helper()
	masker, err := mask.New(rules...)
	if err != nil {
		t.Fatal(err)
	}
	r := resultOf(finding("Stale"))
	r.Describe(d, masker)
	checkRoundTrip(t, r)
	return r
}

func TestDescribeJudgesRealThenUncomparedThenAccepted(t *testing.T) {
	accepted := phantom("").Cause
	steps := map[rune]func(*compare.Comparison){
		'v': func(c *compare.Comparison) {
			c.Add(compare.Difference{Path: compare.Path{}.Field("A"), Kind: compare.Changed, Control: 1, Candidate: 2})
		},
		'a': func(c *compare.Comparison) {
			c.Add(compare.Difference{Path: compare.Path{}.Field("B"), Kind: compare.Changed, Control: 1, Candidate: 2, Cause: accepted})
		},
		'p': func(c *compare.Comparison) { c.Add(compare.Difference{Kind: compare.Panicked, Candidate: "boom"}) },
		'o': func(c *compare.Comparison) { c.Obstruct(compare.Path{}.Field("Body"), "a stream") },
	}
	for script, want := range map[string]string{
		"": "match  0", "v": "mismatch value 1", "av": "mismatch value 2", "ov": "mismatch value 1", "ap": "panic panic 2",
		"o": "inconclusive inconclusive 1", "ao": "inconclusive inconclusive 2", "a": "phantom phantom 1",
	} {
		c := compare.Begin(compare.Rule{})
		for _, step := range script {
			steps[step](&c)
		}
		r := described(t, c.Diff())
		if got := fmt.Sprintf("%v %s %d", r.Outcome, r.Cause.Name, len(r.Findings)); got != want {
			t.Errorf("%q: got %q, want %q", script, got, want)
		}
		if (r.Reason == "Body: a stream") != strings.Contains(script, "o") || (r.Fingerprint == "") != (script == "") {
			t.Errorf("%q: reason %q, fingerprint %q", script, r.Reason, r.Fingerprint)
		}
	}
}

func TestDescribeLetsNoSecretOut(t *testing.T) {
	type account struct {
		Password string
		Note     string
		Owners   map[string]int
	}
	c := compare.Begin(compare.Rule{})
	compare.AddValues(&c, nil,
		&account{"hunter2", "lives by the harbour", map[string]int{"a@example.com": 1}},
		&account{"hunter3", "lives by the station", map[string]int{"a@example.com": 2}})
	c.Obstruct(compare.Path{}.Key("b@example.com"), "the rule panicked: no c@example.com")
	r := described(t, c.Diff())
	data, _ := json.Marshal(r)
	for _, secret := range []string{"hunter", "harbour", "station", "a@example", "b@example", "c@example"} {
		if strings.Contains(string(data), secret) || !r.Masked {
			t.Errorf("%s in %s", secret, data)
		}
	}
}

func TestAnErrorThatRepeatsTheInputLeaksThroughNoField(t *testing.T) {
	input := struct{ Name string }{"quentin"}
	for _, message := range []string{"quentin has no stock", "no stock for quentin"} {
		c := compare.Begin(compare.Rule{})
		c.AddErrors(nil, errors.New(message))
		var r publisher.Result
		r.Describe(c.Diff(), (*mask.Masker)(nil).Knowing(input))
		if data, _ := json.Marshal(r); strings.Contains(string(data), input.Name) || r.Outcome != publisher.Mismatch {
			t.Errorf("%s", data)
		}
	}
}

func TestDescribeCapsSizesAndKeepsADifferenceForEachFinding(t *testing.T) {
	for _, fields := range []int{3, 40, 500} {
		c := compare.Begin(compare.Rule{})
		for i := range 100 * fields {
			c.Add(compare.Difference{
				Path: compare.Path{}.Field(fmt.Sprintf("F%c%c", 'a'+i/100/26, 'a'+i/100%26)).Index(i), Kind: compare.Changed,
				Control: "\xff", Candidate: 2, Note: strings.Repeat("長\xfe", 1000),
			})
		}
		d := c.Diff()
		r := described(t, d)
		shown := map[string]bool{}
		for _, d := range r.Differences {
			if shown[d.Fingerprint] = true; len(d.Note) > 1030 {
				t.Fatalf("a note of %d bytes", len(d.Note))
			}
		}
		if len(r.Findings) != min(fields, 64) || len(r.Findings)+r.MoreFindings != len(d.Findings) ||
			len(shown) != len(r.Findings) || len(r.Differences) > max(20, len(r.Findings)) || r.Total != 100*fields {
			t.Errorf("%d fields: %d+%d findings, %d shown, %d of %d differences", fields, len(r.Findings), r.MoreFindings, len(shown), len(r.Differences), r.Total)
		}
	}
}

func TestFollowingTheHintRevealsTheValue(t *testing.T) {
	type line struct{ Note string }
	failed := compare.Begin(compare.Rule{})
	failed.AddErrors(errors.New(`no site "by the harbour"`), nil)
	for _, d := range []compare.Diff{
		failed.Diff(),
		compare.Values("by the harbour", "by the station"),
		compare.Values([]line{{"by the harbour"}}, []line{{"by the station"}}),
		compare.Values(map[string]line{"a@example.com": {"by the harbour"}}, map[string]line{"a@example.com": {"by the station"}}),
	} {
		p, logs := observed(0)
		publish(t, p, 1, described(t, d))
		hint, _ := logs.All()[0].ContextMap()["hint"].(string)
		_, call, _ := strings.Cut(hint, "mask.Reveal(")
		var path string
		if _, err := fmt.Sscanf(call, "%q", &path); err != nil {
			t.Fatalf("%q: %v", hint, err)
		}
		if got := described(t, d, mask.Reveal(path)).Differences[0]; !strings.Contains(got.Control, "harbour") {
			t.Errorf("after %s: %v", hint, got)
		}
	}
}

func TestAnInconclusiveResultStillNamesTheRuleThatHelps(t *testing.T) {
	type reply struct{ Events chan int }
	r := described(t, compare.Values(reply{make(chan int)}, reply{make(chan int)}))
	if r.Outcome != publisher.Inconclusive || !strings.Contains(r.Reason, "compare.Ignore(compare.At(`Events`)), or") || strings.Contains(r.Reason, "masked") {
		t.Errorf("%v: %s", r.Outcome, r.Reason)
	}
	for _, key := range []string{"a@example.com", "a`b@example.com"} {
		r = described(t, compare.Values(map[string]reply{key: {make(chan int)}}, map[string]reply{key: {make(chan int)}}))
		if strings.Contains(r.Reason, "@example") || !strings.Contains(r.Reason, "Events") {
			t.Error(r.Reason)
		}
	}
	if r = described(t, compare.Values(make(chan int), make(chan int))); !strings.Contains(r.Reason, "compare.At(`.`)") {
		t.Error(r.Reason)
	}
}
