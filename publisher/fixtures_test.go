package publisher_test

import (
	"strings"
	"testing"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/publisher"
)

var start = time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)

func finding(pattern string) publisher.Finding {
	return publisher.Finding{
		Fingerprint: compare.Fingerprint(compare.Changed, pattern, ""),
		Pattern:     pattern, Kind: compare.Changed, Cause: compare.ValueCause, Count: 1,
	}
}

func phantom(pattern string) publisher.Finding {
	f := finding(pattern)
	f.Cause = compare.PhantomCause
	f.Cause.Reason, f.Cause.Expires = "the old code truncates", start.AddDate(0, 1, 0)
	return f
}

func resultOf(findings ...publisher.Finding) publisher.Result {
	r := publisher.Result{Experiment: "allocate", Time: start, Outcome: publisher.Match, ControlDuration: 1234567, CandidateDuration: 987654}
	if len(findings) == 0 {
		return r
	}
	r.Outcome, r.Findings, r.Total = publisher.Mismatch, findings, len(findings)
	r.Cause, r.Fingerprint = findings[0].Cause, findings[0].Fingerprint
	if r.Cause.Phantom() {
		r.Outcome = publisher.Phantom
	}
	for _, f := range findings {
		r.Differences = append(r.Differences, publisher.Difference{
			Path: strings.ReplaceAll(f.Pattern, "*", "3"), Kind: f.Kind, Control: "100", Candidate: "101", Cause: f.Cause, Fingerprint: f.Fingerprint,
		})
	}
	return r
}

func bare(outcome publisher.Outcome, cause compare.Cause) publisher.Result {
	r := resultOf()
	r.Outcome, r.Cause = outcome, cause
	return r
}

func publish(t *testing.T, p publisher.Publisher, times int, r publisher.Result) {
	for range times {
		if err := p.Publish(t.Context(), r); err != nil {
			t.Error(err)
		}
	}
}

func flush(t *testing.T, p publisher.Publisher) {
	t.Helper()
	if err := p.(publisher.Flusher).Flush(t.Context()); err != nil {
		t.Fatal(err)
	}
}

// hostile would forge a line, clear a terminal, turn text around and be lost in JSON.
const hostile = "x\nFORGED \x1b[2J\u202e\xff\r"

func hostileResult() publisher.Result {
	f := finding(hostile)
	f.Class, f.Noise, f.Cause = hostile, hostile, compare.Cause{Name: hostile, Emoji: hostile}
	r := resultOf(f)
	r.Experiment, r.Candidate, r.Version, r.Key, r.Window = hostile, hostile, hostile, hostile, hostile
	r.Input, r.Reason, r.Stack, r.Labels = hostile, hostile, hostile, map[string]string{hostile: hostile}
	r.Differences[0].Control, r.Differences[0].Note, r.CandidateDuration = hostile, hostile, time.Second
	return r
}

func checkStaysText(t *testing.T, text string) {
	t.Helper()
	for _, bad := range []string{"\nFORGED", "\x1b", "\u202e", "\xff", "\r", "\ufffd", `\ufffd`} {
		if strings.Contains(text, bad) {
			t.Errorf("%q got through:\n%s", bad, text)
		}
	}
	if !strings.Contains(text, `\xff`) {
		t.Errorf("the invalid byte is not shown:\n%s", text)
	}
}
