package deep_test

import (
	linked "container/list"
	"database/sql"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"io"
	"log/slog"
	"math/big"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	_ "modernc.org/sqlite"

	"github.com/penguin/penguin/internal/deep"
)

func mustCopy[T any](t *testing.T, v T, o *deep.CopyOptions) T {
	t.Helper()
	copied, err := deep.Copy(v, o)
	if err != nil {
		t.Fatal(err)
	}
	return copied
}

func is[T any](t reflect.Type) bool { return t == reflect.TypeFor[T]() }

func TestCopyRefusesLiveObjectsByPath(t *testing.T) {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	tx, err := db.Begin()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = tx.Rollback() }()
	timer := time.AfterFunc(time.Hour, func() {})
	defer timer.Stop()
	type store struct{ DB *sql.DB }
	for path, v := range map[string]any{
		"Store.DB":   &struct{ Store *store }{&store{db}},
		"":           tx,
		"Files[*]":   struct{ Files map[string]*os.File }{map[string]*os.File{"a@example.com": os.Stdin}},
		"file":       struct{ file os.File }{*os.Stdin},
		"Body":       httptest.NewRequest(http.MethodPost, "/", strings.NewReader("x")),
		"[*][*].run": [][1]struct{ run func() }{{{func() {}}}},
		"Cache":      struct{ Cache *counter }{&counter{}},
		"Seen":       struct{ Seen *sync.Map }{syncMap(1)},
		"Timer":      struct{ Timer *time.Timer }{timer},
		"mu":         struct{ mu *sync.Mutex }{new(sync.Mutex)},
	} {
		var live *deep.LiveError
		if copied, err := deep.Copy(v, nil); !errors.As(err, &live) || live.Path != path || copied != nil {
			t.Errorf("want path %q, got %v", path, err)
		}
		if kept := mustCopy(t, v, &deep.CopyOptions{KeepLive: true}); !deep.Equal(&v, &kept, &deep.Meter{Left: 1 << 20, Concurrent: true}) {
			t.Errorf("the snapshot with %q differs", path)
		}
	}
	if mustCopy(t, store{db}, &deep.CopyOptions{Shared: is[*sql.DB]}).DB != db || mustCopy(t, store{}, nil).DB != nil {
		t.Error("a shared or nil pool was not kept")
	}
}

func TestCopyKeepsAliasingButNeverPointsAtTheSource(t *testing.T) {
	type graph struct {
		a, b   *entity
		s, t   []int
		m, n   map[*entity]int
		middle *int
	}
	e, s := &entity{ID: 1}, make([]int, 2, 10)
	m := map[*entity]int{e: 7}
	c := mustCopy(t, graph{e, e, s, s, m, m, &s[1]}, nil)
	c.a.ID, c.s[0], c.m[nil], *c.middle = 2, 2, 2, 2
	if c.b.ID != 2 || c.t[0] != 2 || c.n[nil] != 2 || c.m[c.a] != 7 || cap(c.s) != 2 {
		t.Errorf("aliasing was lost: %+v", c)
	}
	if e.ID != 1 || s[0] != 0 || s[1] != 0 || len(m) != 1 {
		t.Error("the source changed")
	}
	if empty := mustCopy(t, s[:0], nil); empty == nil || cap(empty) != 0 {
		t.Error("an empty slice must stay empty, with no room")
	}
}

func TestCopyFindsItsKeysAtAnyDepth(t *testing.T) {
	type key struct {
		n int
		e *entity
	}
	for depth := 120; depth < 135; depth++ {
		v := mustCopy(t, nest(depth, map[any]int{key{1, &entity{}}: 5}, func(v any) any { return &v }), nil)
		for range depth {
			v = *v.(*any)
		}
		for k := range v.(map[any]int) {
			if v.(map[any]int)[k] != 5 {
				t.Fatalf("the key is lost at depth %d", depth)
			}
		}
	}
}

func TestCopyKeepsIdentities(t *testing.T) {
	source := []any{io.EOF, time.Local, reflect.TypeFor[int]()}
	for i, v := range mustCopy(t, source, nil) {
		if v != source[i] {
			t.Errorf("%T lost its identity", v)
		}
	}
}

func TestCopyAsDataUnlocksAndKeepsState(t *testing.T) {
	all := &deep.CopyOptions{AsData: func(reflect.Type) bool { return true }}
	if c := mustCopy(t, lockedCounter(3), all); !c.mu.TryLock() || c.n != 3 {
		t.Error("want the data and an open lock")
	}
	lazy := &struct {
		once sync.Once
		pool sync.Pool
	}{pool: sync.Pool{New: func() any { return 1 }}}
	lazy.once.Do(func() {})
	copied := mustCopy(t, lazy, all)
	copied.once.Do(func() { t.Error("a Once ran again") })
	if copied.pool.Get() != 1 {
		t.Error("a Pool lost its constructor")
	}
	pointer := atomicPointer(4)
	if c := mustCopy(t, pointer, all); c.Load() == pointer.Load() || *c.Load() != 4 {
		t.Error("an atomic.Pointer was not followed")
	}
}

func TestCopiedNumbersAndBuildersAreUsable(t *testing.T) {
	source := &struct {
		n    big.Int
		text strings.Builder
	}{}
	source.n.SetInt64(5)
	source.text.WriteString("a")
	c := mustCopy(t, source, nil)
	c.n.Add(&c.n, &c.n)
	c.text.WriteString("b")
	if c.n.Int64() != 10 || source.n.Int64() != 5 || c.text.String() != "ab" {
		t.Errorf("got %v and %q", &c.n, &c.text)
	}
}

func TestProtobufBookkeepingIsNeverRead(t *testing.T) {
	source, want := message(t, 1), message(t, 1)
	var marshalling sync.WaitGroup
	defer marshalling.Wait()
	marshalling.Go(func() { _, _ = proto.Marshal(source) }) // writes the bookkeeping, which -race would notice
	if c := mustCopy(t, source, nil); !proto.Equal(c, want) || !equal(source, c) {
		t.Errorf("got %v", c)
	}
}

type client struct {
	done  chan int
	items []int
}

func (c *client) Clone() *client {
	if c.items == nil {
		panic("a@example.com")
	}
	return &client{done: make(chan int), items: []int{-1}}
}

type shallow struct{ Items []any }

func (s shallow) Clone() shallow { return s }

func TestCloneIsALastResort(t *testing.T) {
	plain := shallow{[]any{1}}
	if c := mustCopy(t, plain, nil); &c.Items[0] == &plain.Items[0] {
		t.Error("a shallow Clone was used on plain data")
	}
	live := &client{make(chan int), []int{1}}
	c := mustCopy(t, shallow{[]any{live, live}}, nil).Items
	if got := c[0].(*client); got.items[0] != -1 || c[1] != c[0] {
		t.Errorf("want one clone, of the innermost type: %v", c)
	}
	if _, err := deep.Copy(&client{done: make(chan int)}, nil); err == nil || strings.Contains(err.Error(), "@") {
		t.Errorf("a panicking Clone gave %v", err)
	}
}

func TestCopyRefusesLargeValuesBeforeAllocating(t *testing.T) {
	limit := &deep.CopyOptions{MaxBytes: 1000}
	for _, v := range []any{make([]byte, 1<<20), lines(1000), list(100_000, 0, false)} {
		var err error
		if allocations := testing.AllocsPerRun(1, func() { _, err = deep.Copy(v, limit) }); !errors.Is(err, deep.ErrTooLarge) || allocations > 250 {
			t.Errorf("%T: %v after %v allocations", v, err, allocations)
		}
	}
}

func TestASyntaxTreeSurvivesCopying(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "copy.go", nil, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	c := mustCopy(t, file, nil)
	if !reflect.DeepEqual(file, c) || !equal(file, c) {
		t.Error("the copy differs")
	}
	if c.Imports[0].Path.Value = `"other"`; equal(file, c) {
		t.Error("a change went unnoticed, or reached the source")
	}
}

func TestCopyKeepsPointersIntoOtherValues(t *testing.T) {
	type indexed struct {
		First             *int
		ByID              map[int]*entity
		Head, Tail, Whole []entity
	}
	all := []entity{{ID: 0}, {ID: 1}, {ID: 2}, {ID: 3}}
	for _, whole := range [][]entity{all, nil} {
		c := mustCopy(t, indexed{&all[0].ID, map[int]*entity{2: &all[2]}, all[:3], all[2:], whole}, nil)
		if c.First != &c.Head[0].ID || c.ByID[2] != &c.Head[2] || c.ByID[2] != &c.Tail[0] || c.Tail[1].ID != 3 || cap(c.Head) != 3 {
			t.Errorf("aliasing was lost: %+v", c)
		}
		if c.ByID[2] == &all[2] || whole != nil && &c.Whole[3] != &c.Tail[1] {
			t.Errorf("wrongly shared: %+v", c)
		}
	}

	source := linked.New()
	for i := range 1000 {
		source.PushBack(i)
	}
	copied, n := mustCopy(t, source, nil), 0
	copied.PushBack(1000)
	for e := copied.Front(); e != nil; e, n = e.Next(), n+1 {
		if e.Value != n {
			t.Fatalf("element %d is %v", n, e.Value)
		}
	}
	if n != 1001 || source.Back().Value != 999 {
		t.Errorf("%d elements; the source ends in %v", n, source.Back().Value)
	}
}

func TestCopyNeverCutsAPackedValueShort(t *testing.T) {
	ids := []int{1}
	copied := mustCopy(t, slog.Group("g", "text", strings.Repeat("x", 99)+"y", "ids", ids), nil)
	if ids[0] = 2; copied.String() != "g=[text="+strings.Repeat("x", 99)+"y ids=[1]]" {
		t.Error(copied)
	}
	type first *int
	if _, err := deep.Copy[any](first(&ids[0]), nil); err == nil {
		t.Error("a tagged pointer was copied")
	}
}

type retryable struct{ tries int }

func (r *retryable) Error() string  { return "busy" }
func (r *retryable) String() string { return "busy" }

func TestOnlyWhatStandsAsAnErrorKeepsItsIdentity(t *testing.T) {
	r := &retryable{tries: 1}
	if any(mustCopy[error](t, r, nil)) != any(r) || any(mustCopy[fmt.Stringer](t, r, nil)) == any(r) {
		t.Error("an error must be kept, and a Stringer copied")
	}
}

func TestThisGoReleaseIsSupported(t *testing.T) {
	if deep.ErrUnsupported != nil {
		t.Fatal(deep.ErrUnsupported)
	}
}
