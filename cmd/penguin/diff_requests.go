package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/penguin/penguin/internal/httpdiff"
	"github.com/penguin/penguin/internal/requestlist"
)

// requestFlags say what diff sends.
type requestFlags struct {
	method                  string
	header                  []string
	data                    []datum
	paths, variables, hosts []string
	unsafe                  bool
}

// A datum is the value of one of curl's data flags.
type datum struct{ flag, text string }

func (f *requestFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.VarP(parsedValue(&f.method, "method", "", requestlist.ParseMethod), "request", "X", "the method (default GET, or POST with a body)")
	flags.StringArrayVarP(&f.header, "header", "H", nil, "set `'Name: value'` on every request; 'Name:' removes it")
	addData := func(name, short, usage string) {
		flags.FuncP(name, short, usage, func(text string) error {
			f.data = append(f.data, datum{name, text})
			return nil
		})
	}
	addData("data", "d", "send `text` as a form, or @file without its line breaks, as curl does")
	addData("data-binary", "", "send `text`, or @file as it is")
	addData("data-raw", "", "send `text`, even if it starts with @")
	flags.StringArrayVarP(&f.paths, "path", "p", nil, "request this `path`")
	flags.BoolVar(&f.unsafe, "unsafe", false, "also send the POST, PUT, PATCH and DELETE requests of a file or folder")
	flags.StringArrayVar(&f.variables, "var", nil, "set `name=value` for an .http file")
	flags.StringSliceVar(&f.hosts, "from-host", nil, "send the requests that a file has for this `host`")
	suggest(cmd, "request", "GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE")
}

func (f *requestFlags) requests(cmd *cobra.Command, files []string, services ...*httpdiff.Service) ([]requestlist.Item, error) {
	header, err := f.headers()
	if err != nil {
		return nil, err
	}
	var items []requestlist.Item
	if len(files) > 0 && len(f.data) > 0 {
		return nil, errors.New("a body from the command line cannot go with a file's requests; write it in an .http file")
	}
	if len(files) == 0 || len(f.paths) > 0 {
		if items, err = f.typed(cmd, services[0].Target); err != nil {
			return nil, err
		}
	}
	listed, err := f.listed(cmd, files, services)
	if err != nil {
		return nil, err
	}
	items = append(items, listed...)
	for i := range items {
		items[i].Header = httpdiff.Override(items[i].Header, header)
	}
	return items, nil
}

// typed returns the requests that the command line spells out. They need no --unsafe.
func (f *requestFlags) typed(cmd *cobra.Command, target string) (items []requestlist.Item, err error) {
	body, err := f.body(cmd)
	if err != nil {
		return nil, err
	}
	method := http.MethodGet
	if len(f.data) > 0 {
		method = http.MethodPost
	}
	lines := f.paths
	if len(lines) == 0 {
		lines = []string{"/"} // each service has its own Target
	}
	for _, line := range lines {
		item, err := requestlist.ParseLine(line, cmp.Or(f.method, method))
		if err == nil && item.Origin != "" {
			err = errors.New("want a path that starts with /, not a URL")
		}
		if err != nil {
			return nil, fmt.Errorf("--path: %w", err)
		}
		item.Target = cmp.Or(target, item.Target)
		if item.Body = body; len(f.data) > 0 {
			item.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		}
		items = append(items, item)
	}
	return items, nil
}

func (f *requestFlags) read(cmd *cobra.Command, name string) ([]requestlist.Item, error) {
	options := requestlist.Options{Method: f.method, Variables: map[string]string{}}
	for _, variable := range f.variables {
		name, value, ok := strings.Cut(variable, "=")
		if !ok {
			return nil, errors.New("--var: want name=value")
		}
		options.Variables[strings.TrimPrefix(strings.TrimSpace(name), "@")] = strings.TrimSpace(value)
	}
	file, err := open(cmd, name)
	if errors.Is(err, fs.ErrNotExist) && strings.HasPrefix(name, "/") {
		return nil, fmt.Errorf("%w; to request a path, use --path", err)
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	if name == "-" {
		name = "stdin"
	}
	return requestlist.Read(name, file, options)
}

// listed returns the requests of the files, with those held that must not be sent.
func (f *requestFlags) listed(cmd *cobra.Command, files []string, services []*httpdiff.Service) (items []requestlist.Item, err error) {
	for _, name := range files {
		more, err := f.read(cmd, name)
		if err != nil {
			return nil, err
		}
		items = append(items, more...)
	}
	var bases []*url.URL
	for _, service := range services {
		bases = append(bases, service.URL)
	}
	if err := requestlist.KeepService(items, bases, f.hosts); err != nil {
		return nil, err
	}
	for i := range items {
		item := &items[i]
		if item.Held == "" && f.method != "" && item.Method != f.method {
			return nil, fmt.Errorf("%s: the method is %s, but -X says %s", item.Place(), item.Method, f.method)
		}
		f.holdIfUnsafe(item)
	}
	return items, nil
}

func (f *requestFlags) holdIfUnsafe(item *requestlist.Item) {
	if item.Held == "" && !item.Safe() && !f.unsafe {
		item.Held = "may change data; --unsafe sends them"
	}
}

// single reports whether the URLs are those of one request, and not bases.
func (f *requestFlags) single(files []string) bool { return len(files) == 0 && len(f.paths) == 0 }

// open opens a file, or standard input for "-". An interrupt ends the wait for input.
func open(cmd *cobra.Command, name string) (io.ReadCloser, error) {
	if name != "-" {
		return os.Open(name)
	}
	r, w := io.Pipe()
	go func() {
		defer context.AfterFunc(cmd.Context(), func() { w.CloseWithError(errors.New("interrupted")) })()
		_, err := io.Copy(w, cmd.InOrStdin())
		w.CloseWithError(err)
	}()
	return r, nil
}

// headers reads -H as curl does: "Name:" removes a header, and "Name;" sends it empty.
func (f *requestFlags) headers() (http.Header, error) {
	header := http.Header{}
	for i, line := range f.header {
		bare, empty := strings.CutSuffix(strings.TrimSpace(line), ";")
		if empty = empty && !strings.Contains(bare, ":"); empty {
			line = bare + ":"
		}
		name, value, err := requestlist.ParseHeader(line)
		if err != nil {
			return nil, fmt.Errorf("-H number %d: %w", i+1, err)
		}
		if value == "" && !empty {
			header[name] = nil
		} else {
			header.Add(name, value)
		}
	}
	return header, nil
}

var lineBreaks = strings.NewReplacer("\r", "", "\n", "")

func (f *requestFlags) body(cmd *cobra.Command) ([]byte, error) {
	var parts [][]byte
	for _, d := range f.data {
		data := []byte(d.text)
		if name, isFile := strings.CutPrefix(d.text, "@"); isFile && d.flag != "data-raw" {
			file, err := open(cmd, name)
			if err == nil {
				data, err = requestlist.ReadBytes(file)
				file.Close()
			}
			if err != nil {
				return nil, fmt.Errorf("--%s: %w", d.flag, err)
			}
			if d.flag == "data" {
				data = []byte(lineBreaks.Replace(string(data)))
			}
		}
		parts = append(parts, data)
	}
	return bytes.Join(parts, []byte("&")), nil
}
