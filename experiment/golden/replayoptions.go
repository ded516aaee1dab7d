package golden

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/casefile"
	"github.com/penguin/penguin/internal/codec"
	"github.com/penguin/penguin/internal/journal"
)

// A ReplayOption is a setting for replays, baselines and snapshots.
type ReplayOption interface{ replay(*replaySettings) }

type replayOption func(*replaySettings)

func (o replayOption) replay(s *replaySettings) { o(s) }

type replaySettings struct {
	rules       compare.Rule
	order       journal.Order
	timeout     time.Duration
	approved    []string
	approval    casefile.Approval
	baseline    bool
	credentials bool
	known       registry
	codec       *codec.Codec
	each        func(name string, replay func() Result)
}

// WithRules adds comparison rules, causes and phantoms.
func WithRules(rules ...compare.Rule) ReplayOption {
	return replayOption(func(s *replaySettings) { s.rules = compare.Rules(s.rules, compare.Rules(rules...)) })
}

// AnyOrder accepts the same calls in another order, as ledger.Unordered does.
func AnyOrder() ReplayOption { return replayOption(func(s *replaySettings) { s.order.Any = true }) }

// WritesOnly accepts reads that are dropped, repeated or moved. One that was
// never recorded still cannot be replayed.
func WritesOnly() ReplayOption {
	return replayOption(func(s *replaySettings) { s.order.WritesOnly = true })
}

// WithTimeout limits how long one case may run. The default is ten seconds.
func WithTimeout(d time.Duration) ReplayOption {
	return replayOption(func(s *replaySettings) { s.timeout = d })
}

// Approve rewrites failing cases to expect what the code does now. Each
// argument lists "all", names of cases or fingerprints. A fingerprint approves
// the cases in which nothing else differs.
//
// A panic, a hang or a read that was never recorded cannot be approved. If CI is
// set, a request is an error and nothing is rewritten.
func Approve(which ...string) ReplayOption {
	return replayOption(func(s *replaySettings) { s.approved = append(s.approved, which...) })
}

// AllowCredentials lets a baseline, an approval or a snapshot store credentials
// that the code itself supplies, such as an Authorization header. Without it such
// a file is not written. Use it only where they are a test's stand-ins.
func AllowCredentials() ReplayOption {
	return replayOption(func(s *replaySettings) { s.credentials = true })
}

// checkCredentials refuses a rewrite that would put a real key in a repository.
func (s *replaySettings) checkCredentials(before, after *casefile.Case) error {
	if s.credentials {
		return nil
	}
	paths := after.NewCredentials(before)
	if len(paths) == 0 {
		return nil
	}
	return fmt.Errorf("the file was not written, because the code puts a credential in it at %s: keep that out of the ledger "+
		`(ledgerhttp.VolatileHeaders, the tag ledger:"volatile"), or use golden.AllowCredentials if it is a test's stand-in`,
		strings.Join(paths[:min(len(paths), maxShown)], ", "))
}

// EachCase hands every case to visit, which runs it by calling replay before it
// returns, or leaves it out of the Report by not doing so. It is for subtests
// and progress.
func EachCase(visit func(name string, replay func() Result)) ReplayOption {
	return replayOption(func(s *replaySettings) { s.each = visit })
}

var asBaseline = replayOption(func(s *replaySettings) { s.baseline = true })

func newReplaySettings(opts []ReplayOption) (replaySettings, error) {
	s := replaySettings{timeout: 10 * time.Second}
	for _, o := range opts {
		if o != nil {
			o.replay(&s)
		}
	}
	if s.each == nil {
		s.each = func(_ string, replay func() Result) { replay() }
	}
	s.approval = casefile.ParseApproval(s.approved...)
	var err error
	s.codec, err = s.known.codec(0)
	err = errors.Join(err, s.rules.Err())
	if s.timeout <= 0 {
		err = errors.Join(err, fmt.Errorf("WithTimeout: %v is not a positive time", s.timeout))
	}
	if s.baseline || s.approval.Requested() {
		err = errors.Join(err, casefile.MayRewrite())
	}
	return s, err
}
