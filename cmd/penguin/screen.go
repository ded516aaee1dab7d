package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/penguin/penguin/internal/figure"
	"github.com/penguin/penguin/internal/render"
)

// A screen writes text for people. Only its own styles reach the terminal as
// control codes: in users' text they are escaped.
type screen struct {
	out      *bufio.Writer
	terminal bool
	color    bool
}

// newScreen returns a buffered screen on w, which is cmd's output or error stream.
func newScreen(cmd *cobra.Command, w io.Writer) *screen {
	file, ok := w.(*os.File)
	s := &screen{out: bufio.NewWriter(w), terminal: ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"}
	when := cmd.Root().PersistentFlags().Lookup("color").Value.String()
	s.color = strings.EqualFold(when, "always") || strings.EqualFold(when, "auto") && s.terminal && os.Getenv("NO_COLOR") == ""
	return s
}

type style string

const (
	plain   style = ""
	bold    style = "1"
	dim     style = "2"
	red     style = "31"
	green   style = "32"
	yellow  style = "33"
	cyan    style = "36"
	inverse style = "7"
)

func (s style) and(other style) style { return s + ";" + other }

type painted struct {
	style style
	text  string
}

// paint marks text, as an argument of printf, for showing in a style.
func paint(s style, text string) painted { return painted{s, text} }

// printf is fmt.Printf, except that strings, errors, Stringers and painted text
// are escaped and stay on their line.
func (s *screen) printf(format string, args ...any) {
	for i, arg := range args {
		switch arg := arg.(type) {
		case string:
			args[i] = escape(arg)
		case error:
			args[i] = escape(arg.Error())
		case fmt.Stringer:
			args[i] = escape(arg.String())
		case painted:
			if !s.color {
				arg.style = plain
			}
			args[i] = arg
		}
	}
	fmt.Fprintf(s.out, format, args...)
}

// Format pads the text before it styles it, so that columns line up.
func (p painted) Format(f fmt.State, verb rune) {
	text := fmt.Sprintf(fmt.FormatString(f, verb), escape(p.text))
	if p.style != plain && text != "" {
		text = "\x1b[" + string(p.style) + "m" + text + "\x1b[0m"
	}
	_, _ = io.WriteString(f, text)
}

// lines writes text that has line breaks of its own.
func (s *screen) lines(text string) {
	for line := range strings.Lines(text) {
		s.printf("%s\n", strings.TrimSuffix(line, "\n"))
	}
}

// flush returns the first error of any write.
func (s *screen) flush() error { return s.out.Flush() }

func escape(text string) string { return render.Line(text, math.MaxInt32) }

func count(n int, noun string) string { return figure.Count(uint64(n), noun) }

func number(n int) string { return figure.Grouped(uint64(n)) }

func writeJSON(w io.Writer, v any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}
