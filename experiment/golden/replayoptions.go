package golden

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment/golden/internal/hook"
	"github.com/penguin/penguin/internal/casefile"
	"github.com/penguin/penguin/internal/codec"
	"github.com/penguin/penguin/internal/journal"
)

// A ReplayOption is a setting for [Replay], [ReplayHandler] and [Snapshot].
type ReplayOption interface{ replay(*replaySettings) }

type replayOption func(*replaySettings)

func (o replayOption) replay(s *replaySettings) { o(s) }

type replaySettings struct {
	rules        compare.Rule
	order        journal.Order
	budget       time.Duration
	approved     []string
	approval     casefile.Approval
	baseline     bool
	credentials  bool
	statusChange bool
	known        registry
	codec        *codec.Codec
	each         func(name string, replay func() Result)
}

// WithRules adds comparison rules, causes and phantoms.
func WithRules(rules ...compare.Rule) ReplayOption {
	return replayOption(func(s *replaySettings) { s.rules = compare.Rules(s.rules, compare.Rules(rules...)) })
}

// Unordered accepts the same calls in another order, as ledger.Unordered does.
func Unordered() ReplayOption { return replayOption(func(s *replaySettings) { s.order.Any = true }) }

// WritesOnly accepts reads that are dropped, repeated or moved. One that was
// never recorded still cannot be replayed.
func WritesOnly() ReplayOption {
	return replayOption(func(s *replaySettings) { s.order.WritesOnly = true })
}

// WithBudget limits how long one case may run. The default is ten seconds.
func WithBudget(d time.Duration) ReplayOption {
	return replayOption(func(s *replaySettings) { s.budget = d })
}

// AsBaseline says that the code to replay is the old code, the one that was
// captured. Each new case that masking has changed, or that [Mismatches] saved, is
// rewritten to expect its output and calls. Other cases are only replayed, so a
// second run changes nothing. A case that masking sent to other code is refused: see
// [AllowStatusChange].
//
// What the code returns is stored as it is: it has seen only masked values, unless
// it reads around the ledger. If CI is set, the replay fails and nothing is rewritten.
func AsBaseline() ReplayOption { return replayOption(func(s *replaySettings) { s.baseline = true }) }

// Approve rewrites failing cases to expect what the code does now. Each
// argument lists "all", names of cases or fingerprints. A fingerprint approves
// the cases in which nothing else differs.
//
// A panic, a hang or a read that was never recorded cannot be approved, nor can
// what a baseline would refuse, in a masked case that has none: see [AllowStatusChange].
// If CI is set, a request is an error and nothing is rewritten.
func Approve(which ...string) ReplayOption {
	return replayOption(func(s *replaySettings) { s.approved = append(s.approved, which...) })
}

// AllowCredentials lets a baseline, an approval or a snapshot store credentials
// that the code itself supplies, such as an Authorization header. Without it such
// a file is not written. Use it only where they are a test's stand-ins.
func AllowCredentials() ReplayOption {
	return replayOption(func(s *replaySettings) { s.credentials = true })
}

// AllowStatusChange lets the first baseline or approval of a masked case store another
// HTTP status than the captured one, an error in place of none or the reverse, or another
// answer after masking renamed a key or route. Without it such a case cannot be replayed:
// if it pinned only the rejection of a masked token, say, it would pass whatever became
// of the code that it captured.
func AllowStatusChange() ReplayOption {
	return replayOption(func(s *replaySettings) { s.statusChange = true })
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

func init() {
	hook.EachCase = func(visit func(name string, replay func() Result)) ReplayOption {
		return replayOption(func(s *replaySettings) { s.each = visit })
	}
}

func newReplaySettings(opts []ReplayOption) (replaySettings, error) {
	s := replaySettings{budget: 10 * time.Second}
	for _, o := range opts {
		if o != nil {
			o.replay(&s)
		}
	}
	s.approval = casefile.ParseApproval(s.approved...)
	var err error
	s.codec, err = s.known.codec(0)
	err = errors.Join(err, s.rules.Err())
	if s.budget <= 0 {
		err = errors.Join(err, fmt.Errorf("WithBudget: %v is not a positive time", s.budget))
	}
	if s.baseline || s.approval.Requested() {
		err = errors.Join(err, casefile.MayRewrite())
	}
	return s, err
}
