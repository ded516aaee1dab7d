package ledgersql

import (
	"database/sql"
	"database/sql/driver"

	"github.com/penguin/penguin/experiment/ledger/ledgersql/internal/sqltext"
	"github.com/penguin/penguin/internal/journal"
)

// A call is what the ledger compares and stores of a statement. Arguments come
// first, since a line that shows it may be cut.
type call struct {
	Args          []any          `show:"ifset"`
	Named         map[string]any `show:"ifset"`
	Literals      []any          `show:"ifset"`
	SQL           string         `penguin:"reveal"` // holds no values
	WantsRows     bool           `show:"ifset"`
	InTransaction bool           `show:"ifset"`
}

// A step is what the ledger holds of a begin, commit or rollback.
type step struct {
	Isolation string `show:"ifset" penguin:"reveal"`
	ReadOnly  bool   `show:"ifset"`
}

// under puts a value beneath the name of its column, if that is a sensitive
// one, because masking goes by names.
func under(column string, value any) any {
	if column == "" {
		return value
	}
	return map[string]any{column: value}
}

// from undoes under.
func from(column string, value any) any {
	if held, ok := value.(map[string]any); ok && column != "" {
		return held[column]
	}
	return value
}

// A parsed is what follows from a statement's text alone.
type parsed struct {
	statement sqltext.Statement
	columns   sqltext.Columns // the sensitive ones
	literals  []any
	op        string
	mode      journal.Mode
}

// A request is a statement on its way to the ledger.
type request struct {
	call
	*parsed
}

// parse reads each text once in a session, which may be nil, so that both sides
// agree on it even if the catalog changes.
func (db *DB) parse(s *session, j *journal.Journal, query string) *parsed {
	if s != nil {
		if known, ok := s.byText.Load(query); ok {
			return known.(*parsed)
		}
	}
	p := &parsed{statement: sqltext.Parse(query)}
	p.columns = p.statement.Columns()
	for i, literal := range p.statement.Literals {
		p.literals = append(p.literals, under(p.columns.Literals[i], literal))
	}
	label, writes := p.statement.Classify(db.effects(j))
	if p.op = db.op(label); writes {
		p.mode = journal.Write
	}
	if s != nil {
		s.byText.Store(query, p)
		s.byCall.Store(keyOf(p.op, p.statement.Shape, p.literals), p)
	}
	return p
}

func (db *DB) newRequest(s *session, j *journal.Journal, query string, args []driver.NamedValue, wantsRows, inTransaction bool) request {
	p := db.parse(s, j, query)
	r := request{call{SQL: p.statement.Shape, Literals: p.literals, WantsRows: wantsRows, InTransaction: inTransaction}, p}
	for _, arg := range args {
		value := under(p.columns.Of(arg.Name, len(r.Args)+1), db.recorded(query, arg, p.mode == journal.Write))
		if arg.Name == "" {
			r.Args = append(r.Args, value)
			continue
		}
		if r.Named == nil {
			r.Named = map[string]any{}
		}
		r.Named[arg.Name] = value
	}
	return r
}

func (db *DB) op(label string) string { return db.settings.name + "_" + label }

// effects says which functions count as writes. In a replay, those that did
// when the case was captured.
func (db *DB) effects(j *journal.Journal) func(string) bool {
	if j == nil || !j.Offline() {
		return db.dialect.HasEffect
	}
	return func(function string) bool { return len(recordOf(j).writes[db.op(sqltext.CallLabel(function))]) > 0 }
}

// recorded returns an argument as a database would see it, so that int and
// int64, or a pointer and its value, are the same.
func (db *DB) recorded(query string, arg driver.NamedValue, writes bool) (value any) {
	value = arg.Value
	defer func() { _ = recover() }() // the user's code must not fail the control from here
	if plain, err := driver.DefaultParameterConverter.ConvertValue(value); err == nil {
		if data, ok := plain.([]byte); ok && data == nil {
			plain = nil // both drivers send NULL
		}
		value, arg.Value = plain, plain
	}
	if volatile := db.settings.volatile; writes && volatile != nil && volatile(query, arg) {
		return nil
	}
	return value
}

// arguments returns the recorded arguments in the form that [sql.Conn] takes.
func (r request) arguments() (args []any) {
	for i, value := range r.Args {
		args = append(args, from(r.columns.Of("", i+1), value))
	}
	for name, value := range r.Named {
		args = append(args, sql.Named(name, from(r.columns.Of(name, 0), value)))
	}
	return args
}

func arguments(named []driver.NamedValue) []any {
	args := make([]any, len(named))
	for i, arg := range named {
		if args[i] = arg.Value; arg.Name != "" {
			args[i] = sql.Named(arg.Name, arg.Value)
		}
	}
	return args
}

// A transaction is the ledger's view of one, on either side.
type transaction struct {
	journal *journal.Journal
	options driver.TxOptions
}

// step adds "begin", "commit" or "rollback" to the ledger.
func (t transaction) step(db *DB, label string) *journal.Entry {
	mode := journal.Write
	if t.options.ReadOnly {
		mode = journal.Read
	}
	args := step{ReadOnly: t.options.ReadOnly}
	if level := sql.IsolationLevel(t.options.Isolation); level != sql.LevelDefault {
		args.Isolation = level.String()
	}
	return t.journal.Begin(db.op(label), mode, args)
}
