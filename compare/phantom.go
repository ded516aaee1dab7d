package compare

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	errNoReason        = errors.New("a phantom needs a reason: say why the difference is acceptable")
	fingerprintPattern = regexp.MustCompile(`^[0-9a-f]{12}$`)
)

// Explain puts the selected differences down to a cause of your own, as in
// Explain("🐳", "rounding", At("Lines[*].Price")). They remain real
// differences. The first Explain that applies wins.
func Explain(emoji, name string, where ...Selector) Rule {
	d := &declaration{effect: explains, cause: Cause{Name: strings.TrimSpace(name), Emoji: strings.TrimSpace(emoji)}}
	switch {
	case d.cause.Name == "" || d.cause.Emoji == "":
		d.err = errors.New(`a cause needs an emoji and a name, as in "🐳", "rounding"`)
	case d.cause.Emoji[0] < 0x80 && d.cause.Name[0] >= 0x80:
		d.err = errors.New("the emoji comes first, then the name")
	case slices.ContainsFunc(BuiltinCauses(), func(c Cause) bool { return c.Name == d.cause.Name }):
		d.err = errors.New("a built-in cause has that name: choose another")
	case len(where) == 0:
		d.err = errNowhere
	}
	return declare(d, "Explain", where, strconv.Quote(emoji), strconv.Quote(name))
}

// Phantom accepts the selected differences for a reason. They are still
// reported and counted, but apart from the real ones.
func Phantom(reason string, where ...Selector) Rule {
	d := &declaration{effect: accepts, cause: phantom(reason, time.Time{})}
	switch {
	case !d.cause.Phantom():
		d.err = errNoReason
	case len(where) == 0:
		d.err = errNowhere
	}
	return declare(d, "Phantom", where, strconv.Quote(reason))
}

// PhantomFingerprint accepts the differences that have a fingerprint. That
// could hide a worse bug at the same path, so it must expire.
func PhantomFingerprint(fingerprint, reason string, expires time.Time) Rule {
	one := onePhantom{strings.ToLower(strings.TrimSpace(fingerprint)), strings.TrimSpace(reason), expires}
	d := &declaration{effect: acceptsFingerprints, source: one}
	switch {
	case !fingerprintPattern.MatchString(one.fingerprint):
		d.err = errors.New("a fingerprint is 12 hex digits, as in a Finding")
	case one.reason == "":
		d.err = errNoReason
	case expires.IsZero():
		d.err = errors.New("a phantom declared by fingerprint needs a time at which it expires")
	}
	return declare(d, "PhantomFingerprint", nil, strconv.Quote(fingerprint), strconv.Quote(reason))
}

// PhantomSource is a changing list of accepted fingerprints.
type PhantomSource interface {
	// Phantom returns why a fingerprint is accepted and until when, or zero
	// values. It is asked on the caller's time, from several goroutines, so it
	// should answer from memory.
	Phantom(fingerprint string) (reason string, expires time.Time)
}

// PhantomsFrom is [PhantomFingerprint] for each entry of a source. An entry
// with no reason, or no expiry in the future, accepts nothing.
func PhantomsFrom(source PhantomSource) Rule {
	d := &declaration{effect: acceptsFingerprints, source: source}
	if source == nil {
		d.err = errors.New("the source is nil")
	}
	return declare(d, "PhantomsFrom", nil, "…")
}

type onePhantom struct {
	fingerprint, reason string
	expires             time.Time
}

func (p onePhantom) Phantom(fingerprint string) (string, time.Time) {
	if fingerprint != p.fingerprint {
		return "", time.Time{}
	}
	return p.reason, p.expires
}

func phantom(reason string, expires time.Time) Cause {
	c := PhantomCause
	c.Reason, c.Expires = strings.TrimSpace(reason), expires
	return c
}
