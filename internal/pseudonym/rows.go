package pseudonym

import (
	"regexp"
	"slices"
	"strings"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/sensitive"
)

// The cells of a list of lists have no names to be judged by, except in a header:
// the first row, or a list before the rows under one of these names.
var headerNames = set("columns cols fields header headers")

// cells walks a list for as long as it has more. visit masks one cell, under the heading
// if there is one, and returns the text that it had.
func (w *walker) cells(more func(i int) bool, visit func(step compare.Step, heading string) string) {
	var header []string
	var first string
	outer, isHeader := w.columns, w.atHeader()
	for i := 0; more(i); i++ {
		text := visit(compare.Step{Kind: compare.IndexStep, Index: i}, w.heading(i, first))
		if i == 0 {
			first = text
		}
		if isHeader {
			header = append(header, text)
		}
	}
	w.columns = outer
	w.noteHeader(header)
}

// indexed reports whether the last n steps are all into lists.
func (w *walker) indexed(n int) bool {
	steps := w.path[w.root:]
	return len(steps) >= n && !slices.ContainsFunc(steps[len(steps)-n:], func(s compare.Step) bool { return s.Kind != compare.IndexStep })
}

// atHeader reports whether a list here could be a header.
func (w *walker) atHeader() bool {
	if len(w.path) == w.root {
		return false
	}
	last := w.path[len(w.path)-1]
	return last.Kind == compare.IndexStep && last.Index == 0 || headerNames[strings.ToLower(last.Name)]
}

// noteHeader adds the sensitive names among the cells of a list that was atHeader.
// It may be a row of data after all, so it never undoes an earlier header.
func (w *walker) noteHeader(cells []string) {
	var columns []string
	for i, cell := range cells {
		if isHeading(cell) && sensitive.Name(cell) != sensitive.Harmless && (i >= len(w.columns) || w.columns[i] == "") {
			if columns == nil {
				columns = make([]string, max(len(cells), len(w.columns)))
				copy(columns, w.columns)
			}
			columns[i] = cell
		}
	}
	if columns != nil {
		w.columns = columns
	}
}

var separators = strings.NewReplacer(" ", "_", "-", "_", ".", "_")

// isHeading tells the heading "Last name" from the cell "名古屋".
func isHeading(text string) bool {
	return len(text) <= 32 && (sensitive.Structural(text) || isIdentifier(separators.Replace(text)))
}

// heading returns the sensitive name that speaks for cell i, if the list here is a
// row: that of its column, or the row's first cell, as in ["password", "hunter2"].
func (w *walker) heading(i int, first string) string {
	if !w.indexed(1) {
		return ""
	}
	if i == 1 && isHeading(first) {
		if class := sensitive.Name(first); class == sensitive.Secret || class == sensitive.Personal && !w.atHeader() {
			return first
		}
	}
	if i < len(w.columns) {
		return w.columns[i]
	}
	return ""
}

var capitalised = regexp.MustCompile(`\b(?:Ma?c|De|Van)?[A-Z][a-z]+\b`)

// likelyNames finds the words that are written as names are, and codes seldom.
func likelyNames(text string) (spans []span) {
	for _, at := range capitalised.FindAllStringIndex(text, -1) {
		if !isVocabulary(fold(text[at[0]:at[1]])) {
			spans = append(spans, span{at[0], at[1], whole})
		}
	}
	return spans
}
