package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
)

// ErrUnsafeReader is wrapped by the error for a reader role that is missing, or
// that could change something. The message has the SQL that mends it.
var ErrUnsafeReader = errors.New("the candidate needs a role of its own that can only read")

// identity says who a connection is, and where.
type identity struct{ role, database, server, settings string }

const identityQuery = `
SELECT session_user, current_database(), extract(epoch FROM pg_postmaster_start_time())::text,
	(SELECT string_agg(format('set_config(%L, %L, true)', name, value), ', ') FROM (
		SELECT 'search_path', replace(current_setting('search_path'), '"$user"', quote_ident(current_user))
		UNION ALL
		SELECT name, current_setting(name) FROM unnest(
			ARRAY['TimeZone', 'DateStyle', 'IntervalStyle', 'extra_float_digits', 'default_text_search_config']) name
	) settings (name, value))`

func identify(ctx context.Context, db *sql.DB) (id identity, err error) {
	err = db.QueryRowContext(ctx, identityQuery).Scan(&id.role, &id.database, &id.server, &id.settings)
	return id, err
}

// Every role that the reader can become counts, since a query can switch roles.
// Sharing the control's role would let it end the control's sessions.
const powersQuery = `
WITH mine AS (SELECT * FROM pg_roles WHERE pg_has_role(session_user, oid, 'MEMBER'))
(SELECT 'is a superuser' FROM mine WHERE rolsuper)
UNION ALL (SELECT 'has the control''s role' FROM mine WHERE rolname = $1)
UNION ALL (SELECT 'has the REPLICATION attribute' FROM mine WHERE rolreplication)
UNION ALL (SELECT 'is a member of ' || rolname FROM mine WHERE rolname IN
	('pg_signal_backend', 'pg_write_server_files', 'pg_execute_server_program', 'pg_write_all_data', 'pg_maintain'))
UNION ALL (SELECT format('can write to %s', c.oid::regclass) FROM pg_class c, mine
	WHERE c.oid <> 'pg_settings'::regclass AND CASE
		WHEN relkind = 'S' THEN has_sequence_privilege(mine.oid, c.oid, 'USAGE, UPDATE')
		WHEN relkind IN ('r', 'p', 'v', 'f') THEN has_table_privilege(mine.oid, c.oid, 'DELETE, TRUNCATE')
			OR has_any_column_privilege(mine.oid, c.oid, 'INSERT, UPDATE')
	END)
LIMIT 1`

// These functions act with another role's rights, or over another connection,
// and so get round both the role and the rollback.
const loopholesQuery = `
SELECT string_agg(DISTINCT format('REVOKE EXECUTE ON ROUTINE %1$s FROM PUBLIC, %2$I; GRANT EXECUTE ON ROUTINE %1$s TO %3$I;',
	p.oid::regprocedure, r.rolname, $1::text), E'\n\t')
FROM pg_proc p, pg_roles r
WHERE (prosecdef AND provolatile = 'v' AND prorettype NOT IN ('trigger'::regtype, 'event_trigger'::regtype)
		OR proname IN ('dblink', 'dblink_exec', 'dblink_connect', 'dblink_connect_u', 'lo_export', 'pg_reload_conf'))
	AND pg_has_role(session_user, r.oid, 'MEMBER') AND r.rolname <> 'pg_read_all_data'
	AND has_function_privilege(r.oid, p.oid, 'EXECUTE') AND has_schema_privilege(r.oid, pronamespace, 'USAGE')`

// verifyReader refuses a reader that is elsewhere, or could do harm.
func verifyReader(ctx context.Context, reader *sql.DB, control identity) error {
	id, err := identify(ctx, reader)
	if err != nil {
		return fmt.Errorf("connect as the reader: %w", err)
	}
	if id.database != control.database || id.server != control.server {
		return fmt.Errorf("the reader must connect to database %q on the control's own server, not to another or a replica", control.database)
	}
	var power string
	switch err := reader.QueryRowContext(ctx, powersQuery, control.role).Scan(&power); {
	case err == nil:
		return needReader(fmt.Sprintf("role %q %s", id.role, power), control)
	case !errors.Is(err, sql.ErrNoRows):
		return fmt.Errorf("check the reader's privileges: %w", err)
	}
	var revocations sql.NullString
	if err := reader.QueryRowContext(ctx, loopholesQuery, control.role).Scan(&revocations); err != nil {
		return fmt.Errorf("check the reader's functions: %w", err)
	}
	if revocations.Valid {
		return fmt.Errorf("%w, but role %q can call functions that write with other rights. Run this, and grant them to any other role that needs them:\n\t%s",
			ErrUnsafeReader, id.role, revocations.String)
	}
	return nil
}

func needReader(problem string, control identity) error {
	recipe := []string{
		"CREATE ROLE penguin_reader LOGIN PASSWORD 'choose one';",
		"GRANT CONNECT ON DATABASE " + pgx.Identifier{control.database}.Sanitize() + " TO penguin_reader;",
		"GRANT pg_read_all_data TO penguin_reader;",
	}
	return fmt.Errorf("%w, but %s. Create one, and connect the reader as it:\n\t%s", ErrUnsafeReader, problem, strings.Join(recipe, "\n\t"))
}
