package sampler

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // scratch containers have no zone files
	"unicode"
)

const weekend weekdays = 1<<time.Saturday | 1<<time.Sunday

var dayGroups = map[string]weekdays{
	"weekday": everyDay &^ weekend, "weekdays": everyDay &^ weekend, "平日": everyDay &^ weekend,
	"weekend": weekend, "weekends": weekend,
	"daily": everyDay, "everyday": everyDay, "every day": everyDay, "always": everyDay,
	"24/7": everyDay, "24x7": everyDay, "毎日": everyDay,
}

// weekday reads a day's name, or any beginning of it that no other day has.
func weekday(token string) (time.Weekday, bool) {
	if token == "" || token == "s" || token == "t" {
		return 0, false
	}
	for d, japanese := range [...]string{"日曜日", "月曜日", "火曜日", "水曜日", "木曜日", "金曜日", "土曜日"} {
		plural := strings.ToLower(time.Weekday(d).String()) + "s"
		if strings.HasPrefix(plural, token) || strings.HasPrefix(japanese, token) {
			return time.Weekday(d), true
		}
	}
	return time.Wednesday, token == "weds"
}

func isClock(token string) bool {
	return token == "noon" || token == "midnight" || token != "" && token[0] >= '0' && token[0] <= '9'
}

// A clock is a time of day, with what its spelling says of the clock meant.
type clock struct {
	seconds  int
	meridiem bool // am or pm was given
	certain  bool // it has one reading: 17, 09:00, 5pm, noon
	bare     bool // only an hour was given
}

var clockForm = lazyRegexp(`^(\d\d?)(?:[:.h時]?([0-5]\d)(?::([0-5]\d))?)?[h時分]? *(?:([ap])\.?m)?$`)

func readClock(token string) (clock, error) {
	switch token {
	case "noon":
		return clock{seconds: secondsPerDay / 2, certain: true}, nil
	case "midnight":
		return clock{certain: true}, nil
	}
	if m := clockForm().FindStringSubmatch(token); m != nil {
		hour := digits(m[1])
		c := clock{meridiem: m[4] != "", certain: m[4] != "" || m[1][0] == '0' || hour > 12, bare: token == m[1]}
		fits := !c.meridiem || hour >= 1 && hour <= 12
		if c.meridiem {
			hour %= 12
		}
		if m[4] == "p" {
			hour += 12
		}
		if c.seconds = hour*3600 + digits(m[2])*60 + digits(m[3]); fits && c.seconds <= secondsPerDay {
			return c, nil
		}
	}
	return clock{}, fmt.Errorf("%.40q is not a time of day; write one from 00:00 to 24:00, or such as 5:30pm", token)
}

// digits reads a few digits that a pattern has matched. None is 0.
func digits(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func readHours(startText, endText string) (hours, error) {
	start, err := readClock(startText)
	if err != nil {
		return hours{}, err
	}
	end, err := readClock(endText)
	if err != nil {
		return hours{}, err
	}
	// An end such as 5 or 5:00 is a night on a 24-hour clock, or an afternoon on a 12-hour one.
	const afternoon = 13 * 3600
	mayBeAfternoon := !end.certain && end.seconds < start.seconds && start.seconds < afternoon
	halfMarked := start.meridiem && !end.certain || end.meridiem && !start.certain
	if mayBeAfternoon || halfMarked || start.bare && end.bare && !start.certain && !end.certain {
		return hours{}, fmt.Errorf("%s-%s is ambiguous, since it may be on a 12-hour or a 24-hour clock; give both ends am or pm (9am-5pm), or two-digit hours (09:00-17:00)", startText, endText)
	}
	h := hours{start.seconds, end.seconds}
	if start.seconds == end.seconds {
		return hours{}, fmt.Errorf("%s-%s is ambiguous, since it may be no time or 24 hours; for a whole day write 00:00-24:00", startText, endText)
	}
	if h.end == 0 {
		h.end = secondsPerDay
	}
	if start.seconds == secondsPerDay {
		return hours{}, fmt.Errorf("a start at %s is ambiguous, since it falls on the next day; name that day and start at 00:00", startText)
	}
	return h, nil
}

var dateForm = lazyRegexp(`^\d+(?:[-/.]\d+[-/.]|/)\d+$`)

func isDate(token string) bool { return dateForm().MatchString(token) }

func readDate(token string) (time.Time, error) {
	date, err := time.Parse("2006-1-2", strings.NewReplacer("/", "-", ".", "-").Replace(token))
	switch {
	case err == nil:
		return date, nil
	case isDate(token) && strings.IndexAny(token, "-/.") < 4:
		return date, fmt.Errorf("the date %s is ambiguous, since the day or the month may come first; write year-month-day, as in 2027-01-31", token)
	default:
		return date, fmt.Errorf("%.40q is not a date; after except, write dates such as 2027-01-31", token)
	}
}

var (
	offsetForm = lazyRegexp(`^(?:utc|gmt)? *([-+]) *(\d\d?)(?::?([0-5]\d))?$`)

	// Only abbreviations that name one place, and one without daylight saving.
	zoneAliases = map[string]string{
		"utc": "UTC", "gmt": "UTC", "z": "UTC", "local": "Local",
		"jst": "Asia/Tokyo", "kst": "Asia/Seoul", "hkt": "Asia/Hong_Kong", "sgt": "Asia/Singapore",
	}
	abbreviationForm = lazyRegexp(`^(?:[ecmp]t|[a-z]{1,2}[sd]t|[cemw]et|[cew]at|msk)$`)
)

func readZone(token string) (*time.Location, error) {
	if m := offsetForm().FindStringSubmatch(token); m != nil && digits(m[2]) <= 14 {
		offset := digits(m[2])*3600 + digits(m[3])*60
		name := "UTC" + m[1] + clockText(offset)
		if m[1] == "-" {
			offset = -offset
		}
		return time.FixedZone(name, offset), nil
	}
	if name, ok := zoneAliases[token]; ok {
		return time.LoadLocation(name)
	}
	if abbreviationForm().MatchString(token) {
		return nil, fmt.Errorf("the zone %s is ambiguous, since abbreviations are shared between countries and leave daylight saving open; write a place such as America/Chicago or an offset such as UTC-06:00", strings.ToUpper(token))
	}
	for _, name := range []string{zoneCase(token), token} {
		if zone, err := time.LoadLocation(name); err == nil {
			return zone, nil
		}
	}
	return nil, fmt.Errorf("%.40q is not a day (Mon), hours (09:00-17:00) or a zone (America/New_York, UTC+09:00); a name goes before =", token)
}

// zoneCase spells a name as the zone database nearly always does.
func zoneCase(name string) string {
	previous := '/'
	name = strings.Map(func(r rune) rune {
		startsWord := !unicode.IsLetter(previous)
		if previous = r; startsWord {
			return unicode.ToUpper(r)
		}
		return unicode.ToLower(r)
	}, name)
	return strings.NewReplacer("Us/", "US/", "/Utc", "/UTC", "/Gmt", "/GMT", "_Of_", "_of_", "_Es_", "_es_", "-Au-", "-au-").Replace(name)
}
