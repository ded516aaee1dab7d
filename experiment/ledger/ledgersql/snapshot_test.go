package ledgersql

import "testing"

// No patience stands for a goroutine that was kept waiting past its time.
func TestAFreeSnapshotSlotIsTakenHoweverLate(t *testing.T) {
	const slots = 200
	p := &snapshotPool{slots: make(chan struct{}, slots), open: t.Context()}
	for i := range slots {
		if err := p.takeSlot(0); err != nil {
			t.Fatalf("with %d slots taken: %v", i, err)
		}
	}
	if p.takeSlot(0) == nil {
		t.Error("a slot was taken past the limit")
	}
}
