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
	postgresKeyword = regexp.MustCompile(`(?i)(^|[\s;])(host|dbname|user|password|service)\s*=`)
	keywordList     = regexp.MustCompile(`^([a-z_]+\s*=\s*('(\\.|[^'\\])*'|(\\.|[^\s'\\])*)(\s+|$))+$`)
	joinedPassword  = regexp.MustCompile(`(?i)[;,&]\s*password\s*=`)
	loginParameter  = regexp.MustCompile(`[?&](user|password|sslpassword)=[^&#]*`)
	mistypedURL     = regexp.MustCompile(`://|:.*@`)
	// The driver quotes a location that it cannot parse, and hides only some ways of writing a password.
	quotedLocation = regexp.MustCompile("(?s)cannot parse `.*`")
)

// openDatabase never repeats a location that it refuses, since it may hold a password anywhere.
func openDatabase(location string, readOnly bool) (*database, error) {
	location = unquoted(strings.TrimSpace(location))
	scheme := ""
	if m := urlScheme.FindStringSubmatch(location); m != nil {
		scheme = strings.ToLower(m[1])
	}
	switch {
	case scheme == "postgres" || scheme == "postgresql":
		return openURL(scheme+location[len(scheme):], readOnly)
	case scheme == "sqlite" || scheme == "file":
		return openFile(location[len(scheme+"://"):], readOnly)
	case scheme != "":
		return nil, fmt.Errorf("%s:// is not supported; give the path of a SQLite file or a postgres:// URL", scheme)
	case !postgresKeyword.MatchString(location):
		return openFile(strings.TrimPrefix(strings.TrimPrefix(location, "sqlite:"), "file:"), readOnly)
	case !keywordList.MatchString(location) || joinedPassword.MatchString(location):
		return nil, errors.New("the PostgreSQL settings do not parse; write host=db dbname=penguin password='two words', with spaces between them")
	}
	return connect(&database{dialect: &postgres, name: "on PostgreSQL", readOnly: readOnly}, location)
}

// unquoted removes the quotes that an environment file may leave on a value.
func unquoted(text string) string {
	if n := len(text); n >= 2 && text[0] == text[n-1] && (text[0] == '"' || text[0] == '\'') {
		return text[1 : n-1]
	}
	return text
}

func openURL(location string, readOnly bool) (*database, error) {
	u, err := url.Parse(location)
	// A bare / ? or # in a password would make its parts the host and the database, which messages show.
	if err != nil || strings.Contains(location, "#") || strings.Contains(u.EscapedPath()+loginParameter.ReplaceAllString("?"+u.RawQuery, ""), "@") {
		return nil, errors.New("the PostgreSQL URL does not parse; write postgres://user:password@host:5432/database, with special characters percent-encoded")
	}
	return connect(&database{dialect: &postgres, name: "postgres://" + u.Host + u.Path, readOnly: readOnly}, location)
}

func openFile(path string, readOnly bool) (*database, error) {
	const want = "give the path of a SQLite file, without parameters, or a postgres:// URL"
	switch {
	case mistypedURL.MatchString(path[len(filepath.VolumeName(path)):]):
		return nil, errors.New("the location looks like a mistyped URL; " + want)
	case strings.Contains(path, "?"):
		return nil, errors.New("the location has parameters; " + want)
	case path == "" || path == ":memory:" || strings.Contains(path, "\x00"):
		return nil, fmt.Errorf("%q is no location; %s", path, want)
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

// checkFile lets go of a file that has been deleted or replaced. SQLite would
// go on writing to it, and nobody would see those results.
func (db *database) checkFile() error {
	creating.Lock()
	now, err := os.Stat(db.file)
	creating.Unlock()
	gone := errors.Is(err, fs.ErrNotExist)
	if err != nil && !gone {
		return err
	}
	if before := db.identity.Swap(&now); gone || before != nil && !os.SameFile(*before, now) {
		db.exists.Store(false)
		db.pool.SetMaxIdleConns(0)
		db.pool.SetMaxIdleConns(2)
	}
	if gone {
		return ErrNoStore
	}
	return nil
}
