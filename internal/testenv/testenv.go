// Package testenv starts the real programs that tests run against.
package testenv

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Unavailable skips the test for want of something, or fails it where
// PENGUIN_TEST_REQUIRE=1 says that everything must be there.
func Unavailable(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("PENGUIN_TEST_REQUIRE") == "1" {
		t.Fatalf(format+" (PENGUIN_TEST_REQUIRE=1)", args...)
	}
	t.Skipf(format, args...)
}

// Program returns the path of a program on PATH, or calls Unavailable.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Unavailable(t, "this test needs %s on PATH", name)
	}
	return path
}

var givenAddrs sync.Map

// FreeAddr returns a loopback address that nothing listens on. It lies below the
// ports that the system hands out, one of which another test could get meanwhile.
func FreeAddr(t testing.TB) string {
	t.Helper()
	for range 100 {
		addr := fmt.Sprint("127.0.0.1:", 12_000+rand.IntN(13_000))
		if _, given := givenAddrs.LoadOrStore(addr, true); given {
			continue
		}
		if listener, err := net.Listen("tcp", addr); err == nil {
			listener.Close()
			return addr
		}
	}
	t.Fatal("found no free port")
	return ""
}

// Start runs a program until the test ends, and logs its output if the test fails.
func Start(t testing.TB, program string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), Program(t, program), args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	log, err := os.Create(filepath.Join(t.TempDir(), "output"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		err := cmd.Wait()
		if t.Failed() {
			output, _ := os.ReadFile(log.Name())
			t.Logf("%s ended with %v:\n%s", program, err, output)
		}
	})
}

// Eventually waits up to a minute for done to report true.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// AwaitHTTP waits until url answers 200.
func AwaitHTTP(t testing.TB, url string) {
	t.Helper()
	Eventually(t, url, func() bool {
		response, err := client.Get(url)
		if err != nil {
			return false
		}
		response.Body.Close()
		return response.StatusCode == http.StatusOK
	})
}

// client keeps no connection open, so it leaves no goroutine behind.
var client = &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
