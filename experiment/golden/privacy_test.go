package golden_test

import (
	"context"
	"database/sql"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/penguin/penguin/experiment/golden"
	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/experiment/ledger/ledgerhttp"
	"github.com/penguin/penguin/experiment/ledger/ledgersql"
	"github.com/penguin/penguin/experiment/ledger/ledgersql/postgres"
	"github.com/penguin/penguin/experiment/ledger/ledgersql/sqlite"
	"github.com/penguin/penguin/internal/casefile"
	"github.com/penguin/penguin/internal/testdb"
	"github.com/penguin/penguin/mask"
)

type member struct {
	Name, Email, Phone string
	Remarks            map[string]string // by friend
}

var members = []member{
	{"Philippa Quarrington", "p.quarrington@example.com", "+442079460958", map[string]string{"Bartholomew Oakshott": "met at Wrexcombe"}},
	{"勅使河原 小百合", "teshigawara@example.jp", "090-8765-4321", map[string]string{"長宗我部 鷹之介": "ほうれんそう"}},
}

// planted is what must reach no file: the members, and what only the world around them knows.
var planted = strings.Fields(`2079460958 Philippa Quarrington Bartholomew Oakshott Wrexcombe 勅使河原 小百合 teshigawara 8765-4321 87654321 長宗我部 鷹之介 ほうれんそう
	Thistledown 鵜野森町 Zebedee 五十嵐 hunter2hunter2 4111111111111111 s3ss10nv4lue Marchbanks 西園寺 okonkwo`)

var base64Values = regexp.MustCompile(`"\$base64": "(.*?)"`)

// leaks returns the planted words that are in the names or bytes of files, in any of their spellings.
func leaks(files map[string]string) (found []string) {
	for name, text := range files {
		for _, match := range base64Values.FindAllStringSubmatch(text, -1) {
			data, _ := base64.StdEncoding.DecodeString(match[1])
			text += string(data)
		}
		text = strings.ToLower(name + text)
		for _, word := range planted {
			for _, spelt := range []string{word, url.QueryEscape(word), hex.EncodeToString([]byte(word)), escapedJSON(word)} {
				if strings.Contains(text, strings.ToLower(spelt)) {
					found = append(found, word+" in "+name)
					break
				}
			}
		}
	}
	return found
}

func escapedJSON(word string) string {
	var out strings.Builder
	for _, r := range word {
		fmt.Fprintf(&out, `\\u%04x`, r)
	}
	return out.String()
}

// A club looks a member up in a database and at another service.
type club struct {
	db      *sql.DB
	client  *http.Client
	service string
	token   string
}

type profile struct {
	Greeting string
	Homes    []string
	Sponsors map[string]int
	Link     *url.URL
	Raw      []byte
}

func (c club) look(ctx context.Context, m member) (p profile, err error) {
	rows, err := c.db.QueryContext(ctx, `SELECT street, nickname FROM addresses WHERE email = $1 ORDER BY id`, m.Email)
	if err != nil {
		return p, err
	}
	defer rows.Close()
	for rows.Next() {
		var street, nickname string
		if err := rows.Scan(&street, &nickname); err != nil {
			return p, err
		}
		p.Homes = append(p.Homes, street+" ("+nickname+")")
	}
	if _, err := c.db.ExecContext(ctx, `UPDATE addresses SET seen = '`+m.Name+`' WHERE email = $1 -- for `+m.Name, m.Email); err != nil {
		return p, errors.Join(err, rows.Err())
	}
	var same bool
	if err := c.db.QueryRowContext(ctx, `SELECT id > 0 OR '`+m.Email+`' IS NULL FROM addresses`).Scan(&same); err != nil {
		return p, err
	}
	_, taken := c.db.ExecContext(ctx, `INSERT INTO tokens VALUES ($1)`, m.Email)
	_, _ = ledger.Write(ctx, "forget "+m.Email, nil, func(context.Context) (bool, error) { return true, nil })

	body, _ := json.Marshal(m)
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, c.service+"/people/"+url.PathEscape(m.Name)+"?tel="+url.QueryEscape(m.Phone), strings.NewReader(string(body)))
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("X-On-Behalf-Of", m.Email)
	response, err := c.client.Do(request)
	if err != nil {
		return p, err
	}
	defer response.Body.Close()
	if p.Raw, err = io.ReadAll(response.Body); err != nil || response.StatusCode != http.StatusOK {
		return p, errors.Join(err, errors.New(response.Status))
	}
	var answer struct{ Sponsors map[string]int }
	if err := json.Unmarshal(p.Raw, &answer); err != nil {
		return p, err
	}
	p.Greeting, p.Sponsors, p.Link = "Dear "+m.Name, answer.Sponsors, request.URL
	return p, fmt.Errorf("%s <%s> is a member already: %w", m.Name, m.Email, taken)
}

func (c club) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var m member
	if err := json.NewDecoder(r.Body).Decode(&m); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	p, err := c.look(r.Context(), m)
	w.Header().Set("Location", "/members/"+url.PathEscape(r.PathValue("who")))
	http.SetCookie(w, &http.Cookie{Name: "sid", Value: c.token})
	_ = json.NewEncoder(w).Encode(map[string]any{"homes": p.Homes, "sponsors": p.Sponsors, "problem": fmt.Sprint(err)})
}

func openClub(t *testing.T, db *ledgersql.DB, err error) club {
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	for _, statement := range []string{
		`CREATE TABLE addresses (id INTEGER, email TEXT, street TEXT, nickname TEXT, seen TEXT)`,
		`CREATE TABLE tokens (holder TEXT PRIMARY KEY)`,
		`INSERT INTO tokens VALUES ('p.quarrington@example.com'), ('teshigawara@example.jp')`,
		`INSERT INTO addresses VALUES (1, 'p.quarrington@example.com', '7 Thistledown Lane', 'Zebedee', ''),
			(2, 'teshigawara@example.jp', '鵜野森町3-2', '五十嵐', ''), (3, 'teshigawara@example.jp', '鵜野森町9-9', '五十嵐', '')`,
	} {
		_, err := db.Control.ExecContext(t.Context(), statement)
		must(t, err)
	}
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Contact", "okonkwo@example.org")
		w.Header().Set("Set-Cookie", "sid=s3ss10nv4lue; Path=/")
		fmt.Fprint(w, `{"Sponsors": {"Ursula Marchbanks": 1, "\u897f\u5712\u5bfa": 2}, "card": "4111111111111111"}`)
	}))
	t.Cleanup(service.Close)
	return club{db.Control, &http.Client{Transport: ledgerhttp.Transport(nil)}, service.URL, "hunter2hunter2"}
}

// offline returns the club with no database and no network.
func (c club) offline(t *testing.T) club {
	db, err := ledgersql.Offline()
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return club{db.Control, &http.Client{Transport: ledgerhttp.Transport(&http.Transport{Proxy: func(*http.Request) (*url.URL, error) {
		t.Error("a request was really made")
		return nil, errors.New("offline")
	}})}, c.service, "stand1n4test"}
}

func eachClub(t *testing.T, test func(*testing.T, club)) {
	t.Run("sqlite", func(t *testing.T) {
		db, err := sqlite.Open(t.Context(), testdb.SQLite(t))
		test(t, openClub(t, db, err))
	})
	t.Run("postgres", func(t *testing.T) {
		server := testdb.Postgres(t)
		db, err := postgres.Open(t.Context(), server, testdb.Reader(t, server))
		test(t, openClub(t, db, err))
	})
}

func wantPrivate(t *testing.T, r *rig) {
	t.Helper()
	files := contents(t, filepath.Dir(r.dir))
	files["the log"] = r.log()
	if found := leaks(files); len(found) > 0 {
		t.Error(found)
	}
}

func wantCleanAudit(t *testing.T, dir string) {
	t.Helper()
	for name := range contents(t, dir) {
		c, err := casefile.Folder(dir).Load(name)
		must(t, err)
		if findings := c.Audit(nil); len(findings) > 0 {
			t.Error(findings)
		}
	}
}

func TestAFunctionsCasesHoldNothingPersonalAndStillReplay(t *testing.T) {
	eachClub(t, func(t *testing.T, c club) {
		r := newRig(t)
		for _, m := range members {
			p, err := golden.Capture(r.Recorder, c.look)(t.Context(), m)
			if mentions(t, err, m.Name+" <"); len(p.Homes) == 0 || p.Sponsors["西園寺"] != 2 {
				t.Fatalf("the caller got %+v", p)
			}
		}
		dir := r.closeWith(golden.Stats{Saved: 2})
		wantPrivate(t, r)
		wantCleanAudit(t, dir)
		for _, text := range contents(t, dir) {
			mentions(t, text, "SELECT street, nickname FROM addresses WHERE email = $1")
		}

		t.Setenv("PENGUIN_KEY", "")
		offline := c.offline(t)
		careless := offline
		careless.token = c.token
		mentions(t, summarized(t, "2 cases: 2 cannot replay")(golden.Replay(t.Context(), dir, careless.look, golden.AsBaseline())), "Authorization", "AllowCredentials")
		wantPrivate(t, r)
		summarized(t, "2 cases: 2 match, 2 rewritten")(golden.Replay(t.Context(), dir, offline.look, golden.AsBaseline(), golden.AllowCredentials()))
		wantPrivate(t, r)
		homes := 0
		summarized(t, "2 cases: 2 match")(golden.Replay(t.Context(), dir, func(ctx context.Context, m member) (profile, error) {
			p, err := offline.look(ctx, m)
			mentions(t, err, "is a member already")
			homes += len(p.Homes)
			return p, err
		}))
		if homes != 3 {
			t.Errorf("%d rows were replayed", homes)
		}
	})
}

func TestAHandlersCasesHoldNothingPersonalAndStillReplay(t *testing.T) {
	eachClub(t, func(t *testing.T, c club) {
		r, routes := newRig(t), http.NewServeMux()
		routes.Handle("POST /join/{who}", golden.CaptureHandler(r.Recorder, c))
		server := httptest.NewServer(routes)
		for _, m := range members {
			body, _ := json.Marshal(m)
			answer := send(t, server, http.MethodPost, "/join/"+url.PathEscape(m.Name)+"?from="+url.QueryEscape(m.Email), string(body),
				"Cookie", "sid=s3ss10nv4lue", "Referer", "https://example.com/?q="+url.QueryEscape(m.Name), "X-User-Phone", m.Phone)
			mentions(t, answer, m.Name, "Marchbanks")
		}
		server.Close()
		dir := r.closeWith(golden.Stats{Saved: 2})
		wantPrivate(t, r)
		wantCleanAudit(t, dir)
		offline := c.offline(t)
		offline.token = "stand1n4atest1" // as long as the real one, so it counts as wording if a key equals a pseudonym by chance
		summarized(t, "2 cases: 2 match, 2 rewritten")(golden.ReplayHandler(t.Context(), dir, offline, golden.AsBaseline(), golden.AllowCredentials()))
		summarized(t, "2 cases: 2 match")(golden.ReplayHandler(t.Context(), dir, offline))
		wantPrivate(t, r)
	})
}

func TestTheSearchForPlantedDataFindsWhatIsRevealed(t *testing.T) {
	r := newRig(t, golden.WithMasking(mask.Reveal("(input)")))
	_, _ = golden.Capture(r.Recorder, func(context.Context, []member) (int, error) { return 0, nil })(t.Context(), members)
	if found := leaks(contents(t, r.closeWith(golden.Stats{Saved: 1}))); len(found) < 12 {
		t.Error(found)
	}
}

func TestRandomValuesAreNotTakenForCardNumbers(t *testing.T) {
	draw := func(ctx context.Context, _ int) (sum uint8, err error) {
		for range 3000 {
			sum += uint8(ledger.Rand(ctx).Uint64())
		}
		return sum, nil
	}
	if _, text := onlyFile(t, captured(t, draw, 1)); strings.Contains(text, `"masked"`) {
		t.Error("the case is masked")
	}
}

func TestAnOperationWhoseNameWasMaskedComesBackWithTheBaseline(t *testing.T) {
	fn := func(ctx context.Context, m member) (int, error) {
		a, _ := ledger.Read(ctx, "在庫照会", 1, func(context.Context) (int, error) { return 10, nil })
		b, err := ledger.Read(ctx, "walnut", 1, func(context.Context) (int, error) { return 5, nil })
		return a - b, err
	}
	dir := captured(t, fn, member{Name: "Wilma Walnut"})
	summarized(t, "1 case: 1 match, 1 rewritten")(golden.Replay(t.Context(), dir, fn, golden.AsBaseline()))
	_, text := onlyFile(t, dir)
	mentions(t, text, `"在庫照会"`, `"output": 5`)
}
