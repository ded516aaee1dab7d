// Package killswitch reads PENGUIN_DISABLE.
package killswitch

import (
	"os"
	"strings"
)

// Variable lists what is turned off.
const Variable = "PENGUIN_DISABLE"

// Disabled reports whether name is listed. It reads the list generously: a
// kill switch should not miss for its case, its quotes or a space in place of a
// comma.
func Disabled(name string) bool {
	list := os.Getenv(Variable)
	if list == "" {
		return false
	}
	for entry := range strings.FieldsFuncSeq(list, IsSeparator) {
		for _, word := range append(strings.Fields(entry), entry) {
			word = strings.Trim(word, " \t\"'")
			if strings.EqualFold(word, name) {
				return true
			}
			switch strings.ToLower(word) {
			case "all", "*", "1", "true", "yes":
				return true
			}
		}
	}
	return false
}

// IsSeparator reports whether r divides names in the list, so that no name may hold it.
func IsSeparator(r rune) bool { return strings.ContainsRune(",;\r\n", r) }
