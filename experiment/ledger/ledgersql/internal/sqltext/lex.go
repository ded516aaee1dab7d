package sqltext

import "strings"

type kind uint8

const (
	blank kind = iota // whitespace and comments
	word
	quotedName
	text
	number
	parameter
	symbol
)

type token struct {
	kind  kind
	text  string
	start int
}

func (t token) is(keyword string) bool {
	return (t.kind == word || t.kind == symbol) && strings.EqualFold(t.text, keyword)
}

func (t token) isName() bool { return t.kind == word || t.kind == quotedName }

func (t token) name() string {
	if t.kind == word {
		return strings.ToLower(t.text)
	}
	quote := t.text[:1]
	return strings.ReplaceAll(strings.TrimSuffix(t.text[1:], quote), quote+quote, quote)
}

// lex splits PostgreSQL or SQLite text into tokens, less the blanks. It accepts
// anything: what is unterminated runs to the end.
func lex(sql string) []token {
	tokens := make([]token, 0, min(len(sql)/4+1, 64))
	for at := 0; at < len(sql); {
		kind, length := scan(sql[at:])
		if kind != blank {
			tokens = append(tokens, token{kind, sql[at : at+length], at})
		}
		at += length
	}
	return tokens
}

func scan(s string) (kind, int) {
	c, next := s[0], byte(0)
	if len(s) > 1 {
		next = s[1]
	}
	switch {
	case c == ' ' || '\t' <= c && c <= '\r':
		return blank, 1
	case c == '-' && next == '-':
		return blank, span(s, 2, func(c byte) bool { return c != '\n' && c != '\r' })
	case c == '/' && next == '*':
		return scanComment(s)
	case c == '\'':
		return text, quoted(s, false)
	case next == '\'' && strings.IndexByte("eEbBxXnN", c) >= 0:
		return text, 1 + quoted(s[1:], c == 'e' || c == 'E')
	case c == '"' || c == '`':
		return quotedName, quoted(s, false)
	case isDigit(c) || c == '.' && isDigit(next):
		return number, span(s, 1, func(c byte) bool { return isWordPart(c) || c == '.' })
	case isWordPart(c):
		return word, span(s, 1, func(c byte) bool { return isWordPart(c) || c == '$' })
	case c == '$':
		return scanDollar(s)
	case c == '?' && next != '|' && next != '&':
		return parameter, span(s, 1, isDigit)
	case c == ':' && next == ':':
		return symbol, 2
	case (c == ':' || c == '@') && isWordPart(next):
		return parameter, span(s, 1, isWordPart)
	case isOperator(c):
		return symbol, operator(s)
	}
	return symbol, 1
}

// scanComment follows PostgreSQL, where comments nest. SQLite's do not, so one
// that is left open is kept as text rather than dropped with all that follows.
func scanComment(s string) (kind, int) {
	for i, depth := 0, 0; i+1 < len(s); i++ {
		switch s[i : i+2] {
		case "/*":
			depth, i = depth+1, i+1
		case "*/":
			if depth, i = depth-1, i+1; depth == 0 {
				return blank, i + 1
			}
		}
	}
	return text, len(s)
}

func quoted(s string, backslashes bool) int {
	for i := 1; i < len(s); i++ {
		switch {
		case backslashes && s[i] == '\\':
			i++
		case s[i] != s[0]:
		case i+1 < len(s) && s[i+1] == s[0]:
			i++
		default:
			return i + 1
		}
	}
	return len(s)
}

// scanDollar reads $1, $name or $tag$text$tag$.
func scanDollar(s string) (kind, int) {
	end := span(s, 1, isWordPart)
	if end == len(s) || s[end] != '$' || isDigit(s[1]) {
		return parameter, end
	}
	tag := s[:end+1]
	if body := strings.Index(s[len(tag):], tag); body >= 0 {
		return text, body + 2*len(tag)
	}
	return text, len(s)
}

// operator ends before a comment, a parameter or a sign, so that a=-1 and
// a = -1 are the same.
func operator(s string) int {
	for i := 1; i < len(s); i++ {
		if !isOperator(s[i]) || strings.IndexByte("+-?@", s[i]) >= 0 && !isJoined(s[:i+1]) || strings.HasPrefix(s[i:], "/*") {
			return i
		}
	}
	return len(s)
}

func isJoined(operator string) bool { return operator == "<@" || operator == "@@" }

func span(s string, from int, part func(byte) bool) int {
	for from < len(s) && part(s[from]) {
		from++
	}
	return from
}

func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isOperator(c byte) bool { return strings.IndexByte("+-*/<>=~!@#%^&|?", c) >= 0 }
func isWordPart(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || isDigit(c) || c == '_' || c >= 0x80
}
