package pseudonym

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/sensitive"
)

var healthWord = regexp.MustCompile(`(?i:allerg|diagnos|medic|prescri)(?:[a-z]+|[A-Z]+)`)

// isSchema reports whether a key labels a part of a record, as postal_code and
// access_token do. Code looks such keys up, so they must stay.
func (w *walker) isSchema(key string) bool {
	if !isIdentifier(strings.ReplaceAll(key, "-", "_")) || len(key) > 32 || strings.ContainsAny(strings.TrimRight(key, "123"), "0123456789") {
		return false
	}
	last := key[max(0, strings.LastIndexFunc(key, func(r rune) bool { return r == '_' || r == '-' || unicode.IsUpper(r) })):]
	if sensitive.Name(key) == sensitive.Harmless && (last == key || !sensitive.Structural(last)) {
		return false
	}
	// In peanut_allergy, or hiv_status under Diagnosis, the first word is the data.
	isHealth := healthWord.MatchString(key) || slices.ContainsFunc(w.path, func(s compare.Step) bool { return healthWord.MatchString(s.Name) })
	return !isHealth || sensitive.Structural(healthWord.ReplaceAllString(key, "_"))
}
