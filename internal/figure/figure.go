// Package figure writes numbers for people to read, alike in logs, reports and pages.
package figure

import (
	"strconv"
	"time"
)

// Percent returns a share with three digits, such as "0.125%". It never rounds
// some to none, nor most to all.
func Percent(share float64) string {
	if share > 0.999 && share < 1 {
		return "99.9%"
	}
	return Significant(100*share, 3) + "%"
}

// Significant rounds to so many digits, and never writes an exponent.
func Significant(x float64, digits int) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// Duration rounds to three digits.
func Duration(d time.Duration) time.Duration {
	unit := time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit)
}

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
