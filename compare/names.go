package compare

import (
	"hash/maphash"
	"regexp"
	"strings"
	"sync/atomic"
	"unicode"

	"github.com/penguin/penguin/internal/sensitive"
)

// What is taken for a name enters fingerprints, so these tests cannot change
// without changing fingerprints that users have stored.
var (
	// Words joined in snake, kebab or camel case, with room for an acronym.
	wordsPattern = regexp.MustCompile(`^[_$@]{0,2}(?:[a-z]+|[A-Z]{1,5}[a-z]+)(?:[_-][A-Za-z][a-z]*|[A-Z]{1,5}[a-z]{2,}|At|By|Id|In|Of|On|To|Up|No|Is|Ms|Ip)*(?:[_-]?[A-Z]{1,5}s?)?$`)
	// The few numbered words that are not ids.
	numberedPattern = regexp.MustCompile(`(?i)(?:address|addr|street|line)_?[1-3]$|sha(?:1|256|512)|md5|crc32|base64|utf-?8|ipv[46]|oauth2|x509|i18n|e164|last_?4$|^p(?:50|9[059])$`)
	// Runs of letters that no word has.
	randomPattern = regexp.MustCompile(`[b-df-hj-np-tv-xz]{6}|^[a-f]{8,}$`)
	// Names that announce a dictionary: by_tenant, totalsByName, perUser, and plurals of people.
	dictionaryPattern = regexp.MustCompile(`(?:^|[_-])(?:by|per)[_A-Z-]|(?:^|[a-z])(?:By|Per)[A-Z]|` +
		`(?i:users|customers|tenants|accounts|members|employees|people|owners|contacts|clients|patients|authors|players)$`)
)

// fieldLike tells the member of an object that a programmer named from one
// that is an id, a code or somebody's data.
func fieldLike(name string) bool {
	switch name {
	case "ID", "URL", "URI", "SKU", "UUID", "IP", "TTL":
		return true
	}
	if len(name) > 48 {
		return false
	}
	if strings.ContainsFunc(name, unicode.IsDigit) {
		name = numberedPattern.ReplaceAllString(name, "num")
	}
	return wordsPattern.MatchString(name) && !randomPattern.MatchString(name)
}

// headerLike accepts any header name that does not seem to hold an id.
func headerLike(name string) bool {
	digits := 0
	for _, r := range name {
		switch {
		case r > unicode.MaxASCII || r == '@' || !nameRune(r):
			return false
		case unicode.IsDigit(r):
			digits++
		}
	}
	return name != "" && len(name) <= 64 && digits <= 3
}

func holdsHeaders(name string) bool {
	name = strings.TrimSuffix(strings.ToLower(name), "s")
	return strings.HasSuffix(name, "header") || strings.HasSuffix(name, "trailer")
}

// The same few names are asked about again and again, and regexp is slow.
var (
	isMember            = remembered(fieldLike)
	announcesDictionary = remembered(func(name string) bool {
		return dictionaryPattern.MatchString(name) || sensitive.Name(name) == sensitive.Roles
	})
)

// remembered caches a test's answers by the hash of the name, so that it keeps
// nobody's data.
func remembered(test func(string) bool) func(string) bool {
	seed := maphash.MakeSeed()
	slots := new([1024]atomic.Uint64)
	return func(name string) bool {
		hash := maphash.String(seed, name)
		slot := &slots[hash>>54]
		if known := slot.Load(); known|1 == hash|1 {
			return known&1 == 1
		}
		answer := test(name)
		if hash &^= 1; answer {
			hash |= 1
		}
		slot.Store(hash)
		return answer
	}
}
