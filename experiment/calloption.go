package experiment

// A CallOption is a setting for one call of [Run]. It is a plain value, so a
// call that is not sampled allocates nothing for it.
type CallOption struct {
	kind       callOptionKind
	experiment *Experiment
	name       string
	value      string
	input      any
}

type callOptionKind uint8

const (
	noOption callOptionKind = iota
	usingOption
	keyOption
	labelOption
	inputOption
	declineOption
)

// Using runs the call in e instead of the default experiment. If e is nil,
// only the control runs.
func Using(e *Experiment) CallOption { return CallOption{kind: usingOption, experiment: e} }

// Key says whose call this is, such as a tenant's. Sticky samplers decide by
// it and results carry it.
func Key(key string) CallOption { return CallOption{kind: keyOption, value: key} }

// Label adds a label to the call's result.
func Label(name, value string) CallOption {
	return CallOption{kind: labelOption, name: name, value: value}
}

// Input describes what the two closures work on. It is shown, masked, with a
// penguin, and given to the experiment's hooks and phantoms. It does not keep
// the closures apart: for that, use [Wrap].
func Input(v any) CallOption { return CallOption{kind: inputOption, input: v} }

// If skips the candidate unless condition holds.
func If(condition bool) CallOption {
	if condition {
		return CallOption{}
	}
	return CallOption{kind: declineOption}
}

// lastOption returns the option of the given kind that counts, or nil.
func lastOption(opts []CallOption, kind callOptionKind) *CallOption {
	for i := len(opts) - 1; i >= 0; i-- {
		if opts[i].kind == kind {
			return &opts[i]
		}
	}
	return nil
}

func describedInput(opts []CallOption) any {
	if opt := lastOption(opts, inputOption); opt != nil {
		return opt.input
	}
	return nil
}
