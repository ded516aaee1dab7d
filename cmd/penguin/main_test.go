package main

import (
	"bytes"
	"context"
	"errors"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/penguin/penguin/internal/testenv"
)

// An outcome is what a finished command left behind.
type outcome struct {
	code           int
	stdout, stderr string
}

// penguin runs a command line to its end.
func penguin(t *testing.T, args ...string) outcome {
	t.Helper()
	return penguinWithInput(t, "", args...)
}

func penguinWithInput(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	var stdout, stderr output
	code := run(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{code, stdout.String(), stderr.String()}
}

// want checks the exit code, and that each text is on one of the streams.
func (o outcome) want(t *testing.T, code int, texts ...string) outcome {
	t.Helper()
	all := o.stdout + o.stderr
	if o.code != code {
		t.Errorf("exit code %d, want %d:\n%s", o.code, code, all)
	}
	for _, text := range texts {
		if !strings.Contains(all, text) {
			t.Errorf("no %q in:\n%s", text, all)
		}
	}
	return o
}

// without checks that no text is on either stream.
func (o outcome) without(t *testing.T, texts ...string) outcome {
	t.Helper()
	for _, text := range texts {
		if all := o.stdout + o.stderr; strings.Contains(all, text) {
			t.Errorf("%q is in:\n%s", text, all)
		}
	}
	return o
}

// A running command goes on until stop, which acts as a signal does.
type running struct {
	stdout, stderr output
	stop           func() outcome
}

func startPenguin(t *testing.T, args ...string) *running {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	r, code := new(running), make(chan int, 1)
	go func() { code <- run(ctx, args, strings.NewReader(""), &r.stdout, &r.stderr) }()
	r.stop = sync.OnceValue(func() outcome {
		cancel()
		return outcome{<-code, r.stdout.String(), r.stderr.String()}
	})
	t.Cleanup(func() { r.stop() })
	return r
}

// await waits for pattern on either stream, and returns its last group.
func (r *running) await(t *testing.T, pattern string) string {
	t.Helper()
	var groups []string
	testenv.Eventually(t, pattern, func() bool {
		groups = regexp.MustCompile(pattern).FindStringSubmatch(r.stdout.String() + r.stderr.String())
		return groups != nil
	})
	return groups[len(groups)-1]
}

// output is a stream that can be read while it is written.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

func TestVersionAndHelpSucceed(t *testing.T) {
	penguin(t, "--version").want(t, exitOK, "penguin version ")
	penguin(t).want(t, exitOK, "Exit codes")
}

func TestBadUsageIsTrouble(t *testing.T) {
	penguin(t, "--colour").want(t, exitTrouble, "unknown flag", "penguin --help")
	penguin(t, "--color=blue").want(t, exitTrouble, "auto, always, never")
	penguin(t, "--\x1b[2J").want(t, exitTrouble).without(t, "\x1b")
}

func TestUsersTextStaysTextInAnyStyle(t *testing.T) {
	var out bytes.Buffer
	s := newScreen(newRoot(), &out)
	if s.color {
		t.Error("a pipe is coloured")
	}
	s.color = true
	s.printf("%s|%v|%-4s|%s", "a\nb", errors.New("\x1b[2J"), paint(red, "x"), paint(bold, "\u202e"))
	if err := s.flush(); err != nil {
		t.Fatal(err)
	}
	if want := `a\nb|\x1b[2J|` + "\x1b[31mx   \x1b[0m|\x1b[1m" + `\u202e` + "\x1b[0m"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestTimesAndSizesAreReadAsTyped(t *testing.T) {
	for text, want := range map[string]time.Duration{"5": 5 * time.Second, "0.5": 500 * time.Millisecond, "2 m": 2 * time.Minute, "0": 0, "soon": 0} {
		if got, err := parseWait(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("parseWait(%q) = %v, %v", text, got, err)
		}
	}
	for text, want := range map[string]int64{"1MiB": 1 << 20, "2 kb": 2000, "100": 100, "1,5MB": 0, "-1": 0} {
		if got, err := parseSize(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("parseSize(%q) = %v, %v", text, got, err)
		}
	}
}
