package codec

import (
	"encoding"
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/penguin/penguin/internal/deep"
)

// A textForm writes the values of a type as one string.
type textForm struct {
	form  Form
	write func(v reflect.Value) (text string, ok bool) // not ok: store its fields instead
	read  func(text string, v reflect.Value) error
}

func textOf[T any](form Form, write func(*T) string, read func(string, *T) error) *textForm {
	return &textForm{
		form,
		func(v reflect.Value) (string, bool) { return write(as[T](v)), true },
		func(text string, v reflect.Value) error { return read(text, as[T](v)) },
	}
}

type marshaler interface {
	encoding.TextMarshaler
	encoding.TextUnmarshaler
}

func textFormOf(t reflect.Type, class deep.Class) *textForm {
	switch kind := t.Kind(); {
	case class == deep.Time:
		return textOf(Time, formatTime, parseTime)
	case t == durationType:
		return textOf(Duration, (*time.Duration).String, func(text string, d *time.Duration) (err error) {
			*d, err = time.ParseDuration(text)
			return err
		})
	case t == locationType:
		return textOf(Constant, formatLocation, parseLocation)
	case kind == reflect.Complex64 || kind == reflect.Complex128:
		return &textForm{Numeric, formatComplex, parseComplex}
	case kind == reflect.Array && isBytes(t):
		return &textForm{Hex, func(v reflect.Value) (string, bool) { return hex.EncodeToString(addressOf(v).Elem().Bytes()), true }, parseHex}
	case class == deep.Big && t.ConvertibleTo(reflect.TypeFor[big.Int]()):
		return exactly(textOf(Numeric, (*big.Int).String, func(text string, n *big.Int) error { return parseBig(text, n) }))
	case class == deep.Big && t.ConvertibleTo(reflect.TypeFor[big.Rat]()):
		return exactly(textOf(Numeric, (*big.Rat).RatString, func(text string, n *big.Rat) error { return parseBig(text, n) }))
	case class == deep.Big:
		return exactly(textOf(Numeric, formatBigFloat, parseBigFloat))
	case t == reflect.TypeFor[url.URL]():
		return exactly(textOf(Marshaled, (*url.URL).String, func(text string, u *url.URL) error { return u.UnmarshalBinary([]byte(text)) }))
	case kind != reflect.Struct || class != deep.OwnEqual && t.PkgPath() != "net/netip" || !reflect.PointerTo(t).Implements(reflect.TypeFor[marshaler]()):
		return nil
	case reflect.PointerTo(t).Implements(reflect.TypeFor[decimal]()):
		return exactly(&textForm{Numeric, formatDecimal, unmarshalText})
	}
	return exactly(&textForm{Marshaled, marshalText, unmarshalText})
}

// maxDigits bounds the numbers that are converted, which takes more than linear time.
const maxDigits = 10_000

// exactly uses a form only for the values that come back from it unchanged.
func exactly(f *textForm) *textForm {
	return &textForm{f.form, func(v reflect.Value) (string, bool) {
		if f.form == Numeric && isHuge(v) {
			return "", false
		}
		text, ok := f.write(v)
		back := reflect.New(v.Type()).Elem()
		if !ok || f.read(text, back) != nil {
			return "", false
		}
		if f.form == Numeric {
			again, _ := f.write(back)
			return text, again == text && deep.EqualValues(v, back, nil)
		}
		return text, reflect.DeepEqual(v.Interface(), back.Interface())
	}, f.read}
}

func isHuge(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Pointer:
		return !v.IsNil() && deep.ClassOf(v.Type().Elem()) == deep.Big && isHuge(v.Elem())
	case reflect.Slice:
		return v.Len() > maxDigits/20
	case reflect.Int32: // an exponent
		return max(v.Int(), -v.Int()) > maxDigits
	case reflect.Uint32: // a precision
		return v.Uint() > maxDigits
	case reflect.Struct:
		for i := range v.NumField() {
			if isHuge(v.Field(i)) {
				return true
			}
		}
	}
	return false
}

func marshalText(v reflect.Value) (string, bool) {
	text, err := addressOf(v).Interface().(marshaler).MarshalText()
	return string(text), err == nil
}

func unmarshalText(text string, v reflect.Value) error {
	return v.Addr().Interface().(marshaler).UnmarshalText([]byte(text))
}

// decimal is one whose own text drops the zeros that give its scale.
type decimal interface {
	Exponent() int32
	StringFixed(places int32) string
}

func formatDecimal(v reflect.Value) (string, bool) {
	d := addressOf(v).Interface().(decimal)
	return d.StringFixed(-d.Exponent()), d.Exponent() <= 0
}

func parseBig(text string, n encoding.TextUnmarshaler) error {
	if len(text) > 2*maxDigits+2 || strings.Trim(text, "-/0123456789") != "" {
		return errors.New("want decimal digits")
	}
	return n.UnmarshalText([]byte(text))
}

func formatBigFloat(f *big.Float) string {
	return fmt.Sprintf("%s[%d,%d]", f.Text('g', -1), f.Prec(), f.Mode())
}

func parseBigFloat(text string, f *big.Float) error {
	var precision, mode uint
	digits, settings, _ := strings.Cut(text, "[")
	if _, err := fmt.Sscanf(settings, "%d,%d]", &precision, &mode); err != nil || precision > maxDigits || len(digits) > maxDigits || mode > uint(big.ToPositiveInf) {
		return errors.New("want digits[precision,rounding mode]")
	}
	_, _, err := f.SetPrec(precision).Parse(digits, 10)
	f.SetPrec(precision).SetMode(big.RoundingMode(mode))
	return err
}

func formatComplex(v reflect.Value) (string, bool) {
	return strconv.FormatComplex(v.Complex(), 'g', -1, v.Type().Bits()), true
}

func parseComplex(text string, v reflect.Value) error {
	c, err := strconv.ParseComplex(text, v.Type().Bits())
	v.SetComplex(c)
	return err
}

func parseHex(text string, v reflect.Value) error {
	if len(text) != 2*v.Len() {
		return fmt.Errorf("want %d hexadecimal digits", 2*v.Len())
	}
	_, err := hex.Decode(v.Bytes(), []byte(text))
	return err
}

// Parses reports whether text could stand for the encoded String n.
func (n *Node) Parses(text string) (ok bool) {
	defer func() { _ = recover() }()
	if n.Type == nil || planOf(n.Type).text == nil {
		return true
	}
	return planOf(n.Type).text.read(text, reflect.New(n.Type).Elem()) == nil
}
