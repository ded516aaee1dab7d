package publisher

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/mask"
)

// The caps on a described Result.
const (
	maxFindings    = 64
	maxDifferences = 20 // more only to give each finding one
	maxText        = 1024
)

// Describe judges d and masks it into r: it is the one way from raw values
// to a Result. It sets Outcome, Cause, Fingerprint, Reason, Findings,
// MoreFindings, Differences and Total, and sets Masked if it hid something.
//
// The outcome is Match if d is equal. Otherwise it is Mismatch (or Panic) if
// any difference is real, Inconclusive if something could not be compared,
// and Phantom if neither holds.
func (r *Result) Describe(d compare.Diff, m *mask.Masker) {
	r.Outcome, r.Total = judge(d), d.Total
	r.Cause, r.Fingerprint, r.Reason = compare.Cause{}, "", ""
	r.Findings, r.MoreFindings, r.Differences = nil, 0, nil
	if r.Outcome == Match {
		return
	}
	if len(d.Obstacles) > 0 {
		r.describeObstacle(d.Obstacles[0], m)
	}
	kept := min(len(d.Findings), maxFindings-len(r.Findings))
	r.MoreFindings = len(d.Findings) - kept
	for _, f := range d.Findings[:kept] {
		r.Findings = append(r.Findings, Finding{
			Fingerprint: f.Fingerprint,
			Pattern:     tidy(m.Pattern(f.Pattern)),
			Kind:        f.Kind,
			Class:       tidy(m.Message(f.Class)),
			Cause:       f.Cause,
			Count:       f.Count,
		})
	}
	if len(r.Findings) > 0 {
		r.Cause, r.Fingerprint = r.Findings[0].Cause, r.Findings[0].Fingerprint
	}
	r.describeDifferences(d.Differences, d.Findings[:kept], m)
}

func judge(d compare.Diff) Outcome {
	if d.Equal() {
		return Match
	}
	for _, f := range d.Findings {
		if f.Cause.Phantom() {
			continue
		}
		if f.Kind == compare.Panicked {
			return Panic
		}
		return Mismatch
	}
	if d.Phantom() {
		return Phantom
	}
	return Inconclusive
}

func (r *Result) describeObstacle(o compare.Obstacle, m *mask.Masker) {
	r.Reason = maskedReason(o, m)
	if len(o.Path) > 0 {
		r.Reason = m.Path(o.Path) + ": " + r.Reason
	}
	r.Reason = tidy(r.Reason)
	if r.Outcome == Inconclusive {
		kind, pattern := compare.Kind(Inconclusive.String()), o.Path.Pattern()
		r.Findings = []Finding{{
			Fingerprint: compare.Fingerprint(kind, pattern, ""),
			Pattern:     tidy(m.Pattern(pattern)),
			Kind:        kind,
			Cause:       compare.InconclusiveCause,
			Count:       1,
		}}
	}
}

// maskedReason keeps the advice usable. Message would hide the path in
// compare.At(`Body`) as it hides anything quoted, so that is masked as a pattern.
func maskedReason(o compare.Obstacle, m *mask.Masker) string {
	const selector = "compare.At("
	before, rest, _ := strings.Cut(o.Reason, selector)
	quoted, err := strconv.QuotedPrefix(rest)
	if err != nil || o.Fault {
		return m.Message(o.Reason)
	}
	pattern, _ := strconv.Unquote(quoted)
	return fmt.Sprintf("%s%s%#q%s", m.Message(before), selector, m.Pattern(pattern), m.Message(rest[len(quoted):]))
}

// describeDifferences keeps the first difference of each finding, and others while there is room.
func (r *Result) describeDifferences(all []compare.Difference, findings []compare.Finding, m *mask.Masker) {
	spare := maxDifferences - len(findings)
	var shown [maxFindings]bool
	for _, d := range all {
		i := indexOfFinding(findings, &d)
		switch {
		case i >= 0 && !shown[i]:
			shown[i] = true
		case spare > 0:
			spare--
		default:
			continue
		}
		pair := m.Difference(d)
		note := d.Note
		if note != "" && pair.Hint != "" {
			note += "; "
		}
		r.Masked = r.Masked || pair.Masked
		r.Differences = append(r.Differences, Difference{
			Path:        tidy(pair.Path),
			Kind:        d.Kind,
			Control:     tidy(pair.Control),
			Candidate:   tidy(pair.Candidate),
			Note:        tidy(note + pair.Hint),
			Cause:       d.Cause,
			Fingerprint: d.Fingerprint,
			Masked:      pair.Masked,
		})
	}
}

func indexOfFinding(findings []compare.Finding, d *compare.Difference) int {
	for i := range findings {
		if f := &findings[i]; f.Fingerprint == d.Fingerprint && f.Cause.Name == d.Cause.Name && f.Cause.Reason == d.Cause.Reason {
			return i
		}
	}
	return -1
}

func tidy(text string) string { return clip(printable(clip(text, maxText)), maxText) }
