package dashboard

import (
	"math"
	"time"

	"github.com/penguin/penguin/internal/figure"
)

const (
	mostColumns   = 100
	fewestColumns = 8
	mostTicks     = 8
)

// rungs are the lengths of time that a column, or the gap between two labels, can have.
var rungs = []time.Duration{
	time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 15 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour, day, 2 * day, 7 * day,
}

// rung returns the shortest multiple of step that cuts length into at most n parts.
func rung(length, step time.Duration, n int) time.Duration {
	for _, r := range rungs {
		if r%step == 0 && length/r < time.Duration(n) {
			return r
		}
	}
	r := 14 * day
	for length/r >= time.Duration(n) {
		r *= 2
	}
	return r
}

// start is where the period's first column begins, so that it is a whole one.
func (p period) start(now time.Time) time.Time {
	if p.length == 0 {
		return time.Time{}
	}
	return now.Add(-p.length).Truncate(rung(p.length, p.step, mostColumns))
}

// A timeAxis is a row of columns of one width.
type timeAxis struct {
	from    time.Time
	width   time.Duration
	columns int
}

// newTimeAxis covers first to last with columns that hold whole steps of a trend.
func newTimeAxis(first, last time.Time, step time.Duration, zone *time.Location) timeAxis {
	width := rung(last.Sub(first), step, mostColumns)
	if width >= day {
		zone = time.UTC // the store's days are
	}
	first, last = first.Truncate(width), last.Truncate(width)
	columns := max(int(last.Sub(first)/width)+1, fewestColumns)
	return timeAxis{last.Add(-time.Duration(columns-1) * width).In(zone), width, columns}
}

func (a timeAxis) start(column int) time.Time { return a.from.Add(time.Duration(column) * a.width) }
func (a timeAxis) column(t time.Time) int     { return int(t.Sub(a.from) / a.width) }
func (a timeAxis) length() time.Duration      { return time.Duration(a.columns) * a.width }

func (a timeAxis) at(t time.Time) share {
	return min(max(shareOf(t.Sub(a.from), a.length()), 0), 1)
}

func (a timeAxis) label(column int) string {
	if a.width >= day {
		return a.start(column).Format("Mon 2 Jan 2006")
	}
	return a.start(column).Format("Mon 2 Jan, 15:04")
}

// A tick is a label on an axis. Minor ones are left out on a narrow screen.
type tick struct {
	At    share
	Label string
	Minor bool
}

// ticks fall on round times of the wall clock, whatever daylight saving does to it.
func (a timeAxis) ticks() (ticks []tick) {
	gap := rung(a.length(), a.width, mostTicks)
	wall := func(t time.Time, zone *time.Location) time.Time {
		return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), 0, 0, zone)
	}
	end := wall(a.start(a.columns), time.UTC)
	for w := wall(a.from, time.UTC).Truncate(gap); w.Before(end); w = w.Add(gap) {
		t := wall(w, a.from.Location())
		label := t.Format("15:04")
		if label == "00:00" || gap >= day {
			label = t.Format("2 Jan")
		}
		if at := a.at(t); at > 0.02 && at < 0.96 {
			ticks = append(ticks, tick{at, label, len(ticks)%2 == 1})
		}
	}
	return ticks
}

// valueAxis returns a round top at or above most, and about n gridlines up to it.
func valueAxis(most float64, n int, label func(float64) string) (top float64, ticks []tick) {
	unit := math.Pow(10, math.Floor(math.Log10(most/float64(n))))
	gap := 10 * unit
	for _, factor := range []float64{5, 2, 1} {
		if factor*unit*float64(n) >= most {
			gap = factor * unit
		}
	}
	lines := int(math.Ceil(most/gap - 1e-9))
	for i := range lines + 1 {
		ticks = append(ticks, tick{At: 1 - shareOf(i, lines), Label: label(float64(i) * gap)})
	}
	return float64(lines) * gap, ticks
}

// compact keeps an axis's labels short: 1.5k, 20M.
func compact(x float64) string {
	suffix := ""
	for _, next := range []string{"k", "M", "G", "T"} {
		if x >= 1000 {
			x, suffix = x/1000, next
		}
	}
	return figure.Significant(x, 3) + suffix
}
