package sqltext

import (
	"strconv"

	"github.com/penguin/penguin/internal/sensitive"
)

// Columns says which values of a statement go with a sensitive name, such as
// the $1 of "SET password = crypt($1, salt)".
type Columns struct {
	// Literals has a name, or "", for each of the statement's.
	Literals []string

	parameters map[string]string // by number, or by name without its sign
}

// Of returns the name that goes with an argument, or "".
func (c Columns) Of(name string, ordinal int) string {
	if len(c.parameters) == 0 {
		return ""
	}
	if name == "" {
		name = strconv.Itoa(ordinal)
	}
	return c.parameters[name]
}

// unlisted stands for the columns of an INSERT that lists none, any of which may
// be a sensitive one. Masking takes it for a person's name.
const unlisted = "no_name"

// A scope is one level of brackets.
type scope struct {
	base, name string   // what a new item starts with, and what this one has met
	between    bool     // the next AND belongs to a BETWEEN
	row        []string // in a row of VALUES: the columns still to come
}

// Columns gives each value the most sensitive name before it in its list item
// or condition, or that of its column in an INSERT. It errs towards giving one.
func (s Statement) Columns() Columns {
	c := Columns{parameters: map[string]string{}}
	numbers, highest := map[string]int{}, 0
	scopes := []scope{{}}
	var inserted []string
	var anyInserted string
	rowsAt := 0 // the depth at which a bracket opens a row
	for i, t := range s.tokens {
		here := &scopes[len(scopes)-1]
		switch {
		case t.gap() != "" || t.kind == parameter:
			name := here.name
			if s.at(i+1).kind == symbol && isOperator(s.at(i + 1).text[0]) {
				name = worst(name, s.qualified(i+2))
			}
			if t.kind != parameter {
				c.Literals = append(c.Literals, name)
				if t.kind == quotedName {
					here.name = worst(name, t.name())
				}
				continue
			}
			// SQLite numbers ? and each new name one past the highest so far.
			key := t.text[1:]
			n, err := strconv.Atoi(key)
			if err != nil {
				if n = numbers[key]; n == 0 || key == "" {
					n = highest + 1
					numbers[key] = n
				}
			}
			if highest = max(highest, n); name != "" {
				for _, key := range []string{key, strconv.Itoa(n)} {
					c.parameters[key] = worst(c.parameters[key], name)
				}
			}
		case among(t, "(", "["):
			inner := scope{base: here.name, name: here.name}
			if len(scopes) == rowsAt && len(inserted) > 0 {
				inner = scope{name: worst("", inserted[0]), row: inserted[1:]}
			}
			scopes = append(scopes, inner)
		case among(t, ")", "]"):
			if len(scopes) > 1 {
				name := here.name
				scopes = scopes[:len(scopes)-1]
				outer := &scopes[len(scopes)-1]
				outer.name = worst(outer.name, name)
			}
		case t.is(",") && len(here.row) > 0:
			here.name, here.row = worst("", here.row[0]), here.row[1:]
		case t.is("between"), t.is("and") && here.between:
			here.between = !here.between
		case t.is("into"):
			inserted, anyInserted = s.target(i+1), ""
			for _, name := range inserted {
				anyInserted = worst(anyInserted, name)
			}
			if inserted == nil {
				anyInserted = worst(unlisted, s.qualified(i+1))
			}
		case among(t, "values", "select"):
			here.base = worst(here.base, anyInserted)
			if here.name = here.base; t.is("values") {
				rowsAt = len(scopes)
			}
		case among(t, "on", "returning", ";") && len(scopes) == rowsAt:
			*here, inserted, anyInserted, rowsAt = scope{}, nil, "", 0
		case among(t, ",", "and", "or", "set", "where", "on", "having", "limit", "offset", ";"):
			here.name = here.base
		case t.isName() && !s.at(i+1).is("."):
			here.name = worst(here.name, t.name())
		}
	}
	return c
}

// worst returns b if it is more sensitive than a.
func worst(a, b string) string {
	if sensitive.Name(b) > sensitive.Name(a) {
		return b
	}
	return a
}

// qualified returns the last part of the name at i, or "".
func (s Statement) qualified(i int) string {
	if i = s.lastPart(i); s.at(i).isName() {
		return s.at(i).name()
	}
	return ""
}

func (s Statement) lastPart(i int) int {
	for s.at(i+1).is(".") && s.at(i+2).isName() {
		i += 2
	}
	return i
}

// target returns the columns listed after the table at i.
func (s Statement) target(i int) (columns []string) {
	if i = s.lastPart(i) + 1; s.at(i).is("as") {
		i += 2
	}
	for ; among(s.at(i), "(", ",") && s.at(i+1).isName(); i += 2 {
		columns = append(columns, s.at(i+1).name())
	}
	return columns
}
