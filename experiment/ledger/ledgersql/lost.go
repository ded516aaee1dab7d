package ledgersql

import (
	"database/sql/driver"

	"github.com/penguin/penguin/experiment/ledger/ledgersql/internal/sqltext"
	"github.com/penguin/penguin/internal/journal"
	"github.com/penguin/penguin/internal/role"
)

// What one connection remembers of the texts that it has run.
const maxKnownTexts, maxKnownLength = 256, 4096

// checkLost deals with a side's write that has lost its context. A read passes,
// since it may be filling a cache for everyone.
func (c *controlConn) checkLost(j *journal.Journal, query string) error {
	if !role.AnyRunning() || c.knownToRead(query) {
		return nil
	}
	side := journal.Lost(j)
	switch {
	case side == nil || !c.db.writes(query):
	case side.IsCandidate():
		return refuse(side)
	default:
		journal.WithholdLost(side, "ExecContext, QueryContext or BeginTx")
	}
	return nil
}

// checkLostBegin refuses a candidate that has lost its context a transaction,
// in which it could hold the control's locks and connections for good.
func checkLostBegin(j *journal.Journal, opts driver.TxOptions) error {
	if opts.ReadOnly {
		return nil
	}
	if side := journal.Lost(j); side != nil && side.IsCandidate() {
		return refuse(side)
	}
	return nil
}

// knownToRead spares the program's usual reads a walk of the stack.
func (c *controlConn) knownToRead(query string) bool {
	reads, known := c.reads[query]
	if !known && len(c.reads) < maxKnownTexts && len(query) <= maxKnownLength {
		if c.reads == nil {
			c.reads = map[string]bool{}
		}
		reads = !c.db.writes(query)
		c.reads[query] = reads
	}
	return reads
}

func (db *DB) writes(query string) bool {
	_, writes := sqltext.Parse(query).Classify(db.dialect.HasEffect)
	return writes
}
