package sampler

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
)

// Probability admits each call at random with probability p, from 0 (none) to
// 1 (all). Use a [Dial] to change p later.
func Probability(p float64) Sampler { return NewDial(p) }

// Sticky admits the share p of keys, and then every call with such a key. A
// key gets the same answer in every process and release, and stays in when p
// is raised. A call with no key is admitted at random with probability p.
func Sticky(p float64) Sampler { return NewDial(p).Sticky() }

// A Dial is a probability that can be changed while it is in use. As a Sampler
// it picks calls at random. The zero Dial admits nothing.
type Dial struct {
	bits atomic.Uint64 // of a float64
}

// NewDial returns a Dial set to p.
func NewDial(p float64) *Dial {
	d := new(Dial)
	d.bits.Store(math.Float64bits(p))
	return d
}

// Set changes the probability. If p is not from 0 to 1, the old one stays.
func (d *Dial) Set(p float64) error {
	if err := checkProbability(p); err != nil {
		return err
	}
	d.bits.Store(math.Float64bits(p))
	return nil
}

// Probability returns the probability in force.
func (d *Dial) Probability() float64 {
	if p := d.setting(); p > 0 && p <= 1 {
		return p
	}
	return 0
}

func (d *Dial) setting() float64 { return math.Float64frombits(d.bits.Load()) }

// Sample implements [Sampler].
func (d *Dial) Sample(Call) Decision {
	// The runtime's generator is per thread, so cores share no written memory.
	return d.admit(rand.Uint64())
}

// admit maps evenly spread bits to a point in [0, 1), which is in if it lies
// below the probability. That is why raising it never puts a key out.
func (d *Dial) admit(bits uint64) Decision {
	return admitIf(float64(int64(bits>>11))*0x1p-53 < d.Probability(), SkipProbability)
}

// Validate reports a bad probability given to [NewDial].
func (d *Dial) Validate() error { return checkProbability(d.setting()) }

// MarshalText writes the probability as a decimal.
func (d *Dial) MarshalText() ([]byte, error) {
	return strconv.AppendFloat(nil, d.Probability(), 'g', -1, 64), nil
}

// Sticky returns a sampler like [Sticky] that follows d.
func (d *Dial) Sticky() Sampler { return sticky{d} }

type sticky struct{ *Dial }

func (s sticky) Sample(c Call) Decision {
	if c.Key == "" {
		return s.Dial.Sample(c)
	}
	return s.admit(hashKey(c.Key))
}

// hashKey is FNV-1a followed by SplitMix64's finalizer, without which
// sequential ids would cluster. Changing it would change who is in.
func hashKey(key string) uint64 {
	h := uint64(0xcbf29ce484222325)
	for i := range len(key) {
		h = (h ^ uint64(key[i])) * 0x100000001b3
	}
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	return h ^ h>>31
}

func checkProbability(p float64) error {
	switch {
	case p >= 0 && p <= 1:
		return nil
	case p > 1 && p <= 100:
		return fmt.Errorf("sampler: probability %v is not from 0 to 1; %[1]v%% is %.6g", p, p/100)
	default:
		return fmt.Errorf("sampler: probability %v is not from 0 to 1", p)
	}
}
