package sampler

import (
	"encoding/json"
	"go/build"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func mustWindow(t testing.TB, text string) Window {
	t.Helper()
	w, err := ParseWindow(text)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

var spellings = map[string][]string{
	"Mon-Fri 09:00-17:00": {
		"mon-fri 9:00-17:00", "MON–FRI 9:00–17:00", "Monday to Friday, 9am - 5pm", "weekdays 9-17", " Mon - Fri\t0900-1700\r\n",
		"Ｍｏｎ－Ｆｒｉ　９：００～１７：００", "月〜金 9時〜17時", "平日 9:00-17:00", "9:00-17:00 Mon-Fri", "Mon.-Fri.: 9.00-17.00", "M-F 9h-17h",
		"\uFEFF\"Mon—Fri\u00a09\u202fAM−5\u202fp.m.\"", "mo,tues,weds,thurs,fri 09:00:00-17:00:00", "Mon..Fri from 9am until 17:00", "Mon-Fri 9-17 Local",
	},
	"Mon-Fri 09:00-17:00 Asia/Tokyo":       {"mon-fri 9:00-17:00 asia/tokyo", "Mon-Fri 9-17 (JST)", "ASIA/TOKYO Mon-Fri 9-17"},
	"Sat,Sun":                              {"sat, sun", "Sat/Sun", "weekends", "Sat-Sun", "Saturdays and Sundays", "土日", "Sun & Sat 0:00-24:00", "Sat,Sun all day"},
	"Mon,Fri-Sun":                          {"Fri-Mon"},
	"daily":                                {"always", "24/7", "every day", "Sun-Sat", "00:00-24:00"},
	"daily 18:00-24:00":                    {"18:00-24:00", "18:00-00:00", "6pm-midnight", "6pm-12am"},
	"daily 00:00-12:00":                    {"12am-12pm", "midnight-noon", "0-12"},
	"daily 09:00-05:00":                    {"09:00-05:00", "9am-5am"},
	"daily 09:30:15-11:00 UTC":             {"9:30:15-11:00 utc", "9:30:15-11:00Z"},
	"night=daily 22:00-06:00 US/Eastern":   {"night = 10pm-6am us/eastern", "night=22-6 US/Eastern"},
	"ピーク=Mon America/Port-au-Prince":       {"ピーク＝mon america/port-au-prince"},
	"Mon UTC+09:00":                        {"Mon UTC+9", "Mon +0900", "Mon GMT+09:00"},
	"Mon UTC-03:30":                        {"Mon utc−3:30"},
	"Mon 09:00-12:00,13:00-17:00; Sat,Sun": {"Mon 9:00-12:00 and 13:00-17:00, Sat, Sun", "Mon 9:00-12:00 13-17\r\nweekend"},
	"daily UTC except 2027-01-01,2027-04-29..2027-05-05": {
		"except 2027/1/1; 2027-04-29 to 2027-05-05 UTC", "daily UTC, except: 2027-01-01, 2027-04-29–2027-05-05",
	},
	"never": {"Never"},
}

func TestWindowsAreReadAsPeopleTypeThem(t *testing.T) {
	for want, texts := range spellings {
		for _, text := range append(texts, want) {
			if w, err := ParseWindow(text); err != nil || w.String() != want {
				t.Errorf("ParseWindow(%q) = %v, %v; want %s", text, w, err, want)
			}
		}
	}
}

var badWindows = map[string]string{
	"": "no days or hours", "Asia/Tokyo": "no days or hours", "9-5": "12-hour", "1-5": "12-hour", "9:00-5:00": "12-hour",
	"09:00-5:30": "12-hour", "9-5pm": "12-hour", "9am-5": "12-hour", "9:00-9:00": "no time or 24 hours", "24:00-06:00": "next day",
	"Mon CST": "CST is ambiguous", "Mon est": "EST is ambiguous", "Mon CEST": "CEST is ambiguous", "Mon Asia/Tokio": `"Asia/Tokio" is not`,
	"Mon UTC Asia/Tokyo": "two zones", "Mon UTC+25": "is not", "Mon UTC+5.5": "is not", "9:00-17:00 -05:00": "UTC-05:00",
	"Mon-Fry 9-17": `"fry"`, "Mon-": "not a day", "Mon-Mon": "ambiguous", "T 9-17": "two days", "daily Mon-Fri": "ambiguous",
	"Mon 9:00": "no end", "9:60-17:00": "not a time", "9:00-25:00": "not a time", "9am-17pm": "not a time", "9:5-17:00": "not a time",
	"Mon-Fri; 9:00-17:00": "which days", "9-17 Mon, Tue 13-18": "both sides", "day: Mon-Fri": "name goes before =",
	"Mon TZ=UTC": "not a name", "except 01/02/2027": "day or the month", "except 12/25": "year-month-day", "except 2027-02-30": "not a date",
	"except Wed": "not a date", "Mon except": "not a date", "except 2027-02-02..2027-02-01": "backwards", "2027-01-01": "write except",
	"not Mon": `"not"`, strings.Repeat("Mon,", 5000): "limit",
}

func TestBadWindowsGetAnErrorThatNamesTheCause(t *testing.T) {
	for text, want := range badWindows {
		if w, err := ParseWindow(text); err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 400 {
			t.Errorf("ParseWindow(%.40q) = %v, %v; want an error with %q", text, w, err, want)
		}
	}
}

func TestWindowsContainWhatTheWallClockShows(t *testing.T) {
	for text, instants := range map[string]map[string]bool{
		"Mon-Fri 09:00-17:00 Asia/Tokyo": { // 4 January 2027 is a Monday
			"2027-01-03T23:59:59.999Z": false, "2027-01-04T00:00:00Z": true, "2027-01-04T16:59:59.999+09:00": true,
			"2027-01-04T17:00:00+09:00": false, "2027-01-09T12:00:00+09:00": false, "1969-12-31T10:00:00+09:00": true,
		},
		"Sat 22:00-06:00 UTC": {
			"2027-01-09T05:00:00Z": false, "2027-01-09T22:00:00Z": true, "2027-01-10T05:59:59Z": true,
			"2027-01-10T06:00:00Z": false, "2027-01-10T23:00:00Z": false,
		},
		"22:00-06:00 UTC-5 except 2027-01-05..2027-01-06": {
			"2027-01-04T23:59:59-05:00": true, "2027-01-05T00:00:00-05:00": false,
			"2027-01-06T23:59:59-05:00": false, "2027-01-07T00:00:00-05:00": true,
		},
	} {
		for instant, want := range instants {
			at, err := time.Parse(time.RFC3339, instant)
			if err != nil || mustWindow(t, text).Contains(at) != want {
				t.Errorf("%s contains %s: want %v (%v)", text, instant, want, err)
			}
		}
	}
}

func TestWindowsFollowDaylightSaving(t *testing.T) {
	for _, c := range []struct {
		window, sunday string
		minutes        int
	}{
		{"Sun America/New_York", "2027-03-14", 23 * 60},
		{"Sun America/New_York", "2027-11-07", 25 * 60},
		{"Sun 02:00-03:00 America/New_York", "2027-03-14", 0},
		{"Sun 01:00-02:00 America/New_York", "2027-11-07", 120},
		{"Sat 22:00-06:00 Europe/Berlin", "2027-03-28", 7 * 60},
		{"Sun Australia/Lord_Howe", "2027-10-03", 23*60 + 30},
		{"Sun America/Sao_Paulo", "2018-11-04", 23 * 60}, // that day had no midnight
	} {
		w, minutes := mustWindow(t, c.window), 0
		sunday, _ := time.Parse(time.DateOnly, c.sunday)
		for m := -48 * 60; m < 48*60; m++ {
			if w.Contains(sunday.Add(time.Duration(m) * time.Minute)) {
				minutes++
			}
		}
		if minutes != c.minutes {
			t.Errorf("%s is open for %d minutes around %s; want %d", c.window, minutes, c.sunday, c.minutes)
		}
	}
}

func TestZonesAreEmbedded(t *testing.T) {
	if pkg, err := build.ImportDir(".", 0); err != nil || !slices.Contains(pkg.Imports, "time/tzdata") {
		t.Errorf("time/tzdata is not imported (%v)", err)
	}
}

func TestNamedWindowsLabelTheirCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // starts at midnight UTC
		s := AnyOf(AllOf(Probability(1), mustWindow(t, "night=22-6 UTC")), AllOf(mustWindow(t, "day=9-17 UTC"), Probability(0)))
		for _, want := range []struct {
			Decision
			p float64
		}{{Decision{Window: "night"}, 1}, {Decision{Skip: SkipWindow}, 0}, {Decision{Skip: SkipProbability}, 0}} {
			if d, p := s.Sample(Call{}), CurrentProbability(s); d != want.Decision || p != want.p {
				t.Errorf("at %v: %+v, probability %v; want %+v", time.Now(), d, p, want)
			}
			time.Sleep(6 * time.Hour)
		}
		if names := WindowNames(s); !slices.Equal(names, []string{"day", "night"}) {
			t.Errorf("WindowNames = %v", names)
		}
	})
}

func TestZeroWindowContainsNothingAndSurvivesJSON(t *testing.T) {
	var zero Window
	text, _ := json.Marshal([]Window{zero, mustWindow(t, "a=mon utc")})
	var back []Window
	if err := json.Unmarshal(text, &back); err != nil || zero.Contains(time.Now()) || join(back, "|") != "never|a=Mon UTC" {
		t.Errorf("%s became %v, %v", text, back, err)
	}
}

func FuzzParseWindow(f *testing.F) {
	for _, texts := range spellings {
		for _, text := range texts {
			f.Add(text, int32(0))
		}
	}
	f.Fuzz(func(t *testing.T, text string, seconds int32) {
		w, err := ParseWindow(text)
		if err != nil {
			return
		}
		back, at := mustWindow(t, w.String()), time.Unix(int64(seconds), 0)
		if back.String() != w.String() || back.Contains(at) != w.Contains(at) {
			t.Fatalf("%q became %q and then %q", text, w, back)
		}
	})
}
