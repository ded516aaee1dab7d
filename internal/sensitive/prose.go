package sensitive

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Prose reports whether text is free text, markup or binary data, where
// personal data can stand unannounced, rather than a code, number or time.
func Prose(text string) bool {
	text = strings.TrimSpace(text)
	for i, r := range text {
		switch {
		case r == ',' && i+1 < len(text) && !isDigit(text[i+1]), r == ' ':
			return !isTime(text)
		case r < ' ', r == '"', r == '<', r == '|', r >= utf8.RuneSelf && (isForeign(r) || unicode.IsSpace(r)):
			return true
		}
	}
	return false
}

var timeLayouts = [...]string{
	time.DateTime, time.DateTime + "Z07:00", time.DateTime + "Z07", time.DateTime + " -0700 MST", "2006-01-02 15:04",
	"2006/01/02 15:04:05", "2006/01/02 15:04", time.RFC1123, time.RFC1123Z, time.ANSIC,
}

func isTime(text string) bool {
	if len(text) > 48 || !strings.Contains(text, ":") {
		return false
	}
	for _, layout := range timeLayouts {
		if _, err := time.Parse(layout, text); err == nil {
			return true
		}
	}
	return false
}

// FindInMessage is Find for the text of an error or panic, whose wording is
// worth keeping. It adds quoted parts, the rows that PostgreSQL echoes, words
// outside ASCII and what looks like a full name.
func FindInMessage(text string) []Span {
	spans := findQuoted(Find(text), text)
	spans = findRows(spans, text)
	return Merge(findNames(spans, text))
}

var closers = map[rune]string{'"': `"`, '\'': `'`, '`': "`", '“': "”", '‘': "’", '«': "»", '「': "」", '『': "』"}

func findQuoted(spans []Span, text string) []Span {
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		isApostrophe := r == '\'' && i > 0 && isAlnum(text[i-1])
		i += size
		if r < utf8.RuneSelf && !oneOf(byte(r), "\"'`") || isApostrophe || closers[r] == "" {
			continue
		}
		closer := closers[r]
		end := closingQuote(text, i, closer)
		// O'Brien, and a quote that nobody escaped, do not end the part.
		for end+1 < len(text) && len(closer) == 1 && (isAlnum(text[end+1]) || text[end+1] == closer[0]) {
			end = closingQuote(text, end+2, closer)
		}
		spans = append(spans, Span{i, end, Personal})
		i = end + len(closer)
	}
	return spans
}

// findRows finds the values in `Key (email)=(...)` and `Failing row contains
// (...)`. They are not escaped, so only the line's last bracket surely ends them.
func findRows(spans []Span, text string) []Span {
	offset := 0
	for line := range strings.Lines(text) {
		for _, opener := range [...]string{")=(", "row contains ("} {
			if i := strings.Index(line, opener); i >= 0 {
				start, end := i+len(opener), strings.LastIndexByte(line, ')')
				if end < start {
					end = len(text) - offset
				}
				spans = append(spans, Span{offset + start, offset + end, Personal})
			}
		}
		offset += len(line)
	}
	return spans
}

func findNames(spans []Span, text string) []Span {
	var previous Span // the last word, if it could be part of a name
	for start, end := range Words(text) {
		word := text[start:end]
		foreign := strings.ContainsFunc(word, isForeign)
		if !foreign && (!isCapitalised(word) || Ordinary(word)) {
			previous = Span{}
			continue
		}
		if gap := text[previous.End:start]; previous.End > 0 && (gap == " " || gap == "\u3000" || gap == "'" || gap == "・") {
			spans = append(spans, Span{previous.Start, end, Personal})
		} else if foreign {
			spans = append(spans, Span{start, end, Personal})
		}
		previous = Span{Start: start, End: end}
	}
	return spans
}

// isCapitalised accepts Name, McName and the O of O'Name, but no acronym.
func isCapitalised(word string) bool {
	return isUpper(word[0]) && (word == "O" || len(word) > 1 && isLower(word[1]) && skip(word, 0, isLetter) == len(word))
}

// Words yields the start and end of each run of letters and digits.
func Words(text string) func(yield func(start, end int) bool) {
	return func(yield func(start, end int) bool) {
		start := -1
		for i, r := range text {
			switch inWord := r < utf8.RuneSelf && isAlnum(byte(r)) || isForeign(r); {
			case inWord && start < 0:
				start = i
			case !inWord && start >= 0:
				if !yield(start, i) {
					return
				}
				start = -1
			}
		}
		if start >= 0 {
			yield(start, len(text))
		}
	}
}
