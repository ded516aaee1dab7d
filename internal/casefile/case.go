package casefile

import (
	"time"

	"github.com/penguin/penguin/internal/codec"
	"github.com/penguin/penguin/internal/journal"
	"github.com/penguin/penguin/internal/pseudonym"
)

// Version is the format that is written, and the newest that is read.
const Version = 1

// Kind says what a case is of.
type Kind string

// The kinds of case.
const (
	Function Kind = "function"
	HTTP     Kind = "http"   // Input is an exchange.Request, Output an exchange.Response
	Ledger   Kind = "ledger" // a test's snapshot: only Calls
)

// A Case is one file. A part that is absent is nil.
type Case struct {
	Name string // the file's, less its extension
	Kind Kind

	Captured time.Time // the day, in UTC
	Expires  time.Time // the last day on which it is kept; zero: for ever
	Mismatch bool      // an experiment saved it
	Masked   bool      // masking changed something
	Baseline bool      // what is expected came from a run on the masked input

	Input      *codec.Node
	Setting    *codec.Node // of an HTTP case: see [Setting]
	InputAfter *codec.Node // if the call changed its input
	Output     *codec.Node
	Error      *codec.Node
	Calls      []Call

	Step, Steps int               // of a Recording: its request was number Step of that many
	Sealed      string            // of a Recording: see [Seal]
	Receipt     pseudonym.Receipt // tells an audit which words are pseudonyms

	loan *loan // nil unless the case is borrowed
}

// A Call is one entry of the ledger.
type Call struct {
	Op                  string
	OpMasked            bool // Op holds a pseudonym, so the code may call it something else
	Mode                journal.Mode
	Parent              int // 1 + the index of the call that made this one; 0 at the top level
	Args, Result, Error *codec.Node
}

// Expired reports whether the case's last day is over.
func (c *Case) Expired(now time.Time) bool { return isOver(c.Expires, now) }

func isOver(day, now time.Time) bool { return !day.IsZero() && !now.Before(day.AddDate(0, 0, 1)) }

func dayOf(t time.Time) time.Time { return t.UTC().Truncate(24 * time.Hour) }

// WantsBaseline reports whether the case may expect what the old code would not
// do: masking changed it, or an experiment saved it and could not say what the
// control did to its input.
func (c *Case) WantsBaseline() bool { return !c.Baseline && (c.Masked || c.Mismatch) }
