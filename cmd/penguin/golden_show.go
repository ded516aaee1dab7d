package main

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/penguin/penguin/internal/casefile"
	"github.com/penguin/penguin/internal/codec"
	"github.com/penguin/penguin/internal/exchange"
	"github.com/penguin/penguin/internal/journal"
)

func newGoldenShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "show FILE | FOLDER NAME",
		Short: "Show one case, as it is stored",
		Long:  "Show one case, as it is stored. The start of a NAME is enough.",
		Example: `  penguin golden show testdata/golden/3fa94c0d12b7e655.json
  penguin golden show testdata/golden 3fa9`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && strings.HasSuffix(strings.ToLower(args[0]), ".json") {
				return nil
			}
			return exactly("FOLDER", "NAME")(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			file := args[0]
			if len(args) == 2 {
				if file, err = findCase(casefile.Folder(args[0]), args[1]); err != nil {
					return err
				}
			}
			c, err := loadCase(file)
			if err != nil {
				return err
			}
			page := casePage{newScreen(cmd, cmd.OutOrStdout())}
			page.write(file, c)
			return page.flush()
		},
	}
}

func findCase(folder casefile.Folder, start string) (file string, err error) {
	names, err := folder.Names()
	if start = casefile.NameOf(start); err != nil || slices.Contains(names, start) {
		return folder.Path(start), err
	}
	switch names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, start) }); len(names) {
	case 0:
		return "", fmt.Errorf("no case in %s starts with %q", folder, start)
	case 1:
		return folder.Path(names[0]), nil
	}
	return "", fmt.Errorf("%s start with %q, such as %s and %s", count(len(names), "case"), start, names[0], names[1])
}

type casePage struct{ *screen }

func (p casePage) write(file string, c *casefile.Case) {
	facts := []string{string(c.Kind)}
	if !c.Captured.IsZero() {
		facts = append(facts, "captured "+dayText(c.Captured))
	}
	if !c.Expires.IsZero() {
		facts = append(facts, "kept until "+dayText(c.Expires))
	}
	p.printf("%s  %s\n", paint(cyan, file), paint(dim, "("+strings.Join(append(facts, statesOf(c)...), ", ")+")"))
	if request, response, err := c.HTTP(); err == nil {
		p.exchange(request, response)
	} else {
		p.value("Input", c.Input)
		p.value("Input afterwards", c.InputAfter)
		p.value("Output", c.Output)
	}
	p.value("Error", c.Error)
	p.value("Setting", c.Setting)
	for i, call := range c.Calls {
		title := fmt.Sprintf("Call %d: %s", i+1, call.Op)
		if call.Mode == journal.Write {
			title += ", a write"
		}
		if call.Parent > 0 {
			title += fmt.Sprintf(", inside call %d", call.Parent)
		}
		p.printf("\n%s\n", paint(bold, title))
		p.labelled("with ", call.Args)
		p.labelled("gave ", call.Result)
		p.labelled("failed with ", call.Error)
	}
}

func (p casePage) value(title string, n *codec.Node) {
	if n != nil {
		p.printf("\n%s\n", paint(bold, title))
		p.labelled("", n)
	}
}

func (p casePage) labelled(label string, n *codec.Node) {
	if n != nil {
		p.lines(label + string(codec.Marshal(n)))
	}
}

func (p casePage) exchange(request *exchange.Request, response *exchange.Response) {
	p.message(request.Method+" "+request.Host+request.Target, request.Header, request.Body, request.Trailer)
	status := func(code int) string { return fmt.Sprint(code, " ", http.StatusText(code)) }
	for _, interim := range response.Interim {
		p.message(status(interim.Status), interim.Header, nil, nil)
	}
	p.message(status(response.Status), response.Header, response.Body, response.Trailer)
}

func (p casePage) message(first string, header http.Header, body []byte, trailer http.Header) {
	p.printf("\n%s\n", paint(bold, first))
	p.fields(header)
	if text := string(body); !codec.IsText(text) {
		p.printf("\n%s\n", paint(dim, "("+count(len(body), "byte")+" of packed or binary data)"))
	} else if text != "" {
		p.lines("\n" + text)
	}
	p.fields(trailer)
}

func (p casePage) fields(header http.Header) {
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			p.printf("%s %s\n", paint(dim, name+":"), value)
		}
	}
}
