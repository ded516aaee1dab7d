package main

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/prometheus/common/model"
	"golang.org/x/text/width"
)

const (
	oneDay     = 24 * time.Hour
	timeLayout = "2006-01-02 15:04"
)

func tally(n uint64) string { return humanize.Comma(int64(n)) }

// share never rounds some to none, nor most to all.
func share(part, whole uint64) string {
	if whole == 0 {
		return "-"
	}
	return percentage(float64(part) / float64(whole))
}

func percentage(fraction float64) string {
	if fraction > 0.999 && fraction < 1 {
		return "99.9%"
	}
	return significant(100*fraction) + "%"
}

// significant keeps three digits, and uses no exponent.
func significant(x float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func latency(d time.Duration) string {
	return d.Round(time.Duration(max(math.Pow10(len(strconv.FormatInt(int64(d), 10))-3), 1))).String()
}

func times(candidate, control time.Duration) string {
	if control <= 0 {
		return "-"
	}
	return significant(float64(candidate)/float64(control)) + "×"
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
	unitWord   = regexp.MustCompile(`(s)ec(?:ond)?s?|(m)in(?:ute)?s?|(h)(?:ou)?rs?|(d)ays?|(w)eeks?|(y)ears?|\s+`)
	dateLayout = []string{"2006-1-2", "2006-1-2 15:04", "2006-1-2T15:04", "2006-1-2 15:04:05", "2006-1-2T15:04:05", time.RFC3339}
)

// parsePeriod reads a long duration. A bare number is refused, as it might be seconds or days.
func parsePeriod(text string) (time.Duration, error) {
	text = unitWord.ReplaceAllString(strings.ToLower(width.Fold.String(text)), "$1$2$3$4$5$6")
	d, err := time.ParseDuration(text)
	if err != nil {
		long, _ := model.ParseDuration(text)
		d = time.Duration(long)
	}
	if d <= 0 {
		return 0, errors.New("want a time above zero with its unit, such as 30m, 12h, 7d or 2w")
	}
	return d, nil
}

// parseDate reads a date or a time, in UTC unless it has an offset.
func parseDate(text string) (time.Time, error) {
	text = strings.ReplaceAll(strings.TrimSuffix(strings.ToUpper(width.Fold.String(text)), " UTC"), "/", "-")
	for _, layout := range dateLayout {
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
