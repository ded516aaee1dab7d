package ledgersql

import (
	"database/sql/driver"
	"errors"
	"io"
	"reflect"
	"slices"

	"github.com/penguin/penguin/experiment/ledger/ledgersql/internal/backend"
	"github.com/penguin/penguin/internal/journal"
)

var (
	errPastRecord = errors.New("the candidate read more rows of a statement than the control did, and they cannot be had")
	errDamaged    = errors.New("a stored answer has columns of the wrong length")
)

// candidateRows plays an answer back.
type candidateRows struct {
	journal *journal.Journal
	answer  *backend.Answer
	values  [][]any
	next    int
	err     error                           // comes after the rows
	reread  func() (*backend.Answer, error) // for the rows that the control left unread
}

func newRows(j *journal.Journal, answer *backend.Answer, err error, reread func() (*backend.Answer, error)) (*candidateRows, error) {
	if answer == nil && err != nil {
		return nil, err
	}
	r := &candidateRows{journal: j, answer: answer, err: err, reread: reread}
	if answer != nil {
		r.values = answer.ByPosition()
	}
	if answer == nil || slices.ContainsFunc(r.values, func(column []any) bool { return len(column) != answer.Rows }) {
		j.Spoil(errDamaged.Error())
		return nil, errDamaged
	}
	return r, nil
}

func (r *candidateRows) Next(dest []driver.Value) error {
	if r.next == r.answer.Rows && r.answer.Partial && r.err == nil {
		r.err = r.extend()
	}
	if r.next == r.answer.Rows {
		if r.err != nil {
			return r.err
		}
		return io.EOF
	}
	for i, column := range r.values {
		dest[i] = column[r.next]
	}
	r.next++
	return nil
}

func (r *candidateRows) extend() error {
	if r.reread != nil {
		whole, err := r.reread()
		if err != nil {
			return err
		}
		if startsWith(whole, r.answer) {
			r.answer, r.values = whole, whole.ByPosition()
			return nil
		}
	}
	r.journal.Spoil(errPastRecord.Error())
	return errPastRecord
}

// Close returns the error that the control got from closing early.
func (r *candidateRows) Close() error {
	if r.answer.Partial {
		return r.err
	}
	return nil
}

func (r *candidateRows) Columns() []string {
	labels := make([]string, len(r.answer.Columns))
	for i, c := range r.answer.Columns {
		labels[i] = c.Label
	}
	return labels
}

func (r *candidateRows) ColumnTypeDatabaseTypeName(i int) string {
	return r.answer.Columns[i].DatabaseType
}

func (r *candidateRows) ColumnTypeScanType(i int) reflect.Type { return r.answer.Columns[i].ScanType() }
func (r *candidateRows) ColumnTypeLength(i int) (int64, bool) {
	return known(r.answer.Columns[i].Length)
}
func (r *candidateRows) ColumnTypeNullable(i int) (bool, bool) {
	return known(r.answer.Columns[i].Nullable)
}

func (r *candidateRows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	precision, ok = known(r.answer.Columns[i].Precision)
	scale, _ = known(r.answer.Columns[i].Scale)
	return precision, scale, ok
}

func known[T any](p *T) (v T, ok bool) {
	if p == nil {
		return v, false
	}
	return *p, true
}

type result struct{ answer *backend.Answer }

func (r result) RowsAffected() (int64, error) {
	return r.answer.RowsAffected + int64(r.answer.Rows), nil
}

func (r result) LastInsertId() (int64, error) {
	if id, ok := known(r.answer.LastInsertID); ok {
		return id, nil
	}
	return driver.RowsAffected(0).LastInsertId() // pgx's own error
}
