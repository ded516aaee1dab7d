package deep

import "testing"

func TestRegularlySpacedAddressesAreSpreadOut(t *testing.T) {
	for shift := range 24 {
		used := map[uint64]bool{}
		for i := range uintptr(64) {
			used[spread(i<<shift)%16] = true
		}
		if len(used) < 12 {
			t.Errorf("a stride of 1<<%d fills %d of 16 slots", shift, len(used))
		}
	}
}
