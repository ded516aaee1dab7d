package postgres

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/penguin/penguin/experiment/ledger/ledgersql"
	"github.com/penguin/penguin/experiment/ledger/ledgersql/internal/backend"
)

// Open connects to one database twice: with the program's usual connection
// string for the control, and with that of a role that can only read for the
// candidate. If readerDSN is empty or its role could do harm, the error wraps
// [ErrUnsafeReader] and gives the SQL that creates a right one.
func Open(ctx context.Context, controlDSN, readerDSN string, opts ...ledgersql.Option) (*ledgersql.DB, error) {
	control, err := pgx.ParseConfig(strings.TrimSpace(controlDSN))
	if err != nil {
		return nil, fmt.Errorf("ledgersql: the control's connection string: %w", err)
	}
	var reader *pgx.ConnConfig
	if readerDSN = strings.TrimSpace(readerDSN); readerDSN != "" {
		if reader, err = pgx.ParseConfig(readerDSN); err != nil {
			return nil, fmt.Errorf("ledgersql: the reader's connection string: %w", err)
		}
	}
	return OpenConnector(ctx, stdlib.GetConnector(*control), reader, opts...)
}

// OpenConnector is [Open] for a program that configures pgx in code. control
// must come from [stdlib.GetConnector]: any other driver is refused.
func OpenConnector(ctx context.Context, control driver.Connector, reader *pgx.ConnConfig, opts ...ledgersql.Option) (*ledgersql.DB, error) {
	database, err := inspect(ctx, control, reader)
	if err != nil {
		return nil, fmt.Errorf("ledgersql: %w", err)
	}
	return backend.Build[*ledgersql.DB](ctx, database, opts)
}

func inspect(ctx context.Context, control driver.Connector, reader *pgx.ConnConfig) (backend.Database, error) {
	database := backend.Database{Control: control}
	if control == nil {
		return database, errors.New("the control's connector is nil")
	}
	if _, ok := control.Driver().(*stdlib.Driver); !ok {
		return database, fmt.Errorf("driver %T is not supported: use github.com/jackc/pgx/v5/stdlib", control.Driver())
	}
	controlDB := sql.OpenDB(control)
	defer controlDB.Close()
	id, err := identify(ctx, controlDB)
	if err != nil {
		return database, fmt.Errorf("connect as the control: %w", err)
	}
	if reader == nil {
		return database, needReader("none was given", id)
	}
	database.Reader, database.Dialect = readerConnector(reader), &dialect{settings: id.settings}
	readerDB := sql.OpenDB(database.Reader)
	defer readerDB.Close()
	return database, verifyReader(ctx, readerDB, id)
}

func readerConnector(config *pgx.ConnConfig) driver.Connector {
	config = config.Copy()
	// The server refuses several statements in a prepared one, and an unnamed
	// one leaves nothing on the connection.
	config.DefaultQueryExecMode = pgx.QueryExecModeDescribeExec
	// By default a cancelled query closes its connection, and the snapshot with it.
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: time.Second}
	}
	return stdlib.GetConnector(*config)
}
