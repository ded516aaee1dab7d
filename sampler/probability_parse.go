package sampler

import (
	"errors"
	"fmt"
	"math/big"
	"strings"
)

const maxProbabilityBytes = 100

// ParseProbability reads a decimal (0.001, 1e-3), a percentage (0.1%) or a
// ratio (1/1000, 1 in 1,000). Text with two readings, such as 5 or 1/1.000, is
// an error that gives both.
func ParseProbability(text string) (float64, error) {
	if len(text) > maxProbabilityBytes {
		return 0, parseError("probability", text, fmt.Errorf("longer than the limit of %d bytes", maxProbabilityBytes))
	}
	p, err := readProbability(strings.ToLower(tidy(text)))
	if err == nil && p.Cmp(big.NewRat(1, 1)) > 0 {
		err = errors.New("more than 100%; a probability is from 0 to 1")
	}
	if err != nil {
		return 0, parseError("probability", text, err)
	}
	f, _ := p.Float64() // rounded once, so that 0.1% is exactly 0.001
	return f, nil
}

// UnmarshalText sets the probability from text that [ParseProbability] reads.
// On an error the old one stays.
func (d *Dial) UnmarshalText(text []byte) error {
	p, err := ParseProbability(string(text))
	if err != nil {
		return err
	}
	return d.Set(p)
}

var (
	errProbabilityForm = errors.New("not a probability; write one such as 0.001, 0.1% or 1/1000")

	ratioForm   = lazyRegexp(`^(.+?) *(?:[/⁄÷]|in every|in|out of|of|per) *(.+)$`)
	percentForm = lazyRegexp(`^(.+?) *(?:%|percent|per cent)$`)
	decimalForm = lazyRegexp(`^\+?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d{1,3})?$`)
	groupedForm = lazyRegexp(`^[1-9]\d{0,2}(?:(?:[, _'’]\d{3})+|(?:\.\d{3}){2,})$`)
	// One separator before three digits may mark thousands or decimals.
	twoWayForm = lazyRegexp(`^[1-9]\d{0,2}[.,]\d{3}$`)
)

func readProbability(text string) (*big.Rat, error) {
	if strings.HasPrefix(text, "-") {
		return nil, errors.New("negative; a probability is from 0 to 1")
	}
	if part, whole, ok := strings.Cut(text, ":"); ok && decimalForm().MatchString(strings.TrimSpace(part)) {
		return nil, fmt.Errorf("ambiguous, since a colon may mean odds or a share; for a share write %q", part+"/"+whole)
	}
	if m := percentForm().FindStringSubmatch(text); m != nil {
		percent, err := readDecimal(m[1])
		if err != nil {
			return nil, err
		}
		return percent.Quo(percent, big.NewRat(100, 1)), nil
	}
	if m := ratioForm().FindStringSubmatch(text); m != nil {
		return readRatio(m[1], m[2])
	}
	p, err := readDecimal(text)
	if err == nil && p.Cmp(big.NewRat(1, 1)) > 0 {
		return nil, fmt.Errorf("above 1, so it is ambiguous; write %s%% for a percentage or 1/%[1]s for one call in %[1]s", text)
	}
	return p, err
}

func readRatio(partText, wholeText string) (*big.Rat, error) {
	part, err := readCount(partText)
	if err != nil {
		return nil, err
	}
	whole, err := readCount(wholeText)
	if err != nil {
		return nil, err
	}
	if whole.Sign() == 0 {
		return nil, errors.New("divides by zero; write 0 for no calls")
	}
	return part.Quo(part, whole), nil
}

// readCount reads one side of a ratio, where thousands may be grouped.
func readCount(text string) (*big.Rat, error) {
	switch {
	case text == "one":
		text = "1"
	case groupedForm().MatchString(text):
		text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' }), "")
	case twoWayForm().MatchString(text):
		return nil, fmt.Errorf("%s is ambiguous, since the point may mark thousands or decimals; write %s for thousands", text, strings.ReplaceAll(text, ".", ""))
	}
	return readDecimal(text)
}

func readDecimal(text string) (*big.Rat, error) {
	if strings.Contains(text, ",") && twoWayForm().MatchString(text) {
		return nil, fmt.Errorf("%s is ambiguous, since the comma may mark thousands or decimals; use a point for decimals", text)
	}
	if decimalForm().MatchString(text) {
		if r, ok := new(big.Rat).SetString(strings.Replace(text, ",", ".", 1)); ok {
			return r, nil
		}
	}
	return nil, errProbabilityForm
}
