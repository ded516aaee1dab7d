package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/penguin/penguin/experiment/ledger/ledgersql/internal/backend"
	"github.com/penguin/penguin/experiment/ledger/ledgersql/internal/sqltext"
)

const (
	catalogLifetime = 10 * time.Second
	undoTimeout     = 2 * time.Second
)

type dialect struct {
	// settings is a select list that makes a reader resolve names and show
	// values as the control does.
	settings string
	effects  atomic.Pointer[map[string]bool]
	loaded   atomic.Pointer[time.Time]
}

func (*dialect) ErrorAbortsTransaction() bool { return true }

func (d *dialect) HasEffect(function string) bool { return (*d.effects.Load())[function] }

// Only a volatile function may change anything. The built-in ones left out are
// volatile merely because their results vary.
const effectsQuery = `
SELECT string_agg(DISTINCT lower(proname), E'\n') FROM pg_catalog.pg_proc
WHERE provolatile = 'v' AND prorettype NOT IN ('trigger'::regtype, 'tsm_handler'::regtype)
AND NOT (pronamespace = 'pg_catalog'::regnamespace
	AND proname ~ '^(random|gen_random_uuid|uuidv|clock_timestamp|timeofday|pg_sleep|pg_is_in_recovery|pg_.*_size$)')`

// refreshEffects keeps up with migrations.
func (d *dialect) refreshEffects(ctx context.Context, conn *sql.Conn) error {
	now, last := time.Now(), d.loaded.Load()
	if last != nil && now.Sub(*last) < catalogLifetime || !d.loaded.CompareAndSwap(last, &now) {
		return nil
	}
	var names string
	if err := conn.QueryRowContext(ctx, effectsQuery).Scan(&names); err != nil {
		return err
	}
	effects := map[string]bool{}
	for name := range strings.SplitSeq(names, "\n") {
		effects[name] = true
	}
	d.effects.Store(&effects)
	return nil
}

// Pin runs a query, since BEGIN alone pins nothing. Every setting is local to
// the transaction, which suits a pooler.
func (d *dialect) Pin(ctx context.Context, conn *sql.Conn, timeout time.Duration) (backend.Snapshot, error) {
	_, err := conn.ExecContext(ctx, fmt.Sprintf(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
SET LOCAL statement_timeout = %[1]d; SET LOCAL idle_in_transaction_session_timeout = %[1]d;
SELECT %[2]s; SAVEPOINT guard`, min(timeout.Milliseconds()+1, math.MaxInt32), d.settings))
	if err != nil {
		return nil, err
	}
	return snapshot{conn}, d.refreshEffects(ctx, conn)
}

type snapshot struct{ conn *sql.Conn }

func (s snapshot) Query(ctx context.Context, statement sqltext.Statement, args []any) (*backend.Answer, error) {
	// An argument could otherwise choose the simple protocol, in which the
	// server accepts "COMMIT; ...".
	args = slices.DeleteFunc(slices.Clone(args), func(arg any) bool { _, ok := arg.(pgx.QueryExecMode); return ok })
	answer, err := backend.ReadAll(ctx, s.conn, statement.WithoutLocks(), args)
	if lost := s.undo(ctx); lost != nil {
		return nil, lost
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch refusal.Code {
		case "25006": // read_only_sql_transaction
			return nil, backend.ErrWrites
		case "42501": // insufficient_privilege
			return nil, fmt.Errorf("%w: %s", backend.ErrForbidden, refusal.Message)
		}
	}
	return answer, err
}

// undo takes back all that a statement did: its failure, settings, locks,
// notifications and large objects. Only session advisory locks outlive a rollback.
func (s snapshot) undo(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), undoTimeout)
	defer cancel()
	if _, err := s.conn.ExecContext(ctx, "ROLLBACK TO guard; SELECT pg_catalog.pg_advisory_unlock_all()"); err != nil {
		return backend.ErrLost
	}
	return nil
}

const reachQuery = `
SELECT DISTINCT relname,
	relkind <> 'r' OR relrowsecurity OR relhassubclass OR EXISTS (SELECT FROM pg_catalog.pg_inherits WHERE inhrelid = c.oid),
	relhasrules
	OR EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal)
	OR EXISTS (SELECT FROM pg_catalog.pg_constraint WHERE confrelid = c.oid
		AND (confdeltype IN ('c', 'n', 'd') OR confupdtype IN ('c', 'n', 'd')))
FROM pg_catalog.pg_class c
WHERE relname = ANY ($1::text[]::name[]) AND relkind IN ('r', 'p', 'v', 'f')
	AND relnamespace <> 'information_schema'::regnamespace
UNION ALL
SELECT NULL, true, true FROM pg_catalog.pg_proc
WHERE proname = ANY ($1::text[]::name[]) AND provolatile <> 'i'
	AND (pronamespace <> 'pg_catalog'::regnamespace OR proname ~ '^(set_config|current_setting|lo_.*|.*_to_xml)$')`

func (s snapshot) Reach(ctx context.Context, names []string) (backend.Reach, error) {
	reach, err := backend.ReadReach(ctx, s.conn, reachQuery, names)
	if err != nil {
		return reach, errors.Join(err, s.undo(ctx))
	}
	return reach, nil
}

func (s snapshot) Release(ctx context.Context) error {
	_, err := s.conn.ExecContext(ctx, "ROLLBACK")
	return err
}
