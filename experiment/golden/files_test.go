package golden_test

import (
	"bufio"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/penguin/penguin/experiment/golden"
	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/sampler"
)

func TestRecapturingChangesNoFile(t *testing.T) {
	stamp := func(ctx context.Context, in map[string]string) (time.Time, error) { return ledger.Now(ctx), nil }
	in := map[string]string{"email": "a@example.com", "a": "1", "b": "2", "c": "3"}
	dir := captured(t, stamp, in)
	before := contents(t, dir)
	r := rigIn(t, dir)
	for range 10 {
		_, _ = golden.Capture(r.Recorder, stamp)(t.Context(), maps.Clone(in))
	}
	if after := contents(t, r.closeWith(golden.Stats{Duplicates: 10})); !maps.Equal(before, after) {
		t.Errorf("before %v, after %v", before, after)
	}
}

func TestTheSameKeyGivesTheSameFilesAndAnotherKeyOtherNames(t *testing.T) {
	echo := func(_ context.Context, email string) (string, error) { return email, nil }
	capture := func() map[string]string {
		r := newRig(t, golden.WithExpiry(0))
		_, _ = golden.Capture(r.Recorder, echo)(t.Context(), "someone@example.org")
		files := contents(t, r.closeWith(golden.Stats{Saved: 1}))
		for name, text := range files { // midnight may pass
			files[name] = regexp.MustCompile(`"captured": .*`).ReplaceAllString(text, "")
		}
		return files
	}
	first := capture()
	if second := capture(); !maps.Equal(first, second) {
		t.Errorf("%v, then %v", first, second)
	}
	t.Setenv("PENGUIN_KEY", "another key")
	for name := range capture() {
		if first[name] != "" {
			t.Errorf("%s does not depend on the key", name)
		}
	}
}

func wantMode(t *testing.T, path string, want os.FileMode) {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	if info.Mode().Perm() != want {
		t.Errorf("%s has mode %v", path, info.Mode())
	}
}

func TestFilesFoldersAndTheKeyArePrivate(t *testing.T) {
	home := t.TempDir()
	t.Setenv("PENGUIN_KEY", "")
	t.Setenv("XDG_STATE_HOME", "")
	t.Setenv("HOME", home)
	dir := captured(t, double, 1)
	path, text := onlyFile(t, dir)
	keyFile := filepath.Join(home, ".local/state/penguin/key")
	wantMode(t, dir, 0o700)
	wantMode(t, path, 0o600)
	wantMode(t, filepath.Dir(keyFile), 0o700)
	wantMode(t, keyFile, 0o600)
	key, err := os.ReadFile(keyFile)
	must(t, err)
	if strings.Contains(text, string(key[:16])) {
		t.Error("the key is in the case")
	}
	if again, _ := onlyFile(t, captured(t, double, 1)); filepath.Base(again) != filepath.Base(path) {
		t.Error("the next Recorder did not use the key file")
	}
	t.Setenv("PENGUIN_KEY", string(key))
	if again, _ := onlyFile(t, captured(t, double, 1)); filepath.Base(again) != filepath.Base(path) {
		t.Error("the file's key means something else in PENGUIN_KEY")
	}
}

func TestWithoutAPlaceForTheKeyCapturingGoesOnAndSaysSo(t *testing.T) {
	t.Setenv("PENGUIN_KEY", "")
	t.Setenv("XDG_STATE_HOME", "")
	file, inside := filepath.Join(t.TempDir(), "file"), t.TempDir()
	must(t, os.WriteFile(file, nil, 0o600))
	for home, want := range map[string]string{"": "$HOME", file: "not a directory", "relative": "absolute", inside: "inside the case folder"} {
		t.Setenv("HOME", home)
		dir := t.TempDir()
		if home == inside {
			dir = inside
		}
		r := rigIn(t, dir)
		_, _ = golden.Capture(r.Recorder, double)(t.Context(), 1)
		onlyFile(t, r.closeWith(golden.Stats{Saved: 1}))
		mentions(t, r.log(), "PENGUIN_KEY is not set", want)
	}
}

func TestTheFolderStopsAtItsCaps(t *testing.T) {
	_, text := onlyFile(t, captured(t, double, 100))
	for _, limit := range []golden.Option{golden.WithMaxCases(20), golden.WithMaxFolderSize(int64(len(text))*20 + 10)} {
		r := newRig(t, limit)
		for n := range 30 {
			_, _ = golden.Capture(r.Recorder, double)(t.Context(), 100+n)
		}
		r.closeWith(golden.Stats{Saved: 20, Full: 10})
		mentions(t, r.log(), "is full")
		next := rigIn(t, r.dir, limit)
		_, _ = golden.Capture(next.Recorder, double)(t.Context(), 200)
		next.closeWith(golden.Stats{Full: 1})
	}
}

func TestExpiredCasesStillReplayUntilARecorderRemovesThem(t *testing.T) {
	dir := captured(t, double, 1)
	path, text := onlyFile(t, dir)
	expires := regexp.MustCompile(`"expires": "(.*)"`)
	day, err := time.Parse(time.DateOnly, expires.FindStringSubmatch(text)[1])
	must(t, err)
	if days := time.Until(day).Hours() / 24; days < 88 || days > 90 {
		t.Errorf("it expires in %v days", days)
	}
	must(t, os.WriteFile(path, []byte(expires.ReplaceAllString(text, `"expires": "2020-01-01"`)), 0o600))
	summarized(t, "1 case: 1 match, 1 expired")(golden.Replay(t.Context(), dir, double))

	const notOurs = `{"expires": "2020-01-01"}`
	must(t, os.WriteFile(filepath.Join(dir, "other.json"), []byte(notOurs), 0o600))
	rigIn(t, dir)
	if _, left := onlyFile(t, dir); left != notOurs {
		t.Error(left)
	}
}

type page struct {
	Members []member
	Numbers []int
}

func series(_ context.Context, in page) (page, error) {
	for len(in.Numbers) < 500 {
		in.Numbers = append(in.Numbers, in.Numbers[0]+len(in.Numbers))
	}
	return in, nil
}

// captureInChild saves the cases that its arguments ask for: first, count, cap.
func captureInChild(dir string) {
	var args [3]int
	for i := range args {
		args[i], _ = strconv.Atoi(os.Args[1+i])
	}
	r, err := golden.NewRecorder(dir, golden.WithSampler(sampler.Probability(1)), golden.WithMaxCases(args[2]), golden.WithLogger(zap.NewNop()))
	if err != nil {
		panic(err)
	}
	fmt.Println("ready")
	wrapped := golden.Capture(r, series)
	for n := range args[1] {
		_, _ = wrapped(context.Background(), page{members, []int{args[0] + n}})
	}
	if err := r.Close(context.Background()); err != nil || r.Stats().Failed > 0 {
		panic(fmt.Sprint(err, r.Stats()))
	}
}

func child(t *testing.T, dir string, first, count, most int) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], strconv.Itoa(first), strconv.Itoa(count), strconv.Itoa(most))
	cmd.Env, cmd.Stderr = append(os.Environ(), childVariable+"="+dir, "GORACE=atexit_sleep_ms=0"), os.Stderr
	return cmd
}

func TestACaptureKilledAtRandomLeavesOnlyWholeFilesAndNothingPersonal(t *testing.T) {
	dir := t.TempDir()
	temporaries := func() []string {
		paths, _ := filepath.Glob(filepath.Join(dir, ".*"))
		return paths
	}
	caughtWriting := func() bool {
		files := contents(t, dir)
		return len(files) > len(temporaries()) && slices.ContainsFunc(temporaries(), func(path string) bool { return files[filepath.Base(path)] != "" })
	}
	for round := 0; round < 12 || !caughtWriting(); round++ {
		if round == 1000 {
			t.Fatal("no kill ever fell inside a write")
		}
		cmd := child(t, dir, round*1000, 300, 10_000)
		out, err := cmd.StdoutPipe()
		must(t, err)
		must(t, cmd.Start())
		_, err = bufio.NewReader(out).ReadString('\n')
		must(t, err)
		time.Sleep(rand.N(40 * time.Millisecond))
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	if report, err := golden.Replay(t.Context(), dir, series); err != nil || !report.OK() {
		t.Fatal(report, err)
	}

	if found := leaks(contents(t, dir)); len(found) > 0 {
		t.Error(found)
	}

	stale := temporaries()
	for _, path := range stale {
		must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
	}
	inUse := stale[0] + "0"
	must(t, os.WriteFile(inUse, nil, 0o600))
	rigIn(t, dir)
	if left := temporaries(); !slices.Equal(left, []string{inUse}) {
		t.Errorf("left %v", left)
	}
}

func TestProcessesShareAFolderItsKeyAndItsCap(t *testing.T) {
	t.Setenv("PENGUIN_KEY", "")
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	const processes = 4
	together := func(stride, most int) int {
		dir := t.TempDir()
		var children []*exec.Cmd
		for i := range processes {
			children = append(children, child(t, dir, i*stride, 40, most))
			must(t, children[i].Start())
		}
		for _, cmd := range children {
			must(t, cmd.Wait())
		}
		report, err := golden.Replay(t.Context(), dir, series)
		if err != nil || !report.OK() || len(report.Results) != len(contents(t, dir)) {
			t.Fatal(report, err)
		}
		return len(report.Results)
	}
	if n := together(0, 1000); n != 40 {
		t.Errorf("%d cases of 40 inputs", n)
	}
	if n := together(100, 50); n < 50 || n > 50+50/8+processes {
		t.Errorf("%d cases under a cap of 50", n)
	}
}
