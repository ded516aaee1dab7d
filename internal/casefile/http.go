package casefile

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/penguin/penguin/internal/codec"
	"github.com/penguin/penguin/internal/exchange"
)

// plain is the codec of HTTP cases, which hold no types of the user's.
var plain, _ = codec.New(codec.Options{})

// A Setting is what the server and the handlers before a captured one had added
// to the exchange.
type Setting struct {
	Pattern        string `penguin:"reveal"`
	PathValues     map[string]string
	ResponseHeader http.Header
	TLS            bool
}

var wildcards = regexp.MustCompile(`\{(\w+)`)

// SettingOf returns a copy of the setting in which r is about to be served, or
// nil if there is nothing to it.
func SettingOf(r *http.Request, responseHeader http.Header) *Setting {
	if r.Pattern == "" && r.TLS == nil && len(responseHeader) == 0 {
		return nil
	}
	s := &Setting{Pattern: r.Pattern, PathValues: map[string]string{}, ResponseHeader: responseHeader.Clone(), TLS: r.TLS != nil}
	for _, match := range wildcards.FindAllStringSubmatch(r.Pattern, -1) {
		s.PathValues[match[1]] = r.PathValue(match[1])
	}
	return s
}

// NewHTTP returns the raw case of an exchange, for a [Writer]. setting may be nil.
func NewHTTP(request *exchange.Request, setting *Setting, response *exchange.Response) (c *Case, err error) {
	if response.Failure != "" || response.Hijacked || response.TooLarge {
		return nil, errors.New("there is no whole response to keep")
	}
	c = &Case{Kind: HTTP}
	if c.Input, err = EncodeMessage(request); err == nil {
		c.Output, err = EncodeMessage(response)
	}
	if err == nil && setting != nil {
		c.Setting, err = Encode(plain, setting)
	}
	return c, err
}

// EncodeMessage leaves out the parts that m lacks, which are most.
func EncodeMessage[Message *exchange.Request | *exchange.Response](m Message) (*codec.Node, error) {
	n, err := Encode(plain, m)
	n.Items = slices.DeleteFunc(n.Items, func(part codec.Node) bool {
		return part.Kind == codec.Null || part.Kind == codec.Bool && part.Text == "false" || part.Kind == codec.String && part.Text == ""
	})
	return n, err
}

// HTTP returns the request and the expected response of an HTTP case.
func (c *Case) HTTP() (request *exchange.Request, response *exchange.Response, err error) {
	if c.Kind != HTTP {
		return nil, nil, fmt.Errorf("the case is of kind %q, not %q", c.Kind, HTTP)
	}
	request, response = new(exchange.Request), new(exchange.Response)
	if err := plain.Decode(c.Input, request); err != nil {
		return nil, nil, fmt.Errorf("the input is not a request: %w", err)
	}
	if err := plain.Decode(c.Output, response); err != nil {
		return nil, nil, fmt.Errorf("the output is not a response: %w", err)
	}
	if body := c.loan.body(); len(body) > 0 {
		response.Body = body
	}
	return request, response, nil
}

// passingHeaders start the names of headers that differ on every request without
// making it another input.
var passingHeaders = []string{
	"Traceparent", "Tracestate", "Baggage", "B3", "X-B3-", "Sentry-Trace", "X-Datadog-", "X-Amzn-Trace-Id", "X-Cloud-Trace-Context",
	"X-Request-Id", "X-Request-Start", "X-Correlation-Id", "Cf-Ray", "Date", "X-Forwarded-For", "X-Real-Ip",
}

func isPassing(header codec.Node) bool {
	return slices.ContainsFunc(passingHeaders, func(start string) bool {
		return header.Name == start || strings.HasSuffix(start, "-") && strings.HasPrefix(header.Name, start)
	})
}

// identity returns the bytes that make c's input distinct.
func (c *Case) identity() []byte {
	input := *c.Input
	if c.Kind == HTTP {
		input.Items = slices.Clone(input.Items)
		if header := input.Get("Header"); header != nil {
			header.Items = slices.DeleteFunc(slices.Clone(header.Items), isPassing)
		}
		input.Items = slices.DeleteFunc(input.Items, func(part codec.Node) bool { return part.Name == "Header" && len(part.Items) == 0 })
	}
	return codec.Marshal(&input)
}
