package ledgersql

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/penguin/penguin/experiment/ledger/ledgersql/internal/backend"
)

func TestAnErrorPastTheTimeoutIsNotTheCandidatesEvenIfTheTimerIsLate(t *testing.T) {
	refused := errors.New("canceling statement due to statement timeout")
	for took, want := range map[time.Duration]error{time.Millisecond: refused, time.Second: backend.ErrLost} {
		synctest.Test(t, func(t *testing.T) {
			s := &snapshot{expires: time.Now().Add(time.Second), alive: t.Context(), turn: make(chan struct{}, 1), pinned: struct{ backend.Snapshot }{}}
			_, err := use(t.Context(), s, func(context.Context) (int, error) { time.Sleep(took); return 0, refused })
			if !errors.Is(err, want) {
				t.Errorf("after %v: got %v, want %v", took, err, want)
			}
		})
	}
}
