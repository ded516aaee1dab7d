package golden

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/penguin/penguin/internal/casefile"
)

const (
	maxQueued      = 16384
	maxQueuedBytes = 64 << 20
	maxNotes       = 32
	notSaved       = "a call was not saved as a golden case"
)

var errQueueFull = errors.New("calls are sampled faster than they can be written; lower the sampler's rate")

// A job is a case to write or a line to log: the caller waits for neither.
type job struct {
	call *casefile.Case
	size int64

	message string
	err     error
}

// hasRoom spares the caller the copying of a call that would be dropped.
func (r *Recorder) hasRoom() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.takesMore()
}

// takesMore counts a drop if it returns false.
func (r *Recorder) takesMore() bool {
	if r.stats.Pending < maxQueued && r.waiting < maxQueuedBytes {
		return true
	}
	r.stats.Dropped++
	r.note(notSaved, errQueueFull)
	return false
}

func (r *Recorder) enqueue(call *casefile.Case) {
	size := call.Memory()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed.Load() {
		r.stats.Dropped++
	} else if r.takesMore() {
		r.stats.Pending++
		r.waiting += size
		r.push(job{call: call, size: size})
	}
}

// refuse counts a call that is not saved. reason must hold no user data.
func (r *Recorder) refuse(counter *int, reason error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if *counter++; reason != nil {
		r.note(notSaved, reason)
	}
}

// note has a line logged, unless it has been before. r.mu must be held.
func (r *Recorder) note(message string, err error) {
	if text := err.Error(); !r.said[text] && len(r.said) < maxNotes {
		r.said[text] = true
		r.push(job{message: message, err: err})
	}
}

func (r *Recorder) push(j job) {
	r.queue = append(r.queue, j)
	if r.idle == nil {
		r.idle = make(chan struct{})
		go r.drain()
	}
}

// drain does one job after another, and ends when there are none.
func (r *Recorder) drain() {
	j, ok := r.next()
	defer func() {
		if ok { // the user's code called runtime.Goexit
			go r.drain()
		}
	}()
	for ; ok; j, ok = r.next() {
		if j.call == nil {
			r.warn(j.message, j.err)
		} else {
			r.save(j)
		}
	}
}

func (r *Recorder) next() (j job, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.queue) == 0 {
		close(r.idle)
		r.queue, r.idle = nil, nil
		return j, false
	}
	j, r.queue[0] = r.queue[0], job{}
	r.queue = r.queue[1:]
	return j, true
}

func (r *Recorder) save(j job) {
	err := errors.New("masking panicked")
	defer func() {
		_ = recover()
		r.mu.Lock()
		defer r.mu.Unlock()
		r.stats.Pending--
		r.waiting -= j.size
		r.count(err)
	}()
	err = r.writer.Save(j.call)
}

func (r *Recorder) count(err error) {
	pathErr, onPath := errors.AsType[*fs.PathError](err)
	linkErr, onLink := errors.AsType[*os.LinkError](err)
	switch {
	case err == nil:
		r.stats.Saved++
		return
	case errors.Is(err, casefile.ErrExists):
		r.stats.Duplicates++
		return
	case errors.Is(err, casefile.ErrFull):
		r.stats.Full++
		err = fmt.Errorf("%w: see golden.WithMaxCases and WithMaxFolderSize", err)
	case onPath: // less the file's name, so that it is logged once
		r.stats.Failed++
		err = fmt.Errorf("%s: %w", pathErr.Op, pathErr.Err)
	case onLink:
		r.stats.Failed++
		err = fmt.Errorf("%s: %w", linkErr.Op, linkErr.Err)
	default:
		r.stats.Unstorable++
		err = r.explain("the case", err)
	}
	r.note(notSaved, err)
}
