package pseudonym

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/penguin/penguin/internal/render"
	"github.com/penguin/penguin/internal/sensitive"
)

var sqlStart = regexp.MustCompile(`^(?i:select|insert into|update \S+ set|delete from|with \S+ as)\s`)

func isTaggedSQL(tag reflect.StructTag) bool {
	return tag != "" && slices.Contains(strings.Split(tag.Get("penguin"), ","), "sql")
}

// sqlValues finds string literals, quoted names and comments. One that is left
// open runs to the end.
var sqlValues = regexp.MustCompile(`(?s)\b[eE]'(?:[^'\\]|\\.|'')*'?|'(?:[^']|'')*'?|"[^"]*"?|--[^\n]*|/\*.*?(?:\*/|$)|\$[A-Za-z_]*\$.*(?:\$[A-Za-z_]*\$|$)`)

// sql keeps a statement and masks its literals and comments.
func (w *walker) sql(statement string) string {
	if w.at.Forced() {
		return w.plain(render.Leaf{Text: statement})
	}
	var out strings.Builder
	done := 0
	code := func(end int) {
		out.WriteString(w.edit(leaf{text: statement[done:end], isKey: true, echoes: prose, hidden: numbersIn(statement[done:end])}))
	}
	for _, at := range sqlValues.FindAllStringIndex(statement, -1) {
		if c := statement[at[0]]; c == 'e' || c == 'E' {
			at[0]++
		}
		code(at[0])
		value := statement[at[0]:at[1]]
		if done = at[1]; value[0] != '"' || !isIdentifier(strings.Trim(value, `"`)) {
			value = w.plain(render.Leaf{Text: value, Class: sensitive.Personal})
		}
		out.WriteString(value)
	}
	code(len(statement))
	return out.String()
}

// onlyInLiteral finds the words of a literal that the case shows nowhere else.
// Hiding the others would hide nothing, or else take from the code the 'paid' in
// its rows, and with it the branch that the case is there to test.
func (r *rewriter) onlyInLiteral(literal string) (spans []span) {
	for start, end := range words(literal) {
		if word := fold(literal[start:end]); !r.readable[word] && notNumeric.MatchString(word) {
			spans = append(spans, span{start, end, whole})
		}
	}
	return spans
}

// notNumeric passes over numbers, the parts of a time, and the x of x'00'.
var notNumeric = regexp.MustCompile(`\pL{2}|^\pL\d{3}|^[\da-f]{6,}[a-f]|[a-f][\da-f]{6,}$`)

// numbersIn finds the sensitive numbers in SQL, but not the placeholder in email = $1.
func numbersIn(code string) (hidden []span) {
	for _, s := range found(code) {
		for start, end := range sensitive.Words(code[s.start:s.end]) {
			start, end = s.start+start, s.start+end
			before := strings.TrimRight(code[:start], " ")
			isOperand := before != "" && strings.Contains("=<>(,.-", before[len(before)-1:])
			if isDigits(code[start:end]) && (isOperand || end-start > shortestDigits) {
				hidden = append(hidden, span{start, end, s.level})
			}
		}
	}
	return hidden
}
