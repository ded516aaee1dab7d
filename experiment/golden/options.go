package golden

import (
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/penguin/penguin/internal/casefile"
	"github.com/penguin/penguin/mask"
	"github.com/penguin/penguin/sampler"
)

// An Option is a setting for [NewRecorder].
type Option interface{ record(*recorderSettings) }

type option func(*recorderSettings)

func (o option) record(s *recorderSettings) { o(s) }

type recorderSettings struct {
	sampler sampler.Sampler
	limits  casefile.Limits
	masking []mask.Rule
	log     *zap.Logger
	known   registry
}

// WithSampler chooses the calls that are captured. The default is 1%.
func WithSampler(s sampler.Sampler) Option {
	return option(func(r *recorderSettings) { r.sampler = s })
}

// WithMasking changes what cases reveal. Paths start at the output, (input),
// (error) or (calls).
func WithMasking(rules ...mask.Rule) Option {
	return option(func(r *recorderSettings) { r.masking = append(r.masking, rules...) })
}

// WithMaxCases caps the cases in the folder. The default is 10,000.
func WithMaxCases(n int) Option { return option(func(r *recorderSettings) { r.limits.Cases = n }) }

// WithMaxCaseSize caps the bytes of one case. A larger call is counted and not
// saved. The default is 4 MiB.
func WithMaxCaseSize(bytes int64) Option {
	return option(func(r *recorderSettings) { r.limits.CaseSize = bytes })
}

// WithMaxFolderSize caps the bytes of all cases in the folder. The default is
// 256 MiB.
func WithMaxFolderSize(bytes int64) Option {
	return option(func(r *recorderSettings) { r.limits.FolderSize = bytes })
}

// WithExpiry says how long new cases are kept, rounded up to the end of a day in
// UTC. The default is 90 days, and 0 is for ever.
func WithExpiry(d time.Duration) Option {
	return option(func(r *recorderSettings) { r.limits.Expiry = d })
}

// WithLogger receives the reasons why calls were not saved, each once. The
// default writes to standard error.
func WithLogger(log *zap.Logger) Option { return option(func(r *recorderSettings) { r.log = log }) }

func (s *recorderSettings) validate() error {
	problems := []error{sampler.Validate(s.sampler)}
	need := func(ok bool, format string, args ...any) {
		if !ok {
			problems = append(problems, fmt.Errorf(format, args...))
		}
	}
	l := s.limits
	need(l.Cases > 0, "WithMaxCases: %d is not a positive number", l.Cases)
	need(l.CaseSize > 0 && l.CaseSize <= casefile.MaxFileSize, "WithMaxCaseSize: %d is not from 1 to %d bytes", l.CaseSize, casefile.MaxFileSize)
	need(l.FolderSize > 0, "WithMaxFolderSize: %d is not a positive number of bytes", l.FolderSize)
	need(l.Expiry == 0 || l.Expiry >= time.Second, "WithExpiry: %v is not a time such as 90*24*time.Hour, or 0 for never", l.Expiry)
	need(s.log != nil, "WithLogger: the logger is nil; use zap.NewNop() for silence")
	return errors.Join(problems...)
}
