package codec

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/csv"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/penguin/penguin/internal/deep"
)

var standardSentinels = []Sentinel{
	{"context.Canceled", context.Canceled}, {"context.DeadlineExceeded", context.DeadlineExceeded},
	{"errors.ErrUnsupported", errors.ErrUnsupported},
	{"io.EOF", io.EOF}, {"io.ErrUnexpectedEOF", io.ErrUnexpectedEOF}, {"io.ErrClosedPipe", io.ErrClosedPipe},
	{"io.ErrShortWrite", io.ErrShortWrite}, {"io.ErrShortBuffer", io.ErrShortBuffer}, {"io.ErrNoProgress", io.ErrNoProgress},
	{"fs.ErrNotExist", fs.ErrNotExist}, {"fs.ErrExist", fs.ErrExist}, {"fs.ErrPermission", fs.ErrPermission},
	{"fs.ErrClosed", fs.ErrClosed}, {"fs.ErrInvalid", fs.ErrInvalid},
	{"os.ErrDeadlineExceeded", os.ErrDeadlineExceeded}, {"net.ErrClosed", net.ErrClosed},
	{"sql.ErrNoRows", sql.ErrNoRows}, {"sql.ErrTxDone", sql.ErrTxDone}, {"sql.ErrConnDone", sql.ErrConnDone},
	{"driver.ErrBadConn", driver.ErrBadConn}, {"driver.ErrSkip", driver.ErrSkip},
	{"strconv.ErrSyntax", strconv.ErrSyntax}, {"strconv.ErrRange", strconv.ErrRange},
	{"bufio.ErrTooLong", bufio.ErrTooLong}, {"bufio.ErrBufferFull", bufio.ErrBufferFull},
	{"csv.ErrFieldCount", csv.ErrFieldCount}, {"csv.ErrQuote", csv.ErrQuote}, {"csv.ErrBareQuote", csv.ErrBareQuote},
	{"gzip.ErrHeader", gzip.ErrHeader}, {"gzip.ErrChecksum", gzip.ErrChecksum},
	{"hex.ErrLength", hex.ErrLength},
	{"filepath.ErrBadPattern", filepath.ErrBadPattern},
	{"exec.ErrNotFound", exec.ErrNotFound},
	{"os.ErrProcessDone", os.ErrProcessDone},
	{"http.ErrNoCookie", http.ErrNoCookie}, {"http.ErrNoLocation", http.ErrNoLocation}, {"http.ErrMissingFile", http.ErrMissingFile},
	{"http.ErrNotMultipart", http.ErrNotMultipart}, {"http.ErrUseLastResponse", http.ErrUseLastResponse},
	{"http.ErrHandlerTimeout", http.ErrHandlerTimeout}, {"http.ErrAbortHandler", http.ErrAbortHandler},
	{"http.ErrServerClosed", http.ErrServerClosed}, {"http.ErrBodyReadAfterClose", http.ErrBodyReadAfterClose},
	{"syscall.ENOENT", syscall.ENOENT}, {"syscall.EEXIST", syscall.EEXIST}, {"syscall.EACCES", syscall.EACCES},
	{"syscall.ENOSPC", syscall.ENOSPC}, {"syscall.EPIPE", syscall.EPIPE}, {"syscall.ETIMEDOUT", syscall.ETIMEDOUT},
	{"syscall.ECONNREFUSED", syscall.ECONNREFUSED}, {"syscall.ECONNRESET", syscall.ECONNRESET},
}

func (c *Codec) addSentinel(s Sentinel) error {
	if s.Err == nil || !reflect.ValueOf(s.Err).Comparable() {
		return fmt.Errorf("a sentinel error must be comparable and not nil, unlike this %T", s.Err)
	}
	if c.sentinelName(s.Err) != "" {
		return nil
	}
	s.Name = cmp.Or(s.Name, s.Err.Error(), "(empty)")
	if _, err := c.sentinel(s.Name); err == nil {
		return fmt.Errorf("two sentinel errors are both called %q, and a file could not tell them apart: register only one, or reword it", s.Name)
	}
	c.options.Sentinels = append(c.options.Sentinels, s)
	return nil
}

func (c *Codec) sentinelName(err error) string {
	if reflect.ValueOf(err).Comparable() {
		for _, s := range c.options.Sentinels {
			if s.Err == err { //nolint:errorlint // identity is the point
				return s.Name
			}
		}
	}
	return ""
}

func (c *Codec) sentinel(name string) (error, error) {
	for _, s := range c.options.Sentinels {
		if s.Name == name {
			return s.Err, nil
		}
	}
	return nil, fmt.Errorf("the sentinel error %.100q is not registered: %s", name, cmp.Or(c.options.SentinelAdvice, "register it"))
}

// StoredError stands for an error whose type is not registered. It keeps the
// message, what was wrapped, and the known sentinels that it matched.
type StoredError struct {
	Message  string
	Type     string // as %T printed it
	wrapped  []error
	matches  []error
	timedOut bool
}

func (e *StoredError) Error() string   { return e.Message }
func (e *StoredError) Unwrap() []error { return e.wrapped }

// Is answers as the original's own Is method did.
func (e *StoredError) Is(target error) bool { return slices.Contains(e.matches, target) }

// Timeout answers as the original did, or false.
func (e *StoredError) Timeout() bool { return e.timedOut }

// Temporary completes net.Error.
func (e *StoredError) Temporary() bool { return e.timedOut }

// The types that are rebuilt as themselves, and so need not be named.
var plainErrors = []string{"*errors.errorString", "*fmt.wrapError", "*fmt.wrapErrors"}

const joinedErrors = "*errors.joinError"

// failure encodes an error that stands in an interface of type static.
func (e *encoder) failure(err error, static reflect.Type) (Node, error) {
	n := Node{Kind: Error, Text: err.Error()}
	if frozen, ok := err.(*deep.FrozenError); ok && frozen.Err != nil { //nolint:errorlint // only the outermost is ever frozen
		err = frozen.Err
	}
	add := func(name string, member Node) { n.Items = append(n.Items, member.Named(name)) }
	if problem := e.spend(nodeCost+len(n.Text), 1); problem != nil {
		return n, problem
	}
	if name := e.sentinelName(err); name != "" {
		add("is", NewString(name))
		return n, nil
	}
	name, unknown := e.nameOf(reflect.TypeOf(err))
	if unknown == nil {
		value, problem := e.value(reflect.ValueOf(err))
		add("type", NewString(name))
		add("value", value)
		return n, problem
	}
	if !reflect.TypeFor[*StoredError]().Implements(static) {
		return n, unknown
	}
	if name = fmt.Sprintf("%T", err); !slices.Contains(plainErrors, name) {
		if stored, ok := err.(*StoredError); ok { //nolint:errorlint // this link only
			name = stored.Type
		}
		add("type", NewString(name))
	}
	if matcher, ok := err.(interface{ Is(error) bool }); ok {
		var matches []Node
		for _, s := range e.options.Sentinels {
			if matcher.Is(s.Err) {
				matches = append(matches, NewString(s.Name))
			}
		}
		if matches != nil {
			add("matches", NewList(matches...))
		}
	}
	if timer, ok := err.(interface{ Timeout() bool }); ok && timer.Timeout() {
		add("timeout", NewBool(true))
	}
	if wrapped := wrappedBy(err); len(wrapped) > 0 {
		list, problem := e.value(reflect.ValueOf(wrapped))
		add("wraps", list)
		return n, problem
	}
	return n, nil
}

func wrappedBy(err error) (wrapped []error) {
	switch err := err.(type) { //nolint:errorlint // this is the unwrapping
	case interface{ Unwrap() error }:
		wrapped = []error{err.Unwrap()}
	case interface{ Unwrap() []error }:
		wrapped = slices.Clone(err.Unwrap())
	}
	return slices.DeleteFunc(wrapped, func(e error) bool { return e == nil })
}

func (d *decoder) failure(n *Node) (failure, err error) {
	if is := n.Get("is"); is != nil {
		return d.sentinel(is.Text)
	}
	stored := &StoredError{Message: n.Text}
	var matches []string
	for i := range n.Items {
		member := &n.Items[i]
		into, ok := map[string]any{"type": &stored.Type, "matches": &matches, "timeout": &stored.timedOut, "wraps": &stored.wrapped}[member.Name]
		if ok {
			err = d.value(member, reflect.ValueOf(into).Elem())
		} else if member.Name != "value" {
			err = fmt.Errorf("an error has no member %.60q", member.Name)
		}
		if err != nil {
			return nil, err
		}
	}
	if value := n.Get("value"); value != nil {
		if err = d.dynamic(&Node{Kind: Typed, Text: stored.Type, Items: []Node{*value}}, reflect.ValueOf(&failure).Elem()); err == nil && failure == nil {
			err = mismatch(value, errorType)
		}
		return failure, err
	}
	for _, name := range matches {
		sentinel, err := d.sentinel(name)
		if err != nil {
			return nil, err
		}
		stored.matches = append(stored.matches, sentinel)
	}
	stored.wrapped = slices.DeleteFunc(stored.wrapped, func(e error) bool { return e == nil })
	return stored.standard(), nil
}

// standard returns e as the standard library made it, if that is who did.
func (e *StoredError) standard() error {
	if joined := errors.Join(e.wrapped...); e.Type == joinedErrors && joined != nil && joined.Error() == e.Message {
		return joined
	}
	if e.Type != "" {
		return e
	}
	arguments := []any{e.Message}
	for _, err := range e.wrapped {
		arguments = append(arguments, err)
	}
	if rebuilt := fmt.Errorf("%s"+strings.Repeat("%.0w", len(e.wrapped)), arguments...); rebuilt.Error() == e.Message {
		return rebuilt
	}
	return e // a wrapped error formats itself
}
