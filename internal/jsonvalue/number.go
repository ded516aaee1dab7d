package jsonvalue

import (
	"bytes"
	"math"
	"strconv"
)

// Number is a JSON number in canonical form: equal numbers are equal strings,
// however many digits they have. It is written plainly (1250, 12.5, 0.001)
// unless that needs more than maxPadding zeros (1e+30, 1.5e-40). -0 is 0.
type Number string

const maxPadding = 20

// Float64 returns the nearest float64, and false if n is too large for one.
func (n Number) Float64() (float64, bool) {
	f, err := strconv.ParseFloat(string(n), 64)
	return f, err == nil
}

// NumberOf returns the shortest number that reads as f. NaN and the infinities keep their names.
func NumberOf(f float64) Number {
	text := strconv.AppendFloat(nil, f, 'e', -1, 64)
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return Number(text)
	}
	return Number(appendNumber(nil, text))
}

// MarshalJSON writes n as a number, not as a string.
func (n Number) MarshalJSON() ([]byte, error) { return []byte(n), nil }

// appendNumber appends the canonical form of a valid JSON number, in time
// linear in its length whatever its exponent.
func appendNumber(dst, text []byte) []byte {
	if text[0] == '-' {
		if mantissa, _ := cutExponent(text); len(bytes.Trim(mantissa, "-0.")) > 0 {
			dst = append(dst, '-')
		}
		text = text[1:]
	}
	mantissa, exponent := cutExponent(text)
	whole, fraction, _ := bytes.Cut(mantissa, []byte("."))

	var room [40]byte
	digits := bytes.TrimLeft(append(append(room[:0], whole...), fraction...), "0")
	point := int64(len(digits) - len(fraction)) // digits before the decimal point
	if digits = bytes.TrimRight(digits, "0"); len(digits) == 0 {
		return append(dst, '0')
	}

	negative := len(exponent) > 0 && exponent[0] == '-'
	exponent = bytes.TrimLeft(exponent, "+-0")
	if len(exponent) > 18 { // past int64
		return appendHugeExponent(appendMantissa(dst, digits), negative, exponent, point-1)
	}
	var shift int64
	for _, c := range exponent {
		shift = shift*10 + int64(c-'0')
	}
	if negative {
		shift = -shift
	}
	return appendDecimal(dst, digits, point+shift)
}

func cutExponent(text []byte) (mantissa, exponent []byte) {
	for i, c := range text {
		if c|0x20 == 'e' {
			return text[:i], text[i+1:]
		}
	}
	return text, nil
}

func appendDecimal(dst, digits []byte, point int64) []byte {
	const zeros = "00000000000000000000"
	switch n := int64(len(digits)); {
	case point > n+maxPadding:
		return strconv.AppendInt(append(appendMantissa(dst, digits), '+'), point-1, 10)
	case point >= n:
		return append(append(dst, digits...), zeros[:point-n]...)
	case point > 0:
		return append(append(append(dst, digits[:point]...), '.'), digits[point:]...)
	case point >= -maxPadding:
		return append(append(append(dst, "0."...), zeros[:-point]...), digits...)
	default:
		return strconv.AppendInt(appendMantissa(dst, digits), point-1, 10)
	}
}

// appendMantissa appends digits as in "1.25e".
func appendMantissa(dst, digits []byte) []byte {
	dst = append(dst, digits[0])
	if len(digits) > 1 {
		dst = append(append(dst, '.'), digits[1:]...)
	}
	return append(dst, 'e')
}

// appendHugeExponent appends the signed sum of an exponent and a much smaller
// offset. It adds digit by digit because math/big reads decimals in more than
// linear time.
func appendHugeExponent(dst []byte, negative bool, magnitude []byte, offset int64) []byte {
	sign := byte('+')
	if negative {
		sign, offset = '-', -offset
	}
	sum := append([]byte{'0'}, magnitude...)
	for i := len(sum) - 1; offset != 0; i-- {
		offset += int64(sum[i] - '0')
		digit := (offset%10 + 10) % 10
		sum[i], offset = byte('0'+digit), (offset-digit)/10
	}
	return append(append(dst, sign), bytes.TrimLeft(sum, "0")...)
}
