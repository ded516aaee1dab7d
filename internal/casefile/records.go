package casefile

import (
	"slices"
	"strconv"
	"strings"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/codec"
	"github.com/penguin/penguin/internal/decision"
	"github.com/penguin/penguin/internal/pseudonym"
	"github.com/penguin/penguin/internal/sensitive"
)

// The frames of the records that ledgersql and ledgerhttp keep: the members that
// are nobody's data. An operation such as sql_select_addresses hides all beneath
// it, and with a pseudonym for its number of rows no answer could be given again.
//
// A record is known by its members, because a file names no types.
var (
	statementFrame = []string{"SQL", "WantsRows", "InTransaction"}
	stepFrame      = []string{"Isolation", "ReadOnly"}
	answerFrame    = []string{"Columns", "Rows", "Partial", "RowsAffected"}
	responseFrame  = []string{"StatusCode", "Proto", "ContentLength", "TransferEncoding", "Uncompressed", "Incomplete"}
)

func hasFrame(n *codec.Node, frame []string) bool {
	return n != nil && n.Kind == codec.Object && (n.Type == nil || n.Form == codec.Struct) &&
		!slices.ContainsFunc(frame, func(name string) bool { return n.Get(name) == nil })
}

// addRecord adds the arguments or the result of a call, less any frame. A result
// comes with the arguments that it answers.
func (p *parts) addRecord(at compare.Path, n, args *codec.Node) {
	for _, frame := range [][]string{statementFrame, stepFrame, answerFrame, responseFrame} {
		if !hasFrame(n, frame) {
			continue
		}
		for i := range n.Items {
			item := &n.Items[i]
			at := append(slices.Clip(at), compare.Step{Name: item.Name, Tag: item.Tag})
			switch {
			case item.Name == "SQL":
				p.addCode(n.Items[i : i+1])
			case item.Name == "Values" && item.Kind == codec.Object && hasFrame(n, answerFrame): // by the labels of columns
				p.addColumns(at, n, args)
			case item.Name == "Literals" && len(item.Items) > 0:
				p.list = append(p.list, pseudonym.Part{At: at, Node: item, Literals: true})
			case !slices.Contains(frame, item.Name):
				p.add(at, item)
			}
		}
		return
	}
	p.add(at, n)
}

// addColumns puts a column beneath the name of the sensitive one that it was made from.
func (p *parts) addColumns(at compare.Path, answer, args *codec.Node) {
	from := map[string]string{}
	if keys := columnKeys(answer); hasFrame(args, statementFrame) && len(keys) > 0 {
		sources := sourcesIn(args.Get("SQL").Text)
		for i, key := range keys {
			from[key] = sources.of(key, i, len(keys))
		}
	}
	values := answer.Get("Values")
	for i := range values.Items {
		column := &values.Items[i]
		at := at.Key(column.Name)
		if source := from[column.Name]; source != "" && source != column.Name && slices.ContainsFunc(column.Items, isNoFlag) {
			at = at.Key(source)
		}
		p.addColumn(at, column)
	}
}

// columnKeys returns the key in Values of each column: its label, and its position
// too if an earlier one has that label.
func columnKeys(answer *codec.Node) (keys []string) {
	taken := map[string]bool{}
	for i, column := range answer.Get("Columns").Items {
		var key string
		if label := column.Get("Label"); label != nil {
			key = label.Text
		}
		for taken[key] {
			key += "#" + strconv.Itoa(i+1)
		}
		taken[key], keys = true, append(keys, key)
	}
	return keys
}

// addColumn does not let the name of a table hide a column of ones and zeros.
// They are how SQLite keeps booleans, and a pseudonym would not scan as one.
func (p *parts) addColumn(at compare.Path, column *codec.Node) {
	const op = 1 // in the path
	if sensitive.Name(at[op].Name) >= sensitive.Personal && !slices.ContainsFunc(column.Items, isNoFlag) && !decision.At(p.rules, at).Forced() {
		at = slices.Delete(slices.Clone(at), op, op+1)
	}
	p.add(at, column)
}

func isNoFlag(cell codec.Node) bool {
	if cell.Kind == codec.Typed {
		cell = cell.Items[0]
	}
	return cell.Kind != codec.Null && (cell.Kind != codec.Number || cell.Text != "0" && cell.Text != "1")
}

// relabel numbers the columns of an answer whose labels hold values: SQLite
// labels an expression with its text, literals and all.
func relabel(answer *codec.Node) (changed bool) {
	if !hasFrame(answer, answerFrame) {
		return false
	}
	renamed := map[*codec.Node]string{}
	for i, key := range columnKeys(answer) {
		label := answer.Get("Columns").Items[i].Get("Label")
		if values := answer.Get("Values").Get(key); label != nil && values != nil && (strings.ContainsAny(key, `'"`) || holdsData(key)) {
			label.Text = "column#" + strconv.Itoa(i+1)
			renamed[values] = label.Text
		}
	}
	for values, label := range renamed {
		values.Name = label
	}
	if len(renamed) > 0 {
		answer.Get("Values").SortKeys()
	}
	return len(renamed) > 0
}
