package ledgersql

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/penguin/penguin/experiment/ledger/ledgersql/internal/backend"
	"github.com/penguin/penguin/internal/deep"
	"github.com/penguin/penguin/internal/journal"
)

// Confirm asks, before a mismatch is published, whether the control saw what
// the candidate's snapshot holds. It repeats there the control's reads of the
// tables that the candidate read there.
func (s *session) Confirm(ctx context.Context) error {
	j := journal.From(ctx)
	side := s.db.sideOf(j)
	side.lock(j)
	reads := side.read.list()
	side.mu.Unlock()
	if len(reads) == 0 || j.Bare() {
		return nil
	}
	seen, err := s.snapshot.footprint(ctx, false, reads...)
	if err != nil {
		return err
	}
	h := history{session: s, seen: seen, shapes: map[string]bool{}, repeats: map[journal.Digest]bool{}}
	for _, e := range j.Control().Entries() {
		r, ok := s.recall(e)
		got, _ := e.Result.(*backend.Answer)
		switch {
		case !ok || e.Err != nil || got == nil:
		case r.mode == journal.Write:
			err = h.noteWrite(ctx, r, got)
		case r.WantsRows && !h.repeats[e.Digest] && !r.statement.Varies():
			h.repeats[e.Digest] = true
			err = h.confirmRead(ctx, r, got)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A history is what the control had done before one of its reads.
type history struct {
	*session
	seen    footprint // by the candidate
	written footprint
	writes  []write
	shapes  map[string]bool // of the reads made before any write to their tables
	repeats map[journal.Digest]bool
}

type write struct {
	tables footprint
	values []any // that it was given or gave back
}

func (h *history) noteWrite(ctx context.Context, r request, got *backend.Answer) error {
	tables, err := h.snapshot.footprint(ctx, true, r.statement)
	values := slices.Concat(append(got.ByPosition(), r.values())...)
	if id, ok := known(got.LastInsertID); ok {
		values = append(values, id)
	}
	h.writes = append(h.writes, write{tables, values})
	h.written.add(tables)
	return err
}

// confirmRead fails if read saw other rows than the snapshot has, and the
// control's own writes do not explain it. Once it has written to a table, only
// a loop that goes on to other rows can show that: to blame a third party for
// more would excuse every bug in code that reads back what it wrote.
func (h *history) confirmRead(ctx context.Context, read request, got *backend.Answer) error {
	tables, err := h.snapshot.footprint(ctx, false, read.statement)
	if err != nil || !tables.overlaps(h.seen) {
		return err
	}
	if !tables.overlaps(h.written) {
		h.shapes[read.SQL] = true
	} else if !h.shapes[read.SQL] {
		return nil
	}
	pinned, err := h.snapshot.query(ctx, read.statement, read.arguments())
	if err != nil {
		return fmt.Errorf("repeat the control's %s in the snapshot: %w", read.op, err)
	}
	if startsWith(pinned, got) {
		return nil
	}
	asked := read.values()
	for _, w := range slices.Backward(h.writes) {
		if w.tables.overlaps(tables) && w.mentionsAll(asked) {
			return nil
		}
	}
	return fmt.Errorf("the control's %s saw other rows than the snapshot holds: a third party wrote meanwhile", read.op)
}

// mentionsAll reports whether w has every one of a read's values, and so is
// probably about the same rows.
func (w write) mentionsAll(values []any) bool {
	return !slices.ContainsFunc(values, func(v any) bool {
		return !slices.ContainsFunc(w.values, func(own any) bool { return deep.Equal(&v, &own, nil) })
	})
}

// values returns the arguments and the strings in the text.
func (r request) values() []any {
	values := r.arguments()
	for i, v := range values {
		if named, ok := v.(sql.NamedArg); ok {
			values[i] = named.Value
		}
	}
	for _, literal := range r.statement.Literals {
		if strings.HasPrefix(literal, "'") {
			values = append(values, strings.Trim(literal, "'"))
		}
	}
	return values
}

// startsWith reports whether whole has the rows of part, and no others unless
// part is partial.
func startsWith(whole, part *backend.Answer) bool {
	if whole.Rows < part.Rows || whole.Rows > part.Rows && !part.Partial {
		return false
	}
	return slices.EqualFunc(whole.ByPosition(), part.ByPosition(), func(a, b []any) bool {
		a = a[:part.Rows]
		return part.Rows == 0 || deep.Equal(&a, &b, nil)
	})
}
