// Package label makes users' names fit to be metric labels and database keys.
package label

import (
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/penguin/penguin/compare"
)

// The most values that a label takes in one experiment. Further ones count as Other.
const (
	MaxCandidates = 16
	MaxWindows    = 16
	MaxCauses     = 64
	MaxRules      = 128
	Other         = "(other)"
)

// The number of values of each of package publisher's enumerations, to size arrays. A test there holds them.
const (
	NumOutcomes    = 6
	NumSkipReasons = 14
	NumFaults      = 7
)

const maxBytes = 200

// Bounded returns the key under which name counts in m.
func Bounded[V any](m map[string]V, name string, limit int) string {
	if _, ok := m[name]; ok {
		return name
	}
	name = Valid(name)
	if _, ok := m[name]; ok || len(m) < limit {
		return name
	}
	return Other
}

// Valid makes text short, valid UTF-8 and free of NUL, keeping different texts
// apart: two series with the same labels would fail a whole scrape.
func Valid(text string) string {
	if !utf8.ValidString(text) || strings.IndexByte(text, 0) >= 0 {
		quoted := strconv.Quote(text)
		text = quoted[1 : len(quoted)-1]
	}
	if len(text) <= maxBytes {
		return text
	}
	digest := "…" + compare.Fingerprint("label", text, "")
	cut := maxBytes - len(digest)
	for !utf8.RuneStart(text[cut]) {
		cut--
	}
	return text[:cut] + digest
}

// Time makes an expiry fit for JSON, which ends with the year 9999.
func Time(t time.Time) time.Time {
	if last := time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC); t.After(last) {
		return last
	}
	return t
}
