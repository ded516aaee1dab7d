package dashboard_test

import (
	"database/sql"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/testdb"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/dashboard"
	"github.com/penguin/penguin/publisher/store"
	"github.com/penguin/penguin/sampler/ramp"
)

func TestThePagesShowTheStoresFigures(t *testing.T) {
	for name, location := range map[string]func(testing.TB) string{"sqlite": newFile, "postgres": testdb.Postgres} {
		t.Run(name, func(t *testing.T) {
			location := location(t)
			r := match("prices", "v1")
			r.Window, r.Key = "night", "acme"
			rounding, accepted := compare.Cause{Name: "rounding", Emoji: "🐳"}, compare.ValueCause
			accepted.Reason = "the new id format"
			runJob(t, location, ramp.Plan{}, slices.Concat(
				slices.Repeat([]publisher.Result{r}, 1000),
				slices.Repeat([]publisher.Result{differing(r, compare.ValueCause, "Tax", "7", "8")}, 10),
				slices.Repeat([]publisher.Result{differing(r, rounding, "Total", "1200 JPY", "1201 JPY")}, 40),
				slices.Repeat([]publisher.Result{differing(r, accepted, "ID", "1", "2")}, 200),
			), func(s *store.Store) {
				_, err := s.MoveRamp(t.Context(), "", ramp.ToProbability(0.1), "a quiet week")
				must(t, err)
			})
			if name == "postgres" {
				location = testdb.Reader(t, location)
			}
			h := handlerOf(t, location)

			get(t, h, "", 200).want("prices Not ready Version v1", "Judged runs 1,250 Penguin rate 4% Ramp 1/10")
			page := get(t, h, "?experiment=prices", 200)
			page.section("verdict").want("Not ready", "above the limit of 0.1%", "Penguins 50 200 phantoms", "1/10 ramp step 4 of 8", "2×")
			page.section("trend").want("50 penguins in 1,250 judged runs", "🐳 rounding 40 🐧 value 10 ")
			causes := page.section("causes").want("Penguins (2)", "Phantoms (1)", "1 🐳 rounding at Total 40 runs", "2 🐧 value at Tax 10 runs", "acme ×40")
			if want := "<mark>1201</mark> JPY"; !strings.Contains(causes.html, want) {
				t.Errorf("no %s in the examples", want)
			}
			page.section("latency").want("1,250 calls", "Mean 1 ms 2 ms 2×")
			page.section("windows").want("day 0 0 0 –", "night 1 1,250 50 4%")
			page.section("slow").want("acme 1,250 of 1,250 1 ms 2 ms 2×")
			page.section("ramp").want("→ 1/10 by hand a quiet week")
			page.section("calls").want("Match 1,000 Mismatch 50 Phantom 200")
			get(t, h, "?experiment=prices&list=phantoms", 200).section("causes").want("value at ID 200 runs", "the new id format").without("Total")
		})
	}
}

func TestTheVerdictSaysWhatIsMissing(t *testing.T) {
	location := newFile(t)
	plan := ramp.Plan{Ready: ramp.Criteria{Limit: 0.05, Windows: []ramp.WindowNeed{{Name: "night"}}}}
	r, h := match("prices", ""), handlerOf(t, location)
	runJob(t, location, plan, []publisher.Result{r}, func(*store.Store) {})
	get(t, h, "?experiment=prices", 200).section("verdict").want("Not enough evidence", "more runs without a penguin", `Needs 100 more judged runs in the window "night"`)
	r.Window = "night"
	runJob(t, location, plan, slices.Repeat([]publisher.Result{r}, 500), func(*store.Store) {})
	get(t, h, "?experiment=prices", 200).section("verdict").want("Ready", "within the limit of 5%").without("Needs")
}

func TestAPeriodChoosesWhatTheChartCounts(t *testing.T) {
	location := newFile(t)
	for _, age := range []time.Duration{100 * day, 60 * day, 20 * day, 3 * day, 5 * time.Hour, time.Minute} {
		r := differing(match("prices", "v1"), compare.ValueCause, "Total", "1", "2")
		r.Time = r.Time.Add(-age)
		publish(t, location, r)
	}
	h := handlerOf(t, location)
	for period, want := range map[string]string{"": "6 penguins", "90d": "5 penguins", "30d": "4 penguins", "7D": "3 penguins", "24h": "2 penguins", "1h": "1 penguin"} {
		page := get(t, h, "?experiment=prices&period="+period, 200)
		page.section("trend").want("Penguins over time " + want + " in")
		page.section("causes").want("6 runs")
	}
}

func TestVersionsAndStepsAreMarkedAndEarlierCausesCanBeReached(t *testing.T) {
	h := handlerOf(t, migration(t))
	page := get(t, h, "?experiment=allocation", 200).without("earlier version", "No job has reported")
	page.section("trend").want("week 1 looked fine 1/500", "week 3 looked fine 1/10 ", "v2 from")
	page.section("causes").want("Penguins (2)")
	links := page.section("versions").links()
	if len(links) != 6 {
		t.Fatalf("the versions lead to %q", links)
	}
	get(t, h, links[5], 200).want("Version v1 · Last result 35 days ago", "This is an earlier version", "Penguins (7)")
}

func TestAnEarlierVersionOrUnnamedCandidateIsNotTakenForTheCurrentOne(t *testing.T) {
	location := newFile(t)
	publish(t, location, differing(match("prices", "v1"), compare.ValueCause, "Old", "1", "2"))
	named := match("prices", "v2")
	publish(t, location, named, named)
	h := handlerOf(t, location)
	versions := get(t, h, "?experiment=prices", 200).section("versions").want("1 1 100%", "2 0 0%")
	get(t, h, versions.links()[1], 200).want("value at Old")

	named.Candidate, named.Version = "fast", "v3"
	publish(t, location, named)
	get(t, h, "?experiment=prices", 200).want("Candidate fast")
	get(t, h, "?experiment=prices&version=v1", 200).want("value at Old")
}

func TestEveryCauseIsOnExactlyOnePage(t *testing.T) {
	location := newFile(t)
	var results []publisher.Result
	for i := range 45 {
		results = append(results, differing(match("prices", ""), compare.Cause{Name: fmt.Sprint("cause", i), Emoji: "🐳"}, fmt.Sprint("Field", i), "1", "2"))
	}
	publish(t, location, results...)
	h, all := handlerOf(t, location), ""
	for _, page := range []string{"1", "2", "9223372036854775807"} {
		all += get(t, h, "?experiment=prices&page="+page, 200).section("causes").want(" of 45").text()
	}
	for i := range 45 {
		if n := strings.Count(all, fmt.Sprintf("at Field%d ", i)); n != 1 {
			t.Errorf("Field%d is listed %d times", i, n)
		}
	}
	get(t, h, "?experiment=prices", 200).section("trend").want("other causes 38")
}

func TestUsersTextStaysTextOnEveryPageThatALinkLeadsTo(t *testing.T) {
	h := handlerOf(t, hostileStore(t))
	queue := []string{"?"}
	for i := 0; i < len(queue); i++ {
		page := get(t, h, queue[i], 200).without("<img", "\u202e", "\x1b", "ZgotmplZ").want(`<img id=injected`, `\u202e`)
		for _, link := range page.links() {
			if link != "" && link[0] != '?' {
				t.Fatalf("%q leaves the dashboard", link)
			}
			if link != "" && !strings.Contains(link, "period=") && !slices.Contains(queue, link) {
				queue = append(queue, link)
			}
		}
	}
	if want := 2 * 2 * 3; len(queue) < want { // candidates, versions, lists
		t.Errorf("reached %d pages, want at least %d", len(queue), want)
	}
}

func TestAJobThatHasFallenSilentIsPointedOutInTheReadersZone(t *testing.T) {
	location := newFile(t)
	synctest.Test(t, func(t *testing.T) { publish(t, location, match("prices", "v1")) }) // at the start of 2000
	h := handlerOf(t, location, dashboard.WithTimeZone(time.FixedZone("JST", 9*3600)))
	get(t, h, "?experiment=prices", 200).want("No job has reported since 1 Jan 2000, 09:00", "JST")
}

func TestAWrongLinkIsExplained(t *testing.T) {
	location := newFile(t)
	publish(t, location, match("prices", "v1"))
	h := handlerOf(t, location)
	get(t, h, "?experiment=%3Cb%3E", 404).want("No such experiment")
	get(t, h, "?experiment=prices&version=v9", 404).want("No such version").without(location)
	get(t, h, "?experiment=prices&candidate=x", 404).want("No such candidate")
	get(t, h, "?experiment=prices&period=2w", 400).want("all, 90d, 30d, 7d, 24h, 1h")
	get(t, h, "?experiment=prices&list=x", 400).want("penguins, inconclusive, phantoms")
	get(t, h, "?page=0", 400).want("a number from 1")
	get(t, h, "?experiment=%zz", 400).want("does not parse")
}

func TestAStoreWithNothingInItSaysWhatToDo(t *testing.T) {
	location := newFile(t)
	h := handlerOf(t, location)
	get(t, h, "", 200).want("No experiments yet")
	if _, err := os.Stat(location); err == nil {
		t.Error("the dashboard created the store")
	}

	s := open(t, location)
	must(t, s.Watch(publisher.Source{Experiment: "idle", Stats: func() publisher.Stats { return publisher.Stats{} }}))
	must(t, s.Close(t.Context()))
	get(t, h, "", 200).want("idle Not enough evidence", "No results yet")
	get(t, h, "?experiment=idle", 200).want("No results in this period", "No call has been timed", "Penguin rate –")
}

func TestAStoreThatIsDownIsExplainedWithoutItsAddress(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	core, logged := observer.New(zap.ErrorLevel)
	address := listener.Addr().String()
	h := handlerOf(t, "postgres://someone:hunter2@"+address+"/ledgers?sslmode=disable", dashboard.WithLogger(zap.New(core)))
	get(t, h, "", 503).want("The store cannot be read").without("someone", "hunter2", address, "ledgers")
	if log := fmt.Sprint(logged.All()[0].ContextMap()); !strings.Contains(log, address) || strings.Contains(log, "hunter2") {
		t.Errorf("the log has %s", log)
	}
}

func TestANewerStoreAsksForAnUpgrade(t *testing.T) {
	location := newFile(t)
	publish(t, location, match("prices", ""))
	db, err := sql.Open("sqlite", location)
	must(t, err)
	defer db.Close()
	_, err = db.Exec(`UPDATE penguin_schema SET version = 1000`)
	must(t, err)
	get(t, handlerOf(t, location), "", 503).want("Upgrade")
}

func TestItOnlyReads(t *testing.T) {
	h := handlerOf(t, newFile(t))
	for method, want := range map[string]int{"HEAD": 200, "POST": 405, "PUT": 405, "DELETE": 405} {
		w := httptest.NewRecorder()
		if h.ServeHTTP(w, httptest.NewRequest(method, "/", nil)); w.Code != want {
			t.Errorf("%s: status %d, want %d", method, w.Code, want)
		}
	}
	if policy := get(t, h, "", 200).Header().Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none';") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
}

func TestOnLoopbackItAnswersOnlyToNamesThatNobodyElseCanOwn(t *testing.T) {
	server := httptest.NewServer(handlerOf(t, newFile(t), dashboard.AllowHosts(" https://Proxy.example:8443/penguin ")))
	defer server.Close()
	for host, want := range map[string]int{
		"127.0.0.1:1": 200, "[::1]:8700": 200, "[::1]": 200, "LOCALHOST.:80": 200, "app.localhost": 200, "proxy.example": 200,
		"rebound.example": 403, "localhost.rebound.example": 403, "127.0.0.1.rebound.example:80": 403, "notlocalhost": 403, "sub.proxy.example": 403,
	} {
		request, err := http.NewRequest(http.MethodGet, server.URL, nil)
		must(t, err)
		request.Host = host
		response, err := server.Client().Do(request)
		must(t, err)
		if response.Body.Close(); response.StatusCode != want {
			t.Errorf("Host %s: status %d, want %d", host, response.StatusCode, want)
		}
	}
}
