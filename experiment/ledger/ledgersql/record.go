package ledgersql

import (
	"context"
	"sync"

	"github.com/penguin/penguin/experiment/ledger/ledgersql/internal/backend"
	"github.com/penguin/penguin/internal/journal"
	"github.com/penguin/penguin/internal/role"
)

// A record is the control's writes as one candidate finds them.
type record struct {
	writes map[string][]*journal.Entry // by operation

	mu   sync.Mutex
	made map[string]int
}

type recordKey struct{}

func recordOf(j *journal.Journal) *record {
	if r, ok := j.Attached(recordKey{}).(*record); ok {
		return r
	}
	r := &record{writes: map[string][]*journal.Entry{}, made: map[string]int{}}
	if j.Bare() {
		return r
	}
	for _, e := range j.Control().Entries() {
		if e.Mode == journal.Write {
			r.writes[e.Op] = append(r.writes[e.Op], e)
		}
	}
	journal.Attach(role.With(context.Background(), j), recordKey{}, r)
	return r
}

// next counts a write, and returns the control's that stands in the same place
// among those of its operation, or else the last, or nil.
func (r *record) next(op string) *journal.Entry {
	r.mu.Lock()
	defer r.mu.Unlock()
	writes := r.writes[op]
	if len(writes) == 0 {
		return nil
	}
	r.made[op]++
	return writes[min(r.made[op], len(writes))-1]
}

// answerOf returns what the control got for e, which is only to be read, or nil.
func answerOf(e *journal.Entry) *backend.Answer {
	if e == nil || e.Err != nil {
		return nil
	}
	answer, _ := e.Result.(*backend.Answer)
	if stored, ok := e.Result.(journal.Stored); ok && stored.Decode(&answer) != nil {
		return nil
	}
	return answer
}
