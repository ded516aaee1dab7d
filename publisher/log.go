package publisher

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"go.uber.org/zap/zapcore"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/internal/figure"
)

// sink is what differs between zap and slog.
type sink interface {
	enabled(context.Context, zapcore.Level) bool
	write(context.Context, zapcore.Level, string, fieldList) error
	sync() error
}

// logPublisher decides what is logged, and in which words.
type logPublisher struct {
	sink   sink
	gate   floodGate
	hinted atomic.Bool
}

func levelOf(o Outcome) zapcore.Level {
	switch {
	case o == Match:
		return zapcore.DebugLevel
	case o.Penguin():
		return zapcore.WarnLevel // error level would page somebody, and production is unharmed
	}
	return zapcore.InfoLevel
}

func (p *logPublisher) Publish(ctx context.Context, r Result) error {
	level := levelOf(r.Outcome)
	if !p.sink.enabled(ctx, level) {
		return nil
	}
	if r.Outcome == Match {
		return p.sink.write(ctx, level, printable("✅ "+r.scope().String()+": match"), resultFields(&r))
	}
	findings := noiseAsInconclusive(r.findings())
	by, held := p.gate.admit(&r, findings, time.Now())
	if by < 0 {
		return nil
	}
	fields := resultFields(&r)
	fields.count("held_back", held)
	if r.Masked && !p.hinted.Swap(true) {
		fields.text("hint", revealHint(&r))
	}
	// zap samples by message, so it names the finding that earned the line.
	message := headline(r.scope(), r.Outcome, findings[0])
	if by > 0 {
		message += ", also " + findings[by].String() + bracketed(findings[by].Fingerprint)
	}
	return p.sink.write(ctx, level, printable(message), fields)
}

// Flush logs how many results were held back, and syncs the logger.
func (p *logPublisher) Flush(ctx context.Context) (err error) {
	for _, h := range p.gate.drain() {
		var fields fieldList
		fields.text("experiment", h.scope.experiment)
		fields.text("candidate", h.scope.candidate)
		fields.text("outcome", h.outcome.String())
		fields.text("cause", h.finding.Cause.Name)
		fields.text("fingerprint", h.finding.Fingerprint)
		fields.count("held_back", h.count)
		message := fmt.Sprintf("%s: %s more not logged", headline(h.scope, h.outcome, h.finding), figure.Grouped(uint64(h.count)))
		err = cmp.Or(err, p.sink.write(ctx, levelOf(h.outcome), printable(message), fields))
	}
	return cmp.Or(err, p.sink.sync())
}

// noiseAsInconclusive gives noise its own emoji and its own allowance of lines,
// so that it never crowds out a real difference at the same path.
func noiseAsInconclusive(findings []Finding) []Finding {
	if !slices.ContainsFunc(findings, func(f Finding) bool { return f.Noise != "" }) {
		return findings
	}
	findings = slices.Clone(findings)
	for i := range findings {
		if f := &findings[i]; f.Noise != "" {
			f.Cause, f.Class = compare.InconclusiveCause, "noise"
		}
	}
	return findings
}

func headline(s scope, o Outcome, f Finding) string {
	title := f.title()
	if o == Mismatch || o == Phantom && f.Cause.Name != o.String() {
		title = o.String() + ", " + title
	}
	return f.emoji() + " " + s.String() + ": " + title + bracketed(f.Fingerprint)
}

func bracketed(fingerprint string) string {
	if fingerprint == "" {
		return ""
	}
	return " [" + fingerprint + "]"
}

// revealHint names the narrowest path that is known to be masked.
func revealHint(r *Result) string {
	return fmt.Sprintf("values are masked; to see them, add experiment.WithMasking(mask.Reveal(%q))", maskedPattern(r))
}

func maskedPattern(r *Result) string {
	for _, d := range r.Differences {
		for _, f := range r.Findings {
			if d.Masked && f.Fingerprint == d.Fingerprint {
				return cmp.Or(f.Pattern, ".")
			}
		}
	}
	return "(input)"
}
