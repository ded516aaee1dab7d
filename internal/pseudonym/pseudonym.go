// Package pseudonym masks a golden case so that it still replays. What is hidden
// is decided by a mask.Masker; this package decides what stands there instead.
//
// Each word gets a keyed pseudonym of the same length, script and case. A case
// is walked twice: to learn what is hidden, then to replace it wherever it stands.
package pseudonym

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/codec"
	"github.com/penguin/penguin/internal/decision"
	"github.com/penguin/penguin/mask"
)

// A Part is one tree of a case, and the path by which rules know it.
type Part struct {
	At   compare.Path
	Node *codec.Node
	// Literals says that its strings were written into SQL, and have their quotes.
	Literals bool
}

// A Masker is safe for concurrent use.
type Masker struct {
	rules  *mask.Masker
	cipher *cipher
}

// New returns a Masker that hides what rules would, or the defaults if it is nil.
func New(rules *mask.Masker, key []byte) (*Masker, error) {
	if len(key) == 0 {
		return nil, errors.New("the key for pseudonyms is empty")
	}
	return &Masker{rules, &cipher{key: sha256.Sum256(append([]byte("pseudonym\x00"), key...))}}, nil
}

// For returns a Masker with pseudonyms of its own. If all cases shared theirs, the
// commonest would be the commonest name, and one known case would open the others.
func (m *Masker) For(name string) *Masker {
	return &Masker{m.rules, &cipher{key: m.cipher.seed('c', []byte(name))}}
}

// Case masks freshly encoded parts in place. The Receipt is empty if nothing was
// masked. After an error, which holds no data, every part is null.
func (m *Masker) Case(parts []Part) (receipt Receipt, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("a masking rule panicked with a %T", r)
		}
		for _, part := range parts {
			if err != nil && part.Node != nil {
				receipt, *part.Node = "", codec.Node{}
			}
		}
	}()
	r := newRewriter(m.cipher)
	if slices.ContainsFunc(parts, func(p Part) bool { return p.Literals }) {
		r.readable = map[string]bool{}
	}
	w := walker{revealed: map[string]bool{}}
	for _, w.editor = range []editor{&r.known, r} {
		w.walk(m.rules, parts)
	}
	if err := errors.Join(w.err, r.err); err != nil || !w.changed {
		return "", err
	}
	return newReceipt(r.issued), nil
}

// walk takes literals last, because it matters what the rest leaves readable.
func (w *walker) walk(rules *mask.Masker, parts []Part) {
	for _, w.inLiterals = range []bool{false, true} {
		for _, part := range parts {
			if part.Node != nil && part.Literals == w.inLiterals {
				w.at, w.path = decision.At(rules, part.At), append(w.path[:0], part.At...)
				w.root, w.columns = len(w.path), nil
				w.node(part.Node)
			}
		}
	}
}
