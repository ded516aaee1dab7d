// Package testdb gives each test a database of its own, and registers the
// "pgx" and "sqlite" drivers.
package testdb

import (
	"context"
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // "pgx"
	_ "modernc.org/sqlite"             // "sqlite"
)

const (
	serverVariable  = "PENGUIN_TEST_POSTGRES"
	requireVariable = "PENGUIN_TEST_REQUIRE"
)

// Postgres returns a superuser's URL for a new database, dropped when the test
// ends, on the server that PENGUIN_TEST_POSTGRES names. Without that variable
// the test is skipped, or fails if PENGUIN_TEST_REQUIRE is 1.
func Postgres(t testing.TB) string {
	t.Helper()
	server := os.Getenv(serverVariable)
	if server == "" {
		if os.Getenv(requireVariable) == "1" {
			t.Fatalf("%s=1, but %s names no PostgreSQL server", requireVariable, serverVariable)
		}
		t.Skipf("set %s to a superuser's URL to test on PostgreSQL", serverVariable)
	}
	name := uniqueName()
	u := parse(t, server)
	u.Path = "/" + name
	Exec(t, "pgx", server, "CREATE DATABASE "+name)
	t.Cleanup(func() { Exec(t, "pgx", server, "DROP DATABASE "+name+" WITH (FORCE)") })
	return u.String()
}

// Role returns the URL of the same database for a new role that has been
// granted nothing, and the role's name. It is dropped when the test ends.
func Role(t testing.TB, superuserURL string) (roleURL, name string) {
	t.Helper()
	name, password := uniqueName(), rand.Text()
	Exec(t, "pgx", superuserURL, "CREATE ROLE "+name+" LOGIN PASSWORD '"+password+"'")
	t.Cleanup(func() { Exec(t, "pgx", superuserURL, "DROP OWNED BY "+name+" CASCADE", "DROP ROLE "+name) })
	u := parse(t, superuserURL)
	u.User = url.UserPassword(name, password)
	return u.String(), name
}

// Reader returns the URL of the same database for a new role that can read
// every table, present or future, and write none.
func Reader(t testing.TB, superuserURL string) string {
	t.Helper()
	roleURL, name := Role(t, superuserURL)
	Exec(t, "pgx", superuserURL, "GRANT pg_read_all_data TO "+name)
	return roleURL
}

// SQLite returns the data source name of a new temporary file in WAL mode.
func SQLite(t testing.TB) string {
	t.Helper()
	dsn := "file:" + filepath.Join(t.TempDir(), "test.db") + "?_pragma=busy_timeout(5000)&_pragma=synchronous(off)"
	Exec(t, "sqlite", dsn, "PRAGMA journal_mode=WAL")
	return dsn
}

// Exec runs statements in order on a connection of their own.
func Exec(t testing.TB, driver, dsn string, statements ...string) {
	t.Helper()
	db, err := sql.Open(driver, dsn)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	for _, statement := range statements {
		// Not t.Context: it has ended by the time cleanups run.
		if _, err := db.ExecContext(context.Background(), statement); err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
}

func uniqueName() string { return "penguin_test_" + strings.ToLower(rand.Text()[:12]) }

func parse(t testing.TB, text string) *url.URL {
	t.Helper()
	u, err := url.Parse(text)
	if err != nil || u.Scheme == "" {
		t.Fatalf("%s must be a URL such as postgres://postgres@127.0.0.1:5432/postgres", serverVariable)
	}
	return u
}
