package casefile

import (
	"errors"
	"strings"
	"testing"

	"github.com/penguin/penguin/internal/codec"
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

func TestALargeCaseIsNotKeptForReuse(t *testing.T) {
	for _, c := range []struct{ why, output string }{
		{"its body", `{"Body": "` + strings.Repeat(".", maxPooled) + `"}`},
		{"its nodes", "[" + strings.Repeat("null,", maxPooled/codec.NodeSize) + "null]"},
		{"the text that its nodes point to", `"` + strings.Repeat(".", maxPooled) + `"`},
	} {
		large, err := borrow([]byte(`{"penguin_case": 1, "kind": "http", "input": {}, "output": `+c.output+"}"), HTTP)
		if err != nil {
			t.Fatal(err)
		}
		memory := large.loan.memory
		if large.Release(); memories.Get() == memory {
			t.Errorf("a case was kept despite %s", c.why)
		}
	}
}
