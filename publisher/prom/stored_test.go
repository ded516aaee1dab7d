package prom_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/penguin/penguin/internal/testdb"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/prom"
	"github.com/penguin/penguin/publisher/store"
)

func openStore(t *testing.T, location string, opts ...store.Option) *store.Store {
	t.Helper()
	s, err := store.Open(location, opts...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { must(t, s.Close(t.Context())) })
	return s
}

func newStore(t *testing.T, results ...publisher.Result) *store.Store {
	t.Helper()
	s := openStore(t, filepath.Join(t.TempDir(), "penguin.db"))
	for _, r := range results {
		must(t, s.Publish(t.Context(), r))
	}
	must(t, s.Flush(t.Context()))
	return s
}

func registryOf(x *prom.Exporter) *prometheus.Registry {
	reg := prometheus.NewPedanticRegistry()
	reg.MustRegister(x)
	return reg
}

var storeLabel = regexp.MustCompile(`,store="([0-9a-f]+)"`)

func TestAStoreExportsWhatAProcessDoesUnderItsOwnNames(t *testing.T) {
	for name, location := range map[string]func(testing.TB) string{
		"SQLite":     func(t testing.TB) string { return filepath.Join(t.TempDir(), "penguin.db") },
		"PostgreSQL": testdb.Postgres,
	} {
		t.Run(name, func(t *testing.T) {
			p, reg := setUp(t)
			s := openStore(t, location(t))
			reg.MustRegister(prom.FromStore(s))
			stats := publisher.Stats{Dropped: 2, Skips: map[publisher.SkipReason]uint64{publisher.SkipPaused: 3}}
			must(t, errors.Join(p.Watch(source("allocate", stats)), s.Watch(source("allocate", stats))))
			must(t, errors.Join(p.Publish(t.Context(), mismatch), s.Publish(t.Context(), mismatch), s.Flush(t.Context())))
			var live, stored []string
			for _, line := range scrape(t, reg) {
				if rest, ok := strings.CutPrefix(line, "penguin_store_"); ok {
					stored = append(stored, "penguin_"+storeLabel.ReplaceAllString(rest, ""))
				} else if !strings.Contains(line, "in_flight") && !strings.Contains(line, "experiment_info") {
					live = append(live, line)
				}
			}
			if len(live) < 50 {
				t.Fatalf("only %d series", len(live))
			}
			for _, line := range live {
				if !slices.Contains(stored, line) {
					t.Errorf("the store lacks %s", line)
				}
			}
			if problems, err := testutil.GatherAndLint(reg); err != nil || len(problems) > 0 {
				t.Error(problems, err)
			}
		})
	}
}

func TestTheStoreLabelTellsCopiesFromOtherStores(t *testing.T) {
	id := func(s *store.Store) string {
		return storeLabel.FindStringSubmatch(scrape(t, registryOf(prom.FromStore(s)))[0])[1]
	}
	s := newStore(t, mismatch)
	before := id(s)
	must(t, errors.Join(s.Publish(t.Context(), mismatch), s.Flush(t.Context())))
	if again := id(openStore(t, s.String(), store.ReadOnly())); again != before {
		t.Errorf("one store is %s and %s", before, again)
	}
	if id(newStore(t, mismatch)) == before {
		t.Error("two stores share a label")
	}
}

func TestStoredSeriesDoNotGrowWithTenantsOrVersions(t *testing.T) {
	var many []publisher.Result
	for i := range 500 {
		r := mismatch
		r.Key, r.Version, r.Fingerprint = fmt.Sprint("tenant-", i), fmt.Sprint("v", i%20), fmt.Sprintf("%012x", i)
		many = append(many, r)
	}
	count := func(s *store.Store) int { return len(scrape(t, registryOf(prom.FromStore(s)))) }
	if one, all := count(newStore(t, mismatch)), count(newStore(t, many...)); one != all {
		t.Errorf("%d series grew to %d", one, all)
	}
}

func TestAnExportFailsRatherThanLookEmpty(t *testing.T) {
	for want, x := range map[error]*prom.Exporter{
		store.ErrNoStore:  prom.FromStore(openStore(t, filepath.Join(t.TempDir(), "none.db"))),
		store.ErrNotFound: prom.FromStore(newStore(t, mismatch), "alocate"),
	} {
		if _, err := registryOf(x).Gather(); err == nil || !strings.Contains(err.Error(), want.Error()) {
			t.Errorf("scrape: got %v, want %v", err, want)
		}
		file := filepath.Join(t.TempDir(), "penguin.prom")
		must(t, os.WriteFile(file, []byte("old"), 0o600))
		if err := x.WriteTextfile(t.Context(), file); !errors.Is(err, want) {
			t.Errorf("textfile: got %v, want %v", err, want)
		}
		if text, _ := os.ReadFile(file); string(text) != "old" {
			t.Errorf("the last good file became %q", text)
		}
	}
}

func TestATextfileIsFlushedWholeAndReadable(t *testing.T) {
	s, dir := newStore(t), t.TempDir()
	file, x := filepath.Join(dir, "penguin.prom"), prom.FromStore(s)
	must(t, errors.Join(s.Publish(t.Context(), mismatch), x.WriteTextfile(t.Context(), file)))
	whole, _ := os.ReadFile(file)
	if !regexp.MustCompile(`outcome="mismatch".* 1\n`).Match(whole) {
		t.Fatalf("the unflushed result is not in:\n%s", whole)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		for range 30 {
			must(t, x.WriteTextfile(t.Context(), file))
		}
	}()
	for writing := true; writing; {
		select {
		case <-done:
			writing = false
		case <-time.After(50 * time.Microsecond):
		}
		if text, err := os.ReadFile(file); string(text) != string(whole) {
			t.Errorf("a reader saw %d of %d bytes: %v", len(text), len(whole), err)
		}
	}
	entries, _ := os.ReadDir(dir)
	if info, _ := os.Stat(file); len(entries) != 1 || info.Mode().Perm()&0o044 != 0o044 {
		t.Errorf("the folder holds %v, mode %v; want one file that node_exporter can read", entries, info.Mode())
	}
	if err := x.WriteTextfile(t.Context(), s.String()); err == nil || s.Ping(t.Context()) != nil {
		t.Errorf("the store itself was taken for a textfile: %v", err)
	}
}

func TestAGatewayIsReadAsTypedAndItsPasswordStaysOutOfErrors(t *testing.T) {
	requests := make(chan *http.Request, 1)
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests <- r
		http.Error(w, "not today", http.StatusServiceUnavailable)
	}))
	defer gateway.Close()
	x, host := prom.FromStore(newStore(t, mismatch)), "ops:hunter2@"+gateway.Listener.Addr().String()
	for _, typed := range []string{host, " http://" + host + "/\n", "HTTP://" + host + "/metrics"} {
		err := x.Push(t.Context(), typed)
		if err == nil || !strings.Contains(err.Error(), "not today") || strings.Contains(err.Error(), "hunter2") {
			t.Fatalf("%q: %v", typed, err)
		}
		r := <-requests
		if _, password, _ := r.BasicAuth(); password != "hunter2" || r.Method != http.MethodPut || !strings.HasPrefix(r.URL.Path, "/metrics/job/penguin/store/") {
			t.Errorf("%q: %s %s with password %q", typed, r.Method, r.URL, password)
		}
	}
	for _, typed := range []string{"", "ftp://" + host, "http://" + host + "/metrics/job/mine", strings.Replace(host, "hunter2", "hunter2/x", 1), host + "?a=b"} {
		if err := x.Push(t.Context(), typed); err == nil || !strings.Contains(err.Error(), "URL") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", typed, err)
		}
	}
}
