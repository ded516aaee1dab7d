package httpdiff

import "github.com/penguin/penguin/compare"

// ReportFormat is the version of a Report's JSON.
const ReportFormat = 1

// A Verdict sums up a Report. Trouble outranks a difference.
type Verdict string

// The verdicts.
const (
	Same      Verdict = "same"
	Partial   Verdict = "partial" // all that was sent is the same, but some requests were held back
	Saved     Verdict = "recorded"
	Different Verdict = "different"
	Trouble   Verdict = "trouble"
)

// A Report says what a Run found. Its text is raw but for credentials.
type Report struct {
	Format  int     `json:"format"`
	Verdict Verdict `json:"verdict"`
	Counts
	Causes   []Cause `json:"causes"` // the most common first
	Troubles []Group `json:"troubles"`
	HeldBack []Group `json:"held_back"`
	Routes   []Route `json:"routes"`
}

// Counts has each request once.
type Counts struct {
	Same      int `json:"same"`
	Different int `json:"different"`
	Trouble   int `json:"trouble"`
	Held      int `json:"held"`
	Saved     int `json:"recorded,omitempty"`
}

// Total returns the number of requests.
func (c Counts) Total() int { return c.Same + c.Different + c.Trouble + c.Held + c.Saved }

// A Request is one from the list, as it is shown.
type Request struct {
	Method string `json:"method"`
	Target string `json:"target"`
	Place  string `json:"place,omitempty"` // file:line
}

// A Cause is one way in which responses differed.
type Cause struct {
	Fingerprint string        `json:"fingerprint"`
	Cause       compare.Cause `json:"cause"`
	Kind        compare.Kind  `json:"kind"`
	Pattern     string        `json:"pattern"`
	Example     Example       `json:"example"` // from the first request
	Requests    []Request     `json:"requests"`
}

// An Example is one difference. The side that lacks the value is empty.
type Example struct {
	Path      string `json:"path"`
	Note      string `json:"note,omitempty"`
	Control   string `json:"control"`
	Candidate string `json:"candidate"`
}

// A Group is the requests that were not verified for one reason.
type Group struct {
	Reason   string    `json:"reason"`
	Requests []Request `json:"requests"`
}

// A Route is what was covered of one method and path pattern.
type Route struct {
	Method   string      `json:"method"`
	Pattern  string      `json:"pattern"`
	Statuses map[int]int `json:"statuses"` // the control's, for the requests that were compared
	Counts
}
