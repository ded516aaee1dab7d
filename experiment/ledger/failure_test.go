package ledger_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/experiment/ledger/internal/ledgertest"
	"github.com/penguin/penguin/publisher"
)

type side = func(context.Context) (any, error)

func runSides(t *testing.T, s experiment.Sandbox, control, candidate side, rules ...compare.Rule) publisher.Result {
	t.Helper()
	e, finish := ledgertest.New(t, experiment.WithSandbox(s), experiment.WithRules(compare.Rules(rules...)))
	_, _ = experiment.Run(t.Context(), control, candidate, experiment.Using(e))
	return finish()[0]
}

func ending(calls string, err error) side {
	return func(ctx context.Context) (any, error) { return new(world).script(calls)(ctx), err }
}

func TestCallsThatFollowFromAnErrorAreNoFindings(t *testing.T) {
	const whole, onlyError = "Begin Put:a Put:b Put:c Commit", "error (error) ×1"
	failed, other := errors.New("no stock"), errors.New("no price")
	for name, c := range map[string]struct {
		control, candidate side
		want               string
	}{
		"the candidate gives up at once": {ending(whole, nil), ending("Begin Rollback", failed), onlyError},
		"or half way":                    {ending(whole, nil), ending("Begin Put:a Rollback", failed), onlyError},
		"the control gives up":           {ending("Begin Rollback", failed), ending(whole, nil), onlyError},
		"both, at different places":      {ending("Begin Put:a Rollback", other), ending("Begin Rollback", failed), onlyError},
		"an earlier call is another bug": {ending(whole, nil), ending("Begin Put:b Rollback", failed), onlyError + ", missing (calls).Put[*] ×1"},
		"so are other arguments":         {ending("Begin get:a Put:a Commit", nil), ending("Begin get:x Rollback", failed), onlyError + ", value (calls).get[*].SKU ×1"},
		"and an extra write":             {ending(whole, nil), ending("Begin Send Rollback", failed), onlyError + ", extra (calls).Send[*] ×1"},
		"equal errors explain nothing":   {ending("Begin Rollback", failed), ending("Begin", failed), "missing (calls).Rollback[*] ×1"},
		"a rollback is no batch":         {ending(whole, nil), ending("Begin Rollback", nil), "extra (calls).Rollback[*] ×1, missing (calls).Commit[*] ×1, missing (calls).Put[*] ×3"},
		"nor is a call beside the rest":  {ending("Put:a Put:b Put:c", nil), ending("Put:a Send", nil), "extra (calls).Send[*] ×1, missing (calls).Put[*] ×2"},
	} {
		t.Run(name, func(t *testing.T) {
			r := runSides(t, ledger.Ordered(), c.control, c.candidate)
			if got := ledgertest.Findings(r); r.Outcome != publisher.Mismatch || got != c.want {
				t.Errorf("got %v: %s\nwant %s", r.Outcome, got, c.want)
			}
			if !slices.ContainsFunc(r.Differences, func(d publisher.Difference) bool { return d.Cause == compare.CallsCause }) {
				t.Error("the calls are not shown")
			}
		})
	}
	control, candidate := ending(whole, nil), ending("Put:c Begin Rollback", failed)
	if got := ledgertest.Findings(runSides(t, ledger.Unordered(), control, candidate)); got != onlyError {
		t.Errorf("unordered: %s", got)
	}
	for _, rule := range []compare.Rule{compare.Ignore(compare.At("(error)")), compare.Phantom("stricter", compare.At("(error)"))} {
		ledgertest.Want(t, runSides(t, ledger.Unordered(), control, candidate, rule), publisher.Mismatch, "missing (calls).Commit")
	}
}

func TestAFailureThatAWithheldWriteCausedLeadsWithTheWrite(t *testing.T) {
	type receipt struct{ ID int }
	charge := func(op string, amount int, refusal error, then func(*receipt) error) side {
		return func(ctx context.Context) (any, error) {
			r, err := ledger.Write(ctx, op, amount, func(context.Context) (*receipt, error) { return &receipt{7}, refusal })
			if err == nil {
				err = then(r)
			}
			if err != nil {
				return nil, err
			}
			return ending("Send", nil)(ctx)
		}
	}
	use := func(r *receipt) error { _ = fmt.Sprint(r.ID); return nil }
	trust := func(*receipt) error { return nil }
	check := func(r *receipt) error {
		if r == nil {
			return errors.New("no receipt")
		}
		return nil
	}
	control, declined := charge("charge", 5, nil, use), errors.New("declined")
	plain := runSides(t, ledger.Ordered(), control, charge("charge", 6, nil, trust))
	for name, sides := range map[string][2]side{
		"a panic":                   {control, charge("charge", 6, nil, use)},
		"an error":                  {control, charge("charge", 6, nil, check)},
		"only the real write fails": {charge("charge", 5, declined, trust), charge("charge", 6, nil, trust)},
	} {
		r := runSides(t, ledger.Ordered(), sides[0], sides[1])
		if r.Outcome != publisher.Mismatch || len(r.Findings) != 1 || r.Fingerprint != plain.Fingerprint || r.Differences[0].Cause != compare.CallsCause {
			t.Errorf("%s: got %v: %s", name, r.Outcome, ledgertest.Findings(r))
		}
		if (name == "a panic") != (r.Stack != "") {
			t.Errorf("%s: the stack is %q", name, r.Stack)
		}
	}

	accepted := compare.Phantom("new", compare.At("(calls).charge"))
	ledgertest.Want(t, runSides(t, ledger.Ordered(), control, charge("charge", 6, nil, use), accepted), publisher.Panic)
	ledgertest.Want(t, runSides(t, ledger.Ordered(), control, charge("charge", 6, nil, func(*receipt) error { panic("own") })), publisher.Mismatch)
	ledgertest.Want(t, runSides(t, ledger.Ordered(), control, charge("charge", 5, nil, func(*receipt) error { return use(nil) })), publisher.Panic)
	cleanUp := runSides(t, ledger.Ordered(), control, charge("refund", 5, nil, func(*receipt) error { return declined }))
	if cleanUp.Cause != compare.ErrorCause {
		t.Errorf("a write that may be the cleaning up leads: %s", ledgertest.Findings(cleanUp))
	}
}

func TestAFindingAboutCallsSaysItsKind(t *testing.T) {
	for candidate, want := range map[string]string{
		"": "missing at (calls).Put[*]", "Put:a Send": "extra at (calls).Send[*]",
		"Put:b Put:c": "fan-out at (calls).Put[*]", "Put:b": "other arguments at (calls).Put[*].SKU",
	} {
		if got := runScripts(t, ledger.Ordered(), "Put:a", candidate).Findings[0].String(); got != "📒 "+want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
