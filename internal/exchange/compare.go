package exchange

import (
	"fmt"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/penguin/penguin/compare"
)

// The kinds of difference that only responses have.
const (
	StatusDiffers compare.Kind = "status"
	JSONSpelling  compare.Kind = "json-spelling" // the same JSON in other bytes
)

// The roots of the paths in a response.
var (
	statusPath  = compare.Path{}.Field("Status")
	headerPath  = compare.Path{}.Field("Header")
	bodyPath    = compare.Path{}.Field("Body")
	trailerPath = compare.Path{}.Field("Trailer")
	interimPath = compare.Path{}.Field("Interim")
)

// Compare adds to c every way in which a client could tell two responses apart.
// The differences share no mutable memory with the responses.
func Compare(c *compare.Comparison, control, candidate *Response) {
	switch {
	case control.Failure != "":
		c.Obstruct(nil, "the control gave no response: "+control.Failure)
		return
	case control.Hijacked || candidate.Hijacked:
		c.Obstruct(nil, "a connection was taken over, so what was sent on it is unknown")
		return
	case candidate.Failure != "":
		c.Add(compare.Difference{
			Path: compare.Part("error"), Kind: compare.ErrorDiffers, Candidate: candidate.Failure,
			Note: "the candidate gave no response", Class: candidate.Failure,
		})
		return
	}
	compareStatus(c, statusPath, control.Status, candidate.Status)
	compareHeaders(c, headerPath, control.Header, candidate.Header)
	compareInterim(c, control.Interim, candidate.Interim)
	compareBodies(c, control, candidate)
	if !control.TooLarge && !candidate.TooLarge && !control.CutOff && !candidate.CutOff {
		compareHeaders(c, trailerPath, control.Trailer, candidate.Trailer)
	} else if !c.Ignores(trailerPath) && c.Ignores(bodyPath) {
		c.Obstruct(trailerPath, "a response was not read to its end")
	}
}

func compareStatus(c *compare.Comparison, at compare.Path, control, candidate int) {
	if control != candidate {
		c.Add(compare.Difference{Path: at, Kind: StatusDiffers, Control: control, Candidate: candidate, Class: fmt.Sprintf("%d → %d", control, candidate)})
	}
}

func compareInterim(c *compare.Comparison, control, candidate []Interim) {
	for i := range max(len(control), len(candidate)) {
		switch at := interimPath.Index(i); {
		case i >= len(candidate):
			c.Add(compare.Difference{Path: at, Kind: compare.Missing, Control: control[i].Status})
		case i >= len(control):
			c.Add(compare.Difference{Path: at, Kind: compare.Extra, Candidate: candidate[i].Status})
		default:
			compareStatus(c, at.Field("Status"), control[i].Status, candidate[i].Status)
			compareHeaders(c, at.Field("Header"), control[i].Header, candidate[i].Header)
		}
	}
}

func compareHeaders(c *compare.Comparison, at compare.Path, control, candidate http.Header) {
	if maps.EqualFunc(control, candidate, slices.Equal) {
		return
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(control)), maps.Keys(candidate))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		a, b := control[name], candidate[name]
		switch at := at.Key(name); {
		case slices.Equal(a, b):
		case name == "Content-Length" && (a == nil || b == nil): // whether HEAD has one is a matter of framing
		case name == "Set-Cookie":
			compareCookies(c, at, a, b)
		case len(b) == 0:
			c.Add(compare.Difference{Path: at, Kind: compare.Missing, Control: shownValues(a)})
		case len(a) == 0:
			c.Add(compare.Difference{Path: at, Kind: compare.Extra, Candidate: shownValues(b)})
		default:
			compareValues(c, at, name, a, b)
		}
	}
}

func shownValues(values []string) any {
	if len(values) == 1 {
		return values[0]
	}
	return slices.Clone(values)
}

func compareValues(c *compare.Comparison, at compare.Path, name string, control, candidate []string) {
	d := compare.Difference{Path: at, Kind: compare.Changed, Control: shownValues(control), Candidate: shownValues(candidate)}
	a, b := elements(control), elements(candidate)
	single := len(control) == 1 && len(candidate) == 1
	switch {
	case single && name == "Content-Type":
		d.Class, d.Note = mediaTypeChange(control[0], candidate[0])
	case len(control) != len(candidate) && slices.Equal(a, b):
		d.Class, d.Note = "lines", "the same values on a different number of lines"
	case !slices.Equal(a, b) && slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b))):
		d.Kind, d.Note = compare.Reordered, "the same values in another order"
	case single:
		if d.Class, d.Note = textChange(control[0], candidate[0]); d.Class == "" {
			compare.AddValues(c, at, &control[0], &candidate[0]) // so that Normalize and EqualFunc apply
			return
		}
	}
	c.Add(d)
}

func mediaTypeChange(control, candidate string) (class, note string) {
	typeA, a, errA := mime.ParseMediaType(control)
	typeB, b, errB := mime.ParseMediaType(candidate)
	if errA != nil || errB != nil || typeA != typeB {
		return "", ""
	}
	sameCharset := strings.EqualFold(a["charset"], b["charset"])
	delete(a, "charset")
	delete(b, "charset")
	switch {
	case !maps.Equal(a, b):
		return "parameters", "the same media type with other parameters"
	case !sameCharset:
		return "charset", "the same media type, but for its charset"
	}
	return "spelling", "the same Content-Type in another spelling"
}

// textChange names a difference that is hard to see. Classes enter
// fingerprints, so unlike notes they must not be reworded.
func textChange(control, candidate string) (class, note string) {
	switch {
	case strings.TrimRight(control, "\r\n") == strings.TrimRight(candidate, "\r\n"):
		return "newline", newlineNote(len(control), len(candidate))
	case control == "":
		return "empty control", "empty in the control"
	case candidate == "":
		return "empty candidate", "empty in the candidate"
	case strings.ReplaceAll(control, "\r\n", "\n") == strings.ReplaceAll(candidate, "\r\n", "\n"):
		return "line endings", "line endings"
	case withoutSpace.Replace(control) == withoutSpace.Replace(candidate):
		return "whitespace", "whitespace only"
	case strings.EqualFold(control, candidate):
		return "case", "letter case only"
	}
	return "", ""
}

var withoutSpace = strings.NewReplacer(" ", "", "\t", "", "\r", "", "\n", "")

func newlineNote(controlLength, candidateLength int) string {
	if controlLength > candidateLength {
		return "trailing newline missing"
	}
	return "trailing newline added"
}
