package figure

import (
	"testing"
	"time"
)

func TestFiguresKeepThreeDigitsAndTheirMeaning(t *testing.T) {
	for want, got := range map[string]string{
		"0%":         Percent(0),
		"0.00001%":   Percent(1e-7),
		"41.9%":      Percent(126.0 / 301),
		"99.9%":      Percent(0.99996),
		"100%":       Percent(1),
		"1200":       Significant(1234, 2),
		"1.23ms":     Duration(1234567 * time.Nanosecond).String(),
		"1 run":      Count(1, "run"),
		"1,400 runs": Count(1400, "run"),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
