// Package sensitive decides what should be hidden: which names speak of a
// secret or a person, and where such data stands in a text. It never decides
// what is shown instead.
package sensitive

import (
	"reflect"
	"strings"
	"unicode/utf8"
)

// Class says how much care a value needs. A greater Class needs more.
type Class uint8

const (
	// Harmless values are judged by their content alone.
	Harmless Class = iota
	// Role is a name such as Customer. Text directly under it names a person,
	// but the fields of a record under it are judged by their own names.
	Role
	// Roles is a name such as Customers or ByUser, whose keys are people too.
	Roles
	// Personal values are hidden with all beneath them.
	Personal
	// Secret values are hidden even from a person who asks to see a value.
	Secret
)

// maxName bounds the work on one name. Longer text is data, and its end says
// the most about what follows it.
const maxName = 128

// Credential reports whether name says password, token, cookie or the like.
func Credential(name string) bool { return Name(name) == Secret }

// Field classifies a struct field by its name and the names in its tags.
func Field(name string, tag reflect.StructTag) Class {
	class := Name(name)
	if tag == "" {
		return class
	}
	for _, key := range [...]string{"json", "db", "xml", "yaml", "form", "bson"} {
		alias, _, _ := strings.Cut(tag.Get(key), ",")
		class = max(class, Name(alias))
	}
	return class
}

// Name classifies a field, key, header or parameter name in any case style.
func Name(name string) Class {
	name = name[max(0, len(name)-maxName):]
	var (
		buffer   [maxName]byte
		letters  = buffer[:0] // the words so far, lower case and run together
		previous int          // where the previous word starts in letters
		class    Class
		role     Class
		measured bool
	)
	for i := 0; i < len(name); {
		if !isLetter(name[i]) {
			i++
			continue
		}
		start := len(letters)
		for end := wordEnd(name, i); i < end; i++ {
			letters = append(letters, name[i]|0x20)
		}
		word := letters[start:]
		own := classOfWord(word)
		if start > 0 {
			pair, known := words[string(letters[previous:])]
			if own = max(own, pair); known && pair == Harmless {
				own = Harmless // HostName is as harmless as Hostname
			}
		}
		if role = Harmless; own == Role || own == Roles {
			if role = own; string(letters[previous:start]) == "by" {
				role = Roles
			}
		} else {
			class = max(class, own)
		}
		measured = start > 0 && own == Harmless && measures[string(word)]
		previous = start
	}
	if class == Secret && measured {
		return Personal // TokenCount is no credential, but may be keyed by them
	}
	return max(class, role, classOfJapanese(name))
}

// wordEnd splits at changes of case: APIKey is API and Key, but OTPs is one word.
func wordEnd(name string, start int) int {
	i := start
	for i < len(name) && isUpper(name[i]) {
		i++
	}
	capitals := i
	for i < len(name) && isLower(name[i]) {
		i++
	}
	if capitals-start > 1 && i > capitals && name[capitals:i] != "s" {
		return capitals - 1
	}
	return i
}

func classOfWord(word []byte) Class {
	if class, ok := words[string(word)]; ok {
		return class
	}
	return stemsByInitial.within(word)
}

// stemIndex lists stems by their first letter.
type stemIndex [26][]stem

type stem struct {
	text  string
	class Class
}

// within finds the stems in words that were run together, such as dbpassword.
func (x *stemIndex) within(word []byte) Class {
	var class Class
	for i := 0; i+4 <= len(word); i++ {
		for _, s := range x[word[i]-'a'] {
			if rest := word[i:]; len(rest) >= len(s.text) && rest[1] == s.text[1] && string(rest[:len(s.text)]) == s.text {
				class = max(class, s.class)
			}
		}
	}
	return class
}

func classOfJapanese(name string) Class {
	if utf8.RuneCountInString(name) == len(name) {
		return Harmless
	}
	for _, s := range japanese {
		if strings.Contains(name, s.text) {
			return s.class
		}
	}
	return Harmless
}

// Structural reports whether a key is made only of words that label the parts
// of a record, such as first_name or line2, and so is nobody's data.
func Structural(key string) bool {
	if key = strings.TrimRight(key, "123"); structural[key] {
		return true
	}
	for i := 0; i < len(key); {
		if key[i] == '_' || key[i] == '-' {
			i++
			continue
		}
		end := wordEnd(key, i)
		if !hasFolded(structural, key[i:end]) {
			return false
		}
		i = end
	}
	return key != ""
}

// HarmlessHeader reports whether name is an HTTP header whose values come from
// the protocol, so that the spaces in them are not a sign of prose.
func HarmlessHeader(name string) bool { return hasFolded(harmlessHeaders, name) }

// hasFolded looks text up in a set of lower-case words without allocating.
func hasFolded(set map[string]bool, text string) bool {
	var buffer [40]byte
	if len(text) > len(buffer) {
		return false
	}
	for i := range len(text) {
		if buffer[i] = text[i]; isUpper(text[i]) {
			buffer[i] |= 0x20
		}
	}
	return set[string(buffer[:len(text)])]
}

func isUpper(c byte) bool  { return c-'A' < 26 }
func isLower(c byte) bool  { return c-'a' < 26 }
func isLetter(c byte) bool { return isLower(c | 0x20) }
func isDigit(c byte) bool  { return c-'0' < 10 }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }
func isSpace(c byte) bool  { return c == ' ' || c-'\t' < 5 }
