package backend

import (
	"bytes"
	"context"
	"database/sql"
	"database/sql/driver"
	"reflect"
	"strconv"
	"time"
)

const maxAnswerSize = 64 << 20

// An Answer is what a database gave for one statement, as plain data.
type Answer struct {
	Columns []Column `penguin:"reveal"`
	// Values holds each column's values under its label, so that masking goes by
	// it. A label that repeats is followed by # and its position.
	Values map[string][]any
	Rows   int
	// Partial means that there may have been more rows than were read.
	Partial bool

	RowsAffected int64
	LastInsertID *int64 // nil if the driver has none
}

// A Column is one column's label and type.
type Column struct {
	Label, DatabaseType, GoType string
	Length, Precision, Scale    *int64 // nil where the type has none
	Nullable                    *bool
}

// Known returns a pointer to v if ok.
func Known[T any](v T, ok bool) *T {
	if !ok {
		return nil
	}
	return &v
}

var scanTypes = []any{"", int64(0), int32(0), int16(0), float64(0), float32(0), false, []byte(nil), time.Time{}}

// ScanType returns the type that GoType names.
func (c Column) ScanType() reflect.Type {
	for _, v := range scanTypes {
		if t := reflect.TypeOf(v); t.String() == c.GoType {
			return t
		}
	}
	return reflect.TypeFor[any]()
}

// ColumnType is the part of [sql.ColumnType] that a Column keeps.
type ColumnType interface {
	Name() string
	DatabaseTypeName() string
	ScanType() reflect.Type
	Length() (int64, bool)
	DecimalSize() (precision, scale int64, ok bool)
	Nullable() (nullable, ok bool)
}

// Describe turns a column's type into plain data.
func Describe(t ColumnType) Column {
	precision, scale, ok := t.DecimalSize()
	c := Column{
		Label: t.Name(), DatabaseType: t.DatabaseTypeName(), Length: Known(t.Length()),
		Precision: Known(precision, ok), Scale: Known(scale, ok), Nullable: Known(t.Nullable()),
	}
	if scan := t.ScanType(); scan != nil {
		c.GoType = scan.String()
	}
	return c
}

func keys(columns []Column) []string {
	keys, taken := make([]string, len(columns)), make(map[string]bool, len(columns))
	for i, c := range columns {
		key := c.Label
		for taken[key] {
			key += "#" + strconv.Itoa(i+1)
		}
		keys[i], taken[key] = key, true
	}
	return keys
}

// ByPosition returns the values of each column in turn.
func (a *Answer) ByPosition() [][]any {
	values := make([][]any, len(a.Columns))
	for i, key := range keys(a.Columns) {
		values[i] = a.Values[key]
	}
	return values
}

// A Builder gathers rows.
type Builder struct {
	columns []Column
	values  [][]any
	rows    int
}

// NewBuilder starts with no rows.
func NewBuilder(columns []Column) *Builder {
	return &Builder{columns: columns, values: make([][]any, len(columns))}
}

// Add copies a row, and returns about how many bytes that took.
func (b *Builder) Add(row []driver.Value) (size int64) {
	const cellSize = 32
	for i, v := range row {
		switch held := v.(type) {
		case []byte:
			v = bytes.Clone(held)
			size += int64(len(held))
		case string:
			size += int64(len(held))
		}
		b.values[i] = append(b.values[i], v)
	}
	b.rows++
	return size + cellSize*int64(len(row))
}

// Answer returns the rows so far. Later ones do not change it.
func (b *Builder) Answer(partial bool) *Answer {
	a := &Answer{Columns: b.columns, Values: make(map[string][]any, len(b.columns)), Rows: b.rows, Partial: partial}
	for i, key := range keys(b.columns) {
		a.Values[key] = b.values[i][:b.rows:b.rows]
	}
	return a
}

// ReadAll runs a query to its end, so that a candidate's open Rows hold nothing
// of the database.
func ReadAll(ctx context.Context, conn *sql.Conn, query string, args []any) (*Answer, error) {
	rows, err := conn.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return nil, err
	}
	columns, row, into := make([]Column, len(types)), make([]driver.Value, len(types)), make([]any, len(types))
	for i, t := range types {
		columns[i], into[i] = Describe(t), (*any)(&row[i])
	}
	b := NewBuilder(columns)
	for size := int64(0); rows.Next(); {
		if err := rows.Scan(into...); err != nil {
			return nil, err
		}
		if size += b.Add(row); size > maxAnswerSize {
			return nil, ErrTooLarge
		}
	}
	if err := rows.Err(); err != nil {
		return nil, err
	}
	return b.Answer(false), nil
}
