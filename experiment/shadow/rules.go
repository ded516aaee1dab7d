package shadow

import (
	"fmt"
	"strings"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/exchange"
)

// JSONSpelling is the kind of difference between the same JSON in other bytes,
// for compare.OfKind.
const JSONSpelling = exchange.JSONSpelling

// JSONByMeaning accepts JSON bodies that differ only in spacing, member order,
// escapes, number format or compression.
func JSONByMeaning() compare.Rule { return compare.Ignore(compare.OfKind(JSONSpelling)) }

// IgnoreHeader leaves out headers and trailers of the given names, in any case.
func IgnoreHeader(names ...string) compare.Rule {
	return ignoreEach(names, `Header[%q]`, `Trailer[%q]`, `Interim[*].Header[%q]`)
}

// IgnoreCookieValue leaves out the values of the named cookies. That they are
// set, and with which attributes, is still compared.
func IgnoreCookieValue(names ...string) compare.Rule {
	return ignoreEach(names, `Header["Set-Cookie"][%q].Value`)
}

// IgnoreCompression accepts bodies that unpack to the same bytes from the same encoding.
func IgnoreCompression() compare.Rule {
	return compare.Ignore(compare.When(func(d compare.Difference) bool { return d.Class == exchange.CompressionClass }))
}

func ignoreEach(names []string, formats ...string) compare.Rule {
	var rules []compare.Rule
	for _, name := range names {
		name = strings.TrimSuffix(strings.TrimSpace(name), ":")
		for _, format := range formats {
			rules = append(rules, compare.Ignore(compare.At(fmt.Sprintf(format, name))))
		}
	}
	return compare.Rules(rules...)
}
