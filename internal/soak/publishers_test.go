package soak

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/penguin/penguin/publisher"
)

type outcomes = map[publisher.Outcome]uint64

// A tally counts the results that a publisher is given.
type tally struct {
	next   publisher.Publisher
	counts []atomic.Uint64 // by outcome
}

func (t *tally) Publish(ctx context.Context, r publisher.Result) error {
	t.counts[r.Outcome].Add(1)
	return t.next.Publish(ctx, r)
}

func (t *tally) outcomes() outcomes {
	got := outcomes{}
	for _, o := range publisher.Outcomes() {
		got[o] = t.counts[o].Load()
	}
	return got
}

func (s *soak) publishersFor(l *lane) []publisher.Publisher {
	l.audit = &audit{soak: s, seen: map[fault]*atomic.Bool{}}
	for f := range verdicts {
		l.audit.seen[f] = new(atomic.Bool)
	}
	l.unreliable = &unreliable{stall: &s.stall}
	l.counted = map[string]*tally{
		"the audit":                {next: l.audit},
		"the unreliable publisher": {next: l.unreliable},
		"zap":                      {next: publisher.Zap(s.log)},
		"slog":                     {next: publisher.Slog(slog.New(slog.NewJSONHandler(logCheck{s}, nil)))},
		"the doomed store":         {next: s.doomed},
	}
	all := []publisher.Publisher{s.summary, s.metrics}
	for _, t := range l.counted {
		t.counts = make([]atomic.Uint64, len(publisher.Outcomes()))
		all = append(all, t)
	}
	return all
}

// An audit holds each result against what was planted in its call.
type audit struct {
	soak *soak
	seen map[fault]*atomic.Bool
}

func (a *audit) Publish(ctx context.Context, r publisher.Result) error {
	c := callIn(ctx)
	planted, results := c.fault, &c.results[0]
	if r.Candidate == faithful {
		if results = &c.results[1]; planted != controlPanics {
			planted = none
		}
	}
	if results.Add(1) > 1 {
		a.soak.errorf("%v has a second result", c)
	}
	switch allowed := verdicts[planted]; {
	case r.Outcome == allowed[0]:
		a.seen[planted].Store(true)
	case !late(r) && !slices.Contains(allowed, r.Outcome):
		a.soak.errorf("%v: want %v, got %+v", c, allowed, r)
	}
	if planted == storedPhantom && r.Outcome == publisher.Mismatch {
		a.soak.acceptable.Store(r.Fingerprint)
	}
	if r.Outcome != publisher.Match && strings.Contains(fmt.Sprint(r), private) || strings.Contains(r.Labels["customer"], private) {
		a.soak.errorf("%v: an address is not masked in %+v", c, r)
	}
	return nil
}

// late reports whether the budget ran out, as it may for any call on a busy machine.
func late(r publisher.Result) bool {
	return r.Outcome == publisher.OverBudget || r.Outcome == publisher.Inconclusive && strings.Contains(r.Reason, "within the budget")
}

// An unreliable publisher fails for about 3 results in 100.
type unreliable struct {
	stall    *atomic.Pointer[chan struct{}]
	failures atomic.Uint64
}

func (u *unreliable) Publish(ctx context.Context, _ publisher.Result) error {
	if over := u.stall.Load(); over != nil {
		<-*over
	}
	luck := callIn(ctx).luck
	if luck%5000 == 99 {
		time.Sleep(2 * budget)
	}
	if luck%100 > 2 {
		return nil
	}
	u.failures.Add(1)
	switch luck % 100 {
	case 0:
		panic("the publisher broke")
	case 1:
		runtime.Goexit()
	}
	return errors.New("the publisher failed")
}

// A logCheck reads every log line and keeps none.
type logCheck struct{ soak *soak }

func (l logCheck) Write(line []byte) (int, error) {
	l.soak.logged.Add(1)
	if bytes.Contains(line, []byte(private)) {
		l.soak.errorf("an address is not masked in the log: %s", line)
	}
	return len(line), nil
}
