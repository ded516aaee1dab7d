package store

import (
	"context"
	"errors"
	"fmt"
)

// migrations[i] takes the schema from version i to i+1. Never edit one that has been released.
var migrations = [...][]string{{
	`CREATE TABLE penguin_schema (version BIGINT NOT NULL)`,
	`INSERT INTO penguin_schema VALUES (0)`,
	`CREATE TABLE penguin_experiments (name TEXT PRIMARY KEY, control TEXT NOT NULL)`,
	`CREATE TABLE penguin_records (
		experiment TEXT NOT NULL, kind TEXT NOT NULL, version TEXT NOT NULL, name TEXT NOT NULL, at BIGINT NOT NULL,
		expires BIGINT, data TEXT NOT NULL,
		PRIMARY KEY (experiment, kind, version, at, name))`,
	`CREATE INDEX penguin_records_expiry ON penguin_records (experiment, expires)`,
}}

const schemaVersion = len(migrations)

// A dialect is all that differs between the two databases.
type dialect struct {
	driver, driverPackage string
	hasSchema             string // counts the penguin_schema tables
	beginWrite            string
	beginMigration        string // keeps other migrations out
}

var (
	sqlite = dialect{
		driver: "sqlite", driverPackage: "modernc.org/sqlite",
		hasSchema: `SELECT count(*) FROM sqlite_master WHERE name = 'penguin_schema'`,
	}
	postgres = dialect{
		driver: "pgx", driverPackage: "github.com/jackc/pgx/v5/stdlib",
		hasSchema: `SELECT count(*) FROM pg_tables WHERE tablename = 'penguin_schema' AND schemaname = ANY (current_schemas(false))`,
		// A frozen machine must not keep the others out.
		beginWrite:     `SET LOCAL idle_in_transaction_session_timeout = '10s'`,
		beginMigration: `SELECT pg_advisory_xact_lock(31636904208984430)`,
	}
)

// version returns 0 for an empty database, and refuses a newer one.
func (t *transaction) version() (int, error) {
	var version int
	if !t.db.exists.Load() {
		if err := t.scan(&version, t.db.hasSchema); err != nil || version == 0 {
			return 0, err
		}
	}
	if err := t.scan(&version, `SELECT version FROM penguin_schema`); err != nil {
		t.db.exists.Store(false) // it may have been dropped, and can be made again
		return 0, err
	}
	t.db.exists.Store(true)
	if version > schemaVersion {
		return 0, fmt.Errorf("%w: it has schema version %d, and this release knows up to %d; upgrade Penguin here", ErrNewerSchema, version, schemaVersion)
	}
	return version, nil
}

func (t *transaction) checkVersion() error {
	version, err := t.version()
	switch {
	case err != nil:
		return err
	case version == 0:
		return ErrNoStore
	case version < schemaVersion:
		return fmt.Errorf("it has schema version %d; a job of this release will upgrade it to %d", version, schemaVersion)
	}
	return nil
}

// prepare creates the store or brings its schema up to date.
func (db *database) prepare(ctx context.Context) error {
	if db.file != "" {
		_ = db.checkFile() // one that has gone is made again, and any other error comes back below
	}
	if db.exists.Load() && db.prepared.Load() {
		return nil
	}
	if db.file != "" {
		if err := createPrivately(db.file); err != nil {
			return db.fail(err)
		}
	}
	var version int
	err := db.transact(ctx, false, func(t *transaction) (err error) {
		if version, err = t.version(); err == nil && version == 0 && db.file != "" {
			return t.checkEmpty()
		}
		return err
	})
	if err == nil && version < schemaVersion {
		err = db.migrate(ctx)
	}
	db.prepared.Store(err == nil)
	return err
}

// checkEmpty keeps the store out of an application's own file, whose writers it would block.
func (t *transaction) checkEmpty() error {
	var tables int
	if err := t.scan(&tables, `SELECT count(*) FROM sqlite_master`); err != nil || tables == 0 {
		return err
	}
	return errors.New("the file is another program's database; give the store a file of its own")
}

func (db *database) migrate(ctx context.Context) error {
	if db.file != "" {
		err := db.whileBusy(ctx, func() error {
			_, err := db.pool.ExecContext(ctx, `PRAGMA journal_mode = WAL`)
			return err
		})
		if err != nil {
			return err
		}
	}
	return db.transact(ctx, true, func(t *transaction) error {
		if err := t.exec(db.beginMigration); err != nil {
			return err
		}
		version, err := t.version()
		if err != nil {
			return err
		}
		for _, statements := range migrations[version:] {
			for _, statement := range statements {
				if err := t.exec(statement); err != nil {
					return err
				}
			}
		}
		return t.exec(`UPDATE penguin_schema SET version = $1`, schemaVersion)
	})
}
