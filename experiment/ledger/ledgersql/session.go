package ledgersql

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/journal"
	"github.com/penguin/penguin/internal/role"
)

// A session is one database's part in one sampled call.
type session struct {
	db          *DB
	snapshot    *snapshot
	namesake    bool // another database in the call has the same name
	controlDone atomic.Bool
	byText      sync.Map // string → *parsed
	byCall      sync.Map // statementKey → *parsed, since the ledger has no text to run
	candidates  sync.Map // *side → role.Role, until each is checked
}

type (
	sessionKey   struct{ db *DB }
	nameKey      struct{ name string }
	sideKey      struct{ db *DB }
	statementKey struct{ op, shape, literals string }
)

func (db *DB) sessionIn(ctx context.Context) *session {
	s, _ := ctx.Value(sessionKey{db}).(*session)
	return s
}

func (s *session) Control(ctx context.Context) context.Context {
	name := nameKey{s.db.settings.name}
	other, taken := ctx.Value(name).(*DB)
	s.namesake = taken && other != s.db
	return context.WithValue(context.WithValue(ctx, name, s.db), sessionKey{s.db}, s)
}

func (s *session) Candidate(ctx context.Context) context.Context {
	s.controlDone.Store(true)
	side := &side{session: s}
	s.candidates.Store(side, role.From(ctx))
	s.db.running.Store(s, nil)
	return journal.Attach(ctx, sideKey{s.db}, side)
}

func (s *session) Check(ctx context.Context, _ *compare.Comparison) error {
	j := journal.From(ctx)
	s.candidates.Delete(s.db.sideOf(j))
	switch {
	case j.Bare():
		return errors.New("the database needs a ledger to compare writes: add ledger.Ordered() or ledger.Unordered() to experiment.WithSandbox")
	case s.namesake:
		return errors.New("two databases have the same name, so their calls cannot be told apart: see ledgersql.WithName")
	}
	return nil
}

func (s *session) Close() {
	s.controlDone.Store(true)
	s.db.running.Delete(s)
	s.snapshot.end()
}

// spoilRunning answers a call that has no candidate's context. It could be any
// running candidate's, and is missing from its ledger.
func (db *DB) spoilRunning() {
	for s := range db.running.Range {
		for _, candidate := range s.(*session).candidates.Range {
			candidate.(role.Role).Spoil("the candidate's handle was used without a candidate's context, so its calls cannot be compared: use ExecContext, QueryContext and BeginTx")
		}
	}
}

func keyOf(op, shape string, literals []any) statementKey {
	if len(literals) == 0 {
		return statementKey{op, shape, ""}
	}
	return statementKey{op, shape, fmt.Sprintf("%q", literals)}
}

// recall returns the control's statement, if e is one on this database.
func (s *session) recall(e *journal.Entry) (request, bool) {
	c, _ := e.Args.(call)
	p, ok := s.byCall.Load(keyOf(e.Op, c.SQL, c.Literals))
	if !ok {
		return request{}, false
	}
	return request{c, p.(*parsed)}, true
}
