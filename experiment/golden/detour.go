package golden

import (
	"fmt"
	"net/http"
	"reflect"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/casefile"
	"github.com/penguin/penguin/internal/codec"
	"github.com/penguin/penguin/internal/exchange"
)

// checkDetour refuses to store a run that masking seems to have sent to other code than
// the captured call reached. want and got are their statuses, and changes is the rest of the answer.
func checkDetour(captured, learnt *casefile.Case, want, got string, changes compare.Diff) error {
	const echoAdvice = "reveal it, or the text that repeats it, and capture again"
	renamed := captured.Renamed()
	before, after, allText := changedTexts(changes)
	sameAnswer := func() bool { return allText && renamed.Restores(before, after) }
	var cause, advice string
	switch {
	case want != got:
		cause = fmt.Sprintf("the captured call gave %s and its masked replay gives %s", want, got)
		advice = "reveal the field that decides and capture again, give the test what the code needs (a stubbed check, a context value)"
	case renamed.Key && (!sameAnswer() || !renamed.Restores(callTexts(captured), callTexts(learnt))):
		cause, advice = "masking renamed a key of the input and the replay gives another answer or makes other calls", echoAdvice
	case renamed.Path && (renamed.Lost(before, after) || got == httpStatus(http.StatusNotFound) && !sameAnswer()):
		cause, advice = "masking changed the path or host and the replay gives another answer, perhaps the router's", echoAdvice
	default:
		return nil
	}
	return fmt.Errorf("the case was not rewritten, because %s, so it may test other code: "+
		"take its baseline on the old code, %s, remove the case, or use golden.AllowStatusChange", cause, advice)
}

// changedTexts returns the two sides of each real difference, and whether all of them are text or numbers.
func changedTexts(changes compare.Diff) (before, after []string, allText bool) {
	allText = true
	for _, d := range changes.Differences {
		if d.Cause.Phantom() || d.Kind == exchange.JSONSpelling || d.Kind == compare.Reordered {
			continue
		}
		a, aIsText := textOf(d.Control)
		b, bIsText := textOf(d.Candidate)
		inList := len(d.Path) > 0 && d.Path[len(d.Path)-1].Kind == compare.IndexStep
		switch {
		case inList && d.Kind == compare.Missing:
			before, allText = append(before, a), allText && aIsText
		case inList && d.Kind == compare.Extra:
			after, allText = append(after, b), allText && bIsText
		default:
			before, after = append(before, a), append(after, b)
			allText = allText && aIsText && bIsText && a != b // equal texts differ in type or nil-ness
		}
	}
	return before, after, allText
}

func textOf(value any) (text string, ok bool) {
	if err, ok := value.(error); ok {
		return fmt.Sprint(err), true // Error would panic on a nil pointer
	}
	switch v := reflect.ValueOf(value); {
	case v.Kind() == reflect.String:
		return v.String(), true
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return string(v.Bytes()), true
	case v.IsValid() && v.Kind() <= reflect.Float64:
		return fmt.Sprintf("is%#v", value), true // one word that is no pseudonym, so it may move but not change
	}
	return "", false
}

// callTexts returns the operations of a case, and the names and values in their arguments.
func callTexts(c *casefile.Case) (texts []string) {
	var add func(n *codec.Node)
	add = func(n *codec.Node) {
		texts = append(texts, n.Name, n.Text)
		for i := range n.Items {
			add(&n.Items[i])
		}
	}
	for _, call := range c.AsStored().Calls {
		if texts = append(texts, call.Op); call.Args != nil {
			add(call.Args)
		}
	}
	return texts
}
