package sampler

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/width"
)

// tidy undoes what keyboards, word processors and env files do to a setting:
// full-width forms, typographic dashes and spaces, invisible marks and quotes.
func tidy(text string) string {
	return strings.Trim(strings.Map(func(r rune) rune {
		switch {
		case r == '\n':
			return r
		case unicode.IsSpace(r):
			return ' '
		case unicode.Is(unicode.Cf, r):
			return -1
		case unicode.Is(unicode.Pd, r) || r == '−' || r == '~' || r == 'ー':
			return '-'
		}
		return r
	}, width.Fold.String(text)), " \n\"'“”‘’")
}

func parseError(what, text string, cause error) error {
	return fmt.Errorf("sampler: %s %.100q: %w", what, text, cause)
}

// lazyRegexp spares programs that parse nothing the cost of compiling.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
