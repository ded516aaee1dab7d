package ledgersql

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/penguin/penguin/experiment/ledger/ledgersql/internal/backend"
	"github.com/penguin/penguin/internal/journal"
	"github.com/penguin/penguin/internal/role"
)

// errControlHandle is what a candidate gets from [DB.Control]. Serving it there
// would let it keep the control's connections.
var errControlHandle = errors.New("the candidate used the control's handle: give it DB.Candidate, or use DB.For(ctx) in shared code")

func refuse(candidate role.Role) error {
	candidate.Spoil(errControlHandle.Error())
	return errControlHandle
}

// driverConn is what both supported drivers have.
type driverConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.Pinger
	driver.SessionResetter
}

type controlConnector struct {
	driver.Connector
	db *DB
}

// Connect adds the one interface that each driver has and the other lacks:
// database/sql acts on their mere presence.
func (c controlConnector) Connect(ctx context.Context) (driver.Conn, error) {
	if j := candidateIn(ctx); j != nil {
		return nil, refuse(j)
	}
	raw, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	if full, ok := raw.(driverConn); ok {
		conn := &controlConn{driverConn: full, db: c.db}
		_, checks := raw.(driver.NamedValueChecker)
		_, validates := raw.(driver.Validator)
		switch {
		case checks && validates:
			return checkingValidatingConn{checkingConn{conn}}, nil
		case checks:
			return checkingConn{conn}, nil
		case validates:
			return validatingConn{conn}, nil
		}
	}
	return nil, errors.Join(fmt.Errorf("connection %T is not supported: use pgx's stdlib driver or modernc.org/sqlite, unwrapped", raw), raw.Close())
}

type (
	checkingConn           struct{ *controlConn }
	validatingConn         struct{ *controlConn }
	checkingValidatingConn struct{ checkingConn }
)

func (c checkingConn) CheckNamedValue(v *driver.NamedValue) error {
	return c.driverConn.(driver.NamedValueChecker).CheckNamedValue(v)
}

func (c validatingConn) IsValid() bool         { return c.driverConn.(driver.Validator).IsValid() }
func (c checkingValidatingConn) IsValid() bool { return validatingConn(c.checkingConn).IsValid() }

// DriverConn returns the driver's own connection, given the argument of
// [database/sql.Conn.Raw] on [DB.Control]. What is done through it is not
// recorded. A candidate gets nil.
func DriverConn(raw any) driver.Conn {
	if c, ok := raw.(interface{ unwrap() driver.Conn }); ok {
		return c.unwrap()
	}
	return nil
}

// A controlConn is used by one goroutine at a time.
type controlConn struct {
	driverConn
	db       *DB
	borrower *journal.Journal // a candidate that has taken it from the pool
	tx       controlTx
	reads    map[string]bool // whether recent texts only read
}

func (c *controlConn) unwrap() driver.Conn {
	if c.borrower != nil {
		_ = refuse(c.borrower)
		return nil
	}
	return c.driverConn
}

// ResetSession sees the context of whoever takes the connection, which binds
// the refusal to it whatever contexts follow.
func (c *controlConn) ResetSession(ctx context.Context) error {
	if c.borrower = candidateIn(ctx); c.borrower != nil {
		return nil
	}
	return c.driverConn.ResetSession(ctx)
}

// admit returns the journal in ctx, if any, or refuses a candidate.
func (c *controlConn) admit(ctx context.Context) (*journal.Journal, error) {
	j := c.borrower
	if j == nil {
		j = journal.From(ctx)
	}
	if j != nil && j.IsCandidate() {
		return nil, refuse(j)
	}
	return j, nil
}

func (c *controlConn) Ping(ctx context.Context) error {
	if _, err := c.admit(ctx); err != nil {
		return err
	}
	return c.driverConn.Ping(ctx)
}

// unwatched reports whether a statement can go straight to the driver. It is
// small enough to be inlined, which shows beside an embedded database.
func (c *controlConn) unwatched(ctx context.Context) bool {
	return c.borrower == nil && !c.tx.watching && !role.AnyRunning() && ctx.Value(role.Key{}) == nil
}

// begin starts a statement's entry, which is nil if nothing records it.
func (c *controlConn) begin(ctx context.Context, query string, args []driver.NamedValue, wantsRows bool) (*journal.Entry, error) {
	j, err := c.admit(ctx)
	if err == nil {
		err = c.checkLost(cmp.Or(j, c.tx.journal), query)
	}
	if err != nil || j == nil && c.tx.raw == nil {
		return nil, err
	}
	var s *session
	if j != nil {
		s = c.db.sessionIn(ctx)
	} else {
		j, s = c.tx.journal, c.tx.session
	}
	if c.tx.raw != nil {
		c.tx.notice(s, j, query, wantsRows)
	}
	if j == nil {
		return nil, nil
	}
	r := c.db.newRequest(s, j, query, args, wantsRows, c.tx.journal != nil && c.tx.session == s)
	return j.Begin(r.op, r.mode, r.call), nil
}

func (c *controlConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	if c.unwatched(ctx) {
		return c.driverConn.ExecContext(ctx, query, args)
	}
	e, err := c.begin(ctx, query, args, false)
	if err != nil {
		return nil, err
	}
	result, err := c.driverConn.ExecContext(ctx, query, args)
	return recordResult(e, result, err)
}

func (c *controlConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if c.unwatched(ctx) {
		return c.driverConn.QueryContext(ctx, query, args)
	}
	e, err := c.begin(ctx, query, args, true)
	if err != nil {
		return nil, err
	}
	rows, err := c.driverConn.QueryContext(ctx, query, args)
	return recordRows(e, rows, err)
}

func recordResult(e *journal.Entry, result driver.Result, err error) (driver.Result, error) {
	if e == nil || err != nil {
		return result, recordOutcome(e, err)
	}
	answer := new(backend.Answer)
	if result != nil { // SQLite has none for an empty statement
		answer.RowsAffected, _ = result.RowsAffected()
		id, missing := result.LastInsertId()
		answer.LastInsertID = backend.Known(id, missing == nil)
	}
	e.Complete(answer, nil)
	return result, nil
}

// recordOutcome completes a call that has no result.
func recordOutcome(e *journal.Entry, err error) error {
	if e != nil && errors.Is(err, driver.ErrBadConn) {
		e.Spoil("the control lost its connection") // and database/sql will repeat the call
	}
	e.Complete(nil, err)
	return err
}

func (c *controlConn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	if _, err := c.admit(ctx); err != nil {
		return nil, err
	}
	stmt, err := c.driverConn.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	return &controlStmt{stmt, c, query}, nil
}

type controlStmt struct {
	driver.Stmt
	conn  *controlConn
	query string
}

func (s *controlStmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	if s.conn.unwatched(ctx) {
		return s.Stmt.(driver.StmtExecContext).ExecContext(ctx, args)
	}
	e, err := s.conn.begin(ctx, s.query, args, false)
	if err != nil {
		return nil, err
	}
	result, err := s.Stmt.(driver.StmtExecContext).ExecContext(ctx, args)
	return recordResult(e, result, err)
}

func (s *controlStmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	if s.conn.unwatched(ctx) {
		return s.Stmt.(driver.StmtQueryContext).QueryContext(ctx, args)
	}
	e, err := s.conn.begin(ctx, s.query, args, true)
	if err != nil {
		return nil, err
	}
	rows, err := s.Stmt.(driver.StmtQueryContext).QueryContext(ctx, args)
	return recordRows(e, rows, err)
}
