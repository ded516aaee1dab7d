package publisher

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// fieldList takes only strings, numbers and the types below, so no encoder
// ever calls a method of the user's.
type fieldList []zap.Field

func (l *fieldList) add(f zap.Field) { *l = append(*l, f) }

func (l *fieldList) text(key, value string) {
	if value != "" {
		l.add(zap.String(key, printable(value)))
	}
}

func (l *fieldList) count(key string, n int) {
	if n > 0 {
		l.add(zap.Int(key, n))
	}
}

func resultFields(r *Result) fieldList {
	l := make(fieldList, 0, 16)
	l.text("experiment", r.Experiment)
	l.text("candidate", r.Candidate)
	l.text("version", r.Version)
	l.text("outcome", r.Outcome.String())
	l.text("cause", r.Cause.Name)
	l.text("fingerprint", r.Fingerprint)
	l.text("key", r.Key)
	l.text("window", r.Window)
	if len(r.Labels) > 0 {
		l.add(zap.Object("labels", labelMap(r.Labels)))
	}
	l.add(zap.Duration("control_time", r.ControlDuration))
	l.add(zap.Duration("candidate_time", r.CandidateDuration))
	if len(r.Findings) > 0 {
		l.add(zap.Array("findings", findingList(r.Findings)))
	}
	if len(r.Differences) > 0 {
		l.add(zap.Array("differences", differenceList(r.Differences)))
	}
	l.count("more_differences", r.Total-len(r.Differences))
	l.text("reason", r.Reason)
	l.text("accepted", r.Cause.Reason)
	l.text("noise", noiseRules(r.Findings))
	l.text("input", r.Input)
	if r.Stack != "" {
		l.add(zap.String("stack", printableLines(r.Stack)))
	}
	return l
}

func noiseRules(findings []Finding) string {
	var rules []string
	for _, f := range findings {
		if f.Noise != "" && !slices.Contains(rules, f.Noise) {
			rules = append(rules, f.Noise)
		}
	}
	return strings.Join(rules, ", ")
}

func printableLines(text string) string {
	lines := strings.Split(strings.ReplaceAll(strings.TrimRight(text, "\n"), "\t", "    "), "\n")
	for i := range lines {
		lines[i] = printable(lines[i])
	}
	return strings.Join(lines, "\n")
}

type labelMap map[string]string

func (m labelMap) sorted() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, name := range slices.Sorted(maps.Keys(m)) {
			if !yield(printable(name), printable(m[name])) {
				return
			}
		}
	}
}

func (m labelMap) MarshalLogObject(enc zapcore.ObjectEncoder) error {
	for name, value := range m.sorted() {
		enc.AddString(name, value)
	}
	return nil
}

func (l fieldList) MarshalLogObject(enc zapcore.ObjectEncoder) error {
	for _, f := range l {
		f.AddTo(enc)
	}
	return nil
}

type findingList []Finding

func (list findingList) MarshalLogArray(enc zapcore.ArrayEncoder) error {
	return appendObjects(enc, list, func(l *fieldList, f Finding) {
		l.text("fingerprint", f.Fingerprint)
		l.text("pattern", f.Pattern)
		l.text("kind", string(f.Kind))
		l.text("class", f.Class)
		l.text("cause", f.Cause.Name)
		l.text("accepted", f.Cause.Reason)
		l.count("count", f.Count)
	})
}

type differenceList []Difference

func (list differenceList) MarshalLogArray(enc zapcore.ArrayEncoder) error {
	return appendObjects(enc, list, func(l *fieldList, d Difference) {
		l.text("path", d.Path)
		l.text("kind", string(d.Kind))
		l.text("control", d.Control)
		l.text("candidate", d.Candidate)
		l.text("note", d.Note)
		l.text("fingerprint", d.Fingerprint)
	})
}

func appendObjects[T any](enc zapcore.ArrayEncoder, items []T, fill func(*fieldList, T)) error {
	for _, item := range items {
		l := make(fieldList, 0, 7)
		fill(&l, item)
		if err := enc.AppendObject(l); err != nil {
			return err
		}
	}
	return nil
}
