package pseudonym

import (
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/penguin/penguin/internal/codec"
	"github.com/penguin/penguin/internal/render"
	"github.com/penguin/penguin/internal/sensitive"
)

// XML and multipart keep their frames. Without them the code could not read the
// masked input, and a baseline would pin nothing but its complaint.

// replaceGroups edits each match of pattern, which comes with its groups, and the
// text between matches.
func replaceGroups(text string, pattern *regexp.Regexp, between func(string) string, match func(groups []string) string) string {
	if text == "" {
		return ""
	}
	var out strings.Builder
	done := 0
	for _, at := range pattern.FindAllStringSubmatchIndex(text, -1) {
		groups := make([]string, len(at)/2)
		for i := range groups {
			if at[2*i] >= 0 {
				groups[i] = text[at[2*i]:at[2*i+1]]
			}
		}
		out.WriteString(between(text[done:at[0]]))
		out.WriteString(match(groups))
		done = at[1]
	}
	return out.String() + between(text[done:])
}

// asProse masks text in which one word is no more likely a code than a name.
func (w *walker) asProse(text string) string {
	w.inProse = true
	defer func() { w.inProse = false }()
	if !codec.IsText(text) {
		return w.binary(render.Leaf{Text: text})
	}
	return w.plain(render.Leaf{Text: text})
}

func (w *walker) label(name string) string { return w.plain(render.Leaf{Text: name, IsKey: true}) }

const maxXMLDepth = 100

// isXML accepts well-formed elements without a document type.
func isXML(text string) bool {
	if !strings.HasPrefix(strings.TrimLeft(text, " \t\r\n"), "<") {
		return false
	}
	d := xml.NewDecoder(strings.NewReader(text))
	for depth := 0; depth < maxXMLDepth; {
		token, err := d.Token()
		if err != nil {
			return errors.Is(err, io.EOF)
		}
		switch token := token.(type) {
		case xml.StartElement:
			depth++
		case xml.EndElement:
			depth--
		case xml.Directive:
			return false
		case xml.ProcInst:
			if token.Target != "xml" {
				return false
			}
		}
	}
	return false
}

var (
	xmlMarkup    = regexp.MustCompile(`(?s)(<!--)(.*?)(-->)|(<!\[CDATA\[)(.*?)(\]\]>)|<([/?]?)([^\s/>?]+)((?:"[^"]*"|'[^']*'|[^>"'])*)>`)
	xmlAttribute = regexp.MustCompile(`([^\s=]+)(\s*=\s*)("[^"]*"|'[^']*')`)
	xmlEscape    = regexp.MustCompile(`&(?:amp|lt|gt|quot|apos|#3[49]|#x[9AD]);`)
)

// xml keeps the names of elements and attributes. All else is prose.
func (w *walker) xml(text string) string {
	content := func(text string) string {
		return replaceGroups(text, xmlEscape, w.asProse, func(escape []string) string { return escape[0] })
	}
	return replaceGroups(text, xmlMarkup, content, func(g []string) string {
		sign, name, attributes := g[7], g[8], g[9]
		if name == "" {
			return g[1] + g[4] + w.asProse(g[2]+g[5]) + g[3] + g[6]
		}
		if sign != "/" {
			w.enter(keyStep(name))
		}
		masked := replaceGroups(attributes, xmlAttribute, w.asProse, func(g []string) string {
			attribute, quote, value := g[1], g[3][:1], g[3][1:len(g[3])-1]
			if prefix, _, _ := strings.Cut(attribute, ":"); sign == "?" || prefix == "xmlns" {
				value = w.xmlName(value)
			} else {
				w.enter(keyStep(attribute))
				value = content(value)
				w.leave()
			}
			return w.xmlName(attribute) + g[2] + quote + value + quote
		})
		if sign != "" || strings.HasSuffix(attributes, "/") {
			w.leave()
		}
		return "<" + sign + w.xmlName(name) + masked + ">"
	})
}

// xmlName does not go by place, so that a tag closes as it opened.
func (w *walker) xmlName(name string) string {
	hidden := found(name)
	if sensitive.Prose(name) && !sensitive.Structural(name) && !w.at.Revealed() {
		hidden = append(hidden, span{0, len(name), prose})
	}
	return w.edit(leaf{text: name, isKey: true, echoes: whole, hidden: hidden})
}

var (
	firstBoundary = regexp.MustCompile(`^--([\w'()+,./:=?-]{1,70})\r\n`)
	formType      = regexp.MustCompile(`^(multipart/form-data;(?: ?charset=(?i:utf-8);)? ?boundary="?)([\w'()+,./:=?-]{1,70})("?)$`)
	partHeader    = regexp.MustCompile(`(?i)^content-(?:disposition: form-data; name="([^"]*)"(; filename="([^"]*)")?|type: [\w.+/-]+(?:; ?charset=[\w-]+)?)$`)
)

// multipart masks each field of a form under its name, and a file as prose.
func (w *walker) multipart(text string) (masked string, ok bool) {
	first := firstBoundary.FindStringSubmatch(text[:min(len(text), 80)])
	if first == nil {
		return "", false
	}
	boundary := first[1]
	body, rest, closed := strings.Cut(text[len(first[0]):], "\r\n--"+boundary+"--")
	if !closed || strings.TrimSpace(rest) != "" {
		return "", false
	}
	parts := strings.Split(body, "\r\n--"+boundary+"\r\n")
	for i, part := range parts {
		parts[i] = w.formPart(part)
	}
	line := "--" + w.boundary(boundary)
	return line + "\r\n" + strings.Join(parts, "\r\n"+line+"\r\n") + "\r\n" + line + "--" + rest, true
}

// boundary changes that of a body and that of its Content-Type alike, if at all.
func (w *walker) boundary(text string) string {
	return w.edit(leaf{text: text, echoes: prose, hidden: found(text)})
}

func (w *walker) formPart(part string) string {
	head, content, ok := strings.Cut(part, "\r\n\r\n")
	if !ok {
		return w.asProse(part)
	}
	name, isFile, lines := "", false, strings.Split(head, "\r\n")
	for i, line := range lines {
		switch at := partHeader.FindStringSubmatchIndex(line); {
		case at == nil:
			lines[i] = w.asProse(line)
		case at[2] >= 0:
			name, isFile = line[at[2]:at[3]], at[4] >= 0
			lines[i] = line[:at[2]] + w.label(name) + `"`
			if isFile {
				lines[i] += line[at[4]:at[6]] + w.filename(line[at[6]:at[7]]) + `"`
			}
		}
	}
	w.enter(keyStep(name))
	defer w.leave()
	if isFile || name == "" {
		content = w.asProse(content)
	} else {
		content = w.text(render.Leaf{Text: content})
	}
	return strings.Join(lines, "\r\n") + "\r\n\r\n" + content
}

var extension = regexp.MustCompile(`(?i)\.(?:csv|tsv|txt|json|xml|pdf|png|jpe?g|gif|zip|gz|xlsx?|docx?)$`)

// filename keeps a well-known extension, which code often goes by.
func (w *walker) filename(name string) string {
	kept := extension.FindString(name)
	return w.plain(render.Leaf{Text: strings.TrimSuffix(name, kept), Class: sensitive.Personal}) + kept
}
