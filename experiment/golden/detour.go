package golden

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/casefile"
	"github.com/penguin/penguin/internal/pseudonym"
)

// checkDetour refuses to store a run that masking seems to have sent to other code than
// the captured call reached. want and got are their statuses, and changes is the rest.
func checkDetour(c *casefile.Case, want, got string, changes compare.Diff) error {
	const echoAdvice = "reveal the text in which the same word stands and capture again"
	var cause, advice string
	switch renamed := c.Renamed(); {
	case want != got:
		cause = fmt.Sprintf("the captured call gave %s and its masked replay gives %s", want, got)
		advice = "reveal the field that decides and capture again, give the test what the code needs (a stubbed check, a context value)"
	case renamed.Key && !onlyWording(renamed, changes):
		cause, advice = "masking renamed a key of the input and the replay gives another answer", echoAdvice
	case renamed.Path && got == httpStatus(http.StatusNotFound) && !onlyWording(renamed, changes):
		cause, advice = "masking changed the path and the replay gives another 404, perhaps the router's", echoAdvice
	default:
		return nil
	}
	return fmt.Errorf("the case was not rewritten, because %s, so it may test other code: "+
		"take its baseline on the old code, %s, remove the case, or use golden.AllowStatusChange", cause, advice)
}

// onlyWording reports whether all changes are the code's own words coming back.
func onlyWording(renamed *pseudonym.Renamed, changes compare.Diff) bool {
	return changes.Total <= len(changes.Differences) && !slices.ContainsFunc(changes.Differences, func(d compare.Difference) bool {
		return !d.Cause.Phantom() && !renamed.Restores(fmt.Sprintf("%s", d.Control), fmt.Sprintf("%s", d.Candidate))
	})
}
