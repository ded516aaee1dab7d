package main

import (
	"bufio"
	"fmt"
	"regexp"
	"strings"
)

// A markdownDocument puts users' text in code spans, the one place where a
// forge makes no link, image, mention or issue reference of it.
type markdownDocument struct{ out *bufio.Writer }

func (d markdownDocument) title(p phrase)      { fmt.Fprintf(d.out, "## %s\n\n", markdown(p)) }
func (d markdownDocument) heading(text string) { fmt.Fprintf(d.out, "### %s\n\n", text) }
func (d markdownDocument) paragraph(p phrase)  { fmt.Fprintf(d.out, "%s\n\n", markdown(p)) }
func (d markdownDocument) flush() error        { return d.out.Flush() }

func (d markdownDocument) facts(facts ...fact) {
	for _, f := range facts {
		for i, line := range f.lines {
			if i == 0 {
				fmt.Fprintf(d.out, "- **%s:** %s\n", f.label, markdown(line))
			} else {
				fmt.Fprintf(d.out, "  - %s\n", markdown(line))
			}
		}
	}
	fmt.Fprintln(d.out)
}

func (d markdownDocument) table(columns []string, rows []row) {
	var names, rules []string
	for _, column := range columns {
		name, right := strings.CutPrefix(column, ">")
		rule := "---"
		if right {
			rule = "--:"
		}
		names, rules = append(names, name), append(rules, rule)
	}
	d.row(names)
	d.row(rules)
	for _, r := range rows {
		cells := make([]string, len(r.cells))
		for i, cell := range r.cells {
			cells[i] = markdown(cell)
		}
		for _, note := range r.notes {
			label := note.label + ": "
			for _, line := range note.lines {
				cells[len(cells)-1] += "<br>" + label + markdown(line)
				label = ""
			}
		}
		d.row(cells)
	}
	fmt.Fprintln(d.out)
}

func (d markdownDocument) row(cells []string) {
	fmt.Fprintf(d.out, "| %s |\n", strings.Join(cells, " | "))
}

var (
	markup    = regexp.MustCompile("[\\\\`*_\\[\\]<>&|~#!$@]|://|\\.[^\\s\\d]")
	backticks = regexp.MustCompile("`+")
)

func markdown(p phrase) string {
	var b strings.Builder
	for _, piece := range p {
		text := escape(piece.text)
		if !piece.verbatim {
			b.WriteString(markup.ReplaceAllStringFunc(text, func(s string) string { return `\` + s[:1] + markup.ReplaceAllString(s[1:], `\$0`) }))
			continue
		}
		// Renderers disagree on a bar inside a code span in a table, so it stands between two.
		for i, part := range strings.Split(text, "|") {
			if i > 0 {
				b.WriteString("&#124;")
			}
			b.WriteString(codeSpan(part))
		}
	}
	return b.String()
}

func codeSpan(text string) string {
	if strings.TrimSpace(text) == "" {
		return text
	}
	fence := "`"
	for _, run := range backticks.FindAllString(text, -1) {
		fence = max(fence, run+"`")
	}
	if strings.Trim(text, "` ") != text {
		text = " " + text + " "
	}
	return fence + text + fence
}
