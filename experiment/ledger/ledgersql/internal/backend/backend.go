// Package backend is what ledgersql needs of a database, so that a program
// links only the driver that it uses.
package backend

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"time"

	"github.com/penguin/penguin/experiment/ledger/ledgersql/internal/sqltext"
)

// Database is one database, reached in two ways.
type Database struct {
	Control driver.Connector
	// Reader makes connections that the database will not let write.
	Reader driver.Connector
	Dialect
}

var builder any

// SetBuilder is how ledgersql lends its constructor to the packages for each
// database without exporting it.
func SetBuilder[DB, Option any](build func(context.Context, Database, []Option) (DB, error)) {
	builder = build
}

// Build calls what [SetBuilder] was given.
func Build[DB, Option any](ctx context.Context, database Database, opts []Option) (DB, error) {
	return builder.(func(context.Context, Database, []Option) (DB, error))(ctx, database, opts)
}

// A Dialect holds what differs between databases.
type Dialect interface {
	// Pin starts a snapshot on a reader's connection, to last at most timeout.
	Pin(ctx context.Context, conn *sql.Conn, timeout time.Duration) (Snapshot, error)
	// HasEffect reports whether a function may do more than return a value.
	HasEffect(function string) bool
	// ErrorAbortsTransaction reports whether a failed statement dooms its transaction.
	ErrorAbortsTransaction() bool
}

// A Snapshot reads the database as it was when pinned, one call at a time.
type Snapshot interface {
	// Query returns the statement's own error, or one that wraps ErrWrites,
	// ErrForbidden, ErrTooLarge or ErrLost.
	Query(ctx context.Context, s sqltext.Statement, args []any) (*Answer, error)
	// Reach looks up names in the catalog.
	Reach(ctx context.Context, names []string) (Reach, error)
	// Release ends the snapshot. After an error the connection is not reused.
	Release(ctx context.Context) error
}

// Reach is what a statement with certain names in it can touch.
type Reach struct {
	Tables []string
	// ReadsMore: through a view or function, it may read any table.
	// WritesMore: through those, a trigger or a cascade, a write may change any.
	ReadsMore, WritesMore bool
}

// Reasons for which a snapshot gives no answer.
var (
	ErrWrites    = errors.New("the database refused the statement as a write")
	ErrForbidden = errors.New("the reader role may not run a statement; grant it SELECT on what the candidate reads")
	ErrTooLarge  = errors.New("a query's rows take more than 64 MiB")
	ErrLost      = errors.New("the snapshot has ended; if the call is a long one, see ledgersql.WithSnapshotTimeout")
)

// ReadReach gathers a catalog query's rows of (table or NULL, reads more, writes more).
func ReadReach(ctx context.Context, conn *sql.Conn, query string, names any) (Reach, error) {
	var reach Reach
	rows, err := conn.QueryContext(ctx, query, names)
	if err != nil {
		return reach, err
	}
	defer rows.Close()
	for rows.Next() {
		var table sql.NullString
		var reads, writes bool
		if err := rows.Scan(&table, &reads, &writes); err != nil {
			return reach, err
		}
		if table.Valid {
			reach.Tables = append(reach.Tables, table.String)
		}
		reach.ReadsMore = reach.ReadsMore || reads
		reach.WritesMore = reach.WritesMore || reads || writes
	}
	return reach, rows.Err()
}
