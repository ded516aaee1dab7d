package testdb

import (
	"database/sql"
	"strings"
	"testing"
)

func TestReaderReadsButCannotWrite(t *testing.T) {
	owner := Postgres(t)
	db, err := sql.Open("pgx", Reader(t, owner))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	Exec(t, "pgx", owner, "CREATE TABLE t AS SELECT 7 AS n")
	var n int
	if err := db.QueryRow("SELECT n FROM t").Scan(&n); err != nil || n != 7 {
		t.Fatalf("read %d, %v", n, err)
	}
	if _, err := db.Exec("DELETE FROM t"); err == nil || !strings.Contains(err.Error(), "permission denied") {
		t.Fatalf("DELETE gave %v", err)
	}
}

func TestSQLiteFileIsInWALMode(t *testing.T) {
	db, err := sql.Open("sqlite", SQLite(t))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	var mode string
	if err := db.QueryRow("PRAGMA journal_mode").Scan(&mode); err != nil || mode != "wal" {
		t.Fatalf("mode %q, %v", mode, err)
	}
}
