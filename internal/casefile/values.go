package casefile

import (
	"fmt"
	"reflect"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/penguin/penguin/internal/codec"
	"github.com/penguin/penguin/internal/journal"
)

// Encode returns v as a part of a case, sharing no mutable memory with it.
func Encode[T any](with *codec.Codec, v T) (*codec.Node, error) {
	n, err := codec.Encode(with, v)
	return &n, err
}

// EncodeError is Encode, but a nil error is absent.
func EncodeError(with *codec.Codec, err error) (*codec.Node, error) {
	if err == nil {
		return nil, nil
	}
	return Encode(with, err)
}

// EncodeCalls returns a ledger as the calls of a case.
func EncodeCalls(with *codec.Codec, ledger []journal.Saved) ([]Call, error) {
	calls := make([]Call, len(ledger))
	for i, saved := range ledger {
		call := Call{Op: saved.Op, Mode: saved.Mode, Parent: saved.Parent}
		var err error
		if call.Args, err = encodeHeld(with, saved.Args, false); err != nil {
			return nil, fmt.Errorf("the arguments of call %s: %w", saved.Op, err)
		}
		if call.Result, err = encodeHeld(with, saved.Result, saved.Boxed); err != nil {
			return nil, fmt.Errorf("the result of call %s: %w", saved.Op, err)
		}
		if call.Error, err = EncodeError(with, saved.Err); err != nil {
			return nil, fmt.Errorf("the error of call %s: %w", saved.Op, err)
		}
		calls[i] = call
	}
	return calls, nil
}

// encodeHeld names v's type only if the code that asks for it will not.
func encodeHeld(with *codec.Codec, v any, boxed bool) (*codec.Node, error) {
	switch kept, ok := v.(stored); {
	case v == nil:
		return nil, nil
	case ok:
		return kept.node, nil
	case boxed:
		return Encode(with, v)
	}
	n, err := with.Encode(reflect.ValueOf(v))
	return &n, err
}

// stored is a subtree that waits for its type. It is a journal.Stored.
type stored struct {
	journal.InStorage
	codec *codec.Codec
	node  *codec.Node
	loan  *loan // may be nil
}

func (s stored) Decode(into any) error {
	return s.loan.use(func() error { return s.codec.Decode(s.node, into) })
}

// JSON is asked for only while the case is compared, so before its release.
func (s stored) JSON() string {
	text := jsontext.Value(codec.Marshal(s.node))
	_ = text.Compact() // it is valid
	return string(text)
}

// Ledger returns the calls for journal.Replay.
func (c *Case) Ledger(with *codec.Codec) ([]journal.Saved, error) {
	undecoded := func(n *codec.Node) journal.Stored {
		if n == nil {
			return nil
		}
		return stored{codec: with, node: n, loan: c.loan}
	}
	ledger := make([]journal.Saved, len(c.Calls))
	for i, call := range c.Calls {
		ledger[i] = journal.Saved{Op: call.Op, OpMasked: call.OpMasked, Mode: call.Mode, Parent: call.Parent, Args: undecoded(call.Args), Result: undecoded(call.Result)}
		if call.Error == nil {
			continue
		}
		if err := with.Decode(call.Error, &ledger[i].Err); err != nil {
			return nil, fmt.Errorf("the error of call %s: %w", call.Op, err)
		}
	}
	return ledger, nil
}

// Memory estimates the bytes that the case's values occupy.
func (c *Case) Memory() (size int64) {
	for _, call := range c.Calls {
		size += memoryOf(call.Args) + memoryOf(call.Result) + memoryOf(call.Error)
	}
	return size + memoryOf(c.Input) + memoryOf(c.Setting) + memoryOf(c.InputAfter) + memoryOf(c.Output) + memoryOf(c.Error)
}

func memoryOf(n *codec.Node) int64 {
	if n == nil {
		return 0
	}
	size := int64(codec.NodeSize + len(n.Text))
	for i := range n.Items {
		size += memoryOf(&n.Items[i])
	}
	return size
}
