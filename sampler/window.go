package sampler

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const secondsPerDay = 24 * 60 * 60

// A Window is a weekly schedule in one time zone, less some dates. As a Sampler
// it admits the calls made inside it. Make one with [ParseWindow]. A Window
// never changes, and may be copied. The zero Window contains no time.
type Window struct {
	name    string
	clauses []clause
	zone    *time.Location
	except  []dateRange
}

// A clause is some hours on some days.
type clause struct {
	days  weekdays
	hours []hours
}

// weekdays has bit d set for each time.Weekday d.
type weekdays uint8

const everyDay weekdays = 1<<7 - 1

func (w weekdays) has(d time.Weekday) bool { return w>>(d%7)&1 != 0 }

// hours runs from start up to end, in seconds on the wall clock. An end before
// the start is on the next day.
type hours struct{ start, end int }

var allDay = hours{0, secondsPerDay}

// dateRange includes both ends, which are midnights in UTC.
type dateRange struct{ first, last time.Time }

// Contains reports whether the wall clock in w's zone shows a time inside w at
// the instant t. Starts are inside and ends are not. Hours that pass midnight
// belong to the day on which they start. No instant on a date that is left out
// is inside.
func (w Window) Contains(t time.Time) bool {
	if len(w.clauses) == 0 {
		return false
	}
	// Reading the wall clock, and never adding durations to a midnight, keeps
	// days of 23 and 25 hours right.
	_, offset := t.In(w.zone).Zone()
	wall := time.Unix(t.Unix()+int64(offset), 0).UTC()
	hour, minute, second := wall.Clock()
	now := hour*3600 + minute*60 + second
	if !w.scheduled(wall.Weekday(), now) {
		return false
	}
	date := wall.Add(-time.Duration(now) * time.Second)
	return !slices.ContainsFunc(w.except, func(r dateRange) bool { return !date.Before(r.first) && !date.After(r.last) })
}

func (w Window) scheduled(today time.Weekday, now int) bool {
	yesterday := today + 6
	for _, c := range w.clauses {
		for _, h := range c.hours {
			overnight := h.end < h.start
			if c.days.has(today) && now >= h.start && (overnight || now < h.end) ||
				c.days.has(yesterday) && overnight && now < h.end {
				return true
			}
		}
	}
	return false
}

// Sample implements [Sampler].
func (w Window) Sample(Call) Decision {
	if w.Contains(time.Now()) {
		return Decision{Window: w.name}
	}
	return Decision{Skip: SkipWindow}
}

// Probability returns 1 while w is open, and 0 otherwise.
func (w Window) Probability() float64 {
	if w.Contains(time.Now()) {
		return 1
	}
	return 0
}

// Name returns the name that labels the results sampled in w, or "".
func (w Window) Name() string { return w.name }

// WindowNames returns w's name, if it has one.
func (w Window) WindowNames() []string {
	if w.name == "" {
		return nil
	}
	return []string{w.name}
}

// String returns w in the standard spelling, which [ParseWindow] reads back.
func (w Window) String() string {
	text := "never"
	if len(w.clauses) > 0 {
		text = join(w.clauses, "; ")
	}
	if w.name != "" {
		text = w.name + "=" + text
	}
	if w.zone != nil && w.zone != time.Local {
		text += " " + w.zone.String()
	}
	if len(w.except) > 0 {
		text += " except " + join(w.except, ",")
	}
	return text
}

// MarshalText returns the same as String.
func (w Window) MarshalText() ([]byte, error) { return []byte(w.String()), nil }

// UnmarshalText replaces w with the result of [ParseWindow].
func (w *Window) UnmarshalText(text []byte) error {
	parsed, err := ParseWindow(string(text))
	if err == nil {
		*w = parsed
	}
	return err
}

func join[T fmt.Stringer](items []T, separator string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return strings.Join(texts, separator)
}

func (c clause) String() string {
	if len(c.hours) == 1 && c.hours[0] == allDay {
		return c.days.String()
	}
	return c.days.String() + " " + join(c.hours, ",")
}

func (w weekdays) String() string {
	if w == everyDay {
		return "daily"
	}
	var runs []string
	for d := time.Monday; d <= 7; d++ { // Sunday comes last
		if !w.has(d) {
			continue
		}
		run := (d % 7).String()[:3]
		if d <= 5 && w.has(d+1) && w.has(d+2) {
			for d < 7 && w.has(d+1) {
				d++
			}
			run += "-" + (d % 7).String()[:3]
		}
		runs = append(runs, run)
	}
	return strings.Join(runs, ",")
}

func (h hours) String() string { return clockText(h.start) + "-" + clockText(h.end) }

func clockText(seconds int) string {
	return strings.TrimSuffix(fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60), ":00")
}

func (r dateRange) String() string {
	if r.first.Equal(r.last) {
		return r.first.Format(time.DateOnly)
	}
	return r.first.Format(time.DateOnly) + ".." + r.last.Format(time.DateOnly)
}
