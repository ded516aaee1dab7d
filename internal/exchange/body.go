package exchange

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/penguin/penguin/compare"
)

// CompressionClass is the Class of a difference in compression alone.
const CompressionClass = "compression"

const (
	maxUnpacked = 8 << 20
	maxCodings  = 4
)

func compareBodies(c *compare.Comparison, control, candidate *Response) {
	whole := func(kind compare.Kind, class, note string) {
		c.Add(compare.Difference{Path: bodyPath, Kind: kind, Control: control.size(), Candidate: candidate.size(), Note: note, Class: class})
	}
	switch {
	case !control.TooLarge && !candidate.TooLarge && !control.CutOff && !candidate.CutOff && bytes.Equal(control.Body, candidate.Body):
		return
	case c.Ignores(bodyPath) && !control.CutOff && !candidate.CutOff:
		return
	case control.CutOff:
		c.Obstruct(nil, "the control's response was cut off")
		return
	case candidate.CutOff:
		c.Add(compare.Difference{
			Path: compare.Part("error"), Kind: compare.ErrorDiffers, Candidate: "response cut off",
			Note: "the candidate's response was cut off", Class: "cut off",
		})
		return
	case control.TooLarge || candidate.TooLarge:
		c.Obstruct(bodyPath, "a body is larger than the limit for comparing")
		return
	}

	a, errA := unpack(control.Body, control.Header)
	b, errB := unpack(candidate.Body, candidate.Header)
	switch {
	case errA != nil:
		whole(compare.Changed, "packed", "the bytes differ, and the control's "+errA.Error())
	case errB != nil:
		whole(compare.Changed, "packed", "the bytes differ, and the candidate's "+errB.Error())
	case !bytes.Equal(a, b):
		compareContent(c, content{a, control.Header}, content{b, candidate.Header})
	case slices.Equal(codingsOf(control.Header), codingsOf(candidate.Header)): // otherwise the header says it all
		kind := compare.Changed
		if (content{a, control.Header}).mayBeJSON() {
			kind = JSONSpelling
		}
		whole(kind, CompressionClass, "the same content, compressed differently")
	}
}

// size stands for a body that cannot be shown.
func (r *Response) size() any { return struct{ Bytes int }{len(r.Body)} }

func codingsOf(h http.Header) (codings []string) {
	for _, coding := range elements(h["Content-Encoding"]) {
		if coding = strings.ToLower(coding); coding != "identity" {
			codings = append(codings, coding)
		}
	}
	return codings
}

// unpack undoes Content-Encoding. Its errors finish a note, so they quote nothing.
func unpack(body []byte, h http.Header) ([]byte, error) {
	for i, coding := range slices.Backward(codingsOf(h)) {
		if len(body) == 0 {
			break
		}
		var reader io.Reader
		var err error
		switch {
		case i >= maxCodings:
			return nil, errors.New("body is packed too many times")
		case coding == "gzip" || coding == "x-gzip":
			reader, err = gzip.NewReader(bytes.NewReader(body))
		case coding == "deflate":
			if reader, err = zlib.NewReader(bytes.NewReader(body)); err != nil { // some servers leave out the wrapper
				reader, err = flate.NewReader(bytes.NewReader(body)), nil
			}
		default:
			return nil, errors.New("encoding is not gzip or deflate")
		}
		if err == nil {
			body, err = io.ReadAll(io.LimitReader(reader, maxUnpacked+1))
		}
		if err != nil {
			return nil, errors.New("body is not in the encoding that it declares")
		}
		if len(body) > maxUnpacked {
			return nil, fmt.Errorf("body unpacks to more than %d MiB", maxUnpacked>>20)
		}
	}
	return body, nil
}

// content is an unpacked body.
type content struct {
	data   []byte
	header http.Header
}

func (b content) typeHas(word string) bool {
	return strings.Contains(strings.ToLower(b.header.Get("Content-Type")), word)
}

func (b content) mayBeJSON() bool {
	start := bytes.TrimLeft(b.data, " \t\r\n\uFEFF")
	return len(start) > 0 && (start[0] == '{' || start[0] == '[' || b.typeHas("json"))
}

// isForm does not go by the type alone: curl gives it to JSON too.
func (b content) isForm() bool {
	return b.typeHas("x-www-form-urlencoded") && !b.mayBeJSON() && bytes.Contains(b.data, []byte("="))
}

// shown is the body in the form that lets a masker see its names.
func (b content) shown() any {
	if !b.isForm() {
		return string(b.data)
	}
	form := url.Values{}
	for _, field := range partsOf(strings.Split(string(b.data), "&"), unescaped) {
		form.Add(field.name, formValue(field.text))
	}
	return form
}

func compareContent(c *compare.Comparison, control, candidate content) {
	if control.mayBeJSON() && candidate.mayBeJSON() && c.AddJSON(bodyPath, control.data, candidate.data) == nil {
		compareSpelling(c, control.data, candidate.data)
		return
	}
	a, b := string(control.data), string(candidate.data)
	class, note := textChange(a, b)
	switch {
	case control.isForm() && candidate.isForm() && class != "newline":
		compareForms(c, a, b)
	case class == "" && !control.isForm() && !candidate.isForm():
		compare.AddValues(c, bodyPath, &a, &b) // so that Normalize and EqualFunc apply
	default:
		c.Add(compare.Difference{Path: bodyPath, Kind: compare.Changed, Control: control.shown(), Candidate: candidate.shown(), Note: note, Class: class})
	}
}
