package main

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/penguin/penguin/experiment/golden"
	"github.com/penguin/penguin/sampler"
)

func newCaseFolder(t *testing.T) string {
	t.Setenv("PENGUIN_KEY", "the key of all the tests")
	return filepath.Join(t.TempDir(), "cases")
}

// writtenIn returns the names and contents of a folder's files.
func writtenIn(t *testing.T, dir string) (all string) {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		all += filepath.Base(file) + "\n" + string(data)
	}
	return all
}

func editFile(t *testing.T, file, old, with string) {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil || !strings.Contains(string(data), old) {
		t.Fatalf("no %q in %s: %v", old, data, err)
	}
	if err := os.WriteFile(file, []byte(strings.ReplaceAll(string(data), old, with)), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestARecordingHoldsNothingPersonalYetSendsTheRealRequests(t *testing.T) {
	const person = `{"name":"山田 太郎","email":"hanako.s@example.org","phone":"080-9876-5432","state":"paid"}`
	answer := answering(200, person, "Set-Cookie", "sid=s3cr3tsession; Path=/", "Content-Type", "application/json")
	old, rewrite, dir := startService(t, answer), startService(t, answer), newCaseFolder(t)
	list := writeFile(t, "api.http", "GET /users?email=hanako.s%40example.org&name="+url.QueryEscape("佐々木")+"\nX-Api-Key: k3yfromfile\n\n###\nPOST /login\n\n{\"password\":\"hunter2000\"}\n")
	penguin(t, "diff", "--record", dir, old.URL, list, "--unsafe").want(t, exitOK, "2 recorded", "encrypted in 2 cases.\n--against needs the key (PENGUIN_KEY)")
	written := writtenIn(t, dir)
	for _, planted := range []string{"山田", "太郎", "hanako", "9876", "s3cr3t", "k3yfrom", "hunter", url.QueryEscape("佐々木")} {
		if strings.Contains(written, planted) {
			t.Errorf("%s is in\n%s", planted, written)
		}
	}
	if !strings.Contains(written, "paid") {
		t.Errorf("the harmless parts cannot be reviewed:\n%s", written)
	}
	penguin(t, "golden", "audit", dir).want(t, exitOK, "in 2 cases", "the real exchange in 2 recorded cases")
	old.Close()

	penguin(t, "diff", "--against", dir, rewrite.URL, "--unsafe").want(t, exitOK, "Same: 2 same")
	rewrite.wantAsked(t, old.requests()...)
	penguin(t, "diff", "--against", dir, rewrite.URL).want(t, exitOK, "Partly verified", "1 held back", "0002-post.json")
	if got := rewrite.last.Header.Get("X-Api-Key"); got != "k3yfromfile" {
		t.Errorf("the key was sent as %q", got)
	}
}

func TestADifferenceInWhatWasMaskedIsFound(t *testing.T) {
	packed := func(level int) string {
		var out strings.Builder
		w, _ := gzip.NewWriterLevel(&out, level)
		_, _ = io.WriteString(w, `{"name":"Ann Lee"}`)
		w.Close()
		return out.String()
	}
	for _, bodies := range [][2]string{
		{`{"name":"Ann Lee"}`, `{"name":"Ann Lea"}`}, {`{"vip":true}`, `{"vip":false}`}, {"\x00\xfe\x01", "\x00\xfe\x02"},
		{"<p>caf\xe9</p>", "<p>caf\xe8</p>"}, {packed(gzip.NoCompression), packed(gzip.BestCompression)},
	} {
		old, rewrite, dir := startService(t, answering(200, bodies[0])), startService(t, answering(200, bodies[1])), newCaseFolder(t)
		penguin(t, "diff", "--record", dir, old.URL+"/a", "--hide", "Body.vip").want(t, exitOK)
		penguin(t, "diff", "--against", dir, old.URL).want(t, exitOK)
		penguin(t, "diff", "--against", dir, rewrite.URL).want(t, exitFailed, "Body")
	}
}

func TestRulesApplyToARecordingAndRepeatsKeepTheirOrder(t *testing.T) {
	counter := func(stamp string) *witness {
		var writes atomic.Int32
		return startService(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				writes.Add(1)
			}
			fmt.Fprintf(w, `{"owner":"Ann Lee","n":%d,"at":%q}`, writes.Load(), stamp)
		})
	}
	dir := newCaseFolder(t)
	penguinWithInput(t, strings.Repeat("/n\nPOST /n\n", 6), "diff", "--record", dir, counter("then").URL, "-", "--unsafe").want(t, exitOK, "12 recorded")
	penguin(t, "diff", "--against", dir, counter("now").URL, "--unsafe").want(t, exitFailed, "Body.at", "(1 cause)")
	penguin(t, "diff", "--against", dir, counter("now").URL, "--unsafe", "--ignore-json", "at").want(t, exitOK, "Same: 12 same")
	if err := os.Remove(filepath.Join(dir, "0012-post.json")); err != nil {
		t.Fatal(err)
	}
	penguin(t, "diff", "--against", dir, counter("then").URL, "--unsafe").want(t, exitOK, "Partly verified: 11 same", "request 12 of 12")
}

func TestWhatCannotBeJudgedIsTroubleAndIsNotSent(t *testing.T) {
	answer := answering(200, `{"name":"Ann Lee","total":5}`)
	old, rewrite, dir := startService(t, answer), startService(t, answer), newCaseFolder(t)
	penguin(t, "diff", "--record", dir, old.URL+"/me", "-H", "Authorization: Bearer forTheOldOne").want(t, exitOK)
	check := []string{"diff", "--against", dir, rewrite.URL, "-H", "Authorization: Bearer forTheNewOne"}
	penguin(t, check[:4]...).want(t, exitTrouble, "-H 'Authorization: …'")
	t.Setenv("PENGUIN_KEY", "another")
	penguin(t, check...).want(t, exitTrouble, "another key")
	rewrite.wantAsked(t)

	newCaseFolder(t)
	file := filepath.Join(dir, "0001-get.json")
	editFile(t, file, "\n", "\r\n")
	penguin(t, check...).want(t, exitOK)
	editFile(t, file, `:5}`, `:6}`)
	penguin(t, check...).want(t, exitTrouble, "changed after it was recorded")
	editFile(t, file, `"input"`, `"in`)
	penguin(t, check...).want(t, exitTrouble, "damaged")
	rewrite.wantAsked(t, "GET /me")
}

func TestRecordingsAndCapturedCasesAreOneFormat(t *testing.T) {
	handler, recorded, captured := answering(200, "[1]"), newCaseFolder(t), newCaseFolder(t)
	recorder, err := golden.NewRecorder(captured, golden.WithSampler(sampler.Probability(1)))
	if err != nil {
		t.Fatal(err)
	}
	old := startService(t, golden.CaptureHandler(recorder, handler).ServeHTTP)
	penguin(t, "diff", "--record", recorded, old.URL, "-p", "/a", "-p", "/b?email=a@example.com").want(t, exitOK)
	old.Close()
	if err := recorder.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
	if report, err := golden.ReplayHandler(t.Context(), recorded, handler); err != nil || !report.OK() {
		t.Errorf("the recording does not replay: %v, %v", report, err)
	}
	penguin(t, "diff", "--against", captured, startService(t, handler).URL).want(t, exitTrouble, "1 same", "only pseudonyms")
}

func TestRecordingRefusesWhatWouldMislead(t *testing.T) {
	old, dir := startService(t, answering(200, "[1,2,3]")), newCaseFolder(t)
	penguin(t, "diff", "--against", dir, old.URL).want(t, exitTrouble, "missing")
	penguin(t, "diff", "--record", dir, old.URL, old.Listener.Addr().String()).want(t, exitTrouble, "one URL")
	penguin(t, "diff", "--record", dir, old.URL, "--ignore-header", "Server").want(t, exitTrouble, "when you check")
	penguin(t, "diff", "--record", "", old.URL).want(t, exitTrouble, "--record")
	penguin(t, "diff", "--against", dir, old.URL, "-p", "/a").want(t, exitTrouble, "--path cannot")
	penguin(t, "diff", old.URL, old.URL, "--hide", "Body").want(t, exitTrouble, "needs --record")
	penguinWithInput(t, "POST /a", "diff", "--record", dir, old.URL, "-").want(t, exitTrouble, "nothing was sent")
	t.Setenv("PENGUIN_KEY", "hunter2")
	penguin(t, "diff", "--record", dir, old.URL).want(t, exitTrouble, "fewer than 20 characters")
	newCaseFolder(t)
	old.wantAsked(t)
	penguin(t, "diff", "--record", dir, old.URL, "--max-body", "3").want(t, exitTrouble, "not recorded", "--max-body")
	penguin(t, "diff", "--record", dir, old.URL).want(t, exitOK)
	penguin(t, "diff", "--record", dir, old.URL).want(t, exitTrouble, "never overwrites")
}
