package exchange

import (
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/penguin/penguin/internal/sensitive"
)

// SameWording reports whether got could be what masked was before its words were
// replaced by others of the same length. Words with digits are often computed, so
// any two agree. A word that is also in the request must be repeated as it is: if
// the code has its own word there, masking renamed a route or key that it looks for.
func SameWording(request *Request, masked, got *Response) bool {
	asked := map[string]bool{}
	for _, word := range append(wordsOf([]byte(request.Target), nil), wordsOf(request.Body, request.Header)...) {
		asked[word] = len(word) >= 3 // shorter ones are the same by chance
	}
	return slices.EqualFunc(wordsOf(masked.Body, masked.Header), wordsOf(got.Body, got.Header), func(a, b string) bool {
		const digits = "0123456789"
		return a == b || strings.ContainsAny(a, digits) && strings.ContainsAny(b, digits) ||
			!asked[a] && utf8.RuneCountInString(a) == utf8.RuneCountInString(b)
	})
}

// wordsOf returns none for a body that cannot be unpacked.
func wordsOf(body []byte, h http.Header) (words []string) {
	body, _ = unpack(body, h)
	text := strings.ToLower(string(body))
	for start, end := range sensitive.Words(text) {
		words = append(words, text[start:end])
	}
	return words
}
