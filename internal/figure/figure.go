// Package figure writes numbers for people to read.
package figure

import (
	"fmt"
	"strconv"
)

// Percent returns a share with three digits, such as "0.125%".
func Percent(share float64) string { return fmt.Sprintf("%.3g%%", 100*share) }

// Count returns "1 run" or "1,400 runs".
func Count(n uint64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Grouped(n) + " " + noun
}

// Grouped returns "1,400". It uses no library, since package experiment links it.
func Grouped(n uint64) string {
	digits := strconv.FormatUint(n, 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
