package sensitive

import (
	"strings"
	"unicode/utf8"
)

const maxDigits = 19 // of a card number; phone numbers have fewer

// number is a run of digits in groups, such as +81 (3) 1234-5678.
type number struct {
	digits [maxDigits]byte
	groups [maxDigits]uint8 // their lengths
	n, g   int
	plus   bool
	dotted bool
}

func findNumbers(spans []Span, text string) []Span {
	for i := 0; i < len(text); {
		r, size := narrowAt(text, i)
		if r < utf8.RuneSelf && isHex(byte(r)) && (i == 0 || !isAlnum(text[i-1])) {
			if n := identifierLen(text[i:]); n > 0 {
				i += n
				continue
			}
		}
		if r != '+' && r != '(' && !isDigitRune(r) {
			i += size
			continue
		}
		if end := numberEnd(text, i); end > 0 {
			spans = append(spans, Span{i, end, Personal})
		}
		// A longer number may start at any later group.
		for i += size; isDigitRune(r); i += size {
			if r, size = narrowAt(text, i); !isDigitRune(r) {
				break
			}
		}
	}
	return spans
}

func isDigitRune(r rune) bool { return '0' <= r && r <= '9' }

func narrowAt(text string, i int) (rune, int) {
	r, size := utf8.DecodeRuneInString(text[i:])
	return narrow(r), size
}

// identifierLen is the length of the UUID or hexadecimal digest that starts text.
func identifierLen(text string) int {
	n := skip(text, 0, isHex)
	if n >= 16 && skip(text, 0, isDigit) < n && (n == len(text) || !isLetter(text[n])) && strings.ContainsAny(text[1:n-1], "abcdefABCDEF") {
		return n
	}
	for _, want := range [...]int{8, 13, 18, 23} {
		if n != want || n == len(text) || text[n] != '-' {
			return 0
		}
		n = skip(text, n+1, isHex)
	}
	if n != 36 {
		return 0
	}
	return n
}

// numberEnd returns the end of the longest phone or card number at i, or 0.
func numberEnd(text string, i int) (end int) {
	var num number
	isFraction := i > 1 && text[i-1] == '.' && isDigit(text[i-2])
	r, size := narrowAt(text, i)
	if num.plus = r == '+'; !isDigitRune(r) {
		i += size
		r, size = narrowAt(text, i)
	}
	for isDigitRune(r) {
		for ; isDigitRune(r); r, size = narrowAt(text, i) {
			if num.n == maxDigits {
				return end
			}
			num.digits[num.n] = byte(r)
			num.n++
			num.groups[num.g]++
			i += size
		}
		num.g++
		isDecimal := num.g == 1 && isFraction || num.g == 2 && num.dotted && !num.plus
		if !isDecimal && (num.isPhone() || num.isCard()) {
			end = i
		}
		for gap := 0; gap < 3 && strings.ContainsRune(" -.()", r); gap++ {
			num.dotted = num.dotted || r == '.'
			i += size
			r, size = narrowAt(text, i)
		}
	}
	return end
}

func (num *number) isPhone() bool {
	first, last := num.digits[0], num.groups[num.g-1]
	switch shape := string(num.groups[:num.g]); {
	case num.plus:
		return first != '0' && 8 <= num.n && num.n <= 15 && (num.g != 2 || !num.dotted || num.groups[0] <= 3 && last >= 9)
	case shape == "\x03\x03\x04", shape == "\x01\x03\x03\x04", shape == "\x03\x02\x04": // North America, and its SSN
		return true
	case first != '0':
		return false
	case num.digits[1] == '0': // an international prefix
		return num.digits[2] != '0' && num.g > 2 && 11 <= num.n && num.n <= 15 && last >= 3
	default:
		return (num.n == 10 || num.n == 11) && (last >= 3 && num.g <= 4 || shape == "\x02\x02\x02\x02\x02")
	}
}

func (num *number) isCard() bool {
	if string(num.groups[:num.g]) == "\x04\x04\x04\x04" {
		return true // a mistyped card number is as telling as a right one
	}
	return (num.g == 1 || num.groups[0] == 4 && num.groups[1] >= 4) && isCardNumber(num.digits[:num.n])
}

// Card reports whether the decimal text of a number is a payment card number.
func Card(text string) bool {
	var digits [maxDigits]byte
	return len(text) <= maxDigits && skip(text, 0, isDigit) == len(text) && isCardNumber(digits[:copy(digits[:], text)])
}

// isCardNumber checks the issuer's prefix and length as well as the check
// digit, which one id or timestamp in ten would pass.
func isCardNumber(digits []byte) bool {
	n := len(digits)
	if n < 13 {
		return false
	}
	var issued bool
	switch digits[0] {
	case '2':
		issued = n == 16 && '2' <= digits[1] && digits[1] <= '7'
	case '3':
		issued = 14 <= n && n <= 16
	case '4':
		issued = n == 13 || n == 16 || n == 19
	case '5':
		issued = n == 16
	case '6':
		issued = n >= 16
	}
	sum := 0
	for i, c := range digits {
		d := int(c - '0')
		if (n-i)%2 == 0 {
			d = 2*d%10 + d/5
		}
		sum += d
	}
	return issued && sum%10 == 0
}
