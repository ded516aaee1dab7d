package ledgersql

import (
	"context"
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
	var writes []request
	for _, e := range j.Control().Entries() {
		r, ok := s.recall(e)
		got, _ := e.Result.(*backend.Answer)
		switch {
		case !ok || e.Err != nil || got == nil:
		case r.mode == journal.Write:
			writes = append(writes, r)
		case r.WantsRows:
			if err := s.confirmRead(ctx, r, got, seen, writes); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *session) confirmRead(ctx context.Context, read request, got *backend.Answer, seen footprint, earlier []request) error {
	tables, err := s.snapshot.footprint(ctx, false, read.statement)
	if err != nil || !tables.overlaps(seen) {
		return err
	}
	pinned, err := s.snapshot.query(ctx, read.statement, read.arguments())
	if err != nil {
		return fmt.Errorf("repeat the control's %s in the snapshot: %w", read.op, err)
	}
	if startsWith(pinned, got) {
		return nil
	}
	for _, write := range slices.Backward(earlier) {
		if write.mentionsAllOf(read.call) {
			if written, err := s.snapshot.footprint(ctx, true, write.statement); err != nil || written.overlaps(tables) {
				return err // the control read back its own write
			}
		}
	}
	return fmt.Errorf("the control's %s saw other rows than the snapshot holds: a third party wrote meanwhile", read.op)
}

// mentionsAllOf reports whether c has every argument and string of read, and so
// is probably about the same rows.
func (c call) mentionsAllOf(read call) bool {
	values := c.values()
	return !slices.ContainsFunc(read.values(), func(v any) bool {
		return !slices.ContainsFunc(values, func(w any) bool { return deep.Equal(&v, &w, nil) })
	})
}

func (c call) values() []any {
	values := slices.Clone(c.Args)
	for _, v := range c.Named {
		values = append(values, v)
	}
	for _, literal := range c.Literals {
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
