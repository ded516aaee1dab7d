package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/common/expfmt"
	"github.com/spf13/cobra"

	"github.com/penguin/penguin/internal/selection"
	"github.com/penguin/penguin/publisher/prom"
	"github.com/penguin/penguin/publisher/store"
)

type metricsCommand struct {
	storeFlags
	address, gateway, textfile string
	rules                      bool
}

func newMetricsCommand() *cobra.Command {
	m := new(metricsCommand)
	cmd := &cobra.Command{
		Use:   "metrics [EXPERIMENT...]",
		Short: "Export the store's totals to Prometheus",
		Long: `Export the store's running totals as Prometheus metrics. They cover every process
that has written to the store, so rates are right for jobs that live for seconds.
With no flag to say where, they are printed.

--rules prints alert rules for them, which also fit a service's own metrics.`,
		Example: `  penguin metrics --store penguin.db
  penguin metrics --listen 9464
  ./job; penguin metrics --push http://pushgateway:9091
  ./job; penguin metrics --textfile /var/lib/node_exporter/penguin.prom
  penguin metrics --rules > penguin.rules.yml`,
		ValidArgsFunction: m.completeExperiments,
		RunE:              m.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	m.addTo(cmd)
	flags.StringVarP(&m.address, "listen", "l", "", "serve /metrics at this `address`; a port alone is on loopback")
	flags.StringVar(&m.gateway, "push", "", "push once to the Pushgateway at this `URL`")
	flags.StringVar(&m.textfile, "textfile", "", "replace this .prom `file`, for node_exporter")
	flags.BoolVar(&m.rules, "rules", false, "print the alert rules instead")
	cmd.MarkFlagsMutuallyExclusive("listen", "push", "textfile", "rules")
	suggest(cmd, "listen")
	suggest(cmd, "push")
	must(cmd.MarkFlagFilename("textfile", "prom"))
	return cmd
}

func (m *metricsCommand) run(cmd *cobra.Command, names []string) error {
	given := cmd.Flags().Changed // an empty value, from an unset variable, is an error and not a wish to print
	switch {
	case m.rules:
		_, err := io.WriteString(cmd.OutOrStdout(), prom.Rules())
		return err
	case given("listen"):
		return m.serve(cmd, names)
	}
	return m.read(cmd, func(ctx context.Context, s *store.Store) error {
		exporter := prom.FromStore(s, names...)
		switch {
		case given("push"):
			return exporter.Push(ctx, m.gateway)
		case given("textfile"):
			return exporter.WriteTextfile(ctx, m.textfile)
		}
		if _, err := selection.Experiments(ctx, s, names); err != nil { // more plainly than a failed scrape says it
			return err
		}
		families, err := registryOf(exporter).Gather()
		for _, family := range families {
			if err == nil {
				_, err = expfmt.MetricFamilyToText(cmd.OutOrStdout(), family)
			}
		}
		return err
	})
}

func registryOf(c prometheus.Collector) *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(c)
	return registry
}

func (m *metricsCommand) serve(cmd *cobra.Command, names []string) error {
	s, err := m.open(cmd, store.ReadOnly())
	if err != nil {
		return err
	}
	defer closeStore(s)
	if _, err := selection.Experiments(cmd.Context(), s, names); err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registryOf(prom.FromStore(s, names...)), promhttp.HandlerOpts{MaxRequestsInFlight: 8}))
	var running servers
	address, err := running.listen(m.address, mux)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	screen := newScreen(cmd, cmd.ErrOrStderr())
	screen.printf("Metrics of store %s at http://%s/metrics\n", s, address)
	_ = screen.flush() // serving matters more than saying so
	err = running.wait(cmd.Context())
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	return errors.Join(err, running.drain(ctx))
}
