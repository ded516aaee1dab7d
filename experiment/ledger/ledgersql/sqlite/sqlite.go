package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"modernc.org/sqlite"

	"github.com/penguin/penguin/experiment/ledger/ledgersql"
	"github.com/penguin/penguin/experiment/ledger/ledgersql/internal/backend"
)

// Open opens the file that dsn names, as sql.Open("sqlite", dsn) would. The file
// must be in WAL mode, in which a snapshot does not block the control's writes.
func Open(ctx context.Context, dsn string, opts ...ledgersql.Option) (*ledgersql.DB, error) {
	database, err := inspect(ctx, dsn)
	if err != nil {
		return nil, fmt.Errorf("ledgersql: open SQLite: %w", err)
	}
	return backend.Build[*ledgersql.DB](ctx, database, opts)
}

func inspect(ctx context.Context, dsn string) (database backend.Database, err error) {
	database.Dialect = dialect{}
	if database.Control, err = sqlite.NewConnector(dsn); err != nil {
		return database, err
	}
	db := sql.OpenDB(database.Control)
	defer db.Close()
	var file, mode string
	err = db.QueryRowContext(ctx, "SELECT file, journal_mode FROM pragma_database_list, pragma_journal_mode WHERE name = 'main'").Scan(&file, &mode)
	switch {
	case err != nil:
		return database, err
	case file == "":
		return database, errors.New("an in-memory database has no snapshots: use a file in WAL mode")
	case mode != "wal":
		return database, fmt.Errorf("%s is in journal mode %q, in which a snapshot would block the control: add _pragma=journal_mode(WAL) to the data source name", file, mode)
	}
	database.Reader, err = sqlite.NewConnector(readerDSN(file, dsn))
	return database, err
}

// The settings that bear on what a read returns. Others could write, or share
// the control's locks.
var (
	readerParameters = regexp.MustCompile(`^(vfs|_busy_timeout|_time.*|_inttotime|_texttotime|_dqs|_error_rc)$`)
	readerPragmas    = regexp.MustCompile(`(?i)^\s*(busy_timeout|case_sensitive_like|cache_size|mmap_size)\b[^;]*$`)
)

func readerDSN(file, dsn string) string {
	_, query, _ := strings.Cut(dsn, "?")
	given, _ := url.ParseQuery(query) // the driver has accepted it
	kept := url.Values{"mode": {"ro"}, "cache": {"private"}}
	for key, values := range given {
		for _, value := range values {
			if readerParameters.MatchString(key) || key == "_pragma" && readerPragmas.MatchString(value) {
				kept.Add(key, value)
			}
		}
	}
	path := "/" + strings.TrimPrefix(filepath.ToSlash(file), "/")
	return (&url.URL{Scheme: "file", Path: path, RawQuery: kept.Encode()}).String()
}
