package ledgersql

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/experiment/ledger/ledgersql/internal/backend"
	"github.com/penguin/penguin/internal/journal"
)

var (
	errNoSandbox  = errors.New("the candidate's database has no snapshot: add it to experiment.WithSandbox")
	errWriteAlone = fmt.Errorf("DB.Candidate was used outside a candidate, or without its context, and cannot write; the control needs DB.Control: %w", ledger.ErrWithheld)
)

type candidateConnector struct{ db *DB }

func (c candidateConnector) Connect(context.Context) (driver.Conn, error) { return c.Open("") }
func (c candidateConnector) Open(string) (driver.Conn, error)             { return &candidateConn{db: c.db}, nil }
func (c candidateConnector) Driver() driver.Driver                        { return c }

// A candidateConn has no connection behind it, so leaking one costs nothing.
type candidateConn struct {
	db *DB
	tx *candidateTx
}

func (c *candidateConn) Close() error                             { return nil }
func (c *candidateConn) CheckNamedValue(*driver.NamedValue) error { return nil } // left to the reader's driver

func (c *candidateConn) Prepare(query string) (driver.Stmt, error) {
	return candidateStmt{conn: c, query: query}, nil
}

func (c *candidateConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	rows, err := c.run(ctx, query, args, false)
	if err != nil {
		return nil, err
	}
	return result{rows.answer}, nil
}

func (c *candidateConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	rows, err := c.run(ctx, query, args, true)
	if err != nil {
		return nil, err
	}
	return rows, nil
}

// journal returns the candidate that a call belongs to, or nil.
func (c *candidateConn) journal(ctx context.Context) (*journal.Journal, error) {
	j := candidateIn(ctx)
	if j == nil && c.tx != nil {
		j = c.tx.journal
	}
	if c.db.pool == nil && (j == nil || !j.Offline()) {
		return nil, errOffline
	}
	if j == nil {
		c.db.spoilRunning()
	}
	return j, nil
}

// run is the whole life of a candidate's statement.
func (c *candidateConn) run(ctx context.Context, query string, args []driver.NamedValue, wantsRows bool) (*candidateRows, error) {
	j, err := c.journal(ctx)
	if err != nil {
		return nil, err
	}
	if j == nil {
		return c.runAlone(ctx, c.db.parse(nil, nil, query), args)
	}
	var s *session
	side := c.db.sideOf(j)
	if side != nil {
		s = side.session
	}
	r := c.db.newRequest(s, j, query, args, wantsRows, c.tx != nil)
	e := j.Begin(r.op, r.mode, r.call)
	if r.mode == journal.Write {
		return withhold(j, e, side, r)
	}
	read := func() (*backend.Answer, error) { return c.read(ctx, j, e, side, r, args) }
	if j.Offline() || side != nil && side.trustsRecord(ctx, j, e, r.statement) {
		if answer, ok, err := journal.Answer[*backend.Answer](e); ok {
			return newRows(j, answer, err, read)
		}
	}
	answer, err := read()
	return newRows(j, answer, err, nil)
}

// withhold answers a write as the control's was answered.
func withhold(j *journal.Journal, e *journal.Entry, side *side, r request) (*candidateRows, error) {
	if side != nil {
		side.wrote(j, e, r.statement)
	}
	similar := recordOf(j).next(r.op)
	answer, ok, err := journal.Answer[*backend.Answer](e)
	if ok {
		return newRows(j, answer, err, nil)
	}
	// The run can no longer match. A likely answer lets the candidate go on, so
	// that this write is the only difference reported.
	if answer = answerOf(similar); answer == nil || r.WantsRows != (answer.Columns != nil) {
		if r.WantsRows {
			e.Blank()
			return nil, ledger.ErrWithheld
		}
		answer = &backend.Answer{RowsAffected: 1, LastInsertID: new(int64)}
	}
	guess := *answer
	guess.Partial = false
	return newRows(j, &guess, nil, nil)
}

// read asks the snapshot. What fails for the sandbox's sake is not the
// candidate's fault, and spoils the run.
func (c *candidateConn) read(ctx context.Context, j *journal.Journal, e *journal.Entry, side *side, r request, args []driver.NamedValue) (*backend.Answer, error) {
	if err := j.GoThrough(e, r.op, false); err != nil {
		return nil, err
	}
	if side == nil {
		j.Spoil(errNoSandbox.Error())
		return nil, errNoSandbox
	}
	answer, err := side.query(ctx, j, r.statement, arguments(args))
	for _, limit := range []error{backend.ErrWrites, backend.ErrForbidden, backend.ErrTooLarge, backend.ErrLost} {
		if errors.Is(err, limit) {
			j.Spoil(fmt.Sprintf("call %s: %v", r.op, limit))
		}
	}
	if err != nil && c.tx != nil && c.db.dialect.ErrorAbortsTransaction() {
		c.tx.failed = true
	}
	return answer, err
}

// runAlone serves a statement that belongs to no candidate, in a snapshot of its own.
func (c *candidateConn) runAlone(ctx context.Context, r *parsed, args []driver.NamedValue) (*candidateRows, error) {
	if r.mode == journal.Write {
		return nil, errWriteAlone
	}
	snapshot, err := c.db.pool.pin(ctx)
	if err != nil {
		return nil, err
	}
	defer snapshot.end()
	answer, err := snapshot.query(ctx, r.statement, arguments(args))
	return newRows(nil, answer, err, nil)
}

type candidateStmt struct {
	driver.Stmt // for Exec and Query, which database/sql does not call
	conn        *candidateConn
	query       string
}

func (candidateStmt) Close() error  { return nil }
func (candidateStmt) NumInput() int { return -1 }

func (s candidateStmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return s.conn.ExecContext(ctx, s.query, args)
}

func (s candidateStmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.conn.QueryContext(ctx, s.query, args)
}

// A candidateTx exists only in the ledger.
type candidateTx struct {
	transaction
	conn   *candidateConn
	failed bool // a real one would refuse to commit
}

func (c *candidateConn) Begin() (driver.Tx, error) {
	return c.BeginTx(context.Background(), driver.TxOptions{})
}

func (c *candidateConn) BeginTx(ctx context.Context, opts driver.TxOptions) (driver.Tx, error) {
	j, err := c.journal(ctx)
	if err != nil {
		return nil, err
	}
	tx := &candidateTx{transaction: transaction{j, opts}, conn: c}
	if err := tx.withhold("begin"); err != nil {
		return nil, err
	}
	c.tx = tx
	return tx, nil
}

func (t *candidateTx) Commit() error {
	t.conn.tx = nil
	if t.failed {
		t.journal.Spoil("the candidate committed after a failed read, which PostgreSQL allows only with a savepoint")
	}
	return t.withhold("commit")
}

func (t *candidateTx) Rollback() error {
	t.conn.tx = nil
	return t.withhold("rollback")
}

func (t *candidateTx) withhold(label string) error {
	if t.journal == nil {
		return nil
	}
	e := t.step(t.conn.db, label)
	if side := t.conn.db.sideOf(t.journal); side != nil && !t.options.ReadOnly {
		side.wrote(t.journal, e)
	}
	_, _, err := journal.Answer[*backend.Answer](e)
	return err
}
