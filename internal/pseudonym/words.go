package pseudonym

import (
	"iter"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/penguin/penguin/internal/sensitive"
)

func set(list string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		members[word] = true
	}
	return members
}

// Code puts these words around a name, so keeping them lets its output replay.
var (
	greetings = set(`dear hello hi welcome back thanks thank you your our we mr mrs ms dr ok created accepted
		こんにちは ようこそ`)
	honorifics = []string{"様", "さま", "さん", "殿", "御中"}
)

// things are what the messages of services speak of.
var things = set(`account active amount application article balance basket batch booking cancelled cart catalog
	category checkout comment coupon currency delivery discount document draft event export feature field filter group image
	import input inventory invoice item limit message offset order paid parameter payment pending product profile project
	quantity query quota record refund report reservation resource result search setting shipment shipped shipping size sku
	stock subscription task tenant ticket transaction transfer update upload version warehouse
	api csv gst json pdf url uuid vat xml`)

// surnames are the things and the words of code that people are also called.
var surnames = set(`brother brothers doctor field fields maiden nurse stock`)

// isThing tells the word in "Out of Stock" from those in "Mr Stock" and "Sally Fields".
func isThing(text string, start, end int) bool {
	word := fold(text[start:end])
	if !surnames[word] {
		return things[strings.TrimSuffix(word, "s")]
	}
	before, spaced := strings.CutSuffix(text[:start], " ")
	previous := before[strings.LastIndexByte(before, ' ')+1:]
	return !spaced || previous == fold(previous) || sensitive.Ordinary(previous)
}

func isCommon(folded string) bool {
	return greetings[folded] || sensitive.Ordinary(folded) || slices.Contains(honorifics, folded)
}

// isCommonText accepts the likes of "404 Not Found".
func isCommonText(text string) bool {
	for start, end := range words(text) {
		if word := text[start:end]; !isCommon(fold(word)) && (start > 0 || len(word) > 3 || !isDigits(word)) {
			return false
		}
	}
	return utf8.ValidString(text)
}

// isVocabulary reports whether word is more likely a name in code than data.
func isVocabulary(word string) bool {
	return isIdentifier(word) && !surnames[fold(word)] && (isCommon(word) || sensitive.Structural(word) || len(word) <= 9 && sensitive.Name(word) != sensitive.Harmless)
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func isTime(text string) bool {
	if len(text) < 20 || text[10] != 'T' {
		return false
	}
	text, zone, _ := strings.Cut(text, "[")
	_, err := time.Parse(time.RFC3339Nano, text)
	return err == nil && !sensitive.Prose(zone) && len(sensitive.Find(zone)) == 0
}

func isWordRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsNumber(r) || r >= utf8.RuneSelf && unicode.IsMark(r)
}

// isUnspaced reports whether r is of a script that does not part its words.
func isUnspaced(r rune) bool {
	return r >= 0x0e00 && (r == 'ー' || r == 'ｰ' || r == 'ﾞ' || r == 'ﾟ' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai))
}

// joins reports whether two neighbours belong to one word.
func joins(a, b rune) bool { return isWordRune(a) && isWordRune(b) && isUnspaced(a) == isUnspaced(b) }

// words yields the start and end of each word.
func words(text string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		start, previous := 0, ' '
		for i, r := range text {
			if !joins(previous, r) {
				if isWordRune(previous) && !yield(start, i) {
					return
				}
				start = i
			}
			previous = r
		}
		if isWordRune(previous) {
			yield(start, len(text))
		}
	}
}

// fold makes text lower case without moving any byte.
func fold(text string) string {
	var out []byte
	for i, r := range text {
		if lower := unicode.ToLower(r); lower != r && utf8.RuneLen(lower) == utf8.RuneLen(r) {
			if out == nil {
				out = []byte(text)
			}
			utf8.EncodeRune(out[i:], lower)
		}
	}
	if out == nil {
		return text
	}
	return string(out)
}

// recase gives a folded pseudonym the capitals of its original.
func recase(pseudonym, original string) string {
	return strings.Map(func(r rune) rune {
		old, size := utf8.DecodeRuneInString(original)
		if original = original[size:]; unicode.IsUpper(old) {
			return unicode.ToUpper(r)
		}
		return r
	}, pseudonym)
}
