package ledgersql

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/penguin/penguin/experiment/ledger/ledgersql/internal/backend"
	"github.com/penguin/penguin/experiment/ledger/ledgersql/internal/sqltext"
	"github.com/penguin/penguin/internal/journal"
)

var errReadBack = errors.New("the candidate read a table after its own write to it was withheld, and the control made no such read at that point")

// A side is what one candidate has done to one database. It decides where a
// read gets the answer that the candidate would get if it ran alone.
type side struct {
	session *session

	mu       sync.Mutex
	writes   []int                          // the indices of the control's, in order
	wrapped  map[string][]sqltext.Statement // the control's writes inside ledger.Write, by its operation
	followed int                            // how many of writes the candidate has made, in the same order
	strayed  bool                           // it has made some other write
	scanned  int                            // how many of its entries were checked against wrapped
	withheld statements
	read     statements // from the snapshot
}

// statements holds one statement for each Key.
type statements map[string]sqltext.Statement

func (set statements) list() []sqltext.Statement { return slices.Collect(maps.Values(set)) }

func (db *DB) sideOf(j *journal.Journal) *side {
	s, _ := j.Attached(sideKey{db}).(*side)
	return s
}

// lock also reads the control's record, the first time.
func (s *side) lock(j *journal.Journal) {
	s.mu.Lock()
	if s.withheld != nil {
		return
	}
	s.withheld, s.read, s.wrapped = statements{}, statements{}, map[string][]sqltext.Statement{}
	if j.Bare() {
		return
	}
	prefix := s.session.db.op("")
	for _, e := range j.Control().Entries() {
		if e.Mode != journal.Write || !strings.HasPrefix(e.Op, prefix) {
			continue
		}
		s.writes = append(s.writes, e.Index)
		for up := e.Parent; up != nil; up = up.Parent {
			if r, ok := s.session.recall(e); ok {
				s.wrapped[up.Op] = append(s.wrapped[up.Op], r.statement)
			}
		}
	}
}

// wrote notes a withheld write, or with no statement a step of a transaction.
func (s *side) wrote(j *journal.Journal, e *journal.Entry, statement ...sqltext.Statement) {
	s.lock(j)
	defer s.mu.Unlock()
	if twin := e.Twin(); twin != nil && s.followed < len(s.writes) && s.writes[s.followed] == twin.Index {
		s.followed++
	} else {
		s.strayed = true
	}
	s.withhold(statement)
}

func (s *side) withhold(writes []sqltext.Statement) {
	for _, statement := range writes {
		s.withheld[statement.Key()] = statement
	}
}

// catchUp finds the writes that were withheld along with a whole ledger.Write.
func (s *side) catchUp(j *journal.Journal) {
	entries := j.Entries()
	for _, e := range entries[s.scanned:] {
		if writes, ok := s.wrapped[e.Op]; ok {
			s.strayed = true
			s.withhold(writes)
			delete(s.wrapped, e.Op)
		}
	}
	s.scanned = len(entries)
}

// inStep reports whether the control made the read e after exactly the writes
// that the candidate has made.
func (s *side) inStep(j *journal.Journal, e *journal.Entry) bool {
	s.lock(j)
	defer s.mu.Unlock()
	s.catchUp(j)
	if e.Twin() == nil || s.strayed {
		return false
	}
	before, _ := slices.BinarySearch(s.writes, e.Twin().Index)
	return before == s.followed
}

// trustsRecord reports whether the control's answer to e is the best there is.
func (s *side) trustsRecord(ctx context.Context, j *journal.Journal, e *journal.Entry, statement sqltext.Statement) bool {
	if s.inStep(j, e) {
		return true
	}
	if e.Twin() == nil {
		return false
	}
	stale, _ := s.readsBack(ctx, j, statement) // query meets an error again
	return stale
}

// readsBack reports, and tells the ledger, if a withheld write may have changed
// what a statement reads.
func (s *side) readsBack(ctx context.Context, j *journal.Journal, statement sqltext.Statement) (bool, error) {
	s.lock(j)
	withheld := s.withheld.list()
	s.mu.Unlock()
	if len(withheld) == 0 {
		return false, nil
	}
	written, err := s.session.snapshot.footprint(ctx, true, withheld...)
	read, readErr := s.session.snapshot.footprint(ctx, false, statement)
	switch {
	case ctx.Err() != nil:
		return false, ctx.Err()
	case err != nil || readErr != nil:
		return false, backend.ErrLost
	case read.overlaps(written):
		j.Stale(errReadBack.Error())
		return true, nil
	}
	return false, nil
}

// query reads the snapshot. Even a stale answer lets the candidate finish.
func (s *side) query(ctx context.Context, j *journal.Journal, statement sqltext.Statement, args []any) (*backend.Answer, error) {
	s.lock(j)
	s.read[statement.Key()] = statement
	s.mu.Unlock()
	if _, err := s.readsBack(ctx, j, statement); err != nil {
		return nil, err
	}
	return s.session.snapshot.query(ctx, statement, args)
}
