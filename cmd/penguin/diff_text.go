package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/casefile"
	"github.com/penguin/penguin/internal/httpdiff"
	"github.com/penguin/penguin/internal/render"
)

// How much is listed without --all.
const (
	shownCauses   = 25
	shownRequests = 3
	shownRoutes   = 30
	shownTarget   = 100 // bytes
)

// A diffPage writes a report for people, with the verdict last, where the eye lands.
type diffPage struct {
	*screen
	report *httpdiff.Report
	all    bool
}

func (p diffPage) write(s sides, took time.Duration) error {
	if s.Folder != "" {
		p.printf("%s → %s\n", s.Control, s.Folder)
	} else {
		p.printf("%s\n%s\n", paint(red, "- control    "+s.Control), paint(green, "+ candidate  "+s.Candidate))
	}
	causes := first(p, p.report.Causes, shownCauses)
	for _, cause := range causes {
		p.cause(cause)
	}
	if more := len(p.report.Causes) - len(causes); more > 0 {
		p.printf("\n%s\n", paint(dim, "… and "+count(more, "more cause")+"; --all lists them"))
	}
	p.groups(compare.InconclusiveCause.Emoji+" Trouble", p.report.Troubles)
	p.groups("✋ Not verified", p.report.HeldBack)
	if p.report.Total() > 1 {
		p.routes()
	}
	if s.Control == s.Candidate {
		p.printf("\n%s\n", paint(yellow, "The two URLs are the same, so the service was compared with itself."))
	}
	if s.Sealed > 0 {
		p.printf("\nThe real exchange, with any personal data and credentials, is kept encrypted in %s.\n", count(s.Sealed, "case"))
		p.printf("--against needs the key (%s); keep it away from the folder.\n", casefile.KeySource())
	}
	p.verdict(took)
	return p.flush()
}

func first[T any](p diffPage, list []T, n int) []T {
	if p.all || len(list) <= n+1 { // "and 1 more" would take as much room
		return list
	}
	return list[:n]
}

func (p diffPage) cause(c httpdiff.Cause) {
	e := c.Example
	note := e.Note
	if note == "" {
		note = map[compare.Kind]string{compare.Missing: "missing in the candidate", compare.Extra: "only in the candidate", compare.Reordered: "in another order"}[c.Kind]
	}
	p.heading(c.Cause.Emoji+" "+c.Pattern, note, len(c.Requests))
	if e.Path != c.Pattern {
		p.printf("   %s\n", paint(dim, "at "+e.Path))
	}
	if note != e.Control+" → "+e.Candidate {
		from := render.CommonPrefix(e.Control, e.Candidate)
		p.side(red, "- ", e.Control, e.Candidate, from)
		p.side(green, "+ ", e.Candidate, e.Control, from)
	}
	p.requests(c.Requests)
}

// side writes one value, and marks the part in which it differs from the other.
func (p diffPage) side(color style, sign, text, other string, from int) {
	if text == "" {
		return
	}
	to := len(text)
	for rest := other[from:]; to > from; {
		_, size := utf8.DecodeLastRuneInString(text[:to])
		var same bool
		if rest, same = strings.CutSuffix(rest, text[to-size:to]); !same {
			break
		}
		to -= size
	}
	if to-from > len(text)/2 { // marking most of it would point at nothing
		to = from
	}
	p.printf("   %s%s%s\n", paint(color, sign+text[:from]), paint(color.and(inverse), text[from:to]), paint(color, text[to:]))
}

func (p diffPage) heading(title, note string, requests int) {
	if note != "" {
		title += ": "
	}
	p.printf("\n%s%s", paint(bold, title), note)
	if p.report.Total() > 1 {
		p.printf("  %s", paint(dim, "("+count(requests, "request")+")"))
	}
	p.printf("\n")
}

func (p diffPage) requests(all []httpdiff.Request) {
	if p.report.Total() == 1 && all[0].Place == "" {
		return
	}
	shown := first(p, all, shownRequests)
	for _, r := range shown {
		if !p.all {
			r.Target = render.Line(r.Target, shownTarget)
		}
		p.printf("   %s %s", paint(cyan, r.Method), r.Target)
		if r.Place != "" {
			p.printf("  %s", paint(dim, r.Place))
		}
		p.printf("\n")
	}
	if more := len(all) - len(shown); more > 0 {
		p.printf("   %s\n", paint(dim, "… and "+number(more)+" more"))
	}
}

func (p diffPage) groups(title string, groups []httpdiff.Group) {
	for _, group := range groups {
		p.heading(title, group.Reason, len(group.Requests))
		p.requests(group.Requests)
	}
}

func (p diffPage) routes() {
	covered := slices.DeleteFunc(slices.Clone(p.report.Routes), func(r httpdiff.Route) bool { return len(r.Statuses) == 0 })
	if len(covered) == 0 {
		return
	}
	if len(first(p, covered, shownRoutes)) < len(covered) {
		slices.SortStableFunc(covered, func(a, b httpdiff.Route) int { return cmp.Or(b.Different-a.Different, b.Total()-a.Total()) })
	}
	shown := first(p, covered, shownRoutes)
	p.printf("\n%s %s\n", paint(bold, "Covered"), paint(dim, "(other routes and statuses are not verified)"))
	var methodWidth, patternWidth int
	for _, r := range shown {
		methodWidth, patternWidth = max(methodWidth, len(r.Method)), max(patternWidth, min(len(r.Pattern), 48))
	}
	for _, r := range shown {
		mark, note := paint(green, "✓"), ""
		if r.Different > 0 {
			mark, note = paint(red, "✗"), "  "+number(r.Different)+" different"
		} else if r.Trouble > 0 {
			mark = paint(yellow, "?")
		}
		if r.Trouble > 0 {
			note += "  " + number(r.Trouble) + " in trouble"
		}
		p.printf(" %s %-*s %-*s  %s%s\n", mark, methodWidth, paint(cyan, r.Method), patternWidth, r.Pattern, statuses(r.Statuses), paint(mark.style, note))
	}
	if more := len(covered) - len(shown); more > 0 {
		p.printf("   %s\n", paint(dim, "… and "+count(more, "more route")+"; --all lists them, and --route groups them"))
	}
}

func statuses(counts map[int]int) string {
	var texts []string
	for _, status := range slices.Sorted(maps.Keys(counts)) {
		text := strconv.Itoa(status)
		if counts[status] > 1 {
			text += " ×" + number(counts[status])
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, ", ")
}

func (p diffPage) verdict(took time.Duration) {
	r := p.report
	seen, succeeded := map[int]int{}, false
	for _, route := range r.Routes {
		for status, n := range route.Statuses {
			seen[status] += n
			succeeded = succeeded || status/100 == 2
		}
	}
	if r.Same+r.Saved > 0 && r.Total() > 1 && !succeeded {
		p.printf("\n%s\n", paint(yellow, "No request succeeded ("+statuses(seen)+"). Check the base path and the credentials."))
	}
	word := map[httpdiff.Verdict]painted{
		httpdiff.Same: paint(green.and(bold), "Same"), httpdiff.Different: paint(red.and(bold), "Different"), httpdiff.Trouble: paint(yellow.and(bold), "Trouble"),
		httpdiff.Partial: paint(yellow.and(bold), "Partly verified"), httpdiff.Saved: paint(green.and(bold), "Done"),
	}[r.Verdict]
	var parts []string
	add := func(n int, what string) {
		if n > 0 {
			parts = append(parts, number(n)+" "+what)
		}
	}
	add(r.Same, "same")
	add(r.Saved, "recorded")
	add(r.Different, "different ("+count(len(r.Causes), "cause")+")")
	add(r.Trouble, "in trouble")
	add(r.Held, "held back and not sent")
	if r.Total() == 1 && len(seen) == 1 && r.Saved == 0 {
		parts = []string{"both answered " + statuses(seen)}
		if r.Different > 0 {
			parts[0] = count(len(r.Causes), "cause")
		}
	} else if r.Held == r.Total() {
		parts = []string{"nothing was sent"}
	}
	p.printf("\n%s: %s  %s\n", word, strings.Join(parts, ", "), paint(dim, fmt.Sprintf("(%s in %v)", count(r.Total(), "request"), max(took, time.Millisecond).Round(time.Millisecond))))
}
