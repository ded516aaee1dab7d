package pseudonym

import (
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/penguin/penguin/internal/render"
	"github.com/penguin/penguin/internal/sensitive"
	"github.com/penguin/penguin/mask"
)

// A Receipt lets [Audit] tell a case's pseudonyms from real data without the
// key. It holds a short checksum of each word of the masked texts, as stored.
type Receipt string

const (
	receiptVersion = "1:"
	checksumSize   = 4 // characters
)

func checksum(word string) string {
	sum := sha256.Sum256([]byte(word))
	return base64.RawURLEncoding.EncodeToString(sum[:3])
}

func newReceipt(issued map[string]bool) Receipt {
	var sums []string
	for word := range issued {
		sums = append(sums, checksum(word))
	}
	slices.Sort(sums)
	return Receipt(receiptVersion + strings.Join(sums, ""))
}

// checksums is a Receipt that has been read.
type checksums map[string]bool

func (r Receipt) checksums() checksums {
	issued := checksums{}
	for sums := strings.TrimPrefix(string(r), receiptVersion); len(sums) >= checksumSize; sums = sums[checksumSize:] {
		issued[sums[:checksumSize]] = true
	}
	return issued
}

func (c checksums) has(word string) bool { return c[checksum(word)] }

// A Finding is a place that looks personal. It holds none of the data.
type Finding struct{ Path, Reason string }

// Audit lists what rules would hide in the parsed parts of a stored case and is
// not among its pseudonyms. Prose counts only if it seems to name someone.
func Audit(rules *mask.Masker, parts []Part, receipt Receipt) (findings []Finding) {
	a := auditor{issued: receipt.checksums(), walker: &walker{revealed: map[string]bool{}}}
	defer func() {
		if recover() != nil {
			findings = append(a.findings, Finding{a.walker.where(), "a masking rule panicked, so the rest was not audited"})
		}
	}()
	a.walker.editor, a.walker.isNoise, a.walker.readOnly = &a, a.isNoise, true
	a.walker.walk(rules, parts)
	return a.findings
}

type auditor struct {
	walker   *walker
	issued   checksums
	findings []Finding
}

func (a *auditor) report(reason string) {
	if f := (Finding{a.walker.where(), reason}); len(a.findings) == 0 || a.findings[len(a.findings)-1] != f {
		a.findings = append(a.findings, f)
	}
}

func (a *auditor) opaque(data string) string {
	if !a.issued.has(data) {
		a.report("binary data, which could hold anything")
	}
	return data
}

func (a *auditor) edit(l leaf) string {
	for _, s := range l.hidden {
		switch text := l.text[s.start:s.end]; {
		case s.level == prose:
			if slices.ContainsFunc(sensitive.FindInMessage(text), func(p sensitive.Span) bool { return a.isReal(text[p.Start:p.End]) }) {
				a.report("text that may name a person")
			}
		case l.kind == render.Literal && strings.HasPrefix(text, "0001-"), !a.isReal(text):
		case s.level == secret:
			a.report("a credential that is not a pseudonym")
		default:
			a.report("personal data that is not a pseudonym")
		}
	}
	return l.text
}

// isNoise finds a key whose pseudonym holds a name such as 姓 by chance. The receipt also has
// ASCII words that masking left alone, so those prove nothing.
func (a *auditor) isNoise(key string) bool {
	return strings.ContainsFunc(key, isUnspaced) && sensitive.Name(key) != sensitive.Harmless && !strings.ContainsFunc(key, isASCIILetter) && !a.isReal(key)
}

func isASCIILetter(r rune) bool { return r < utf8.RuneSelf && unicode.IsLetter(r) }

func (a *auditor) isReal(text string) bool {
	text = unescape(text, anyEscapes)
	for start, end := range words(text) {
		if word := fold(text[start:end]); !isCommon(word) && strings.Trim(word, "0") != "" && !a.issued.has(word) {
			return true
		}
	}
	return false
}
