package main

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// A document is written once, and shown in a terminal or as Markdown.
type document interface {
	title(phrase)
	heading(string)
	paragraph(phrase)
	facts(...fact)
	// table aligns to the right each column whose name starts with ">". Users'
	// text belongs in the last, because terminals disagree on its width.
	table(columns []string, rows []row)
	flush() error
}

// A phrase is pieces of text on one line.
type phrase []piece

type piece struct {
	painted
	verbatim bool // it is users' text
}

// A fact is a label and one or more lines.
type fact struct {
	label string
	lines []phrase
}

type row struct {
	cells []phrase
	notes []fact // under the last cell
}

// say joins phrases and the program's own strings.
func say(parts ...any) (p phrase) {
	for _, part := range parts {
		if more, ok := part.(phrase); ok {
			p = append(p, more...)
		} else {
			p = append(p, piece{painted: paint(plain, fmt.Sprint(part))})
		}
	}
	return p
}

// verbatim is a phrase of users' text.
func verbatim(text string) phrase { return phrase{{paint(plain, text), true}} }

func (p phrase) in(s style) (styled phrase) {
	for _, piece := range p {
		piece.style = s
		styled = append(styled, piece)
	}
	return styled
}

func (p phrase) width() (n int) {
	for _, piece := range p {
		n += utf8.RuneCountInString(escape(piece.text))
	}
	return n
}

func joinPhrases(phrases []phrase, separator string) (p phrase) {
	for i, next := range phrases {
		if i > 0 {
			p = append(p, say(separator)...)
		}
		p = append(p, next...)
	}
	return p
}

func factOf(label string, parts ...any) fact { return fact{label, []phrase{say(parts...)}} }

func rowOf(cells ...any) (r row) {
	for _, cell := range cells {
		r.cells = append(r.cells, say(cell))
	}
	return r
}

type terminalDocument struct {
	*screen
	begun bool
}

func newTerminalDocument(s *screen) *terminalDocument { return &terminalDocument{screen: s} }

func (d *terminalDocument) gap() {
	if d.begun {
		d.printf("\n")
	}
	d.begun = true
}

func (d *terminalDocument) line(p phrase) {
	for len(p) > 0 && strings.TrimSpace(p[len(p)-1].text) == "" {
		p = p[:len(p)-1]
	}
	for _, piece := range p {
		d.printf("%s", piece.painted)
	}
	d.printf("\n")
}

func (d *terminalDocument) title(p phrase) { d.paragraph(p.in(bold)) }

func (d *terminalDocument) heading(text string) {
	d.paragraph(say(text).in(bold))
	d.begun = false // what follows belongs to it
}

func (d *terminalDocument) paragraph(p phrase) {
	d.gap()
	d.line(p)
}

func (d *terminalDocument) facts(facts ...fact) {
	d.gap()
	d.indented(2, facts)
}

func (d *terminalDocument) indented(indent int, facts []fact) {
	const labelWidth = 10
	for _, f := range facts {
		for _, line := range f.lines {
			d.line(say(spaces(indent), say(f.label).in(dim), spaces(max(labelWidth-len(f.label), 1)), line))
			f.label = ""
		}
	}
}

func (d *terminalDocument) table(columns []string, rows []row) {
	d.gap()
	var header row
	for _, name := range columns {
		header.cells = append(header.cells, say(strings.ToUpper(strings.TrimPrefix(name, ">"))).in(dim))
	}
	rows = append([]row{header}, rows...)
	widths := make([]int, len(columns))
	for _, r := range rows {
		for i, cell := range r.cells {
			widths[i] = max(widths[i], cell.width())
		}
	}
	for _, r := range rows {
		var line phrase
		indent := 0
		for i, cell := range r.cells {
			line = append(line, say("  ")...)
			indent = line.width()
			if padding := spaces(widths[i] - cell.width()); strings.HasPrefix(columns[i], ">") {
				line = say(line, padding, cell)
			} else {
				line = say(line, cell, padding)
			}
		}
		d.line(line)
		d.indented(indent+3, r.notes)
	}
}

func spaces(n int) string { return strings.Repeat(" ", n) }
