package dashboard

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/penguin/penguin/internal/figure"
	"github.com/penguin/penguin/internal/render"
	"github.com/penguin/penguin/sampler/ramp"
)

const (
	longestText  = 2000
	longestStack = 60 // lines
)

// text spells out what a browser would hide or obey, such as a right-to-left
// override. Escaping for HTML is the template's job.
func text(v any) string { return render.Line(fmt.Sprint(v), longestText) }

func name(s string) string { return text(cmp.Or(s, "(unnamed)")) }

// words turns an identifier such as not_ready into prose.
func words(v any) string { return strings.ReplaceAll(text(v), "_", " ") }

func sentence(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + s[size:]
}

func stack(s string) string {
	lines := strings.SplitN(strings.TrimSpace(s), "\n", longestStack+1)
	if len(lines) > longestStack {
		lines[longestStack] = "…"
	}
	for i, line := range lines {
		lines[i] = text(strings.ReplaceAll(line, "\t", "    "))
	}
	return strings.Join(lines, "\n")
}

var emojiGlue = strings.NewReplacer("\u200d", "", "\ufe0f", "")

// emoji is text, but for the invisible characters that hold an emoji together.
func emoji(s string) string {
	if bare := emojiGlue.Replace(s); text(bare) == bare {
		return s
	}
	return text(s)
}

// number takes an integer of any type, as templates have them.
func number(n any) string { return figure.Grouped(unsigned(n)) }

func count(n any, noun string) string { return figure.Count(unsigned(n), noun) }

func unsigned(n any) uint64 { return reflect.ValueOf(n).Convert(reflect.TypeFor[uint64]()).Uint() }

// rate is a dash without judged runs, where 0% would look like good news.
func rate(r ramp.Runs) string {
	if r.Judged() == 0 {
		return "–"
	}
	return figure.Percent(r.Rate())
}

// odds is a step without its window.
func odds(s ramp.Step) string { return ramp.Step{Probability: s.Probability}.String() }

func duration(d time.Duration) string {
	unit, symbol := time.Nanosecond, "ns"
	switch {
	case d >= 2*time.Hour:
		unit, symbol = time.Hour, "h"
	case d >= 2*time.Minute:
		unit, symbol = time.Minute, "min"
	case d >= time.Second:
		unit, symbol = time.Second, "s"
	case d >= time.Millisecond:
		unit, symbol = time.Millisecond, "ms"
	case d >= time.Microsecond:
		unit, symbol = time.Microsecond, "µs"
	}
	return figure.Significant(float64(d)/float64(unit), 3) + "\u00a0" + symbol
}

// ratio is the candidate's time as a multiple of the control's.
func ratio(control, candidate time.Duration) string {
	if control <= 0 {
		return "–"
	}
	return figure.Significant(float64(candidate)/float64(control), 2) + "×"
}

// span names a length of time in its largest whole unit.
func span(d time.Duration) string {
	switch {
	case d >= day:
		return count(d/day, "day")
	case d >= time.Hour:
		return count(d/time.Hour, "hour")
	}
	return count(d/time.Minute, "minute")
}

// A clock writes times as the reader of one page sees them.
type clock struct{ Now time.Time }

func (c clock) When(t time.Time) string {
	if t = t.In(c.Now.Location()); t.Year() != c.Now.Year() {
		return t.Format("2 Jan 2006, 15:04")
	}
	return t.Format("2 Jan, 15:04")
}

func (c clock) Ago(t time.Time) string {
	switch d := c.Now.Sub(t); {
	case t.IsZero():
		return "never"
	case d < time.Minute:
		return "just now"
	default:
		return span(d) + " ago"
	}
}

// Silent reports whether t is so long ago that the job may have stopped.
func (c clock) Silent(t time.Time) bool { return c.Now.Sub(t) > day }

// A share is a length in a chart, of the whole width or height. Charts drawn in
// percentages fit any screen while their text keeps its size.
type share float64

func (s share) String() string {
	return strconv.FormatFloat(math.Round(float64(s)*1e4)/100, 'f', -1, 64) + "%"
}

func shareOf[N ~uint64 | ~int | ~int64 | ~float64](part, whole N) share {
	if whole == 0 {
		return 0
	}
	return share(float64(part) / float64(whole))
}
