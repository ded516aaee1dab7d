package main

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/penguin/penguin/internal/testenv"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/prom"
)

var billingMismatch = publisher.Result{Experiment: "billing", Outcome: publisher.Mismatch}

func scrapeMetrics(t *testing.T, url string) (status int, text string) {
	t.Helper()
	response, err := http.Get(url)
	noError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	noError(t, err)
	return response.StatusCode, string(body)
}

func wantMismatches(t *testing.T, text string, want ...string) {
	t.Helper()
	var got []string
	for _, m := range regexp.MustCompile(`penguin_store_results_total\{.*outcome="mismatch".*\} (\d+)`).FindAllStringSubmatch(text, -1) {
		got = append(got, m[1])
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got %v mismatches, want %v", got, want)
	}
}

func TestMetricsArePrintedWrittenAndServed(t *testing.T) {
	location := useStore(t)
	publishTo(t, location, 3, billingMismatch, publisher.Result{Experiment: "clean", Outcome: publisher.Match})
	printed := penguin(t, "metrics").want(t, exitOK).stdout
	wantMismatches(t, printed, "0", "3")
	penguin(t, "metrics", "biling").want(t, exitTrouble, "billing")

	file := filepath.Join(t.TempDir(), "penguin.prom")
	penguin(t, "metrics", "--textfile", file).want(t, exitOK)
	if text, _ := os.ReadFile(file); string(text) != printed {
		t.Errorf("the file holds:\n%s", text)
	}
	penguin(t, "metrics", "--textfile", "").want(t, exitTrouble, ".prom")
	penguin(t, "metrics", "--push", "").want(t, exitTrouble, "URL")

	server := startPenguin(t, "metrics", "billing", "--listen", "0")
	url := server.await(t, `http://127\.0\.0\.1:\d+/metrics`)
	publishTo(t, location, 2, billingMismatch)
	_, text := scrapeMetrics(t, url)
	wantMismatches(t, text, "5")
	noError(t, os.Remove(location))
	if status, text := scrapeMetrics(t, url); status != http.StatusInternalServerError || !strings.Contains(text, "no store") {
		t.Errorf("without its store it answers %d %s", status, text)
	}
	server.stop().want(t, exitOK)
}

func TestPushesReplaceOnlyTheirOwnTotals(t *testing.T) {
	gateway := testenv.FreeAddr(t)
	testenv.Start(t, "prometheus-pushgateway", "--web.listen-address="+gateway, "--persistence.file=")
	testenv.AwaitHTTP(t, "http://"+gateway+"/-/ready")
	one, other := useStore(t), useStore(t)
	for _, location := range []string{one, other, one} {
		publishTo(t, location, 2, billingMismatch)
		penguin(t, "metrics", "--store", location, "--push", gateway).want(t, exitOK)
	}
	_, text := scrapeMetrics(t, "http://"+gateway+"/metrics")
	wantMismatches(t, text, "2", "4")
}

func TestTheRulesNeedNoStore(t *testing.T) {
	t.Setenv(storeVariable, "")
	penguin(t, "metrics", "--rules").want(t, exitOK, prom.Rules(), "alert: PenguinMismatchRate")
}
