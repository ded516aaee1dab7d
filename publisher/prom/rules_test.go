package prom_test

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/internal/testenv"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/prom"
	"github.com/penguin/penguin/publisher/store"
	"github.com/penguin/penguin/sampler"
)

func TestPromtoolPassesTheRules(t *testing.T) {
	for _, args := range [][]string{{"check", "rules", "rules.yml"}, {"test", "rules", "testdata/rules_test.yml"}} {
		if out, err := exec.CommandContext(t.Context(), testenv.Program(t, "promtool"), args...).CombinedOutput(); err != nil {
			t.Errorf("promtool %v: %v\n%s", args, err, out)
		}
	}
}

func TestEveryAlertHasAUnitTest(t *testing.T) {
	tests, err := os.ReadFile("testdata/rules_test.yml")
	must(t, err)
	alerts := regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(prom.Rules(), -1)
	if len(alerts) == 0 {
		t.Fatal("there are no alerts")
	}
	for _, alert := range alerts {
		if !strings.Contains(string(tests), strconv.Quote(alert[1])) {
			t.Errorf("%s is not tested", alert[1])
		}
	}
}

func TestTheRulesCountTheSameSkipsAsLostThatStatsDo(t *testing.T) {
	var lost []string
	for _, reason := range publisher.SkipReasons() {
		if (publisher.Stats{Skips: map[publisher.SkipReason]uint64{reason: 1}}).Lost() > 0 {
			lost = append(lost, reason.String())
		}
	}
	if want := `reason=~"` + strings.Join(lost, "|") + `"`; strings.Count(prom.Rules(), want) != 2 {
		t.Errorf("want %s for both a store and a process", want)
	}
}

const jobVariable = "PENGUIN_TEST_JOB"

// TestMain lets the test binary stand in for a cron job.
func TestMain(m *testing.M) {
	if os.Getenv(jobVariable) == "" {
		os.Exit(m.Run())
	}
	if err := cronJob(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// cronJob makes 100 calls, of which 3 mismatch unless the experiment is "clean".
func cronJob(name, location, gateway string) error {
	ctx := context.Background()
	s, err := store.Open(location)
	if err != nil {
		return err
	}
	e, err := experiment.New(name, experiment.WithPublisher(s), experiment.WithSampler(sampler.Probability(1)), experiment.WithBudget(time.Minute))
	if err != nil {
		return err
	}
	call := experiment.Wrap(e,
		func(context.Context, int) (bool, error) { return false, nil },
		func(_ context.Context, n int) (bool, error) { return name != "clean" && n < 3, nil })
	for n := range 100 {
		_, _ = call(ctx, n)
	}
	return errors.Join(e.Close(ctx), prom.FromStore(s, name).Push(ctx, gateway), s.Close(ctx))
}

func TestARealPrometheusAlertsOnRepeatedShortRuns(t *testing.T) {
	gateway, location := testenv.FreeAddr(t), filepath.Join(t.TempDir(), "penguin.db")
	testenv.Start(t, "prometheus-pushgateway", "--web.listen-address="+gateway, "--persistence.file=")
	testenv.AwaitHTTP(t, "http://"+gateway+"/-/ready")
	// The same store is also scraped, which must change no count.
	scraped := httptest.NewServer(promhttp.HandlerFor(registryOf(prom.FromStore(openStore(t, location, store.ReadOnly()))), promhttp.HandlerOpts{}))
	defer scraped.Close()
	rules, err := filepath.Abs("rules.yml")
	must(t, err)
	server := testenv.StartPrometheus(t, fmt.Sprintf(`
global: {scrape_interval: 1s, evaluation_interval: 500ms}
rule_files: [%q]
scrape_configs:
  - {job_name: gateway, honor_labels: true, static_configs: [{targets: [%q]}]}
  - {job_name: store, static_configs: [{targets: [%q]}]}`, rules, gateway, scraped.Listener.Addr()))

	const buggy = `buggy/割当 "2"`
	run := func(times int) {
		for range times {
			for _, name := range []string{buggy, "clean"} {
				job := exec.CommandContext(t.Context(), os.Args[0], name, location, gateway)
				job.Env = append(os.Environ(), jobVariable+"=1")
				if out, err := job.CombinedOutput(); err != nil {
					t.Fatalf("%v\n%s", err, out)
				}
			}
		}
	}
	holds := func(query string) bool { _, ok := server.Query(t, query); return ok }
	await := func(query string) { testenv.Eventually(t, query, func() bool { return holds(query) }) }
	settle := func(runs int) {
		await(fmt.Sprintf(`count(sum by (job, experiment) (penguin_store_results_total) == %d) == 4`, 100*runs))
		await(fmt.Sprintf(`count(penguin:judged:increase1h == %d) == 2`, 100*runs))
		seen, _ := server.Query(t, `max(timestamp(penguin:judged:increase1h))`)
		await(fmt.Sprintf(`max(timestamp(penguin:judged:increase1h)) > %f`, seen+0.1)) // so the alerts have seen it too
	}

	run(3)
	settle(3)
	if holds(`count(ALERTS)`) {
		t.Error("9 mismatches, fewer than the minimum count, raised an alert")
	}
	run(1)
	settle(4)
	for query, want := range map[string]float64{
		fmt.Sprintf(`ALERTS{alertname="PenguinMismatchRate", alertstate="firing", experiment=%q}`, buggy): 1,
		`count(ALERTS)`: 1,
		`sum(penguin:results:increase1h{outcome="mismatch"})`: 12,
	} {
		if got, _ := server.Query(t, query); got != want {
			t.Errorf("%s = %v, want %v", query, got, want)
		}
	}
}
