package experiment

import (
	"context"
	"database/sql"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/penguin/penguin/internal/role"
)

// IsCandidate reports whether ctx belongs to a candidate, for code that both
// sides share and that must not act twice.
func IsCandidate(ctx context.Context) bool {
	r := role.From(ctx)
	return r != nil && r.IsCandidate()
}

// detachedContext has the caller's values, less the hidden ones, and never ends.
type detachedContext struct {
	caller context.Context
	owner  *Experiment
}

func (*detachedContext) Deadline() (time.Time, bool) { return time.Time{}, false }
func (*detachedContext) Done() <-chan struct{}       { return nil }
func (*detachedContext) Err() error                  { return nil }

func (c *detachedContext) Value(key any) any {
	v := context.WithoutCancel(c.caller).Value(key)
	if v == nil || slices.Contains(c.owner.hiddenKeys, key) {
		return nil
	}
	if t := reflect.TypeOf(v); c.owner.hiddenTypes.contains(t) || reachesTransaction(t) {
		return nil
	}
	return v
}

// transactionTypes covers database/sql, and by their methods pgx and the
// libraries that wrap either.
var transactionTypes = typeSet{
	reflect.TypeFor[*sql.Conn](),
	reflect.TypeFor[interface {
		Commit() error
		Rollback() error
	}](),
	reflect.TypeFor[interface {
		Commit(context.Context) error
		Rollback(context.Context) error
	}](),
}

var transactionHolders sync.Map // reflect.Type → bool

// reachesTransaction reports whether t is a transaction or a struct with one
// as a field, which is how programs usually carry it.
func reachesTransaction(t reflect.Type) bool {
	if known, ok := transactionHolders.Load(t); ok {
		return known.(bool)
	}
	reaches := transactionTypes.contains(t)
	holder := t
	if holder.Kind() == reflect.Pointer {
		holder = holder.Elem()
	}
	if holder.Kind() == reflect.Struct {
		for field := range holder.Fields() {
			reaches = reaches || transactionTypes.contains(field.Type)
		}
	}
	transactionHolders.Store(t, reaches)
	return reaches
}

// candidateContext ends at the budget. Many candidates never ask, so the real
// deadline context, with its timer and allocations, is made on first use.
type candidateContext struct {
	values   detachedContext
	deadline time.Time
	timed    atomic.Pointer[timedContext]
	ended    atomic.Bool
	spoiled  atomic.Pointer[string]
}

type timedContext struct {
	context.Context
	cancel context.CancelFunc
}

func (c *candidateContext) Deadline() (time.Time, bool) { return c.deadline, true }
func (c *candidateContext) Done() <-chan struct{}       { return c.real().Done() }
func (c *candidateContext) Err() error                  { return c.real().Err() }

func (c *candidateContext) Value(key any) any {
	if key == (role.Key{}) {
		return c
	}
	if timed := c.timed.Load(); timed != nil {
		return timed.Value(key) // lets derived contexts attach without a goroutine
	}
	return c.values.Value(key)
}

func (c *candidateContext) IsCandidate() bool   { return true }
func (c *candidateContext) Spoil(reason string) { c.spoiled.CompareAndSwap(nil, &reason) }

func (c *candidateContext) real() *timedContext {
	if timed := c.timed.Load(); timed != nil {
		return timed
	}
	ctx, cancel := context.WithDeadline(&c.values, c.deadline)
	if !c.timed.CompareAndSwap(nil, &timedContext{ctx, cancel}) {
		cancel()
	}
	timed := c.timed.Load()
	if c.ended.Load() {
		timed.cancel()
	}
	return timed
}

func (c *candidateContext) end() {
	c.ended.Store(true)
	if timed := c.timed.Load(); timed != nil {
		timed.cancel()
	}
}

// withValuesOf returns base with the values of derived, dropping any deadline
// or cancellation that a sandbox added or removed.
func withValuesOf(base, derived context.Context) context.Context {
	baseDeadline, _ := base.Deadline()
	if deadline, _ := derived.Deadline(); deadline.Equal(baseDeadline) && derived.Done() == base.Done() {
		return derived
	}
	return borrowedValues{base, context.WithoutCancel(derived)}
}

type borrowedValues struct {
	context.Context
	values context.Context
}

func (c borrowedValues) Value(key any) any { return c.values.Value(key) }
