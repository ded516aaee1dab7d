package goldentest_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/penguin/penguin/experiment/golden"
	"github.com/penguin/penguin/experiment/golden/goldentest"
	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/sampler"
)

// These helpers fail tests, so the tests that use them run in a child process,
// in a folder of its own.
const childVariable = "GOLDENTEST_CHILD"

type stock struct {
	Left int
	Note string
}

func reserve(ctx context.Context, n int) (stock, error) {
	_, err := ledger.Write(ctx, "hold", n+len(os.Getenv("BUG")), func(context.Context) (bool, error) { return true, nil })
	return stock{10 - n, "almost sold out"}, err
}

var (
	oldReserve, newReserve = reserve, reserve

	greeter = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("good morning")) })
)

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) != "" {
		testing.Main(regexp.MatchString, []testing.InternalTest{
			{Name: "TestReserve", F: childReserve}, {Name: "TestGreeter", F: childGreeter}, {Name: "TestCalls", F: childCalls},
		}, nil, nil)
	}
	m.Run()
}

func childReserve(t *testing.T) {
	goldentest.Baseline(t, "testdata/reserve", oldReserve)
	goldentest.Replay(t, "testdata/reserve", newReserve)
}

func childGreeter(t *testing.T) {
	goldentest.BaselineHandler(t, "testdata/greeter", greeter)
	goldentest.ReplayHandler(t, "testdata/greeter", greeter)
}

func childCalls(t *testing.T) {
	goldentest.Snapshot(t, "testdata/reserve-calls.json", func(ctx context.Context) error {
		_, err := reserve(ctx, 2)
		return err
	})
}

type project struct {
	*testing.T
	dir string
}

// run runs a test as a user would, and checks its verdict and output.
func (p project) run(test, variables string, pass bool, wants ...string) {
	p.Helper()
	self, err := os.Executable()
	if err != nil {
		p.Fatal(err)
	}
	cmd := exec.CommandContext(p.Context(), self, "-test.v", "-test.run", "^"+test)
	cmd.Dir, cmd.Env = p.dir, append(strings.Fields(variables), childVariable+"=1", "GORACE=atexit_sleep_ms=0")
	out, err := cmd.CombinedOutput()
	for _, want := range wants {
		if (err == nil) != pass || !strings.Contains(string(out), want) {
			p.Fatalf("%s %s: %v; want %q in:\n%s", variables, test, err, want, out)
		}
	}
}

// capture fills a folder, and returns the names of its cases.
func (p project) capture(folder string, calls func(*golden.Recorder)) (names []string) {
	p.Setenv("PENGUIN_KEY", "key")
	dir := filepath.Join(p.dir, "testdata", folder)
	r, err := golden.NewRecorder(dir, golden.WithSampler(sampler.Probability(1)))
	if err != nil {
		p.Fatal(err)
	}
	calls(r)
	if err := r.Close(p.Context()); err != nil {
		p.Fatal(err)
	}
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file.Name(), ".json"))
	}
	return names
}

func TestTheLifeOfAFolder(t *testing.T) {
	p := project{t, t.TempDir()}
	p.run("TestReserve", "", false, `"testdata/reserve" is missing`)
	p.capture("reserve", func(*golden.Recorder) {})
	p.run("TestReserve", "", false, "is empty")
	names := p.capture("reserve", func(r *golden.Recorder) {
		for n := range 2 {
			_, _ = golden.Capture(r, reserve)(t.Context(), n)
		}
	})
	p.run("TestReserve", "", false, "--- FAIL: TestReserve/"+names[0], "PENGUIN_BASELINE=1 go test")
	p.run("TestReserve", "PENGUIN_BASELINE=1 CI=true", false, "CI is set")
	p.run("TestReserve", "PENGUIN_BASELINE=0", false, "no baseline")
	p.run("TestReserve", "PENGUIN_BASELINE=1", true, "2 rewritten")
	p.run("TestReserve", "CI=true", true, "--- PASS: TestReserve/"+names[0], "--- PASS: TestReserve/"+names[1])

	p.run("TestReserve", "BUG=x", false, "(calls).hold[0]", "PENGUIN_APPROVE="+names[0])
	p.run("TestReserve", "BUG=x PENGUIN_APPROVE=all CI=1", false, "CI is set")
	p.run("TestReserve", "BUG=x PENGUIN_APPROVE="+names[0], false, "1 match, 1 mismatch, 1 rewritten")
	p.run("TestReserve/"+names[0], "BUG=x", true, "1 case: 1 match")
	p.run("TestReserve", "BUG=x PENGUIN_APPROVE=all", true, "2 match, 1 rewritten")

	if err := os.WriteFile(filepath.Join(p.dir, "testdata/reserve/cut.json"), []byte(`{"penguin_case":`), 0o600); err != nil {
		t.Fatal(err)
	}
	p.run("TestReserve", "BUG=x", false, "--- FAIL: TestReserve/cut", "damaged", "2 match, 1 unreadable")
}

func TestTheLifeOfAHandlersFolder(t *testing.T) {
	p := project{t, t.TempDir()}
	p.capture("greeter", func(r *golden.Recorder) {
		golden.CaptureHandler(r, greeter).ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil))
	})
	p.run("TestGreeter", "", false, "no baseline")
	p.run("TestGreeter", "PENGUIN_BASELINE=1", true, "1 rewritten")
	p.run("TestGreeter", "CI=1", true, "1 case: 1 match")
}

func TestTheLifeOfASnapshot(t *testing.T) {
	p := project{t, t.TempDir()}
	p.run("TestCalls", "", false, "no snapshot yet", "PENGUIN_APPROVE=reserve-calls")
	p.run("TestCalls", "PENGUIN_APPROVE=reserve-calls", true, "rewritten")
	p.run("TestCalls", "CI=1", true, "PASS")
	p.run("TestCalls", "BUG=x", false, "(calls).hold[0]: 2 → 3")
}
