package golden_test

import (
	"context"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/penguin/penguin/experiment/golden"
	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/mask"
)

func echo[T any](_ context.Context, v T) (T, error) { return v, nil }

// stored returns v as a replay gets it from a case that passes the audit.
func stored[T any](t *testing.T, v T) (back T) {
	t.Helper()
	dir := captured(t, echo[T], v)
	wantCleanAudit(t, dir)
	summarized(t, "1 case: 1 match")(golden.Replay(t.Context(), dir, func(_ context.Context, v T) (T, error) {
		back = v
		return v, nil
	}))
	return back
}

func TestOneWordIsHiddenWhereItsPlaceSaysThatItIsAPerson(t *testing.T) {
	for _, text := range []string{
		"/find?q=suzuki&state_of=paid", "/paid/@suzuki", "/~suzuki/paid", `[["Suzuki",1,"paid"]]`, `[["id","Last name","x"],[1,"suzuki","paid"]]`,
		`{"columns":["email","x","y"],"rows":[["a","phone","b"],["suzuki","c","paid"]]}`,
		`[["password","suzuki"],["x","paid"]]`, `[["x","paid"],["name","suzuki"]]`, `{"a":{"cols":["x","name"]},"b":[[1,"paid"]]}`,
	} {
		if got := stored(t, text); strings.Contains(got, "uzuki") || !strings.Contains(got, "paid") {
			t.Errorf("%s became %s", text, got)
		}
	}
	if got := fmt.Sprint(stored(t, [][]any{{"name", "x", "y"}, {"suzuki", "paid", "McTaro"}})); !regexp.MustCompile(`^\[\[name x y\] \[\w+ paid \w+\]\]$`).MatchString(got) ||
		strings.Contains(got, "suzuki") || strings.Contains(got, "Taro") {
		t.Errorf("the rows became %s", got)
	}
	if got := stored(t, map[string][]string{"states": {"Paid"}}); got["states"][0] != "Paid" {
		t.Errorf("a list of codes became %v", got)
	}
}

func TestTextInBase64OrHexIsMaskedAndStillDecodes(t *testing.T) {
	type call struct{ Name, Code string }
	for _, encode := range []func([]byte) string{base64.StdEncoding.EncodeToString, base64.RawURLEncoding.EncodeToString, hex.EncodeToString} {
		for _, name := range []string{"Suzuki", "鈴木", "a@bc.jp"} {
			if got := stored(t, call{name, encode([]byte(name))}); got.Name == name || got.Code != encode([]byte(got.Name)) {
				t.Errorf("%s became %v", name, got)
			}
		}
		if code := encode([]byte("Ann Lee")); stored(t, code) == code {
			t.Errorf("%s stayed", code)
		}
		if code := encode([]byte("page:12")); stored(t, code) != code {
			t.Errorf("the cursor %s was masked", code)
		}
	}
}

func TestTheErrorOfACallAndAChangedInputAreMasked(t *testing.T) {
	_, text := onlyFile(t, captured(t, func(ctx context.Context, p *parcel) (int, error) {
		p.Address = "Okinawa"
		_, _ = ledger.Read(ctx, "find", 1, func(context.Context) (int, error) { return 0, errors.New("no row for suzuki@example.com") })
		return 0, nil
	}, new(parcel)))
	if mentions(t, text, `"input_after"`, "no row for"); strings.Contains(text, "Okinawa") || strings.Contains(text, "suzuki") {
		t.Error(text)
	}
}

func TestCasesShareNoPseudonyms(t *testing.T) {
	type call struct {
		Name string
		N    int
	}
	first := stored(t, call{"Yamashita", 1})
	if again, other := stored(t, call{"Yamashita", 1}), stored(t, call{"Yamashita", 2}); again != first || other.Name == first.Name {
		t.Errorf("got %v, then %v and %v", first, again, other)
	}
}

func TestAWeakKeyIsReported(t *testing.T) {
	t.Setenv("PENGUIN_KEY", "hunter2")
	mentions(t, newRig(t).log(), "weak key", "openssl rand")
}

// query runs a statement whose values are in no input, and returns nothing of its rows.
func (c club) query(statement string) func(context.Context, int) (int, error) {
	return func(ctx context.Context, _ int) (n int, err error) {
		rows, err := c.db.QueryContext(ctx, statement)
		if err != nil {
			return 0, err
		}
		defer rows.Close()
		for rows.Next() {
			n++
		}
		return n, rows.Err()
	}
}

func TestLiteralsAndRenamedColumnsAreMasked(t *testing.T) {
	eachClub(t, func(t *testing.T, c club) {
		for _, statement := range []string{
			`CREATE TABLE t (id INTEGER, name TEXT, phone BIGINT, note TEXT)`, `INSERT INTO t VALUES (7, 'okonkwo', 2079460958, 'paid'), (8, '', 0, 'Zebedee')`,
		} {
			_, err := c.db.ExecContext(t.Context(), statement)
			must(t, err)
		}
		for _, statement := range []string{
			`SELECT note FROM t WHERE note IN ('paid', 'okonkwo')`,
			`SELECT note FROM t WHERE note LIKE '%okonkwo%' OR note IN ('paid', 'Zebedee')`,
			`SELECT name AS n, t.phone p, note FROM t WHERE id = 7`,
			`SELECT DISTINCT upper(name), note, coalesce(note, '') || name FROM t WHERE id = 7`,
			`WITH w AS (SELECT name AS n, note, id FROM t) SELECT n AS m, note FROM w WHERE id = 7`,
			`SELECT * FROM (SELECT name AS n, note FROM t WHERE id = 7) x`,
			`SELECT (SELECT name FROM t WHERE id = 7) AS n, (SELECT note FROM t WHERE phone > 0) AS m`,
			`SELECT note FROM t WHERE id = 7 UNION SELECT 'x' FROM t`,
			`UPDATE t SET id = 7 WHERE id = 7 RETURNING name AS n, note`,
		} {
			dir := captured(t, c.query(statement), 1)
			if _, text := onlyFile(t, dir); len(leaks(contents(t, dir))) > 0 || !strings.Contains(text, `"paid"`) {
				t.Errorf("%s gave\n%s", statement, text)
			}
			offline := c.offline(t).query(statement)
			for _, option := range []golden.ReplayOption{golden.AsBaseline(), nil} {
				if report, err := golden.Replay(t.Context(), dir, offline, option); err != nil || !report.OK() {
					t.Errorf("%s: %v, %v", statement, report, err)
				} else if changed := report.Results[0].Diff; !changed.Equal() {
					t.Errorf("%s has its answer as before, but the report shows %v", statement, changed)
				}
			}
			wantCleanAudit(t, dir)
		}

		const counting = `SELECT count(name) AS n FROM t WHERE note <> 'Held' AND note <> '2024-01-02T03:04:05Z' AND id < 100`
		r := newRig(t, golden.WithMasking(mask.Reveal("**.Literals")))
		_, err := golden.Capture(r.Recorder, c.query(counting))(t.Context(), 1)
		must(t, err)
		if _, text := onlyFile(t, r.closeWith(golden.Stats{Saved: 1})); strings.Contains(text, `"masked"`) {
			t.Errorf("a count or a revealed literal was masked:\n%s", text)
		}
		_, text := onlyFile(t, captured(t, c.query(counting), 1))
		mentions(t, text, "'2024-01-02T03:04:05Z'", `"100"`)
	})
}
