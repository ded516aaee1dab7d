package publisher

import (
	"cmp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/penguin/penguin/compare"
)

// String returns the difference as one line, the control's value first.
func (d Difference) String() string {
	return printable(strings.TrimSpace(d.Cause.Emoji + " " + d.text()))
}

func (d Difference) text() string {
	text := cmp.Or(d.Path, wholeResult) + ": "
	switch call, single := d.singleCall(); {
	case single:
		text += call
	case d.Kind == compare.Missing:
		text += "missing " + d.Control
	case d.Kind == compare.Extra:
		text += "extra " + d.Candidate
	case d.Kind == compare.Panicked:
		text += d.Candidate
	case d.Control == "" && d.Candidate == "":
		text += string(d.Kind)
	default:
		text += d.Control + " → " + d.Candidate
	}
	if d.Note != "" {
		text += " (" + d.Note + ")"
	}
	return text
}

// singleCall words a difference that is about one whole call in a ledger: its
// arguments are shown once, and not at all if it has none, as a commit.
func (d Difference) singleCall() (text string, ok bool) {
	if !strings.HasPrefix(d.Path, "(calls)") || strings.Count(d.Path, "[") != 1 || !strings.HasSuffix(d.Path, "]") {
		return "", false
	}
	args := d.Candidate
	switch text = string(d.Kind); d.Kind {
	case compare.Extra, "repeated":
	case compare.Missing:
		args = d.Control
	case compare.Reordered:
		if text = "moved"; d.Control != d.Candidate {
			return "", false
		}
	default:
		return "", false
	}
	if args == "{}" || args == "nil" {
		return text, true
	}
	return text + " " + args, true
}

const wholeResult = "(result)"

// String names the finding in one line, without any value.
func (f Finding) String() string {
	return printable(f.emoji() + " " + f.title())
}

func (f Finding) emoji() string { return cmp.Or(f.Cause.Emoji, compare.ValueCause.Emoji) }

func (f Finding) title() string {
	text := cmp.Or(f.Cause.Name, string(f.Kind))
	if f.Cause == compare.PresenceCause && (f.Kind == compare.Missing || f.Kind == compare.Extra) {
		text = string(f.Kind)
	}
	if f.Cause == compare.CallsCause && f.Kind != "" {
		if text = string(f.Kind); f.Kind == compare.Changed {
			text = "other arguments"
		}
	}
	if f.Pattern == "**" && f.Cause == compare.InconclusiveCause {
		return text + " (other reasons)"
	}
	if f.Pattern != "" && f.Pattern != "("+text+")" {
		text += " at " + f.Pattern
	}
	if f.Class != "" && f.Class != text {
		text += " (" + f.Class + ")"
	}
	return text
}

// findings returns r.Findings, or one made from the leading cause for a
// result that was put together without any.
func (r *Result) findings() []Finding {
	if len(r.Findings) > 0 || r.Outcome == Match {
		return r.Findings
	}
	kind := compare.Kind(r.Outcome.String())
	return []Finding{{
		Fingerprint: cmp.Or(r.Fingerprint, compare.Fingerprint(kind, "", "")),
		Kind:        kind,
		Cause:       r.Cause,
		Count:       1,
	}}
}

// printable escapes what could end a line, steer a terminal or be lost in
// JSON: control characters, direction marks and bytes that are not UTF-8.
func printable(text string) string {
	var b strings.Builder
	done := 0
	for i := 0; i < len(text); {
		if c := text[i]; ' ' <= c && c <= '~' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		const joiner = '\u200d' // part of many emoji
		if size == 1 || !strconv.IsGraphic(r) && r != joiner {
			quoted := strconv.QuoteToASCII(text[i : i+size])
			b.WriteString(text[done:i])
			b.WriteString(quoted[1 : len(quoted)-1])
			done = i + size
		}
		i += size
	}
	if done == 0 {
		return text
	}
	return b.String() + text[done:]
}

// clip cuts text to at most limit bytes and an ellipsis, between characters.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for back := 1; back < utf8.UTFMax && !utf8.RuneStart(text[limit]); back++ {
		limit--
	}
	return text[:limit] + "…"
}
