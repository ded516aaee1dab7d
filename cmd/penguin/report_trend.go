package main

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/store"
	"github.com/penguin/penguin/sampler/ramp"
)

const (
	trendRows = 16
	trendBar  = 12 // characters
)

// trendSteps are the lengths that a row may have. Weeks begin on Monday, as time.Truncate has it.
var trendSteps = []struct {
	length time.Duration
	name   string
}{
	{time.Minute, "minute"}, {5 * time.Minute, "5 minutes"}, {15 * time.Minute, "15 minutes"},
	{time.Hour, "hour"}, {3 * time.Hour, "3 hours"}, {6 * time.Hour, "6 hours"},
	{oneDay, "day"}, {7 * oneDay, "week"}, {14 * oneDay, "2 weeks"}, {28 * oneDay, "4 weeks"},
}

// fold adds up a trend's buckets into few rows. Quiet stretches keep theirs, so that gaps show.
func fold(trend store.Trend) (rows []store.Bucket, length time.Duration, name string) {
	from, to := trend.Buckets[0].Start, trend.Buckets[len(trend.Buckets)-1].Start
	for _, step := range trendSteps {
		length, name = step.length, step.name
		if length >= trend.Step && to.Truncate(length).Sub(from.Truncate(length))/length < trendRows {
			break
		}
	}
	rest := trend.Buckets
	for start := from.Truncate(length); len(rest) > 0; start = start.Add(length) {
		n, _ := slices.BinarySearchFunc(rest, start.Add(length), func(b store.Bucket, end time.Time) int { return b.Start.Compare(end) })
		sum := store.Trend{Buckets: rest[:n]}.Sum()
		sum.Start, sum.Versions = start, nil
		for _, b := range rest[:n] {
			sum.Versions = append(sum.Versions, b.Versions...) // in the order they ran
		}
		rows, rest = append(rows, sum), rest[n:]
	}
	return rows, length, name
}

func penguinsIn(b store.Bucket) (penguins, judged uint64) {
	for outcome, n := range b.Outcomes {
		if outcome.Penguin() {
			penguins += n
		}
		if outcome != publisher.Inconclusive {
			judged += n
		}
	}
	return penguins, judged
}

func rateIn(b store.Bucket) float64 {
	penguins, judged := penguinsIn(b)
	return float64(penguins) / float64(max(judged, 1))
}

func (p reportPage) trend() {
	if len(p.Trend.Buckets) == 0 {
		return
	}
	buckets, length, name := fold(p.Trend)
	layout := timeLayout
	if length >= oneDay {
		layout = time.DateOnly
	}
	worst := rateIn(slices.MaxFunc(buckets, func(a, b store.Bucket) int { return cmp.Compare(rateIn(a), rateIn(b)) }))
	var rows []row
	seen := map[string]bool{}
	for _, b := range buckets {
		penguins, judged := penguinsIn(b)
		remarks := slices.Concat(newVersions(b, seen), p.rampMoves(b.Start, b.Start.Add(length)), p.leadingCause(b))
		rows = append(rows, rowOf(b.Start.UTC().Format(layout), tally(judged), tally(penguins), share(penguins, judged), bar(rateIn(b), worst), joinPhrases(remarks, ", ")))
	}
	p.heading("Trend by " + name + ", all versions")
	p.table([]string{"From (UTC)", ">Judged", ">Penguins", ">Rate", "", "Notes"}, rows)
}

// bar shows at least a sliver for any rate above zero.
func bar(rate, worst float64) phrase {
	if rate == 0 {
		return nil
	}
	eighths := int(math.Ceil(rate / worst * trendBar * 8))
	return say(strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]).in(red)
}

func newVersions(b store.Bucket, seen map[string]bool) []phrase {
	var names []phrase
	for _, version := range b.Versions {
		if !seen[version] {
			seen[version], names = true, append(names, verbatim(version))
		}
	}
	if len(names) > 2 {
		return []phrase{say(names[0], " to ", names[len(names)-1])}
	}
	return names
}

func (p reportPage) rampMoves(from, to time.Time) []phrase {
	if p.Ramp == nil {
		return nil
	}
	var last phrase
	for _, c := range p.Ramp.Changes {
		if !c.Time.Before(from) && c.Time.Before(to) {
			if last = say("ramp ", ramp.Step{Probability: c.To.Probability}); c.By == ramp.ByGuard {
				last = say(last, " by guard").in(yellow)
			}
		}
	}
	if last == nil {
		return nil
	}
	return []phrase{last}
}

func (p reportPage) leadingCause(b store.Bucket) []phrase {
	names := slices.Sorted(maps.Keys(b.Causes))
	if len(names) == 0 {
		return nil
	}
	name := slices.MaxFunc(names, func(x, y string) int { return cmp.Compare(b.Causes[x], b.Causes[y]) })
	return []phrase{say(verbatim(strings.TrimSpace(p.Emoji[name]+" "+name)), " ×", tally(b.Causes[name]))}
}
