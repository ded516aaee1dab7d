package exchange

import (
	"net/http"
	"net/textproto"
	"slices"
	"strings"
)

// A field is one header value. Listing fields costs a caller far less than
// cloning a header; the maps are made later, behind it.
type field struct {
	name, value string
	absent      bool // the name has no value, which tells net/http not to supply one
}

type fields []field

func (list fields) with(h http.Header) fields {
	for name, values := range h {
		list = list.withValues(name, values)
	}
	return list
}

func (list fields) withValues(name string, values []string) fields {
	if len(values) == 0 {
		return append(list, field{name: name, absent: true})
	}
	for _, value := range values {
		list = append(list, field{name: name, value: value})
	}
	return list
}

// header returns the map that the fields were listed from.
func (list fields) header() http.Header {
	h := make(http.Header, len(list))
	values := make([]string, len(list))
	for i := 0; i < len(list); {
		first := i
		for ; i < len(list) && list[i].name == list[first].name; i++ {
			values[i] = list[i].value
		}
		if list[first].absent {
			h[list[first].name] = nil
		} else {
			h[list[first].name] = values[first:i:i]
		}
	}
	return h
}

func (list fields) get(name string) (value string, present bool) {
	for i := range list {
		if list[i].name == name {
			return list[i].value, true
		}
	}
	return "", false
}

// rulesOutTrailers reports whether h has just the names of a short list, none
// of them a trailer's. A few look-ups cost less than a walk through h.
func (list fields) rulesOutTrailers(h http.Header) bool {
	if len(list) != len(h) || len(list) > 4 {
		return false
	}
	for i := range list {
		name := list[i].name
		if _, ok := h[name]; !ok || i > 0 && name == list[i-1].name || strings.HasPrefix(name, http.TrailerPrefix) {
			return false
		}
	}
	return true
}

// certainlySame compares two short lists, whose names come in any order.
func (list fields) certainlySame(other fields) bool {
	if len(list) != len(other) || len(list) > 32 {
		return false
	}
	for i, j := 0, 0; i < len(list); i, j = i+1, j+1 {
		if i == 0 || list[i].name != list[i-1].name {
			j = slices.IndexFunc(other, func(f field) bool { return f.name == list[i].name })
		}
		if j < 0 || j == len(other) || list[i] != other[j] {
			return false
		}
	}
	return true
}

var lineBreaks = strings.NewReplacer("\n", " ", "\r", " ")

// received returns the fields as a client reads them.
func (list fields) received(http2 bool) http.Header { return list.receivedIn(nil, http2) }

// receivedIn overwrites h, unless that is nil.
func (list fields) receivedIn(h http.Header, http2 bool) http.Header {
	sorted := append(make(fields, 0, 16), list...) // names that differ in case are merged in the order they are sent
	slices.SortStableFunc(sorted, func(a, b field) int { return strings.Compare(a.name, b.name) })
	if clear(h); h == nil {
		h = make(http.Header, len(list)+1)
	}
	for _, f := range sorted {
		switch {
		case f.absent || !isToken(f.name):
		case !http2:
			h.Add(f.name, textproto.TrimString(lineBreaks.Replace(f.value)))
		case !strings.ContainsFunc(f.value, isControl):
			h.Add(f.name, f.value)
		}
	}
	return h
}

func isControl(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }

func isToken(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r <= ' ' || r >= 0x7f || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
	})
}

// mayTrail reports whether net/http lets a canonical name be declared as a trailer.
func mayTrail(name string) bool {
	switch name {
	case "Authorization", "Cache-Control", "Content-Encoding", "Content-Length", "Content-Range", "Content-Type",
		"Expect", "Host", "Max-Forwards", "Pragma", "Range", "Realm", "Www-Authenticate":
		return false
	}
	return !strings.HasPrefix(name, "If-") && (name == "Upgrade" || !slices.Contains(connectionHeaders, name))
}
