package golden_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/penguin/penguin/experiment/golden"
	"github.com/penguin/penguin/mask"
)

// The kernel fails a write part of the way through, as on a full disk.
func TestAFullDiskFailsNoCallerAndLeavesNoPartOfAFile(t *testing.T) {
	r := newRig(t, golden.WithMaxCaseSize(64<<20), golden.WithMasking(mask.Reveal(".")))
	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 8 << 20, Max: limit.Max})) // room for the test's own log
	defer func() { must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)) }()
	zeros := golden.Capture(r.Recorder, func(_ context.Context, n int) ([]byte, error) { return make([]byte, n), nil })
	for _, n := range []int{7 << 20, 1} {
		if out, err := zeros(t.Context(), n); len(out) != n || err != nil {
			t.Error(len(out), err)
		}
	}
	onlyFile(t, r.closeWith(golden.Stats{Failed: 1, Saved: 1}))
	mentions(t, r.log(), "write: file too large")
}

// A lease makes the kernel hold whoever opens the file, as a hung disk would.
func TestAHungDiskHoldsNoCaller(t *testing.T) {
	r := newRig(t, golden.WithMaxCases(5)) // so near its cap, the folder is read before each write
	leased, err := os.Create(filepath.Join(r.dir, "leased.json"))
	must(t, err)
	defer leased.Close()
	if _, _, errno := syscall.Syscall(syscall.SYS_FCNTL, leased.Fd(), syscall.F_SETLEASE, syscall.F_WRLCK); errno != 0 {
		t.Skip("the file system has no leases:", errno)
	}
	wrapped := golden.Capture(r.Recorder, double)
	for range 1000 {
		if out, err := wrapped(t.Context(), 4); out != 8 || err != nil {
			t.Fatal(out, err)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if err := r.Close(ctx); !errors.Is(err, context.DeadlineExceeded) || r.Stats() != (golden.Stats{Pending: 1000}) {
		t.Errorf("Close: %v, with %+v", err, r.Stats())
	}
	must(t, leased.Close())
	r.closeWith(golden.Stats{Saved: 1, Duplicates: 999})
}

func TestWhatIsNoRegularFileOrTooLargeIsRefusedWithoutAWait(t *testing.T) {
	dir := captured(t, double, upTo(manyCases)...) // these are read first
	must(t, syscall.Mkfifo(filepath.Join(dir, "z-pipe.json"), 0o600))
	silent, err := os.OpenFile(filepath.Join(dir, "z-pipe.json"), os.O_RDWR, 0)
	must(t, err)
	defer silent.Close()
	must(t, os.Symlink(os.DevNull, filepath.Join(dir, "z-device.json")))
	must(t, os.WriteFile(filepath.Join(dir, "z-huge.json"), nil, 0o600))
	must(t, os.Truncate(filepath.Join(dir, "z-huge.json"), 1<<30))
	report, err := golden.Replay(t.Context(), dir, double)
	mentions(t, err, "z-pipe.json is not a regular file", "z-device.json is not a regular file", "z-huge.json is larger than a case may be")
	mentions(t, report.Summary(), "150 match, 3 unreadable")
}
