package ledgersql

import (
	"database/sql/driver"
	"errors"
	"io"
	"reflect"
	"sync"

	"github.com/penguin/penguin/experiment/ledger/ledgersql/internal/backend"
	"github.com/penguin/penguin/internal/journal"
)

// driverRows is what both supported drivers have.
type driverRows interface {
	driver.RowsColumnTypeDatabaseTypeName
	driver.RowsColumnTypeLength
	driver.RowsColumnTypePrecisionScale
	driver.RowsColumnTypeScanType
}

// controlRows copies the rows that the control reads, and reads none itself.
type controlRows struct {
	driverRows
	entry *journal.Entry

	mu   sync.Mutex
	read *backend.Builder // nil once the entry is complete or the ledger full
}

func recordRows(e *journal.Entry, rows driver.Rows, err error) (driver.Rows, error) {
	if e == nil || err != nil {
		return rows, recordOutcome(e, err)
	}
	r := &controlRows{driverRows: rows.(driverRows), entry: e}
	labels := rows.Columns()
	columns := make([]backend.Column, len(labels))
	for i, label := range labels {
		columns[i] = backend.Describe(driverColumn{r.driverRows, i, label})
	}
	r.read = backend.NewBuilder(columns)
	e.Partial(r.soFar)
	return r, nil
}

func (r *controlRows) Next(dest []driver.Value) error {
	err := r.driverRows.Next(dest)
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.read == nil:
	case errors.Is(err, io.EOF):
		r.complete(false, nil)
	case err != nil:
		r.complete(false, err)
	case !r.entry.Grow(r.read.Add(dest)):
		r.complete(true, nil)
	}
	return err
}

func (r *controlRows) Close() error {
	err := r.driverRows.Close()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.read != nil {
		r.complete(true, err)
	}
	return err
}

func (r *controlRows) complete(partial bool, err error) {
	r.entry.Complete(r.read.Answer(partial), err)
	r.read = nil
}

func (r *controlRows) soFar() (any, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.read == nil {
		return nil, nil // complete by now, so this is ignored
	}
	return r.read.Answer(true), nil
}

// ColumnTypeNullable answers as database/sql does for a driver without it.
func (r *controlRows) ColumnTypeNullable(i int) (nullable, ok bool) {
	return driverColumn{rows: r.driverRows, index: i}.Nullable()
}

type driverColumn struct {
	rows  driverRows
	index int
	label string
}

func (c driverColumn) Name() string             { return c.label }
func (c driverColumn) DatabaseTypeName() string { return c.rows.ColumnTypeDatabaseTypeName(c.index) }
func (c driverColumn) ScanType() reflect.Type   { return c.rows.ColumnTypeScanType(c.index) }
func (c driverColumn) Length() (int64, bool)    { return c.rows.ColumnTypeLength(c.index) }

func (c driverColumn) DecimalSize() (precision, scale int64, ok bool) {
	return c.rows.ColumnTypePrecisionScale(c.index)
}

func (c driverColumn) Nullable() (nullable, ok bool) {
	if rows, has := c.rows.(driver.RowsColumnTypeNullable); has {
		return rows.ColumnTypeNullable(c.index)
	}
	return false, false
}
