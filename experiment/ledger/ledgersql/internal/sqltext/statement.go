// Package sqltext reads SQL just far enough to name a statement and to guess
// what it does. Nothing here keeps a database safe: the database does that.
package sqltext

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A Statement is the text of one call, which may hold several SQL statements.
type Statement struct {
	// Shape is the text with even spacing and without comments or literals.
	Shape string
	// Literals are the strings and numbers left out of Shape, as written.
	Literals []string

	source string
	tokens []token
}

// Key is equal for statements that name the same things.
func (s Statement) Key() string {
	key := s.Shape
	for _, literal := range s.Literals {
		if literal[0] == '"' || literal[0] == '`' {
			key += literal
		}
	}
	return key
}

// Parse accepts any text.
func Parse(sql string) Statement {
	s := Statement{source: sql, tokens: lex(sql)}
	for len(s.tokens) > 0 && s.tokens[len(s.tokens)-1].is(";") {
		s.tokens = s.tokens[:len(s.tokens)-1]
	}
	var shape strings.Builder
	shape.Grow(len(sql) + 8)
	for i, t := range s.tokens {
		if i > 0 && spaced(s.tokens[i-1], t) {
			shape.WriteByte(' ')
		}
		if gap := t.gap(); gap != "" {
			shape.WriteString(gap)
			s.Literals = append(s.Literals, t.text)
		} else {
			shape.WriteString(t.text)
		}
	}
	s.Shape = shape.String()
	return s
}

// gap returns what stands for a literal in a shape, or "" for any other token.
func (t token) gap() string {
	switch {
	case t.kind == quotedName && strings.ContainsFunc(t.name(), isNotCode): // SQLite may take it for a string
		return `"…"`
	case t.kind == text:
		return "'…'"
	case t.kind == number:
		return "…"
	}
	return ""
}

func isNotCode(r rune) bool { return r >= utf8.RuneSelf || !isWordPart(byte(r)) }

func spaced(before, after token) bool {
	return !among(before, "(", "[", ".", "::") && !among(after, ",", ")", "[", "]", ".", "::", ";")
}

func among(t token, keywords ...string) bool { return slices.ContainsFunc(keywords, t.is) }

func (s Statement) at(i int) token {
	if i < 0 || i >= len(s.tokens) {
		return token{}
	}
	return s.tokens[i]
}

func (s Statement) verb() int {
	return slices.IndexFunc(s.tokens, func(t token) bool { return !t.is("(") })
}

func (s Statement) isScript() bool {
	return slices.ContainsFunc(s.tokens, func(t token) bool { return t.is(";") })
}

// Classify names s without values, such as update_stock, and reports whether it
// is anything but a single query. hasEffect says which functions, by lower-case
// name, do more than return a value.
func (s Statement) Classify(hasEffect func(function string) bool) (label string, writes bool) {
	verb := s.verb()
	if !among(s.at(verb), "select", "with", "values", "table", "show") || s.isScript() {
		return s.label(verb), true
	}
	for i, t := range s.tokens {
		if among(t, "insert", "update", "delete", "merge", "replace") && among(s.at(i-1), "(", ")") && s.at(i+1).isName() && !s.at(i+1).is("as") || t.is("into") {
			return s.label(i), true
		}
	}
	for i, t := range s.tokens {
		if t.isName() && s.at(i+1).is("(") && hasEffect(strings.ToLower(t.name())) {
			return CallLabel(t.name()), true
		}
	}
	return s.label(verb), false
}

// CallLabel is the label of a query that calls a function with an effect.
func CallLabel(function string) string { return "call_" + strings.ToLower(function) }

// label joins the verb at i to the first table after it.
func (s Statement) label(i int) string {
	if s.at(i).kind != word {
		return "statement"
	}
	verb := s.at(i).name()
	for ; i < len(s.tokens); i++ {
		if among(s.at(i), "from", "into", "update", "table") && s.at(i+1).isName() && !s.at(i-1).is("for") {
			return verb + "_" + strings.ToLower(s.qualified(i+1)) // a schema may be a tenant's name
		}
	}
	return verb
}

// Names returns every word that could name a table or function, in lower case
// unless quoted. If complete is false, s may also reach what it does not name.
func (s Statement) Names() (names []string, complete bool) {
	for _, t := range s.tokens {
		if t.isName() {
			names = append(names, t.name())
		}
	}
	slices.Sort(names)
	return slices.Compact(names), !s.isScript() && among(s.at(s.verb()),
		"select", "with", "values", "table", "insert", "update", "delete", "merge", "replace",
		"lock", "notify", "begin", "start", "commit", "end", "rollback", "savepoint", "release")
}

// Varies reports whether s gives other rows each time, with nothing written:
// it selects the time, or uses chance.
func (s Statement) Varies() bool {
	selecting := true
	for i, t := range s.tokens {
		selecting = t.is("select") || selecting && !t.is("from")
		called := s.at(i + 1).is("(")
		clock := called && among(t, "now", "clock_timestamp", "statement_timestamp", "transaction_timestamp") ||
			among(t, "current_timestamp", "current_time", "localtimestamp") || strings.EqualFold(t.text, "'now'")
		if clock && selecting || called && among(t, "random", "randomblob", "gen_random_uuid", "uuidv4", "uuidv7") {
			return true
		}
	}
	return false
}

// WithoutLocks returns the text as written, less FOR UPDATE and its kin.
func (s Statement) WithoutLocks() string {
	var plain strings.Builder
	kept := 0
	for i := 0; i < len(s.tokens); i++ {
		if end := s.lockingClause(i); end > i {
			last := s.tokens[end-1]
			plain.WriteString(s.source[kept:s.tokens[i].start])
			kept, i = last.start+len(last.text), end-1
		}
	}
	return plain.String() + s.source[kept:]
}

// lockingClause returns the end of the clause that starts at i, or i.
func (s Statement) lockingClause(i int) int {
	end := i
	accept := func(keywords ...string) bool {
		for k, keyword := range keywords {
			if !s.at(end + k).is(keyword) {
				return false
			}
		}
		end += len(keywords)
		return true
	}
	locks := accept("for", "update") || accept("for", "share") || accept("for", "no", "key", "update") || accept("for", "key", "share")
	if !locks {
		return i
	}
	for more := accept("of"); more && end < len(s.tokens); more = accept(",") {
		end++
	}
	if !accept("nowait") {
		accept("skip", "locked")
	}
	return end
}
