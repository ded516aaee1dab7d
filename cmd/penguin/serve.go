package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/penguin/penguin/publisher/dashboard"
	"github.com/penguin/penguin/publisher/store"
)

type serveCommand struct {
	store  storeFlags
	listen string
	hosts  []string
}

func newServeCommand() *cobra.Command {
	s := new(serveCommand)
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Show a store's experiments in the browser",
		Long: `Serve the dashboard of a store: each experiment's verdict, its penguins over
time, their causes with examples, both latencies and the ramp.

It only reads, and has no login. It listens on loopback unless --listen names
another address.`,
		Example: `  penguin serve --store penguin.db
  TZ=Asia/Tokyo penguin serve --store postgres://reader@db/penguin --listen 9000`,
		Args:              exactly(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              s.run,
	}
	s.store.addTo(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&s.listen, "listen", "l", "127.0.0.1:8700", "the `address` to serve on; a port alone is on loopback")
	flags.StringSliceVar(&s.hosts, "allow-host", nil, "also answer to this `name` on loopback, as behind a reverse proxy")
	return cmd
}

func (s *serveCommand) run(cmd *cobra.Command, _ []string) error {
	st, err := s.store.open(cmd, store.ReadOnly())
	if err != nil {
		return err
	}
	defer closeStore(st)
	mux := http.NewServeMux()
	mux.Handle("/{$}", dashboard.Handler(st, dashboard.AllowHosts(s.hosts...)))
	var all servers
	address, err := all.listen(s.listen, mux)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	announceDashboard(cmd, st, address)
	err = all.wait(cmd.Context())

	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = all.drain(ctx) // a page that is cut off loses nothing
	return err
}

func announceDashboard(cmd *cobra.Command, st *store.Store, address *net.TCPAddr) {
	host := address.String()
	if address.IP.IsUnspecified() {
		host = fmt.Sprint("localhost:", address.Port)
	}
	s := newScreen(cmd, cmd.ErrOrStderr())
	s.printf("🐧 The dashboard of %s is at %s\n", st, paint(bold, "http://"+host+"/"))
	if !address.IP.IsLoopback() {
		s.printf("   %s\n", paint(yellow, "It has no login: anyone who can reach "+address.String()+" can read it."))
	}
	_ = s.flush() // a closed log must not stop the server
}
