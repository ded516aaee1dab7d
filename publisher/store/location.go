package store

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	urlScheme       = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+.:-]*)://`)
	postgresKeyword = regexp.MustCompile(`(^|\s)(host|dbname|user|password|service)\s*=`)
)

func openDatabase(location string, readOnly bool) (*database, error) {
	location = strings.TrimSpace(location)
	scheme := ""
	if m := urlScheme.FindStringSubmatch(location); m != nil {
		scheme = strings.ToLower(m[1])
	}
	switch scheme {
	case "postgres", "postgresql":
		u, err := url.Parse(location)
		if err != nil { // its text would show the password
			return nil, errors.New("the PostgreSQL URL does not parse; write postgres://user:password@host:5432/database, with special characters percent-encoded")
		}
		return connect(&database{dialect: &postgres, name: "postgres://" + u.Host + u.Path, readOnly: readOnly}, scheme+location[len(scheme):])
	case "sqlite", "file":
		return openFile(location[len(scheme+"://"):], readOnly)
	case "":
		if postgresKeyword.MatchString(location) {
			return connect(&database{dialect: &postgres, name: "on PostgreSQL", readOnly: readOnly}, location)
		}
		return openFile(strings.TrimPrefix(strings.TrimPrefix(location, "sqlite:"), "file:"), readOnly)
	}
	return nil, fmt.Errorf("%s:// is not supported; give the path of a SQLite file or a postgres:// URL", scheme)
}

func openFile(path string, readOnly bool) (*database, error) {
	if path == "" || path == ":memory:" || strings.ContainsAny(path, "?\x00") {
		return nil, fmt.Errorf("%q is no location; give the path of a SQLite file, without parameters, or a postgres:// URL", path)
	}
	if rest, ok := strings.CutPrefix(path, "~/"); ok { // no shell expands it in a flag or a settings file
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, err
		}
		path = filepath.Join(home, rest)
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// SQLite never creates the file, and waits only briefly since it ignores contexts meanwhile.
	query := "mode=rw&_pragma=busy_timeout(50)&_pragma=synchronous(normal)&_pragma=journal_size_limit(4194304)"
	if readOnly {
		query = "mode=ro&_pragma=busy_timeout(50)"
	}
	dsn := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/"), RawQuery: query}
	return connect(&database{dialect: &sqlite, name: path, file: absolute, readOnly: readOnly}, dsn.String())
}

func connect(db *database, dsn string) (*database, error) {
	if !slices.Contains(sql.Drivers(), db.driver) {
		return nil, fmt.Errorf("the driver for %s is not linked in; add import _ %q", db.name, db.driverPackage)
	}
	var err error
	if db.pool, err = sql.Open(db.driver, dsn); err != nil {
		return nil, err
	}
	db.pool.SetMaxOpenConns(4)
	return db, nil
}

// creating keeps SQLite off a file that createPrivately still has open, since
// closing any descriptor drops all of a process's locks on the file.
var creating sync.Mutex

// createPrivately makes an empty file if there is none. SQLite gives its
// side files the same mode.
func createPrivately(path string) error {
	creating.Lock()
	defer creating.Unlock()
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return f.Close()
}

func missing(path string) bool {
	creating.Lock()
	defer creating.Unlock()
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}
