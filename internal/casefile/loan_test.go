package casefile

import (
	"errors"
	"testing"

	"github.com/penguin/penguin/internal/journal"
)

func TestAnAnswerThatIsAskedForAfterReleaseIsRefused(t *testing.T) {
	c, err := borrow([]byte(`{"penguin_case": 1, "kind": "ledger", "calls": [{"op": "ask", "mode": "read", "result": 7}]}`), Ledger)
	if err != nil {
		t.Fatal(err)
	}
	calls, err := c.Ledger(plain)
	if err != nil {
		t.Fatal(err)
	}
	answer, n := calls[0].Result.(journal.Stored), 0
	if err := answer.Decode(&n); n != 7 || err != nil {
		t.Fatal(n, err)
	}
	c.Release()
	if err := answer.Decode(&n); !errors.Is(err, errReleased) {
		t.Error(n, err)
	}
}
