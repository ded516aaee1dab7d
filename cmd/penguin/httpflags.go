package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment/shadow"
	"github.com/penguin/penguin/internal/exchange"
)

// httpFlags are those that diff and proxy share.
type httpFlags struct {
	headers, cookies, paths   []string
	byMeaning, anyCompression bool
	routes                    []string
	maxBody                   int64
	insecure                  bool
	authorities               string
	format                    *string
}

func (f *httpFlags) addTo(cmd *cobra.Command, maxBody string) {
	flags := cmd.Flags()
	flags.StringSliceVar(&f.headers, "ignore-header", nil, "leave out the header or trailer with this `name`")
	flags.StringSliceVar(&f.cookies, "ignore-cookie", nil, "leave out the value of the cookie with this `name`")
	flags.StringArrayVar(&f.paths, "ignore-json", nil, "leave out a `path` in JSON bodies, such as items[*].id or **.updated_at")
	flags.BoolVar(&f.byMeaning, "json-by-meaning", false, "accept JSON that differs only in spacing, member order or spelling")
	flags.BoolVar(&f.anyCompression, "ignore-compression", false, "accept bodies that unpack to the same bytes")
	flags.StringArrayVar(&f.routes, "route", nil, "report requests under a `pattern`, such as /users/{name}")
	flags.Var(parsedValue(&f.maxBody, "size", maxBody, parseBodySize), "max-body", "the largest body that is compared")
	flags.StringVar(&f.authorities, "cacert", "", "trust only the certificates in this PEM `file`")
	flags.BoolVarP(&f.insecure, "insecure", "k", false, "do not verify the services' certificates")
	f.format = addChoice(cmd, flags, "format", "write the report as", "text", "json")
	suggest(cmd, "ignore-header", "Server", "ETag", "Last-Modified", "X-Request-Id")
}

func parseBodySize(text string) (int64, error) {
	size, err := parseSize(text)
	if size > 1<<30 {
		return 0, errors.New("want at most 1GiB")
	}
	return size, err
}

func (f *httpFlags) rules() (compare.Rule, error) {
	rules := []compare.Rule{shadow.IgnoreHeader(f.headers...), shadow.IgnoreCookieValue(f.cookies...)}
	for _, path := range f.paths {
		pattern, err := bodyPattern(path)
		if err != nil {
			return compare.Rule{}, fmt.Errorf("--ignore-json: %w", err)
		}
		rules = append(rules, compare.Ignore(compare.At(pattern)))
	}
	if f.byMeaning {
		rules = append(rules, shadow.JSONByMeaning())
	}
	if f.anyCompression {
		rules = append(rules, shadow.IgnoreCompression())
	}
	all := compare.Rules(rules...)
	return all, all.Err()
}

// bodyPattern reads a path as a report prints it (Body.a[0]), or from the root
// of the document (a[0], .a[0], $.a[0], $..a).
func bodyPattern(text string) (string, error) {
	path := strings.TrimSpace(text)
	if rest := strings.TrimPrefix(strings.TrimPrefix(path, "Body"), "$"); strings.HasPrefix(rest, ".") || strings.HasPrefix(rest, "[") {
		path = rest
	}
	path = strings.TrimPrefix(strings.ReplaceAll(path, "..", ".**."), ".")
	if strings.Trim(path, "$*.") == "" && path != "*" {
		return "", fmt.Errorf("%q would leave out every body; want a path such as items[*].id", text)
	}
	_, err := compare.ParsePattern(path)
	if !strings.HasPrefix(path, "[") {
		path = "." + path
	}
	return "Body" + path, err
}

func (f *httpFlags) transport() (*http.Transport, error) {
	transport := exchange.NewTransport()
	transport.TLSClientConfig = &tls.Config{InsecureSkipVerify: f.insecure}
	if f.authorities == "" {
		return transport, nil
	}
	pem, err := os.ReadFile(f.authorities)
	if err != nil {
		return nil, fmt.Errorf("--cacert: %w", err)
	}
	transport.TLSClientConfig.RootCAs = x509.NewCertPool()
	if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("--cacert: %s has no certificate in PEM form", f.authorities)
	}
	return transport, nil
}
