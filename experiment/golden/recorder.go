package golden

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/internal/casefile"
	"github.com/penguin/penguin/internal/codec"
	"github.com/penguin/penguin/internal/killswitch"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

// A Recorder saves the cases of one function or handler in one folder. It is
// safe for concurrent use, and several processes may share the folder.
type Recorder struct {
	recorderSettings
	dir    string
	writer *casefile.Writer // used only by the goroutine that drains the queue
	codec  *codec.Codec
	closed atomic.Bool

	mu      sync.Mutex
	stats   Stats
	queue   []job
	waiting int64         // bytes in the queue
	idle    chan struct{} // closed when the queue has drained; nil if it has
	said    map[string]bool
	subject string // the type of what is captured
}

// Stats counts a Recorder's sampled calls. Each is in one field.
type Stats struct {
	Saved      int
	Duplicates int // the folder already has that input
	Pending    int // still to be written
	Dropped    int // the queue was full, or the Recorder was closed during the call
	Full       int // the folder was at its limit
	Unstorable int // a value could not be copied or stored, or was too large
	Incomplete int // the call panicked or was cancelled, or its ledger is not whole
	Failed     int // the disk or the sampler failed
}

// NewRecorder makes the folder if need be, removes the cases in it that have
// expired, and reports every bad setting.
//
// Cases are named and masked with PENGUIN_KEY, or else with a key that is kept in
// ~/.local/state/penguin. If that cannot be written, the Recorder says so and
// uses a key of its own, so that other processes capture the same inputs again.
func NewRecorder(dir string, opts ...Option) (*Recorder, error) {
	r := &Recorder{said: map[string]bool{}, recorderSettings: recorderSettings{
		sampler: sampler.Probability(0.01), limits: casefile.DefaultLimits, log: publisher.Stderr(),
	}}
	for _, o := range opts {
		if o != nil {
			o.record(&r.recorderSettings)
		}
	}
	if err := r.open(dir); err != nil {
		return nil, fmt.Errorf("golden.NewRecorder: %w", err)
	}
	return r, nil
}

func (r *Recorder) open(dir string) (err error) {
	if err = r.validate(); strings.TrimSpace(dir) == "" {
		err = errors.Join(err, errors.New("the folder's name is empty; give one such as testdata/golden"))
	}
	if err != nil {
		return err
	}
	if r.dir, err = filepath.Abs(dir); err != nil { // the program may change directory
		return err
	}
	if r.codec, err = r.known.codec(r.limits.CaseSize); err != nil {
		return err
	}
	if r.disabled() {
		r.closed.Store(true)
		return nil
	}
	folder := casefile.Folder(r.dir)
	key, err := folder.Key()
	if err != nil {
		key = []byte(rand.Text())
		r.warn("golden cases are masked with a key that ends with this process, so the next one will capture the same inputs again", err)
	} else if err := casefile.CheckStrength(key); err != nil {
		r.warn("golden cases are masked with a weak key", err)
	}
	r.writer, err = casefile.NewWriter(folder, key, r.limits, r.masking...)
	return err
}

func (r *Recorder) disabled() bool {
	return killswitch.Disabled("golden") || killswitch.Disabled(filepath.Base(r.dir))
}

// admit reports whether a call is to be captured.
func (r *Recorder) admit(ctx context.Context) bool {
	return !r.closed.Load() && r.sampled() && ctx != nil && !experiment.IsCandidate(ctx) && !r.disabled() && r.hasRoom()
}

func (r *Recorder) sampled() bool {
	defer func() {
		if recovered := recover(); recovered != nil {
			r.refuse(&r.stats.Failed, fmt.Errorf("the sampler panicked with a %T", recovered))
		}
	}()
	return r.sampler.Sample(sampler.Call{}).Skip == sampler.Sampled
}

// charge tells an overhead cap what capturing has cost since start.
func (r *Recorder) charge(start time.Time) {
	defer func() { _ = recover() }() // the user's sampler
	sampler.Charge(r.sampler, time.Since(start))
}

// bind warns when functions of different types share the folder, because
// neither could then be replayed from it.
func (r *Recorder) bind(subject string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.subject == "" {
		r.subject = subject
	} else if r.subject != subject {
		r.note("one golden folder holds the cases of two functions; give each its own Recorder", fmt.Errorf("%s and %s", r.subject, subject))
	}
}

// Stats returns the counts since NewRecorder.
func (r *Recorder) Stats() Stats {
	if r == nil {
		return Stats{}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.stats
}

// stallLimit is how long Close waits for a disk that has stopped.
const stallLimit = 10 * time.Second

// Close stops capturing and waits until the cases so far are written. Wrapped
// functions go on working.
//
// It gives up when ctx ends, or when nothing has been written for ten seconds.
// Closing a nil or closed Recorder is harmless.
func (r *Recorder) Close(ctx context.Context) error {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	r.closed.Store(true)
	idle, left := r.idle, r.stats.Pending
	r.mu.Unlock()
	for idle != nil {
		var reason error
		select {
		case <-idle:
			return nil
		case <-ctx.Done():
			reason = context.Cause(ctx)
		case <-time.After(stallLimit):
			if now := r.Stats().Pending; now < left {
				left = now
				continue
			}
			reason = fmt.Errorf("no progress for %v", stallLimit)
		}
		return fmt.Errorf("golden: %d cases for %s are not written yet: %w", r.Stats().Pending, r.dir, reason)
	}
	return nil
}

func (r *Recorder) warn(message string, err error) {
	defer func() { _ = recover() }() // the user's logger
	r.log.Warn("penguin: "+message, zap.String("folder", r.dir), zap.Error(err))
}
