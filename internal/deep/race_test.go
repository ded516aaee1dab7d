//go:build race

package deep_test

const raceEnabled = true
