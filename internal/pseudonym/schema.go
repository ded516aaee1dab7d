package pseudonym

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/sensitive"
)

const longestKey = 32 // bytes of a name in code

var keyWord = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)

var healthWord = regexp.MustCompile(`(?i)allerg(?:y|ies|ens?)|diagnos[ie]s|medications?|medicines?|prescriptions?|drugs?`)

// isSchema reports whether a key labels a part of a record, as postal_code and
// access_token do. Code looks such keys up, so they must stay.
func (w *walker) isSchema(key string) bool {
	if !isIdentifier(strings.ReplaceAll(key, "-", "_")) || len(key) > longestKey || strings.ContainsAny(strings.TrimRight(key, "123"), "0123456789") {
		return false
	}
	last := key[max(0, strings.LastIndexFunc(key, func(r rune) bool { return r == '_' || r == '-' || unicode.IsUpper(r) })):]
	class := sensitive.Name(key)
	isRole := class == sensitive.Role || class == sensitive.Roles
	if class == sensitive.Harmless && (last == key || !sensitive.Structural(last)) || isRole && !isRoleLabel(key) {
		return false
	}
	// In peanut_allergy, or hiv_status under Diagnosis, the first word is the data.
	isHealth := healthWord.MatchString(key) || slices.ContainsFunc(w.path, func(s compare.Step) bool { return healthWord.MatchString(s.Name) })
	return !isHealth || sensitive.Structural(healthWord.ReplaceAllString(key, "_"))
}

// isRoleLabel tells account_owner and created_by from alice_owner and joyce_brothers.
func isRoleLabel(key string) bool {
	parts := keyWord.FindAllString(key, -1)
	if n := len(parts); n >= 2 && sensitive.Name(parts[n-1]) == sensitive.Harmless {
		parts = parts[:n-2] // a role of two words
	}
	return !slices.ContainsFunc(parts, func(word string) bool {
		word = fold(word)
		return surnames[word] || !isRoute(word) && !isCommon(word) && !sensitive.Structural(word) && sensitive.Name(word) == sensitive.Harmless
	})
}
