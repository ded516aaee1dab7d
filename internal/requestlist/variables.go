package requestlist

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
)

// variables are those of an .http file. They are filled in once, so both
// services get the same request even if it holds a random value.
type variables struct {
	given, defined map[string]string
	open           map[string]bool // the ones being filled in
	steps, grown   int
}

const maxSteps = 10_000 // for one line, however its variables multiply

// grow accounts for bytes that variables and included files add to a file.
func (v *variables) grow(bytes int) error {
	if v.grown += bytes; v.grown > MaxSize {
		return fmt.Errorf("the requests are too large once filled in; the limit is %d MiB", MaxSize>>20)
	}
	return nil
}

var reference = regexp.MustCompile(`\{\{\s*([^{}]*?)\s*\}\}`)

func (v *variables) expand(text string) (string, error) {
	if len(v.open) == 0 {
		v.steps = 0
	}
	var out strings.Builder
	end := 0
	for _, at := range reference.FindAllStringSubmatchIndex(text, -1) {
		name, escaped := strings.CutPrefix(text[at[2]:at[3]], "%")
		if v.steps++; v.steps > maxSteps {
			return "", fmt.Errorf("this line is too large once filled in; the limit is %d variables", maxSteps)
		}
		value, err := v.lookUp(name)
		if err != nil {
			return "", err
		}
		if escaped {
			value = strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
		}
		if err := v.grow(len(value)); err != nil {
			return "", err
		}
		out.WriteString(text[end:at[0]])
		out.WriteString(value)
		end = at[1]
	}
	return out.String() + text[end:], nil
}

func (v *variables) lookUp(name string) (string, error) {
	if value, ok := v.given[name]; ok {
		return value, nil
	}
	value, ok := v.defined[name]
	if !ok {
		if value, ok = dynamic(name); !ok {
			return "", fmt.Errorf("{{%s}} is not defined; add a line \"@%[1]s = value\" or pass --var '%[1]s=value'", name)
		}
		return value, nil
	}
	if v.open[name] {
		return "", fmt.Errorf("{{%s}} is defined by itself", name)
	}
	v.open[name] = true
	defer delete(v.open, name)
	return v.expand(value)
}

func dynamic(name string) (string, bool) {
	switch name {
	case "$uuid", "$guid", "$random.uuid":
		return uuid.NewString(), true
	case "$timestamp":
		return strconv.FormatInt(time.Now().Unix(), 10), true
	case "$isoTimestamp", "$datetime iso8601":
		return time.Now().UTC().Format("2006-01-02T15:04:05.000Z"), true
	case "$randomInt":
		name += " 0 1000"
	}
	var low, high int32
	if _, err := fmt.Sscanf(name, "$randomInt %d %d", &low, &high); err == nil && low < high {
		return strconv.FormatInt(int64(low)+rand.Int64N(int64(high)-int64(low)), 10), true
	}
	for _, prefix := range []string{"$processEnv ", "$env."} {
		if variable, ok := strings.CutPrefix(name, prefix); ok {
			return os.LookupEnv(strings.TrimSpace(variable))
		}
	}
	return "", false
}
