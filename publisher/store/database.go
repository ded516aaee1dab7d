package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"sync/atomic"
	"time"
)

const (
	busyPatience = 30 * time.Second
	lastChance   = 250 * time.Millisecond
)

type database struct {
	*dialect
	pool     *sql.DB
	name     string // for messages
	file     string // empty for PostgreSQL
	readOnly bool

	exists, prepared atomic.Bool
	unansweredSince  atomic.Pointer[time.Time]   // nil if the last try to begin a transaction was answered
	identity         atomic.Pointer[fs.FileInfo] // of the file, when last seen
}

func (db *database) fail(err error) error {
	if err == nil {
		return nil
	}
	if text := err.Error(); quotedLocation.MatchString(text) {
		err = errors.New(quotedLocation.ReplaceAllString(text, "cannot parse the location"))
	}
	return fmt.Errorf("store %s: %w", db.name, err)
}

// A transaction keeps its first error, after which it does nothing.
type transaction struct {
	ctx context.Context
	db  *database
	tx  *sql.Tx
	err error
}

// read runs f on one snapshot of an existing store.
func (db *database) read(ctx context.Context, f func(*transaction) error) error {
	return db.transact(ctx, false, func(t *transaction) error {
		if err := t.checkVersion(); err != nil {
			return err
		}
		return f(t)
	})
}

// update runs f while holding the experiment's lock, and then saves its
// control. That is the only lock a writer waits for, so none can deadlock.
func (db *database) update(ctx context.Context, experiment string, f func(*transaction, *control) error) error {
	if db.readOnly {
		return db.fail(ErrReadOnly)
	}
	return db.transact(ctx, true, func(t *transaction) error {
		// Writing first also lets SQLite wait for its lock, as it cannot after a read.
		var before string
		err := t.scan(&before, `INSERT INTO penguin_experiments (name, control) VALUES ($1, '')
			ON CONFLICT (name) DO UPDATE SET control = penguin_experiments.control RETURNING control`, experiment)
		if err != nil {
			db.prepared.Store(false)
			return err
		}
		if err := t.checkVersion(); err != nil {
			return err
		}
		var c control
		if before != "" {
			t.decode(before, &c)
		} else if n := 0; t.scan(&n, `SELECT count(*) FROM penguin_experiments`) == nil && n > maxExperiments {
			return errTooManyExperiments(experiment)
		}
		if t.err != nil {
			return t.err
		}
		if err := f(t, &c); err != nil {
			return err
		}
		if after := t.encode(&c); after != before {
			return t.exec(`UPDATE penguin_experiments SET control = $1 WHERE name = $2`, after, experiment)
		}
		return nil
	})
}

// transact may call f again, so f must change nothing but the database and its results.
func (db *database) transact(ctx context.Context, write bool, f func(*transaction) error) error {
	if db.file != "" {
		if err := db.checkFile(); err != nil {
			return db.fail(err)
		}
	}
	options := &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}
	if write {
		options = &sql.TxOptions{Isolation: sql.LevelReadCommitted}
	}
	return db.whileBusy(ctx, func() (err error) {
		// This may run on a goroutine of the store's own, where a panic would end the program.
		defer func() {
			if p := recover(); p != nil {
				err = fmt.Errorf("a record is damaged, or the driver failed: %v", p)
			}
		}()
		db.unansweredSince.CompareAndSwap(nil, new(time.Now()))
		tx, err := db.begin(ctx, options)
		if err == nil || ctx.Err() == nil { // a refusal is an answer too
			db.unansweredSince.Store(nil)
		}
		if err != nil {
			return err
		}
		defer tx.Rollback() //nolint:errcheck // it has nothing to undo after a commit
		t := &transaction{ctx: ctx, db: db, tx: tx}
		if write {
			_ = t.exec(db.beginWrite)
		}
		if err := f(t); t.err != nil {
			return t.err
		} else if err != nil {
			return err
		}
		return tx.Commit()
	})
}

// begin gets past pooled connections that the server has cut, as at a restart.
// Each fails once and is discarded, and the last write of a job has no next try.
func (db *database) begin(ctx context.Context, options *sql.TxOptions) (*sql.Tx, error) {
	for pooled := db.pool.Stats().Idle; ; pooled-- {
		if tx, err := db.pool.BeginTx(ctx, options); err == nil || pooled == 0 {
			return tx, err
		}
	}
}

var errUnanswered = errors.New("the server does not answer")

// unlessUnanswered returns a context that ends once a server has not answered
// for patience, counted from the first try that it left unanswered. A server
// that has been gone for long still gets a moment, in case it is back.
func (db *database) unlessUnanswered(ctx context.Context, patience time.Duration) (context.Context, context.CancelFunc) {
	if db.file != "" {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for tick := time.Tick(lastChance); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
				if since := db.unansweredSince.Load(); since != nil && time.Since(*since) >= patience {
					cancel(errUnanswered)
				}
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}

func (db *database) whileBusy(ctx context.Context, f func() error) error {
	for start := time.Now(); ; {
		err := f()
		if !busy(err) || time.Since(start) > busyPatience {
			return db.fail(err)
		}
		select {
		case <-ctx.Done():
			return db.fail(err)
		case <-time.After(rand.N(10 * time.Millisecond)):
		}
	}
}

func busy(err error) bool {
	const sqliteBusy, sqliteLocked = 5, 6
	var coded interface{ Code() int }
	return errors.As(err, &coded) && (coded.Code()&0xff == sqliteBusy || coded.Code()&0xff == sqliteLocked)
}

func (t *transaction) exec(statement string, args ...any) error {
	if t.err == nil && statement != "" {
		_, t.err = t.tx.ExecContext(t.ctx, statement, args...)
	}
	return t.err
}

// scan leaves to alone if there is no row.
func (t *transaction) scan(to any, query string, args ...any) error {
	if t.err == nil {
		if err := t.tx.QueryRowContext(t.ctx, query, args...).Scan(to); !errors.Is(err, sql.ErrNoRows) {
			t.err = err
		}
	}
	return t.err
}

// texts returns a query's one column.
func (t *transaction) texts(query string, args ...any) (texts []string) {
	if t.err != nil {
		return nil
	}
	rows, err := t.tx.QueryContext(t.ctx, query, args...)
	if t.err = err; err != nil {
		return nil
	}
	defer rows.Close()
	for t.err == nil && rows.Next() {
		var text string
		t.err = rows.Scan(&text)
		texts = append(texts, text)
	}
	t.err = errors.Join(t.err, rows.Err())
	return texts
}
