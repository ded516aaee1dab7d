package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/spf13/cobra"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/shadow"
	"github.com/penguin/penguin/mask"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/prom"
	"github.com/penguin/penguin/sampler"
)

type proxyCommand struct {
	httpFlags
	listen, metrics, name     string
	probability               float64
	rate, maxInFlight         int
	windows, methods, allowed []string
	revealed                  []string
	budget, drain             time.Duration
	upstreamHost, quiet       bool
}

func newProxyCommand() *cobra.Command {
	p := new(proxyCommand)
	cmd := &cobra.Command{
		Use:   "proxy CONTROL_URL CANDIDATE_URL",
		Short: "Serve from one service while comparing another on the same traffic",
		Long: `Pass every request to the control, and its response back, unchanged. A sample of
the requests then also goes to the candidate, and the responses are compared.
Clients never wait for the candidate, and never see its response.

The candidate really runs, so only GET, HEAD and OPTIONS go to it unless you
allow more. Differences are logged, masked, on standard error. On SIGTERM or
Ctrl-C, requests in flight finish and a summary goes to standard output.`,
		Example: `  penguin proxy localhost:8081 localhost:8082
  penguin proxy old:8080 new:8080 --listen 0.0.0.0:8000 --sample 1/100 --window 'Mon-Fri 9-17 Asia/Tokyo'
  penguin proxy old:8080 new:8080 --allow-route 'POST /search' --route '/users/{id}' --ignore-header Server`,
		Args:              exactly("CONTROL_URL", "CANDIDATE_URL"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              p.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&p.listen, "listen", "l", "127.0.0.1:8000", "the `address` for clients; a port alone is on loopback")
	flags.StringVar(&p.metrics, "metrics", "127.0.0.1:9464", "the `address` that serves /metrics, or off")
	flags.Var(parsedValue(&p.probability, "share", "100%", sampler.ParseProbability), "sample", "the share of requests to compare, such as 0.1%, 1/1000 or 0.001")
	flags.StringArrayVar(&p.windows, "window", nil, "compare only at these `times`, such as 'Mon-Fri 09:00-17:00 Asia/Tokyo'")
	flags.Var(parsedValue(&p.rate, "number", "", parseCount), "rate", "compare at most this many requests a second")
	flags.StringSliceVar(&p.methods, "allow-method", nil, "also send the candidate requests with this `method`")
	flags.StringArrayVar(&p.allowed, "allow-route", nil, "also send the candidate requests that match a `pattern`, such as 'POST /search'")
	flags.Var(parsedValue(&p.budget, "time", "5s", parseWait), "budget", "how long the candidate may take")
	flags.Var(parsedValue(&p.maxInFlight, "number", "64", parseCount), "max-in-flight", "the most requests that the candidate has at once")
	flags.Var(parsedValue(&p.drain, "time", "25s", parseWait), "drain", "how long requests may take to finish at exit")
	flags.BoolVar(&p.upstreamHost, "upstream-host", false, "send each service its own name as Host, not the client's")
	flags.StringVar(&p.name, "name", "proxy", "the experiment's `name` in logs and metrics")
	flags.StringArrayVar(&p.revealed, "reveal", nil, "show the values at this `path` unmasked, such as Body.message")
	flags.BoolVarP(&p.quiet, "quiet", "q", false, "do not log each difference")
	p.addTo(cmd, "1MiB")
	suggest(cmd, "allow-method", "POST", "PUT", "PATCH", "DELETE")
	suggest(cmd, "sample", "1/1000", "1/100", "1/10", "1/2", "100%")
	return cmd
}

func (p *proxyCommand) run(cmd *cobra.Command, args []string) error {
	signal.Ignore(syscall.SIGPIPE) // or a log reader that exits would take the proxy with it
	registry, summary := prometheus.NewRegistry(), publisher.NewSummary()
	e, err := p.experiment(registry, summary)
	if err != nil {
		return err
	}
	servers, err := p.start(cmd, e, registry, args[0], args[1])
	if err != nil {
		return errors.Join(err, e.Close(context.Background()))
	}
	err = servers.wait(cmd.Context())

	status := newScreen(cmd, cmd.ErrOrStderr())
	status.printf("%s\n", paint(dim, fmt.Sprintf("Finishing requests in flight, for up to %v. Another signal ends it at once.", p.drain)))
	_ = status.flush() // a closed log must not stop the drain
	ctx, cancel := context.WithTimeout(context.Background(), p.drain)
	defer cancel()
	closing, stop := context.WithTimeout(context.Background(), p.drain+time.Second) // what is cut off must still be counted
	defer stop()
	err = errors.Join(err, servers.drain(ctx), e.Close(closing))
	return errors.Join(err, p.summarize(cmd, summary, e.Stats()))
}

func (p *proxyCommand) experiment(registry *prometheus.Registry, summary *publisher.Summary) (*experiment.Experiment, error) {
	rules, err := p.rules()
	if err != nil {
		return nil, err
	}
	sample, err := p.sampler()
	if err != nil {
		return nil, err
	}
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	metrics, err := prom.New(registry)
	if err != nil {
		return nil, err
	}
	options := []experiment.Option{
		experiment.WithSampler(sample), experiment.WithRules(rules), experiment.WithBudget(p.budget),
		experiment.WithMaxInFlight(p.maxInFlight), experiment.WithPublisher(summary, metrics), experiment.WithLogger(proxyLog()),
	}
	if len(p.revealed) > 0 {
		options = append(options, experiment.WithMasking(mask.Reveal(p.revealed...)))
	}
	if !p.quiet {
		options = append(options, experiment.WithPublisher(publisher.Zap(proxyLog())))
	}
	return experiment.New(p.name, options...)
}

func (p *proxyCommand) sampler() (sampler.Sampler, error) {
	all := []sampler.Sampler{sampler.Probability(p.probability)}
	var windows []sampler.Sampler
	for _, text := range p.windows {
		window, err := sampler.ParseWindow(text)
		if err != nil {
			return nil, fmt.Errorf("--window: %w", err)
		}
		windows = append(windows, window)
	}
	if len(windows) > 0 {
		all = append(all, sampler.AnyOf(windows...))
	}
	if p.rate > 0 {
		all = append(all, sampler.Rate(p.rate, time.Second))
	}
	return sampler.AllOf(all...), nil
}

func (p *proxyCommand) handler(e *experiment.Experiment, control, candidate string) (http.Handler, error) {
	transport, err := p.transport()
	if err != nil {
		return nil, err
	}
	options := []shadow.Option{shadow.WithTransport(transport), shadow.WithMaxBodySize(p.maxBody), shadow.AllowMethods(p.methods...)}
	if len(p.allowed) > 0 {
		options = append(options, shadow.AllowRoutes(p.allowed...))
	}
	if len(p.routes) > 0 {
		options = append(options, shadow.WithRouteNames(p.routes...))
	}
	if p.upstreamHost {
		options = append(options, shadow.WithUpstreamHost())
	}
	handler, err := shadow.Proxy(e, control, candidate, options...)
	if err != nil {
		return nil, errors.New(inFlagsTerms.Replace(err.Error()))
	}
	return handler, nil
}

// start listens for clients, and apart from them for scrapes, so that a
// service's own /metrics stays reachable.
func (p *proxyCommand) start(cmd *cobra.Command, e *experiment.Experiment, registry *prometheus.Registry, control, candidate string) (*servers, error) {
	handler, err := p.handler(e, control, candidate)
	if err != nil {
		return nil, err
	}
	if len(p.methods)+len(p.allowed) > 0 && endpointOf(control) == endpointOf(candidate) {
		return nil, errors.New("the control and the candidate are the same service, so it would do every allowed write twice")
	}
	all := new(servers)
	address, err := all.listen(p.listen, handler)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	if endpointOf(control).is(address) || endpointOf(candidate).is(address) {
		all.abandon()
		return nil, fmt.Errorf("the proxy would send requests to itself at %s; choose another address with --listen", address)
	}
	metrics := "off"
	if !strings.EqualFold(p.metrics, "off") && p.metrics != "" {
		mux := http.NewServeMux()
		mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
		address, err := all.listen(p.metrics, mux)
		if err != nil {
			all.abandon()
			return nil, fmt.Errorf("--metrics: %w; give another address, or off", err)
		}
		metrics = "http://" + address.String() + "/metrics"
	}
	p.announce(cmd, address.String(), control, candidate, metrics)
	return all, nil
}
