package journal

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/failure"
	"github.com/penguin/penguin/internal/render"
)

// Blank notes that a candidate's write had no twin, and was answered with an
// error or with a zero value where the code expects a real one.
func (e *Entry) Blank() {
	e.update(0, func(e *Entry) { e.blank = true })
}

// Stale notes that a candidate's read cannot be answered as if its writes had
// been made. The run is then inconclusive for that reason, unless those writes
// already differed from the control's.
func (j *Journal) Stale(reason string) {
	f := j.follower
	if f == nil {
		j.Spoil(reason)
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if f.stale == "" && !j.sealed {
		f.stale, f.staleFrom = reason, len(j.entries)
	}
}

// isStep reports whether e's operation ends in one of the words, as sql_rollback does.
func (e *Entry) isStep(words ...string) bool {
	last := e.Op[strings.LastIndexAny(e.Op, "_-.:/ ")+1:]
	return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(last, word) })
}

// A reach is how far the sides kept together, in one side's list.
type reach struct {
	last              int // the index of its last call with a twin
	failed, otherFell bool
}

// follows reports whether a call without a twin is the aftermath of a failure:
// this side's rollback, or a call that the other side did not get to.
func (r reach) follows(e *Entry) bool {
	return r.failed && e.isStep("rollback") || r.otherFell && e.Index > r.last
}

func (r reach) class(e *Entry) string {
	if r.follows(e) {
		return failure.Aftermath
	}
	return ""
}

func (a *alignment) measureReach() {
	if a.failed == nil {
		return
	}
	a.control = reach{-1, a.failed.Control, a.failed.Candidate}
	a.candidate = reach{-1, a.failed.Candidate, a.failed.Control}
	if a.order.Any {
		return
	}
	for _, p := range a.pairs {
		if !p.control.isStep("rollback") {
			a.control.last = max(a.control.last, p.control.Index)
			a.candidate.last = max(a.candidate.last, p.candidate.Index)
		}
	}
}

// judge says why the differences found, if any, settle nothing.
func (a *alignment) judge(candidate []*Entry) error {
	if a.f.stale == "" && len(a.strays) == 0 {
		return nil
	}
	findings := a.c.Diff().Findings
	isReal := func(calls ...*Entry) bool {
		return slices.ContainsFunc(findings, func(f compare.Finding) bool {
			return !f.Cause.Phantom() && f.Class != failure.Aftermath && isAbout(f, calls)
		})
	}
	if a.f.stale != "" && !isReal(a.parting(candidate[:a.f.staleFrom])...) {
		return errors.New(a.f.stale)
	}
	if len(a.strays) == 0 {
		return nil
	}
	if !slices.ContainsFunc(findings, func(f compare.Finding) bool { return !f.Cause.Phantom() || isAbout(f, a.strays) }) {
		return fmt.Errorf(`the candidate's write %s has no twin in the control, so it got no real answer and rules cannot make it a match: tag arguments that may differ ledger:"volatile"`, a.strays[0].Op)
	}
	if a.failed == nil {
		return nil
	}
	suspects, certain := a.suspects()
	if a.failed.Provoked = isReal(suspects...); certain && !a.failed.Provoked {
		return fmt.Errorf("the candidate failed because its write %s has no twin in the control, and so no answer", suspects[0].Op)
	}
	return nil
}

// isAbout reports whether f stands at, or names, the operation of one of calls.
func isAbout(f compare.Finding, calls []*Entry) bool {
	var previous string
	return slices.ContainsFunc(calls, func(e *Entry) bool {
		if e.Op == previous {
			return false
		}
		previous = e.Op
		return f.Class == e.Op || strings.HasPrefix(f.Pattern, callsPart.Field(e.Op).Pattern()+"[")
	})
}

// parting returns the writes at which a candidate's first calls leave the control's.
func (a *alignment) parting(candidate []*Entry) (writes []*Entry) {
	control := a.f.control.Entries()
	for _, e := range candidate {
		if e.Mode != Write || !a.counts(e) {
			continue
		}
		if e.twin == nil {
			writes = append(writes, e)
		} else if !a.order.Any {
			for ; len(control) > 0 && control[0].Index <= e.twin.Index; control = control[1:] {
				if skipped := control[0]; skipped != e.twin && skipped.Mode == Write && !a.f.covered(skipped) {
					writes = append(writes, skipped, e)
				}
			}
		}
	}
	return writes
}

// suspects returns the candidate's writes whose made-up answers explain why the
// sides failed differently. A write that merely came before an error does not:
// it may be the cleaning up.
func (a *alignment) suspects() (writes []*Entry, certain bool) {
	_, crashed := a.failed.Panic.(runtime.Error)
	certain = quotesWithheld(a.failed.Err) || quotesWithheld(a.failed.Panic)
	for _, e := range a.strays {
		if e.blank && (crashed || certain) {
			writes = append(writes, e)
		}
	}
	for _, p := range a.altered {
		if p.candidate.blank && a.failed.Candidate || p.control.Err != nil && a.failed.Control && !a.failed.Candidate {
			writes = append(writes, p.candidate)
		}
	}
	return writes, certain && len(writes) > 0
}

// quotesWithheld goes by the text, which outlives wrapping with %v.
func quotesWithheld(v any) bool {
	err, ok := v.(error)
	if !ok {
		return false
	}
	text, _ := render.ErrorText(err)
	return strings.Contains(text, ErrWithheld.Error())
}
