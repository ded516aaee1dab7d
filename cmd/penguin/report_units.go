package main

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/width"

	"github.com/penguin/penguin/internal/figure"
)

const (
	oneDay     = 24 * time.Hour
	timeLayout = "2006-01-02 15:04"
)

func tally(n uint64) string { return figure.Grouped(n) }

func share(part, whole uint64) string {
	if whole == 0 {
		return "-"
	}
	return figure.Percent(float64(part) / float64(whole))
}

func latency(d time.Duration) string { return figure.Duration(d).String() }

func times(candidate, control time.Duration) string {
	if control <= 0 {
		return "-"
	}
	return figure.Significant(float64(candidate)/float64(control), 3) + "×"
}

// moment is in UTC, as the store's days are.
func moment(t time.Time) string { return t.UTC().Format(timeLayout) }

func between(first, last time.Time) string {
	from, to := moment(first), moment(last)
	if from == to {
		return from
	}
	return from + " to " + strings.TrimPrefix(to, from[:len(time.DateOnly)+1])
}

func ago(t time.Time) string { return humanize.Time(t) }

var (
	periodTerm  = regexp.MustCompile(`^(\d+(?:\.\d+)?) *(\pL+) *`)
	periodUnits = map[string]time.Duration{
		"s": time.Second, "sec": time.Second, "second": time.Second, "m": time.Minute, "min": time.Minute, "minute": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hour": time.Hour, "d": oneDay, "day": oneDay, "w": 7 * oneDay, "week": 7 * oneDay, "y": 365 * oneDay, "year": 365 * oneDay,
	}
	dateLayouts = []string{"2006-1-2", "2006-1-2 15:04", "2006-1-2T15:04", "2006-1-2 15:04:05", "2006-1-2T15:04:05", time.RFC3339}
)

// parsePeriod reads a long duration. It refuses a bare number, which might be
// seconds or days, and 3M, which might be minutes or months.
func parsePeriod(text string) (time.Duration, error) {
	errForm := errors.New("want a time above zero with its unit, such as 30m, 12h, 7d or 2w")
	var sum float64
	for text = width.Fold.String(text); text != ""; {
		term := periodTerm.FindStringSubmatch(text)
		if term == nil || term[2] == "M" {
			return 0, errForm
		}
		name := strings.ToLower(term[2])
		if len(name) > 2 {
			name = strings.TrimSuffix(name, "s")
		}
		n, err := strconv.ParseFloat(term[1], 64)
		if err != nil || periodUnits[name] == 0 {
			return 0, errForm
		}
		sum, text = sum+n*float64(periodUnits[name]), text[len(term[0]):]
	}
	if sum < 1 || sum >= math.MaxInt64 {
		return 0, errForm
	}
	return time.Duration(sum), nil
}

// parseDate reads a date or a time, in UTC unless it has an offset.
func parseDate(text string) (time.Time, error) {
	text = strings.ReplaceAll(strings.TrimSuffix(strings.ToUpper(width.Fold.String(text)), " UTC"), "/", "-")
	for _, layout := range dateLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	return time.Time{}, errors.New("want a date such as 2026-03-31 or '2026-03-31 18:00', which are UTC, or 2026-03-31T18:00:00+09:00")
}

// parseSince reads a date, or how long ago.
func parseSince(text string) (time.Time, error) {
	if d, err := parsePeriod(strings.TrimSuffix(text, " ago")); err == nil {
		return time.Now().Add(-d), nil
	}
	t, err := parseDate(text)
	if err != nil || t.After(time.Now()) {
		return t, errors.New("want how long ago, such as 12h or 7d, or a past date in UTC, such as 2026-03-31")
	}
	return t, nil
}
