package store_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/publisher/store"
)

type customer struct {
	ID                    int
	Name, Password, Notes string
	Orders                map[string]int
}

func TestNothingUnmaskedIsStored(t *testing.T) {
	const email, name, password, card = "hanako@example.com", "Hanako Yamada", "hunter2hunter2", "4111111111111111"
	control := func(_ context.Context, c customer) (customer, error) { return customer{ID: c.ID}, nil }
	candidate := func(_ context.Context, c customer) (customer, error) {
		switch c.ID {
		case 1:
			return customer{}, fmt.Errorf("no customer %q at %s", c.Name, email)
		case 2:
			panic("cannot charge " + card + " of " + email)
		}
		return c, nil
	}
	onBoth(t, func(t *testing.T, location string) {
		s := open(t, location)
		e := migrate(t, s, always,
			experiment.WithKey(func(context.Context, customer) string { return email }),
			experiment.WithLabels(func(context.Context, customer) map[string]string { return map[string]string{"contact": email} }))
		for id := range 3 {
			must(experiment.Wrap(e, control, candidate)(t.Context(), customer{id, name, password, "ask for " + name, map[string]int{email: 1, card: 2}}))
		}
		ok(e.Close(t.Context()))
		var stored string
		ok(s.Pool().QueryRow(`SELECT string_agg(name || version || data, '') FROM penguin_records`).Scan(&stored))
		for _, file := range must(filepath.Glob(filepath.Join(location, "..", "penguin*"))) {
			stored += string(must(os.ReadFile(file)))
		}
		for _, example := range []string{`"path":"Password"`, `"path":"Notes"`, "no customer", "cannot charge"} {
			equal(t, "holds "+example, strings.Contains(stored, example), true)
		}
		for _, secret := range []string{"hanako", "Hanako", "Yamada", "hunter2", card} {
			equal(t, "holds "+secret, strings.Contains(stored, secret), false)
		}
	})
}

func TestFilesArePrivate(t *testing.T) {
	path := tempFile(t)
	s := open(t, path)
	publish(s, 1, result("v1", time.Now()))
	ok(s.Flush(t.Context()))
	files := must(filepath.Glob(path + "*"))
	equal(t, "files", len(files), 3)
	for _, file := range files {
		equal(t, file, must(os.Stat(file)).Mode().Perm(), 0o600)
	}
}

func TestLocationsAreReadAsTyped(t *testing.T) {
	for location, want := range map[string]string{
		" a.db\n": "a.db", "sqlite:///var/a.db": "/var/a.db", "file:a.db": "a.db", "/home/me@corp/a.db": "/home/me@corp/a.db",
		"postgresql://u:secret@127.0.0.1/p?password=se@cret": "postgres://127.0.0.1/p",
		`"POSTGRES://u:se@cret@127.0.0.1/p"`:                 "postgres://127.0.0.1/p",
		"host=127.0.0.1 password = 'se cret'":                "on PostgreSQL",
	} {
		equal(t, location, open(t, location).String(), want)
	}
}

func TestBadLocationsAreRefusedWithoutTheirPassword(t *testing.T) {
	for _, location := range []string{
		"", ":memory:", "a.db?_auth_pass=secret", "mysql://u:secret@db/p", "jdbc:postgresql://db/p?password=secret",
		"postgres://u:secret%@db/p", "postgres://u:12/secret@db/p", "postgres://u:a@secret/b@db/p", "postgres://u:a@secret?b@db/p",
		"postgres://u:a@secret#b@db/p", "postgres:/u:secret@db/p", "u:secret@db/p", "URL=postgres://u:secret@db/p",
		"Host=db;Password=secret", "host=db;password=secret", "password=my secret host=db", "host=db password='secret",
	} {
		if _, err := store.Open(location); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: %v", location, err)
		}
	}
}

func TestPasswordIsInNoErrorOrLog(t *testing.T) {
	t.Parallel()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	address := listener.Addr().String()
	keywords := "host=" + strings.Replace(address, ":", " port=", 1)
	for _, location := range []string{
		"postgres://u:secret@" + address + "/p?sslmode=", "postgres://" + address + "/p?password=secret&sslmode=",
		keywords + " password = secret sslmode=", keywords + " password='a\\'` secret' sslmode=",
	} {
		for _, mode := range []string{"disable", "wrong"} { // fails to connect, and to parse
			core, logs := observer.New(zap.DebugLevel)
			s := open(t, location+mode, store.WithLogger(zap.New(core)))
			migrate(t, s, always)
			publish(s, 1, result("v1", time.Now()))
			errs := []error{s.Ping(t.Context()), s.Flush(t.Context()), s.Close(t.Context())}
			shown := fmt.Sprintf("%v %+v", s, errs)
			for _, entry := range logs.All() {
				shown += fmt.Sprint(entry.Message, entry.ContextMap())
			}
			if errs[0] == nil || logs.Len() != 2 || strings.Contains(shown, "secret") {
				t.Errorf("%s: %d logged: %s", location+mode, logs.Len(), shown)
			}
		}
	}
}
