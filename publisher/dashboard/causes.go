package dashboard

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/render"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/store"
)

// A list is one of the three rankings of causes.
type list struct {
	key, label, none string
	holds            func(publisher.Outcome) bool
}

var lists = []list{
	{"penguins", "Penguins", "No penguins in this version.", publisher.Outcome.Penguin},
	{"inconclusive", "Inconclusive", "No inconclusive runs in this version.", func(o publisher.Outcome) bool { return o == publisher.Inconclusive }},
	{"phantoms", "Phantoms", "No accepted differences in this version.", func(o publisher.Outcome) bool { return o == publisher.Phantom }},
}

const (
	shownFindings    = 8
	shownDifferences = 6
)

type causeList struct {
	Lists []link
	Rows  []cause
	None  string
	Pager pager
}

type cause struct {
	publisher.Cluster
	Rank         int
	Bar          share
	Lead         publisher.Finding
	With         []publisher.Finding
	MoreFindings int
	Examples     []example // newest first
}

type example struct {
	clock
	publisher.Example
	Pairs []pair
	More  int
}

// A pair is a difference, ready to stand side by side.
type pair struct {
	publisher.Difference
	Sides [2]side
}

// A side is a value around the part in which it differs from the other, or what stands for none.
type side struct{ Label, Before, Differs, After, Absent string }

func newCauseList(r *store.Report, at place, now clock) (l causeList) {
	var chosen []publisher.Cluster
	for i, list := range lists {
		clusters := slices.DeleteFunc(slices.Clone(r.Clusters), func(c publisher.Cluster) bool { return !list.holds(c.Outcome) })
		to := at
		to.list, to.page = i, 0
		l.Lists = append(l.Lists, link{list.label + " (" + number(len(clusters)) + ")", to.href() + "#causes", i == at.list})
		if i == at.list {
			chosen, l.None = clusters, list.none
		}
	}
	var shown []publisher.Cluster
	shown, l.Pager = paginate(chosen, at, "#causes")
	for i, c := range shown {
		n := min(len(c.Findings), shownFindings)
		row := cause{
			Cluster: c, Rank: l.Pager.First + i, Bar: shareOf(c.Count, chosen[0].Count),
			Lead: c.Findings[0], With: c.Findings[1:n], MoreFindings: len(c.Findings) - n,
		}
		for _, e := range slices.Backward(c.Examples) {
			row.Examples = append(row.Examples, newExample(e, now))
		}
		l.Rows = append(l.Rows, row)
	}
	return l
}

func (c cause) Emoji() string { return emoji(cmp.Or(c.Lead.Cause.Emoji, compare.ValueCause.Emoji)) }

// Title is what the terminal and the log call the cause, less its emoji.
func (c cause) Title() string {
	lead := c.Lead
	lead.Cause.Emoji = cmp.Or(lead.Cause.Emoji, compare.ValueCause.Emoji)
	return text(strings.TrimPrefix(lead.String(), lead.Cause.Emoji+" "))
}

func newExample(e publisher.Example, c clock) example {
	n := min(len(e.Differences), shownDifferences)
	shown := example{clock: c, Example: e, More: len(e.Differences) - n}
	for _, d := range e.Differences[:n] {
		shown.Pairs = append(shown.Pairs, pair{d, sides(d)})
	}
	return shown
}

func sides(d publisher.Difference) [2]side {
	a, b := text(d.Control), text(d.Candidate)
	prefix := wordStart(a, b, render.CommonPrefix(a, b))
	suffix := commonSuffix(a[prefix:], b[prefix:])
	split := func(label, s string) side {
		return side{Label: label, Before: s[:prefix], Differs: s[prefix : len(s)-suffix], After: s[len(s)-suffix:]}
	}
	control, candidate := split("Control", a), split("Candidate", b)
	switch d.Kind {
	case compare.Missing:
		candidate.Absent = "missing"
	case compare.Extra:
		control.Absent = "not there"
	case compare.Panicked:
		control.Absent = "did not panic"
	}
	return [2]side{control, candidate}
}

// The mark covers whole words and numbers: 1200 against 1300 does not differ by 2 against 3.
func inWord(r rune) bool {
	return strings.ContainsRune(`_-.\`, r) || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

func startsWord(s string) bool { return s != "" && inWord(rune(s[0])) }

func wordStart(a, b string, i int) int {
	if startsWord(a[i:]) || startsWord(b[i:]) {
		return len(strings.TrimRightFunc(a[:i], inWord))
	}
	return i
}

func commonSuffix(a, b string) int {
	n := 0
	for n < len(a) && n < len(b) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	for n > 0 && !utf8.RuneStart(a[len(a)-n]) {
		n--
	}
	endsWord := func(s string) bool { return len(s) > n && startsWord(s[len(s)-n-1:]) }
	if endsWord(a) || endsWord(b) {
		return len(strings.TrimLeftFunc(a[len(a)-n:], inWord))
	}
	return n
}
