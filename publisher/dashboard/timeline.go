package dashboard

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/penguin/penguin/internal/figure"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/store"
	"github.com/penguin/penguin/sampler/ramp"
)

// colours is how many causes a chart tells apart; the style sheet has one more, for the rest.
const colours = 7

// A timeline is the chart of penguins over time: counts by cause, the rate, and
// the ramp's steps and the versions on the same axis.
type timeline struct {
	Unit, Range           string // what a column stands for, and all of them
	Runs                  ramp.Runs
	Series                []series
	Columns               []column // those with results
	Ticks                 []tick
	CountTicks, RateTicks []tick
	RatePath              string // in a box of 1 by 1
	Limit                 share  // on the rate's axis
	Steps, Versions       []stretch
}

type series struct {
	Label  string
	Colour int
	Count  uint64
}

type column struct {
	Label, Causes  string
	Runs           ramp.Runs
	X, Width       share
	BarX, BarWidth share
	Middle, Rate   share
	Blocks         []block

	index  int
	counts []uint64 // for each series
}

type block struct {
	Y, Height share
	Colour    int
}

// Clean tells a column without penguins from one without evidence.
func (c column) Clean() bool { return c.Runs.Judged() > 0 && c.Runs.Penguins() == 0 }

func (t *timeline) HasClean() bool { return slices.ContainsFunc(t.Columns, column.Clean) }

// newTimeline returns nil if the period has no results.
func newTimeline(r *store.Report, p period, c clock) *timeline {
	buckets := r.Trend.Buckets
	if len(buckets) == 0 {
		return nil
	}
	first, last := buckets[0].Start, buckets[len(buckets)-1].Start
	if p.length > 0 {
		first, last = p.start(c.Now), slices.MaxFunc([]time.Time{last, c.Now}, time.Time.Compare)
	}
	axis := newTimeAxis(first, last, r.Trend.Step, c.Now.Location())
	t := &timeline{
		Unit:  strings.TrimPrefix(span(axis.width), "1 "),
		Range: axis.label(0) + " to " + axis.label(axis.columns-1) + " " + axis.from.Format("MST"),
		Ticks: axis.ticks(), Steps: rampStretches(r, axis, c), Versions: versionStretches(r, axis, c),
	}
	seriesOf := t.rankCauses(r)
	for _, b := range buckets {
		if i := axis.column(b.Start); len(t.Columns) == 0 || t.Columns[len(t.Columns)-1].index != i {
			t.Columns = append(t.Columns, column{index: i, Label: axis.label(i), counts: make([]uint64, len(t.Series))})
		}
		col := &t.Columns[len(t.Columns)-1]
		col.Runs.Add(runsOf(b))
		t.Runs.Add(runsOf(b))
		for cause, n := range causesOf(b) {
			col.counts[seriesOf[cause]] += n
		}
	}
	t.drawCounts(axis)
	t.drawRate(r.Verdict.Limit)
	return t
}

func runsOf(b store.Bucket) ramp.Runs {
	o := b.Outcomes
	return ramp.Runs{
		Matches: o[publisher.Match], Phantoms: o[publisher.Phantom], Mismatches: o[publisher.Mismatch],
		Panics: o[publisher.Panic], Overruns: o[publisher.OverBudget], Inconclusive: o[publisher.Inconclusive],
	}
}

// causesOf adds to a bucket's causes, under "", the penguins that were published without one.
func causesOf(b store.Bucket) map[string]uint64 {
	causes := map[string]uint64{"": runsOf(b).Penguins()}
	for cause, n := range b.Causes {
		causes[cause] = n
		causes[""] -= min(n, causes[""])
	}
	maps.DeleteFunc(causes, func(_ string, n uint64) bool { return n == 0 })
	return causes
}

// rankCauses makes a series of each of the commonest causes, and one of the rest.
func (t *timeline) rankCauses(r *store.Report) (seriesOf map[string]int) {
	totals := map[string]uint64{}
	for _, b := range r.Trend.Buckets {
		for cause, n := range causesOf(b) {
			totals[cause] += n
		}
	}
	ranked := slices.SortedFunc(maps.Keys(totals), func(a, b string) int {
		return cmp.Or(cmp.Compare(totals[b], totals[a]), cmp.Compare(a, b))
	})
	seriesOf = map[string]int{}
	var rest []string
	for _, cause := range ranked {
		if cause == "" || len(t.Series) == colours {
			rest = append(rest, cause)
			continue
		}
		seriesOf[cause] = len(t.Series)
		t.Series = append(t.Series, series{strings.TrimSpace(emoji(r.Emoji[cause]) + " " + words(cause)), len(t.Series), totals[cause]})
	}
	if len(rest) > 0 {
		other := series{Label: "other causes", Colour: colours}
		for _, cause := range rest {
			seriesOf[cause] = len(t.Series)
			other.Count += totals[cause]
		}
		t.Series = append(t.Series, other)
	}
	return seriesOf
}

func (t *timeline) drawCounts(axis timeAxis) {
	const gridlines = 4
	most := uint64(gridlines)
	for _, c := range t.Columns {
		most = max(most, c.Runs.Penguins())
	}
	var top float64
	top, t.CountTicks = valueAxis(float64(most), gridlines, compact)
	for i := range t.Columns {
		c := &t.Columns[i]
		c.X, c.Width = shareOf(c.index, axis.columns), shareOf(1, axis.columns)
		c.BarX, c.BarWidth, c.Middle = c.X+c.Width*0.12, c.Width*0.76, c.X+c.Width/2
		var causes []string
		y := share(1)
		for s, n := range c.counts {
			if n > 0 {
				height := shareOf(float64(n), top)
				y -= height
				c.Blocks = append(c.Blocks, block{y, height, t.Series[s].Colour})
				causes = append(causes, t.Series[s].Label+" "+number(n))
			}
		}
		c.Causes = strings.Join(causes, ", ")
		// Next to thousands, a few penguins must not look like none.
		if n := len(c.Blocks); n > 0 && y > 1-thinnest {
			c.Blocks = []block{{1 - thinnest, thinnest, slices.MaxFunc(c.Blocks, func(a, b block) int { return cmp.Compare(a.Height, b.Height) }).Colour}}
		}
	}
}

const thinnest share = 0.01

func (t *timeline) drawRate(limit float64) {
	most := limit
	for _, c := range t.Columns {
		most = max(most, c.Runs.Rate())
	}
	var top float64
	top, t.RateTicks = valueAxis(most, 2, figure.Percent)
	t.Limit = 1 - shareOf(limit, top)
	var path strings.Builder
	previous := -2
	for i := range t.Columns {
		c := &t.Columns[i]
		if c.Runs.Judged() == 0 {
			continue
		}
		c.Rate = 1 - shareOf(c.Runs.Rate(), top)
		command := 'M' // a gap in the results is a gap in the line
		if c.index == previous+1 {
			command = 'L'
		}
		fmt.Fprintf(&path, "%c%.4f %.4f", command, c.Middle, c.Rate)
		previous = c.index
	}
	t.RatePath = path.String()
}
