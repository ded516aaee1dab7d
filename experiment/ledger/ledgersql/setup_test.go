package ledgersql_test

import (
	"errors"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	modernc "modernc.org/sqlite"

	"github.com/penguin/penguin/experiment/ledger/ledgersql"
	"github.com/penguin/penguin/experiment/ledger/ledgersql/postgres"
	"github.com/penguin/penguin/experiment/ledger/ledgersql/sqlite"
	"github.com/penguin/penguin/internal/testdb"
)

func refused(t *testing.T, why string) func(*ledgersql.DB, error) error {
	return func(db *ledgersql.DB, err error) error {
		t.Helper()
		if err == nil {
			db.Close()
			t.Fatalf("accepted, want %q", why)
		}
		if !strings.Contains(err.Error(), why) {
			t.Fatalf("got %v, want %q", err, why)
		}
		return err
	}
}

func remedy(err error) string {
	_, statements, _ := strings.Cut(err.Error(), ":\n")
	return statements
}

func TestReaderThatCouldDoHarmIsRefused(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "pgx")
	_ = refused(t, "is a superuser")(postgres.Open(t.Context(), f.dsn, f.dsn))
	_ = refused(t, "the control's role")(postgres.Open(t.Context(), f.reader, f.reader))
	_ = refused(t, "control's own server")(postgres.Open(t.Context(), testdb.Postgres(t), f.reader))
	_, writer := testdb.Role(t, f.dsn)
	testdb.Exec(t, "pgx", f.dsn, "GRANT DELETE ON stock TO "+writer)
	for grant, why := range map[string]string{
		"GRANT UPDATE (qty) ON stock TO %":                  "can write to stock",
		"GRANT USAGE ON SEQUENCE q TO %":                    "can write to q",
		"GRANT pg_signal_backend TO %":                      "pg_signal_backend",
		"ALTER ROLE % NOINHERIT; GRANT " + writer + " TO %": "can write to stock",
	} {
		reader, name := testdb.Role(t, f.dsn)
		testdb.Exec(t, "pgx", f.dsn, strings.ReplaceAll(grant, "%", name))
		if err := refused(t, why)(postgres.Open(t.Context(), f.dsn, reader)); !errors.Is(err, postgres.ErrUnsafeReader) {
			t.Errorf("%v is not ErrUnsafeReader", err)
		}
	}
}

func TestTheSQLInARefusalMendsIt(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "pgx")
	create := remedy(refused(t, "none was given")(postgres.Open(t.Context(), f.dsn, " ")))
	reader := must(url.Parse(f.reader))
	name := reader.User.Username() + "_new" // roles are shared by all databases
	testdb.Exec(t, "pgx", f.dsn, strings.ReplaceAll(create, "penguin_reader", name), "ALTER FUNCTION drain SECURITY DEFINER")
	t.Cleanup(func() { testdb.Exec(t, "pgx", f.dsn, "DROP OWNED BY "+name, "DROP ROLE "+name) })
	reader.User = url.UserPassword(name, "choose one")
	f.reader = reader.String()

	testdb.Exec(t, "pgx", f.dsn, remedy(refused(t, "drain()")(postgres.Open(t.Context(), f.dsn, f.reader))))
	if n := must(number(t.Context(), f.open(t).Candidate, readSum)); n != 90 {
		t.Errorf("the new role read %d", n)
	}
}

func TestReaderHasTheControlsSearchPathAndTimeZone(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "pgx")
	testdb.Exec(t, "pgx", f.dsn, `CREATE SCHEMA "it's"; CREATE TABLE "it's".stock AS SELECT 5 AS qty`)
	control := must(url.Parse(f.dsn))
	settings := control.Query()
	settings.Set("search_path", `"it's"`)
	settings.Set("timezone", "Asia/Tokyo")
	control.RawQuery = settings.Encode()
	f.dsn = control.String()
	if n := must(number(t.Context(), f.open(t).Candidate, "SELECT qty + extract(timezone_hour FROM now())::int FROM stock")); n != 5+9 {
		t.Errorf("got %d", n)
	}
}

func TestWhatCannotWorkIsRefusedAtSetUp(t *testing.T) {
	ctx, dsn := t.Context(), testdb.SQLite(t)
	_ = refused(t, "not supported")(postgres.OpenConnector(ctx, must(modernc.NewConnector(dsn)), nil))
	_ = refused(t, "in-memory")(sqlite.Open(ctx, ":memory:"))
	_ = refused(t, "_pragma=journal_mode(WAL)")(sqlite.Open(ctx, filepath.Join(t.TempDir(), "plain.db")))
	_ = refused(t, "must be positive")(sqlite.Open(ctx, dsn, ledgersql.WithMaxSnapshots(0)))
	_ = refused(t, "letters and digits")(ledgersql.Offline(ledgersql.WithName("a b")))
}

func TestSQLiteTakesNamesAsPeopleWriteThem(t *testing.T) {
	dir := t.TempDir()
	for _, dsn := range []string{
		filepath.Join(dir, "在庫 100% #1.db") + "?_pragma=journal_mode(WAL)&_txlock=immediate",
		"file:" + filepath.Join(dir, "shared.db") + "?cache=shared&mode=rwc&_journal_mode=WAL&_pragma=foreign_keys(1)",
	} {
		db := (&fixture{driver: "sqlite", dsn: dsn}).open(t)
		must(db.Control.Exec("CREATE TABLE t AS SELECT 7 AS n"))
		if n := must(number(t.Context(), db.Candidate, "SELECT n FROM t")); n != 7 {
			t.Errorf("%s: got %d", dsn, n)
		}
	}
}

func TestEachDatabaseLinksOnlyItsOwnDriver(t *testing.T) {
	t.Parallel()
	for dir, other := range map[string]string{"./postgres": "modernc.org/", "./sqlite": "jackc/"} {
		if deps := must(exec.Command("go", "list", "-deps", dir).Output()); strings.Contains(string(deps), other) {
			t.Errorf("%s links %s", dir, other)
		}
	}
}
