package casefile

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/penguin/penguin/internal/sensitive"
)

// sources says which sensitive column each column of an answer was made from, since
// the label of `name AS n` or `upper(name)` need not say so.
type sources struct {
	byPosition []string          // in the outermost list
	byAlias    map[string]string // in any list
}

func (s sources) of(label string, position, columns int) string {
	if len(s.byPosition) == columns { // or else there was a star
		return s.byPosition[position]
	}
	return s.byAlias[strings.ToLower(label)]
}

// A bracket is the statement, or a part of it in parentheses.
type bracket struct {
	inList, pastList bool // of what is selected
	counts           bool // its value says nothing of what is in it
	position         int
	item, all        string // the source of the current item, and of any
}

var sqlTokens = regexp.MustCompile(`[\pL\pN_]+|[(),.]`)

// sourcesIn reads a statement that has no literals or comments.
func sourcesIn(statement string) sources {
	s := sources{byAlias: map[string]string{}}
	tokens := append(append([]string{""}, sqlTokens.FindAllString(statement, -1)...), "from", "")
	open := make([]bracket, 1)
	for i := 1; i < len(tokens)-1; i++ {
		b, token, before := &open[len(open)-1], strings.ToLower(tokens[i]), strings.ToLower(tokens[i-1])
		ends := token == "from" && before != "distinct" || token == "union" || token == ")"
		if b.inList && (ends || token == ",") {
			s.add(b, before, len(open) == 1)
			b.inList, b.pastList = !ends, ends
		}
		switch {
		case token == "select" || token == "returning":
			b.inList, b.pastList, b.position, b.item = true, false, 0, ""
		case token == "(":
			open = append(open, bracket{counts: before == "count" || before == "exists"})
		case token == ")" && len(open) > 1:
			open = open[:len(open)-1]
			if outer := &open[len(open)-1]; !b.counts && !outer.pastList {
				outer.item = cmp.Or(outer.item, b.all, b.item)
			}
		case b.pastList, b.item != "", tokens[i+1] == ".", tokens[i+1] == "(":
		case sensitive.Name(tokens[i]) != sensitive.Harmless:
			b.item = tokens[i]
		default:
			b.item = s.byAlias[token]
		}
	}
	return s
}

func (s *sources) add(b *bracket, alias string, outermost bool) {
	if b.item != "" && alias != ")" {
		s.byAlias[alias] = b.item
	}
	if outermost {
		if b.position == len(s.byPosition) {
			s.byPosition = append(s.byPosition, "")
		}
		s.byPosition[b.position] = cmp.Or(s.byPosition[b.position], b.item)
	}
	b.position, b.item, b.all = b.position+1, "", cmp.Or(b.all, b.item)
}
