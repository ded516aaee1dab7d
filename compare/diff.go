package compare

// Difference is one place at which the two sides differ.
type Difference struct {
	Path               Path
	Kind               Kind
	Control, Candidate any    // raw; the absent side of Missing or Extra is nil
	Note               string // the library's words, never user data
	Class              string // value-free text that also enters the fingerprint, such as error types
	Cause              Cause  // if set before Comparison.Add, the default that rules may override
	Fingerprint        string
}

// Finding stands for all differences of one fingerprint and cause.
type Finding struct {
	Fingerprint, Pattern string
	Kind                 Kind
	Class                string
	Cause                Cause
	Count                int
}

// Obstacle is something that could not be compared.
type Obstacle struct {
	Path   Path
	Reason string // names the rule that helps
	Fault  bool   // a rule or method panicked, or a rule is wrong
}

// Usage says how often a rule has changed a verdict or tagged a difference.
type Usage struct {
	Rule string `json:"rule"`
	Hits uint64 `json:"hits"`
}

// Diff is the outcome of a comparison. The zero Diff is equal.
type Diff struct {
	Differences []Difference // capped, with at least one for each finding; real ones first
	Findings    []Finding    // decided on all differences; the leading one first
	Obstacles   []Obstacle
	Total       int // differences before the cap
}

// Equal reports whether everything was compared and nothing differed.
func (d Diff) Equal() bool {
	return d.Total == 0 && len(d.Differences) == 0 && len(d.Findings) == 0 && len(d.Obstacles) == 0
}

// Phantom reports whether there are differences, all of them accepted, and
// everything was compared.
func (d Diff) Phantom() bool { return d.Cause().Phantom() }

// Cause returns the leading cause: that of a real difference, else
// InconclusiveCause if there is an obstacle, else a phantom's. It is zero if
// the sides are equal.
func (d Diff) Cause() Cause {
	for _, f := range d.Findings {
		if !f.Cause.Phantom() {
			return f.Cause
		}
	}
	switch {
	case len(d.Obstacles) > 0:
		return InconclusiveCause
	case len(d.Findings) > 0:
		return d.Findings[0].Cause
	}
	return Cause{}
}
