package steering

import (
	"math"
)

// The bounds here are test martingales. A gambler who bets that the rate is
// below (or above) a limit cannot expect to gain if it is not, so by Ville's
// inequality the chance that the stake ever grows N-fold is at most 1/N,
// however often and whenever anyone looks.

// verdictOdds makes a wrong verdict at most 0.5% likely.
const verdictOdds = 200

// lowBets spreads the stake over rates that are fractions of the limit: most
// on a good candidate, and some near the limit so that any better one is proven in the end.
var lowBets = [...]struct{ fraction, stake float64 }{{0.05, 0.5}, {0.25, 0.25}, {0.5, 0.12}, {0.75, 0.08}, {0.93, 0.05}}

// highBets are multiples of the limit's odds, with equal stakes.
var highBets = [...]float64{1.2, 2, 5, 20, 100}

// gain is the likelihood of k in n at the rate bet on, over that at the limit.
func gain(k, n uint64, bet, limit float64) float64 {
	return math.Exp(float64(k)*math.Log(bet/limit) + float64(n-k)*(math.Log1p(-bet)-math.Log1p(-limit)))
}

func provenBelow(k, n uint64, limit float64) bool {
	wealth := 0.0
	for _, bet := range lowBets {
		wealth += bet.stake * gain(k, n, bet.fraction*limit, limit)
	}
	return wealth >= verdictOdds
}

func provenAbove(k, n uint64, limit, odds float64) bool {
	if limit >= 1 {
		return false
	}
	wealth := 0.0
	for _, multiple := range highBets {
		wealth += gain(k, n, multiple*limit/(1-limit+multiple*limit), limit)
	}
	return wealth >= odds*float64(len(highBets))
}

// upperBound is the lowest limit that k in n is proven to be below.
func upperBound(k, n uint64) float64 {
	if k == n {
		return 1
	}
	low, high := 0.0, 1.0
	for range 48 {
		if middle := (low + high) / 2; provenBelow(k, n, middle) {
			high = middle
		} else {
			low = middle
		}
	}
	return high
}

// cleanRunsNeeded is how many more runs without a penguin would prove the limit.
func cleanRunsNeeded(k, n uint64, limit float64) uint64 {
	low, high := uint64(0), uint64(1)<<62
	for low < high {
		if middle := (low + high) / 2; provenBelow(k, n+middle, limit) {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return low
}

func share(k, n uint64) float64 { return float64(k) / float64(max(n, 1)) }
