package golden_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/penguin/penguin/experiment/golden"
	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/experiment/ledger/ledgersql/sqlite"
	"github.com/penguin/penguin/internal/testdb"
)

type parcel struct{ Address string }

type quote struct {
	Fee, Booking int
	Note         string
}

// ship has every way in which masking changes the right answer: a branch on a
// masked value, and masked constants in a read, a write and the output.
func ship(ctx context.Context, p parcel) (q quote, err error) {
	q.Fee, err = ledger.Read(ctx, "rate", "standard parcel rate", func(context.Context) (int, error) { return 500, nil })
	if err != nil {
		return q, err
	}
	if strings.Contains(p.Address, "Okinawa") {
		q.Fee += 900
	}
	q.Note = "out of stock"
	q.Booking, err = ledger.Write(ctx, "book", q, func(context.Context) (int, error) { return 77, nil })
	return q, err
}

func TestAMaskedCaseAsksForABaselineAndThenHoldsTheOldCodesAnswer(t *testing.T) {
	dir := captured(t, ship, parcel{"4 Harbour Road, Okinawa"})
	report, err := golden.Replay(t.Context(), dir, ship)
	must(t, err)
	if mentions(t, report, "golden.AsBaseline"); report.OK() {
		t.Fatal("masking changed nothing")
	}
	summarized(t, "1 case: 1 match, 1 rewritten")(golden.Replay(t.Context(), dir, ship, golden.AsBaseline()))
	summarized(t, "1 case: 1 match")(golden.Replay(t.Context(), dir, ship))
	path, text := onlyFile(t, dir)
	wantMode(t, path, 0o600)
	if mentions(t, text, `"Fee": 500`, `"Booking": 77`, "out of stock", `"baseline": true`); strings.Contains(text, "Okinawa") {
		t.Error(text)
	}

	wrong := func(ctx context.Context, p parcel) (quote, error) {
		q, err := ship(ctx, p)
		q.Fee++
		return q, err
	}
	if report = summarized(t, "1 case: 1 mismatch")(golden.Replay(t.Context(), dir, wrong)); strings.Contains(report.String(), "golden.AsBaseline") {
		t.Error(report)
	}
	summarized(t, "1 case: 1 mismatch")(golden.Replay(t.Context(), dir, wrong, golden.AsBaseline()))
	if _, after := onlyFile(t, dir); after != text {
		t.Error("a second baseline approved a change")
	}
}

func TestABaselineDoesNotPinARejectionInPlaceOfASuccessOrTheReverse(t *testing.T) {
	for onIsland, want := range map[error]string{
		nil:        "the captured call gave no error and its masked replay gives an error",
		errSoldOut: "the captured call gave an error and its masked replay gives no error",
	} {
		deliver := func(_ context.Context, p parcel) (int, error) {
			if strings.Contains(p.Address, "Okinawa") == (onIsland != nil) {
				return 0, errSoldOut
			}
			return 1, nil
		}
		dir := captured(t, deliver, parcel{"4 Harbour Road, Okinawa"})
		_, before := onlyFile(t, dir)
		mentions(t, summarized(t, "1 case: 1 cannot replay")(golden.Replay(t.Context(), dir, deliver, golden.AsBaseline())), want, "golden.AllowStatusChange")
		mentions(t, summarized(t, "1 case: 1 cannot replay")(golden.Replay(t.Context(), dir, deliver, golden.Approve("all"))), want)
		if _, after := onlyFile(t, dir); after != before {
			t.Error(after)
		}
		summarized(t, "1 case: 1 match, 1 rewritten")(golden.Replay(t.Context(), dir, deliver, golden.AsBaseline(), golden.AllowStatusChange()))
		summarized(t, "1 case: 1 match, 1 rewritten")(golden.Replay(t.Context(), dir, func(context.Context, parcel) (int, error) { return 2, onIsland }, golden.Approve("all")))
	}
}

func TestABaselineKeepsAHandlersCasesOnTheirRoutes(t *testing.T) {
	shop := func(missing int) http.Handler {
		routes := http.NewServeMux()
		for pattern, message := range map[string]string{"/products/{id}": "Product not found", "/voucher/{id}": "Voucher not found"} {
			routes.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, message, missing) })
		}
		routes.HandleFunc("/private", func(w http.ResponseWriter, r *http.Request) {
			if r.FormValue("token") != "opensesame" {
				w.WriteHeader(http.StatusUnauthorized)
			}
		})
		return routes
	}
	r := newRig(t)
	for target := range strings.FieldsSeq("/products/7 /elsewhere /voucher/7 /private?token=opensesame") {
		golden.CaptureHandler(r.Recorder, shop(404)).ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), "GET", target, nil))
	}
	dir := r.closeWith(golden.Stats{Saved: 4})
	report := summarized(t, "4 cases: 2 match, 2 cannot replay, 2 rewritten")(golden.ReplayHandler(t.Context(), dir, shop(404), golden.AsBaseline()))
	mentions(t, report, "gave status 200 and its masked replay gives status 401", "masking changed the path or host")
	summarized(t, "4 cases: 1 match, 3 mismatch")(golden.ReplayHandler(t.Context(), dir, shop(500)))
}

func TestABaselineDoesNotPinOneErrorPageInPlaceOfAnother(t *testing.T) {
	const refused, stored = "1 case: 1 cannot replay", "1 case: 1 match, 1 rewritten"
	for _, c := range []struct{ route, message, noRoute, want string }{
		{"/campaign/7", "Campaign not found", "404 page not found", refused},
		{"/campaign/7", "Campaign not found", "Resource not found", refused},
		{"/vouchers/7", "No such Voucher", `{"message":"Not Found"}`, refused},
		{"/timeslots/7", "404 Slot not found", "404 page not found", refused},
		{"/users/", "\x08\x05\x12\x0forder not found\x1a\x80\x01", "404 page not found", stored},
		{"/users/", "that user has left us", "404 page not found", stored},
		{"/campaigns/7", "Campaign not found", "404 page not found", stored},
		{"/offers/7", "お探しの商品は見つかりません (code 7)", "404 page not found", stored},
	} {
		routes := http.NewServeMux()
		for pattern, message := range map[string]string{c.route: c.message, "/": c.noRoute} {
			routes.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, message, http.StatusNotFound) })
		}
		summarized(t, c.want)(golden.ReplayHandler(t.Context(), capturedRequest(t, routes, strings.Replace(c.route, "/users/", "/users/alice", 1), ""), routes, golden.AsBaseline()))
	}

	validate := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var box struct {
			Depth int
			Name  string
		}
		switch err := json.NewDecoder(r.Body).Decode(&box); {
		case err != nil, box.Depth == 0:
			http.Error(w, "Depth is too small", http.StatusBadRequest)
		case box.Depth > 9:
			http.Error(w, "Depth is too large", http.StatusBadRequest)
		default:
			http.Error(w, box.Name+" owns no box", http.StatusConflict)
		}
	})
	for body, want := range map[string]string{`{"depth":99}`: refused, `{"depth":1,"name":"Leopoldine"}`: stored, `{"depth":1,"note":"she owns one"}`: stored} {
		summarized(t, want)(golden.ReplayHandler(t.Context(), capturedRequest(t, validate, "/boxes", body), validate, golden.AsBaseline()))
	}
}

func TestABaselineDoesNotPinTheBranchOfARenamedKey(t *testing.T) {
	type quote struct {
		Label string
		Fee   int
	}
	price := func(_ context.Context, wishes map[string]int) (quote, error) {
		if wishes["express"] > 0 {
			return quote{"by Express delivery", 900}, nil
		}
		return quote{"by Economy delivery", 900}, nil
	}
	dir := captured(t, price, map[string]int{"express": 1})
	for _, rewrite := range []golden.ReplayOption{golden.AsBaseline(), golden.Approve("all")} {
		mentions(t, summarized(t, "1 case: 1 cannot replay")(golden.Replay(t.Context(), dir, price, rewrite)), "masking renamed a key of the input")
	}

	// A key that is data comes back in the answer, whose other words are the code's.
	owes := func(_ context.Context, debts map[string]int) (q quote, _ error) {
		for name, debt := range debts {
			q = quote{"please remind " + strings.ToUpper(name), debt}
		}
		return q, nil
	}
	dir = captured(t, owes, map[string]int{"leopoldine": 40})
	summarized(t, "1 case: 1 match, 1 rewritten")(golden.Replay(t.Context(), dir, owes, golden.AsBaseline()))
	if _, file := onlyFile(t, dir); strings.Contains(strings.ToLower(file), "leopoldine") {
		t.Error(file)
	}
}

func TestABaselineNoticesARenamedKeyOrRouteWhereverItShows(t *testing.T) {
	const refused, stored = "1 case: 1 cannot replay", "1 case: 1 match, 1 rewritten"
	for _, c := range []struct{ why, target, body, looksFor, answer, want string }{
		{"a key hidden by its place", "/q", `{"medication":{"refill_count":2}}`, "refill_count", "fee=900", refused},
		{"a route behind a catch-all", "/gift-vouchers/7", "", "gift-vouchers", "Voucher is valid", refused},
		{"the host", "http://acme.example.com/q", "", "acme", "ask Acme about it", refused},
		{"an initial that is also a parameter", "/p?q=1", `{"name":"a b c d e f g h i j k l m n o p r s t u v w x y z q","city":"Naha"}`, "Naha", "fee=900", stored},
		{"a domain that a link shares", "/users/bob@gmail.com", "", "/users/", "see https://shop.com/help", stored},
	} {
		h := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			answer := "fallback"
			if body, _ := io.ReadAll(r.Body); strings.Contains(r.Host+r.URL.Path+string(body), c.looksFor) {
				answer = c.answer
			}
			_, _ = io.WriteString(w, answer)
		})
		t.Run(c.why, func(t *testing.T) {
			summarized(t, c.want)(golden.ReplayHandler(t.Context(), capturedRequest(t, h, c.target, c.body), h, golden.AsBaseline()))
		})
	}

	// Only the write shows that the key was missed, and a capital does not make a key a field.
	credit := func(ctx context.Context, wishes map[string]int) (int, error) {
		if wishes["COD"] == 0 {
			return 0, nil
		}
		return ledger.Write(ctx, "credit", "the COD fee", func(context.Context) (int, error) { return 0, nil })
	}
	summarized(t, refused)(golden.Replay(t.Context(), captured(t, credit, map[string]int{"COD": 1}), credit, golden.AsBaseline()))

	// Pseudonyms sort in another order, and there are more differences than a Diff keeps.
	greet := func(ctx context.Context, guests map[string]int) (lines []string, err error) {
		for _, name := range slices.Sorted(maps.Keys(guests)) {
			lines = append(lines, "please seat "+strings.ToUpper(name))
		}
		_, err = ledger.Write(ctx, "print", lines, func(context.Context) (int, error) { return 0, nil })
		return append(lines, slices.Repeat([]string{"ships tomorrow"}, 150)...), err
	}
	rank := func(_ context.Context, in struct{ Users map[string]int }) (totals []int, _ error) {
		for _, name := range slices.Sorted(maps.Keys(in.Users)) {
			totals = append(totals, in.Users[name])
		}
		return totals, nil
	}
	guests := map[string]int{"alice": 1, "bob": 2, "carolina": 3, "dmitri": 4}
	summarized(t, stored)(golden.Replay(t.Context(), captured(t, greet, guests), greet, golden.AsBaseline()))
	summarized(t, stored)(golden.Replay(t.Context(), captured(t, rank, struct{ Users map[string]int }{guests}), rank, golden.AsBaseline()))
}

func capturedRequest(t *testing.T, h http.Handler, target, body string) (dir string) {
	r := newRig(t)
	golden.CaptureHandler(r.Recorder, h).ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), "POST", target, strings.NewReader(body)))
	return r.closeWith(golden.Stats{Saved: 1})
}

func TestBaselineLeavesUnmaskedCasesAlone(t *testing.T) {
	dir := captured(t, till{}.sell, 1)
	summarized(t, "1 case: 1 mismatch")(golden.Replay(t.Context(), dir, till{surcharge: 1}.sell, golden.AsBaseline()))
}

func TestCasesAreApprovedAllByNameOrByFingerprint(t *testing.T) {
	changed := func(ctx context.Context, quantity int) (receipt, error) {
		return till{surcharge: 1, skipAudit: quantity == 3}.sell(ctx, quantity)
	}
	dir := captured(t, till{}.sell, 1, 2, 3, 4)
	failures := summarized(t, "4 cases: 4 mismatch")(golden.Replay(t.Context(), dir, changed, golden.Approve("", "nonesuch"))).Failures()
	simple := failures[0]
	if len(simple.Diff.Findings) > 1 {
		simple = failures[1]
	}
	fingerprint := simple.Diff.Findings[0].Fingerprint
	mentions(t, simple, fingerprint)
	summarized(t, "4 cases: 1 match, 3 mismatch, 1 rewritten")(golden.Replay(t.Context(), dir, changed, golden.Approve(simple.File)))
	// The case that also lost a call is not approved with the others.
	summarized(t, "4 cases: 3 match, 1 mismatch, 2 rewritten")(golden.Replay(t.Context(), dir, changed, golden.Approve("nonesuch, "+fingerprint)))
	summarized(t, "4 cases: 4 match, 1 rewritten")(golden.Replay(t.Context(), dir, changed, golden.Approve("ALL")))
	summarized(t, "4 cases: 4 mismatch")(golden.Replay(t.Context(), dir, till{}.sell))
}

func TestAnApprovedWriteKeepsItsAnswerAndAnUnrecordedReadCannotBeApproved(t *testing.T) {
	dir := captured(t, till{}.sell, 1)
	summarized(t, "1 case: 1 cannot replay")(golden.Replay(t.Context(), dir, till{readTax: true}.sell, golden.Approve("all")))
	summarized(t, "1 case: 1 match, 1 rewritten")(golden.Replay(t.Context(), dir, till{overcharge: 5}.sell, golden.Approve("all")))
	_, text := onlyFile(t, dir)
	mentions(t, text, `"args": 35`, `"Payment": 901`)
}

func TestRewritingKeepsTheCallsInsideACall(t *testing.T) {
	inner := func(ctx context.Context) (int, error) {
		return ledger.Read(ctx, "row", 1, func(context.Context) (int, error) { return 4, nil })
	}
	cached := func(extra int) func(context.Context, int) (int, error) {
		return func(ctx context.Context, _ int) (int, error) {
			n, err := ledger.Read(ctx, "cache", 1, inner)
			return n + extra, err
		}
	}
	dir := captured(t, cached(0), 1)
	summarized(t, "1 case: 1 match, 1 rewritten")(golden.Replay(t.Context(), dir, cached(1), golden.Approve("all")))
	summarized(t, "1 case: 1 match")(golden.Replay(t.Context(), dir, func(ctx context.Context, _ int) (int, error) {
		n, err := inner(ctx)
		return n + 1, err
	}, golden.WritesOnly()))
}

func TestCodeThatDiffersFromItselfIsNotApproved(t *testing.T) {
	dir, n := captured(t, double, 1), 10
	before := contents(t, dir)
	report := summarized(t, "1 case: 1 cannot replay")(golden.Replay(t.Context(), dir, func(context.Context, int) (int, error) { n++; return n, nil }, golden.Approve("all")))
	if mentions(t, report, "two runs on it differ"); !maps.Equal(before, contents(t, dir)) {
		t.Error("the case was rewritten")
	}
}

func TestNothingIsRewrittenWhenCIIsSet(t *testing.T) {
	dir := captured(t, ship, parcel{"4 Harbour Road, Okinawa"})
	before := contents(t, dir)
	t.Setenv("CI", "true")
	_, err := golden.Replay(t.Context(), dir, ship, golden.Approve("all"))
	mentions(t, err, "CI is set")
	_, err = golden.Replay(t.Context(), dir, ship, golden.AsBaseline())
	mentions(t, err, "CI is set")
	mentions(t, golden.Snapshot(t.Context(), filepath.Join(dir, "new"), selling(till{}), golden.Approve("all")), "CI is set")
	if !maps.Equal(before, contents(t, dir)) {
		t.Error("the folder changed")
	}
}

func selling(k till) func(context.Context) error {
	return func(ctx context.Context) error {
		r, err := k.sell(ctx, 2)
		_, _ = ledger.Write(ctx, "print", r, func(context.Context) (bool, error) { return true, nil })
		return err
	}
}

func TestASnapshotPinsCallsThoughTheyHoldTheClock(t *testing.T) {
	t.Setenv("PENGUIN_KEY", "")
	file, real := filepath.Join(t.TempDir(), "ledger", "sell.json"), 0
	result := golden.Snapshot(t.Context(), file, selling(till{real: &real}))
	if _, err := os.Stat(file); result.OK() || err == nil || real != 3 {
		t.Fatalf("%v after %d real calls", result, real)
	}
	mentions(t, result, "no snapshot yet")
	if result = golden.Snapshot(t.Context(), file, selling(till{}), golden.Approve("sell")); !result.Rewritten {
		t.Fatal(result)
	}
	if result = golden.Snapshot(t.Context(), file, selling(till{}), golden.Approve("all")); !result.OK() || result.Rewritten {
		t.Fatal(result)
	}
	for want, k := range map[string]till{"(calls).charge[1]: 60 → 61": {overcharge: 1}, "(calls).tax[1]": {readTax: true}, "(calls).audit[2]": {skipAudit: true}} {
		result = golden.Snapshot(t.Context(), file, selling(k))
		if mentions(t, result, want); result.Outcome != golden.Mismatch || result.Diff.Total != 1 {
			t.Error(result)
		}
	}
	mentions(t, golden.Snapshot(t.Context(), file, func(context.Context) error { return errors.New("no route") }), "the function failed: no route")
	mentions(t, summarized(t, "1 case: 1 cannot replay")(golden.Replay(t.Context(), filepath.Dir(file), double)), "golden.Snapshot")
}

func TestASnapshotNoticesALedgerThatDiffersBetweenTwoRuns(t *testing.T) {
	file, runs := filepath.Join(t.TempDir(), "sell.json"), 0
	unstable := func(ctx context.Context) error {
		runs++
		_, err := till{auditFirst: runs%2 == 0}.sell(ctx, 1)
		return err
	}
	result := golden.Snapshot(t.Context(), file, unstable, golden.Approve("all"))
	if mentions(t, result, "differs between two runs", "(calls).audit"); result.OK() || len(contents(t, filepath.Dir(file))) > 0 {
		t.Error("it was pinned")
	}
	if result = golden.Snapshot(t.Context(), file, unstable, golden.Approve("all"), golden.Unordered()); !result.OK() {
		t.Error(result)
	}
}

func TestASnapshotOfSQLWritesOnce(t *testing.T) {
	db, err := sqlite.Open(t.Context(), testdb.SQLite(t))
	must(t, err)
	defer db.Close()
	_, err = db.Control.ExecContext(t.Context(), `CREATE TABLE stock AS SELECT 10 AS on_hand`)
	must(t, err)
	left := 0
	take := func(n int, handle func(context.Context) *sql.DB) func(context.Context) error {
		return func(ctx context.Context) error {
			if _, err := handle(ctx).ExecContext(ctx, `UPDATE stock SET on_hand = on_hand - $1`, n); err != nil {
				return err
			}
			return handle(ctx).QueryRowContext(ctx, `SELECT on_hand FROM stock`).Scan(&left)
		}
	}
	file := filepath.Join(t.TempDir(), "take.json")
	if result := golden.Snapshot(t.Context(), file, take(1, db.For), golden.Approve("all")); !result.OK() {
		t.Fatal(result)
	}
	mentions(t, golden.Snapshot(t.Context(), file, take(2, db.For)), "mismatch", "(calls).sql_update_stock[0].Args[0]: 1 → 2")
	if left != 7 {
		t.Errorf("%d are left", left)
	}
	mentions(t, golden.Snapshot(t.Context(), file, take(1, func(context.Context) *sql.DB { return db.Control })), "DB.For")
}

func TestASnapshotPinsNoCredentialUnlessAllowed(t *testing.T) {
	type login struct{ Password string }
	signIn := func(ctx context.Context) error {
		_, err := ledger.Write(ctx, "enter", login{"hunter2hunter2"}, func(context.Context) (bool, error) { return true, nil })
		return err
	}
	file := filepath.Join(t.TempDir(), "enter.json")
	mentions(t, golden.Snapshot(t.Context(), file, signIn, golden.Approve("all")), "(calls).enter[0].Password")
	if files := contents(t, filepath.Dir(file)); len(files) > 0 {
		t.Error(files)
	}
	if result := golden.Snapshot(t.Context(), file, signIn, golden.Approve("all"), golden.AllowCredentials()); !result.Rewritten {
		t.Error(result)
	}
}
