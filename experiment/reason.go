package experiment

import (
	"regexp"
	"strings"
)

var (
	plainWord = regexp.MustCompile(`^[A-Za-z',.]+$`)
	operation = regexp.MustCompile(`^[A-Za-z]+[_-][\w-]*$`)
)

// kindOfReason is a reason's first clause, up to the first sign of a value and
// less the names of operations, so that one kind of reason has one fingerprint.
func kindOfReason(reason string) string {
	var kept []string
	for word := range strings.FieldsSeq(reason) {
		bare := strings.TrimRight(word, ":;")
		switch {
		case plainWord.MatchString(bare):
			kept = append(kept, bare)
		case operation.MatchString(bare):
			kept = append(kept, "*")
		default:
			return strings.Join(kept, " ")
		}
		if bare == word {
			continue
		}
		if len(kept) > 2 {
			break
		}
		kept[len(kept)-1] += ":" // "call charge:" only says where
	}
	return strings.Join(kept, " ")
}
