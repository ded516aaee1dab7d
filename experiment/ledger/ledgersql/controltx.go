package ledgersql

import (
	"context"
	"database/sql/driver"
	"slices"

	"github.com/penguin/penguin/internal/journal"
)

const (
	maxUnseen = 16

	uncommittedWork   = "the control ran in a transaction with earlier writes, which the candidate's snapshot cannot see"
	unseenTransaction = "the control used a transaction without a context, so its calls cannot be compared: use BeginTx"
)

// A controlTx is a connection's open transaction, or zero. It is part of the
// connection so that beginning one allocates nothing.
type controlTx struct {
	transaction // its journal is nil if it was begun outside any
	raw         driver.Tx
	db          *DB
	session     *session

	// A sampled call may be a guest in a transaction that it did not begin.
	guest        *session
	guestJournal *journal.Journal
	// The queries before the guest's, read only if one comes.
	unseen []string
	wrote  bool // or may have: any Exec counts
	// watching is false once statements outside an experiment tell nothing new.
	watching bool
}

func (c *controlConn) BeginTx(ctx context.Context, opts driver.TxOptions) (driver.Tx, error) {
	j, err := c.admit(ctx)
	if err == nil {
		err = checkLostBegin(j, opts)
	}
	if err != nil {
		return nil, err
	}
	tx := controlTx{transaction: transaction{j, opts}, db: c.db, watching: true, unseen: c.tx.unseen[:0]}
	if j != nil {
		tx.session = c.db.sessionIn(ctx)
	}
	e := tx.record("begin")
	if tx.raw, err = c.driverConn.BeginTx(ctx, opts); recordOutcome(e, err) != nil {
		return nil, err
	}
	c.tx = tx
	return &c.tx, nil
}

func (t *controlTx) record(label string) *journal.Entry {
	if t.journal == nil {
		return nil
	}
	return t.step(t.db, label)
}

func (t *controlTx) Commit() error   { return t.end("commit", driver.Tx.Commit) }
func (t *controlTx) Rollback() error { return t.end("rollback", driver.Tx.Rollback) }

func (t *controlTx) end(label string, end func(driver.Tx) error) error {
	t.outsideGuest()
	e, raw := t.record(label), t.raw
	clear(t.unseen)
	*t = controlTx{unseen: t.unseen[:0]}
	return recordOutcome(e, end(raw))
}

// notice is told of each statement, with the sampled call that made it, if any.
func (t *controlTx) notice(s *session, j *journal.Journal, query string, wantsRows bool) {
	if s != nil && s != t.session && s != t.guest {
		if t.guest, t.guestJournal = s, j; t.mayHaveWritten() {
			j.Spoil(uncommittedWork)
		}
	} else if s != t.guest {
		t.outsideGuest()
	}
	switch n := len(t.unseen); {
	case !wantsRows || n == maxUnseen:
		t.wrote = true
	case n == 0 || t.unseen[n-1] != query:
		t.unseen = append(t.unseen, query)
	}
	t.watching = !t.wrote || t.journal != nil || t.guest != nil
}

// outsideGuest notes a step without the guest's context. While the guest's
// control runs, the step is most likely its own, and missing from its record.
func (t *controlTx) outsideGuest() {
	if t.guest != nil && !t.guest.controlDone.Load() {
		t.guestJournal.Spoil(unseenTransaction)
	}
}

func (t *controlTx) mayHaveWritten() bool {
	return t.wrote || slices.ContainsFunc(t.unseen, t.db.writes)
}
