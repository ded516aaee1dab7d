package ledgersql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/penguin/penguin/experiment/ledger/ledgersql/internal/backend"
	"github.com/penguin/penguin/experiment/ledger/ledgersql/internal/sqltext"
)

const (
	slotWait       = 20 * time.Millisecond // for a snapshot that is being released
	releaseTimeout = 2 * time.Second
)

// A snapshotPool holds the only connections that candidates reach.
type snapshotPool struct {
	readers *sql.DB
	dialect backend.Dialect
	timeout time.Duration
	slots   chan struct{}
	open    context.Context
	close   func() error
}

func newSnapshotPool(database backend.Database, s settings) *snapshotPool {
	open, endAll := context.WithCancel(context.Background())
	p := &snapshotPool{
		readers: sql.OpenDB(database.Reader), dialect: database.Dialect, timeout: s.timeout,
		slots: make(chan struct{}, s.maxSnapshots), open: open,
	}
	p.readers.SetMaxIdleConns(s.maxSnapshots)
	p.close = sync.OnceValue(func() error {
		endAll()
		for range s.maxSnapshots {
			p.slots <- struct{}{}
		}
		return p.readers.Close()
	})
	return p
}

// A snapshot is shared by the candidates of one call, which take turns.
type snapshot struct {
	expires time.Time
	alive   context.Context
	// end interrupts a running query and releases the connection, without waiting.
	end context.CancelFunc

	turn    chan struct{}
	pinned  backend.Snapshot
	reaches map[string]backend.Reach // by Statement.Key
}

// takeSlot looks once more when its time is up: on a busy machine that can
// pass before the first look, and select picks at random among ready cases.
func (p *snapshotPool) takeSlot(patience time.Duration) error {
	select {
	case p.slots <- struct{}{}:
		return nil
	case <-p.open.Done():
		return errors.New("the database is closed")
	case <-time.After(patience):
	}
	select {
	case p.slots <- struct{}{}:
		return nil
	default:
		return fmt.Errorf("all %d snapshots are in use; see ledgersql.WithMaxSnapshots", cap(p.slots))
	}
}

func (p *snapshotPool) pin(ctx context.Context) (*snapshot, error) {
	if err := p.takeSlot(slotWait); err != nil {
		return nil, err
	}
	conn, err := p.readers.Conn(ctx)
	if err != nil {
		<-p.slots
		return nil, fmt.Errorf("connect for a snapshot: %w", err)
	}
	expires := time.Now().Add(p.timeout) // before the server starts its own clocks
	pinned, err := p.dialect.Pin(ctx, conn, p.timeout)
	if err != nil {
		p.put(conn, err)
		return nil, fmt.Errorf("pin a snapshot: %w", err)
	}
	s := &snapshot{expires: expires, turn: make(chan struct{}, 1), pinned: pinned, reaches: map[string]backend.Reach{}}
	s.alive, s.end = context.WithDeadline(p.open, expires)
	context.AfterFunc(s.alive, func() {
		s.turn <- struct{}{} // for good
		ctx, cancel := context.WithTimeout(context.Background(), releaseTimeout)
		defer cancel()
		p.put(conn, s.release(ctx))
	})
	return s, nil
}

// over goes by the clock too: on a busy machine the server's timeout can strike
// before the context's timer has run, and its error is not the candidate's.
func (s *snapshot) over() bool { return s.alive.Err() != nil || !time.Now().Before(s.expires) }

func (s *snapshot) release(ctx context.Context) error {
	if s.pinned == nil {
		return backend.ErrLost
	}
	return s.pinned.Release(ctx)
}

// put gives a connection back, or closes it if it failed.
func (p *snapshotPool) put(conn *sql.Conn, failure error) {
	if failure != nil {
		_ = conn.Raw(func(any) error { return driver.ErrBadConn })
	}
	_ = conn.Close()
	<-p.slots
}

// use waits for a turn and calls f with a context that also ends with the snapshot.
func use[T any](ctx context.Context, s *snapshot, f func(context.Context) (T, error)) (result T, err error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-s.alive.Done():
		return result, backend.ErrLost
	case <-ctx.Done():
		return result, ctx.Err()
	}
	if s.pinned == nil || s.over() {
		return result, backend.ErrLost
	}
	limited, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.alive, cancel)()

	// Lost until shown otherwise, since an argument's Value method may panic.
	kept := false
	defer func() {
		if !kept {
			s.pinned = nil
			s.end()
		}
	}()
	result, err = f(limited)
	kept = !errors.Is(err, backend.ErrLost)
	switch {
	case err == nil || !kept:
	case s.over():
		err = backend.ErrLost
	case ctx.Err() != nil:
		err = ctx.Err()
	}
	return result, err
}

func (s *snapshot) query(ctx context.Context, statement sqltext.Statement, args []any) (*backend.Answer, error) {
	return use(ctx, s, func(ctx context.Context) (*backend.Answer, error) { return s.pinned.Query(ctx, statement, args) })
}

func (s *snapshot) reach(ctx context.Context, statement sqltext.Statement) (backend.Reach, error) {
	return use(ctx, s, func(ctx context.Context) (reach backend.Reach, err error) {
		reach, known := s.reaches[statement.Key()]
		if known {
			return reach, nil
		}
		if names, complete := statement.Names(); !complete {
			reach = backend.Reach{ReadsMore: true, WritesMore: true}
		} else if reach, err = s.pinned.Reach(ctx, names); err != nil {
			return reach, err
		}
		s.reaches[statement.Key()] = reach
		return reach, nil
	})
}

// A footprint is the tables that some statements read, or that they write.
type footprint struct {
	tables []string
	all    bool
}

func (s *snapshot) footprint(ctx context.Context, writes bool, statements ...sqltext.Statement) (footprint, error) {
	var f footprint
	for _, statement := range statements {
		reach, err := s.reach(ctx, statement)
		if err != nil {
			return f, err
		}
		f.add(footprint{reach.Tables, reach.ReadsMore || writes && reach.WritesMore})
	}
	return f, nil
}

func (f *footprint) add(g footprint) {
	f.all = f.all || g.all
	for _, table := range g.tables {
		if !slices.Contains(f.tables, table) {
			f.tables = append(f.tables, table)
		}
	}
}

func (f footprint) empty() bool { return !f.all && len(f.tables) == 0 }

func (f footprint) overlaps(g footprint) bool {
	if f.empty() || g.empty() {
		return false
	}
	return f.all || g.all || slices.ContainsFunc(f.tables, func(table string) bool { return slices.Contains(g.tables, table) })
}
