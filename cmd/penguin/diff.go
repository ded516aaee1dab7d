package main

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/penguin/penguin/internal/casefile"
	"github.com/penguin/penguin/internal/exchange"
	"github.com/penguin/penguin/internal/httpdiff"
	"github.com/penguin/penguin/internal/requestlist"
)

type diffCommand struct {
	httpFlags
	requestFlags
	recordFlags
	parallel int
	timeout  time.Duration
	all      bool
}

func newDiffCommand() *cobra.Command {
	d := new(diffCommand)
	cmd := &cobra.Command{
		Use:   "diff CONTROL_URL CANDIDATE_URL [FILE...]",
		Short: "Send the same requests to two services and compare the responses",
		Long: `Send the same requests to two services and compare the responses byte for byte:
status, headers, trailers and body. Only Date and the headers that concern one
connection are left out. Redirects are not followed.

With two URLs alone, each is requested once. With --path or a FILE, they are the
base of every request, and nothing is sent anywhere else. A FILE is a list of
paths, an .http file or a HAR file; - is standard input.

The two need not run at the same time. "--record FOLDER CONTROL_URL [FILE...]"
saves the old service's answers, and "--against FOLDER CANDIDATE_URL" checks the
new one against them. Each file has a masked copy for review and the real exchange,
encrypted. Both need the same PENGUIN_KEY, or the same user on the same machine.

Exit codes: 0 all that was sent is the same, 1 different, 2 trouble.`,
		Example: `  penguin diff localhost:8081/orders/7 localhost:8082/orders/7
  penguin diff localhost:8081/orders localhost:8082/orders -H 'Content-Type: application/json' -d @order.json
  penguin diff localhost:8081 localhost:8082 paths.txt --ignore-header Server --ignore-json '**.updated_at'
  penguin diff localhost:8081 localhost:8082 api.http --var token=abc --unsafe
  penguin diff localhost:8081 localhost:8082 session.har --from-host shop.example.com --format json
  penguin diff --record testdata/old localhost:8081 paths.txt
  penguin diff --against testdata/old localhost:8082`,
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case cmd.Flags().Changed("record"):
				return exactly("CONTROL_URL")(cmd, args[:min(len(args), 1)])
			case cmd.Flags().Changed("against"):
				return exactly("CANDIDATE_URL")(cmd, args)
			}
			return exactly("CONTROL_URL", "CANDIDATE_URL")(cmd, args[:min(len(args), 2)])
		},
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 || len(args) == 1 && d.record == "" {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return nil, cobra.ShellCompDirectiveDefault
		},
		RunE: d.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	d.requestFlags.addTo(cmd)
	flags.VarP(parsedValue(&d.parallel, "number", "8", parseCount), "parallel", "j", "requests in flight on each service")
	flags.Var(parsedValue(&d.timeout, "time", "30s", parseWait), "timeout", "the longest wait for one whole response")
	flags.BoolVar(&d.all, "all", false, "list every cause, request and route")
	d.recordFlags.addTo(cmd)
	d.httpFlags.addTo(cmd, "16MiB")
	return cmd
}

// A diffPlan is what to send, and to whom.
type diffPlan struct {
	run       *httpdiff.Run
	items     []requestlist.Item
	sides     sides
	recording *casefile.Recording // nil unless the answers are saved
}

// sides name the parties in a report.
type sides struct {
	Control   string `json:"control"`
	Candidate string `json:"candidate,omitempty"`
	Folder    string `json:"folder,omitempty"` // that was recorded into
	Sealed    int    `json:"sealed,omitempty"` // its cases that hold their real exchange, encrypted
}

func (d *diffCommand) run(cmd *cobra.Command, args []string) error {
	started := time.Now()
	p, err := d.plan(cmd, args)
	if err != nil {
		return err
	}
	p.run.Parallel = d.parallel
	if p.run.Rules, err = d.rules(); err != nil {
		return err
	}
	if p.run.Routes, err = p.run.Routes.With(d.routes...); err != nil {
		return fmt.Errorf("--route: %w", err)
	}

	stop := showProgress(newScreen(cmd, cmd.ErrOrStderr()), len(p.items), p.run.Progress)
	report := p.run.Do(cmd.Context(), p.items)
	stop()
	if p.recording != nil {
		p.sides.Sealed = p.recording.Sealed()
	}
	return d.finish(cmd, report, p.sides, time.Since(started))
}

func (d *diffCommand) plan(cmd *cobra.Command, args []string) (p diffPlan, err error) {
	if cmd.Flags().Changed("record") {
		return d.toRecord(cmd, args[0], args[1:])
	}
	if err := refuse(cmd, "needs --record", "reveal", "hide"); err != nil {
		return p, err
	}
	if cmd.Flags().Changed("against") {
		return d.toCheck(cmd, args[0])
	}
	files := args[2:]
	control, err := d.service(args[0], d.single(files))
	if err != nil {
		return p, fmt.Errorf("the control's URL: %w", err)
	}
	candidate, err := d.service(args[1], d.single(files))
	if err != nil {
		return p, fmt.Errorf("the candidate's URL: %w", err)
	}
	items, err := d.requests(cmd, files, control, candidate)
	return diffPlan{run: &httpdiff.Run{Control: control, Candidate: candidate}, items: items, sides: sides{Control: addressOf(control), Candidate: addressOf(candidate)}}, err
}

// finish writes the report, and returns its exit code.
func (d *diffCommand) finish(cmd *cobra.Command, report *httpdiff.Report, between sides, took time.Duration) (err error) {
	if *d.format == "json" {
		err = writeJSON(cmd.OutOrStdout(), struct {
			sides
			*httpdiff.Report
		}{between, report})
	} else {
		page := diffPage{newScreen(cmd, cmd.OutOrStdout()), report, d.all}
		err = page.write(between, took)
	}
	switch {
	case err != nil:
		return err
	case report.Verdict == httpdiff.Trouble:
		return exitCode(exitTrouble)
	case report.Verdict == httpdiff.Different:
		return exitCode(exitFailed)
	}
	return nil
}

// service reads a URL: that of the single request, or else the base of many.
func (d *diffCommand) service(address string, single bool) (*httpdiff.Service, error) {
	transport, err := d.transport()
	if err != nil {
		return nil, err
	}
	transport.MaxIdleConnsPerHost = d.parallel
	s := &httpdiff.Service{Header: http.Header{}, Transport: transport, Timeout: d.timeout, MaxBody: d.maxBody}
	server, target := requestlist.SplitURL(strings.TrimSpace(address))
	if server == "" {
		return nil, errors.New("there is no host; want a URL such as http://127.0.0.1:8080")
	}
	if at := strings.LastIndex(server, "@"); at >= 0 {
		scheme, user, hasScheme := strings.Cut(server[:at], "://")
		if !hasScheme {
			scheme, user = "http", scheme
		}
		requestlist.SetUser(s.Header, user)
		server = scheme + "://" + server[at+1:]
	}
	if single {
		if s.Target, err = requestlist.ParseTarget(target); err != nil {
			return nil, err
		}
		target = ""
	}
	s.URL, err = exchange.ParseUpstream(server + target)
	return s, err
}

func addressOf(s *httpdiff.Service) string {
	base := url.URL{Scheme: s.URL.Scheme, Host: s.URL.Host, Path: strings.TrimSuffix(s.URL.Path, "/")}
	return base.String() + httpdiff.ShowTarget(s.Target)
}
