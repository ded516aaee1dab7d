package golden

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/casefile"
	"github.com/penguin/penguin/internal/codec"
)

// Replay runs fn on each case in dir, one at a time, and compares its output,
// its error, what it did to its input and its calls with the case's. Calls
// through the ledger are answered from the file and never really made. A panic
// or a hang fails only its own case.
//
// The error is for trouble other than fn's: a bad option, a folder that is
// missing or empty, or files that cannot be read, in which case the Report has
// the others. See [Report.OK] for the verdict.
func Replay[In, Out any](ctx context.Context, dir string, fn func(context.Context, In) (Out, error), opts ...ReplayOption) (Report, error) {
	return replayFolder(ctx, dir, functionSubject(fn), opts)
}

var inputPart = compare.Part("input")

func functionSubject[In, Out any](fn func(context.Context, In) (Out, error)) subject {
	return subject{
		kind: casefile.Function, missing: fn == nil,
		validate: func(rules compare.Rule) error {
			return errors.Join(compare.Validate[Out](rules, nil), compare.Validate[In](rules, inputPart))
		},
		load: func(c *casefile.Case, with *codec.Codec) (run, error) {
			r := &functionRun[In, Out]{fn: fn}
			return r, r.load(c, with)
		},
	}
}

type functionRun[In, Out any] struct {
	fn        func(context.Context, In) (Out, error)
	want, got outcome[In, Out]
}

type outcome[In, Out any] struct {
	in  In // as the call leaves it
	out Out
	err error
}

func (r *functionRun[In, Out]) load(c *casefile.Case, with *codec.Codec) error {
	if err := with.Decode(c.Input, &r.got.in); err != nil {
		return fmt.Errorf("the input does not fit the function: %w", err)
	}
	if err := with.Decode(cmp.Or(c.InputAfter, c.Input), &r.want.in); err != nil {
		return outputMisfit{fmt.Errorf("input_after does not fit the function: %w", err)}
	}
	if err := with.Decode(c.Error, &r.want.err); err != nil {
		return fmt.Errorf("the error cannot be read: %w", err)
	}
	if err := with.Decode(c.Output, &r.want.out); err != nil {
		return outputMisfit{fmt.Errorf("the output does not fit the function: %w", err)}
	}
	return nil
}

func (r *functionRun[In, Out]) call(ctx context.Context) error {
	r.got.out, r.got.err = r.fn(ctx, r.got.in)
	return nil
}

func (r *functionRun[In, Out]) compare(c *compare.Comparison) {
	c.AddErrors(r.want.err, r.got.err)
	compare.AddValues(c, nil, &r.want.out, &r.got.out)
	compare.AddValues(c, inputPart, &r.want.in, &r.got.in)
}

func (r *functionRun[In, Out]) statuses() (want, got string) { return r.want.status(), r.got.status() }

func (o *outcome[In, Out]) status() string {
	if o.err != nil {
		return "an error"
	}
	return "no error"
}

func (r *functionRun[In, Out]) store(c *casefile.Case, with *codec.Codec) error {
	var before In
	var problems [4]error
	problems[0], c.InputAfter = with.Decode(c.Input, &before), nil
	if !compare.Values(before, r.got.in).Equal() {
		c.InputAfter, problems[1] = casefile.Encode(with, r.got.in)
	}
	c.Output, problems[2] = casefile.Encode(with, r.got.out)
	c.Error, problems[3] = casefile.EncodeError(with, r.got.err)
	return errors.Join(problems[:]...)
}
