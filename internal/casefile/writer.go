package casefile

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"time"

	"github.com/penguin/penguin/internal/codec"
	"github.com/penguin/penguin/internal/pseudonym"
	"github.com/penguin/penguin/mask"
)

// Limits bound what a [Writer] keeps.
type Limits struct {
	Cases                int
	CaseSize, FolderSize int64
	Expiry               time.Duration // 0: for ever
}

// DefaultLimits are those that users get.
var DefaultLimits = Limits{Cases: 10_000, CaseSize: 4 << 20, FolderSize: 256 << 20, Expiry: 90 * 24 * time.Hour}

// ErrExists says that the folder already has a case with that input.
var ErrExists = errors.New("the folder already has that input")

// A Writer masks new cases and adds them to a folder. It is for one goroutine at
// a time, but any number of Writers may share the folder.
type Writer struct {
	inventory
	key    []byte
	rules  *mask.Masker
	masker *pseudonym.Masker
}

// NewWriter makes the folder if need be, and removes the cases that have expired.
func NewWriter(folder Folder, key []byte, limits Limits, rules ...mask.Rule) (*Writer, error) {
	masker, err := mask.New(rules...)
	if err != nil {
		return nil, err
	}
	w := &Writer{inventory: inventory{folder: folder, limits: limits}, key: key, rules: masker}
	if w.masker, err = pseudonym.New(masker, key); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(string(folder), 0o700); err != nil {
		return nil, err
	}
	return w, w.sweep()
}

// Save names, dates and masks a freshly encoded case in place, and writes it.
// It may return [ErrExists], [ErrFull] or codec.ErrTooLarge. No error holds data.
func (w *Writer) Save(c *Case) error {
	if err := w.sweepIfDue(); err != nil {
		return err
	}
	c.Name = w.name(c)
	if _, err := os.Lstat(w.folder.Path(c.Name)); err == nil {
		return ErrExists
	}
	if !w.fits(1) {
		return ErrFull
	}
	if err := c.mask(w.rules, w.masker.For(c.Name)); err != nil {
		return err
	}
	now := time.Now()
	if c.Captured = dayOf(now); w.limits.Expiry > 0 {
		c.Expires = dayOf(now.Add(w.limits.Expiry))
	}
	data := c.Bytes()
	size := int64(len(data))
	if size > w.limits.CaseSize {
		return codec.ErrTooLarge
	}
	if err := w.admit(size); err != nil {
		return err
	}
	if err := w.folder.write(c.Name, data); err != nil {
		return err
	}
	w.add(c.Name, file{size, c.Expires})
	return nil
}

// name is keyed, since a plain hash of a phone number can be reversed. A mismatch
// is named apart: a sampled call with its input may have had other answers.
func (w *Writer) name(c *Case) string {
	mac := hmac.New(sha256.New, w.key)
	mac.Write([]byte("case\x00"))
	mac.Write(c.identity())
	name := hex.EncodeToString(mac.Sum(nil)[:8])
	if c.Mismatch {
		return "mismatch-" + name
	}
	return name
}
