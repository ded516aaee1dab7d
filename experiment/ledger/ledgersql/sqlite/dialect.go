package sqlite

import (
	"context"
	"database/sql"
	"encoding/json"
	"sync/atomic"
	"time"

	"modernc.org/sqlite"

	"github.com/penguin/penguin/experiment/ledger/ledgersql/internal/backend"
	"github.com/penguin/penguin/experiment/ledger/ledgersql/internal/sqltext"
)

type dialect struct{}

func (dialect) ErrorAbortsTransaction() bool { return false }

// HasEffect names the functions that report on the connection's writes, which
// only the control's record can answer.
func (dialect) HasEffect(function string) bool {
	return function == "last_insert_rowid" || function == "changes" || function == "total_changes"
}

// Pin reads a page, since BEGIN alone pins nothing.
func (dialect) Pin(ctx context.Context, conn *sql.Conn, _ time.Duration) (backend.Snapshot, error) {
	s := &snapshot{conn: conn}
	err := conn.Raw(func(raw any) error { return raw.(sqlite.AuthorizerRegisterer).RegisterAuthorizer(s.authorize) })
	if err == nil {
		_, err = conn.ExecContext(ctx, "BEGIN; SELECT 1 FROM sqlite_master LIMIT 1")
	}
	return s, err
}

type snapshot struct {
	conn      *sql.Conn
	untrusted atomic.Bool // the statement being compiled is a candidate's
	denied    atomic.Bool
}

// authorize closes what mode=ro leaves open: ATTACH, VACUUM INTO, temporary
// tables, pragmas, and ending the snapshot.
func (s *snapshot) authorize(action sqlite.AuthorizerActionCode, subject, _, _, _ string) sqlite.AuthorizerReturnCode {
	switch {
	case action == sqlite.AuthRead, action == sqlite.AuthSelect, action == sqlite.AuthFunction, action == sqlite.AuthRecursive,
		action == sqlite.AuthPragma && subject == "data_version", // full-text search asks for it
		action == sqlite.AuthTransaction && !s.untrusted.Load():
		return sqlite.AuthorizerOK
	}
	s.denied.Store(true)
	return sqlite.AuthorizerDeny
}

func (s *snapshot) Query(ctx context.Context, statement sqltext.Statement, args []any) (*backend.Answer, error) {
	s.denied.Store(false)
	s.untrusted.Store(true)
	answer, err := backend.ReadAll(ctx, s.conn, statement.WithoutLocks(), args)
	s.untrusted.Store(false)
	switch {
	case err == nil:
		return answer, nil
	case s.ended(ctx):
		return nil, backend.ErrLost
	case s.denied.Load():
		return nil, backend.ErrWrites
	}
	return nil, err
}

// ended reports whether an error rolled the transaction back, as a few kinds do.
func (s *snapshot) ended(ctx context.Context) bool {
	_, err := s.conn.ExecContext(context.WithoutCancel(ctx), "BEGIN")
	return err == nil
}

const reachQuery = `
SELECT lower(name), type = 'view' OR rootpage = 0, EXISTS (
	SELECT 1 FROM sqlite_master other
	WHERE other.type = 'trigger' AND other.tbl_name = t.name COLLATE NOCASE
		OR other.sql LIKE '%references%' || t.name || '%cascade%'
		OR other.sql LIKE '%references%' || t.name || '%set%')
FROM sqlite_master t
WHERE type IN ('table', 'view') AND lower(name) IN (SELECT lower(value) FROM json_each(?))`

func (s *snapshot) Reach(ctx context.Context, names []string) (backend.Reach, error) {
	list, err := json.Marshal(names)
	if err != nil {
		return backend.Reach{}, err
	}
	return backend.ReadReach(ctx, s.conn, reachQuery, string(list))
}

func (s *snapshot) Release(ctx context.Context) error {
	_, err := s.conn.ExecContext(ctx, "ROLLBACK")
	return err
}
