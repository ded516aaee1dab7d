package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// servers are the HTTP servers of one command.
type servers struct {
	all       []*http.Server
	listeners []net.Listener
}

// listen takes an address for handler. Without a host it is on loopback: other
// machines are let in only by naming one, such as 0.0.0.0.
func (s *servers) listen(address string, handler http.Handler) (*net.TCPAddr, error) {
	address = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(address), "http://"), "/")
	if _, err := strconv.Atoi(address); err == nil {
		address = ":" + address
	}
	if strings.HasPrefix(address, ":") {
		address = "127.0.0.1" + address
	}
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, fmt.Errorf("%q is not an address such as 8000 or 127.0.0.1:8000", address)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	s.listeners = append(s.listeners, listener)
	s.all = append(s.all, &http.Server{
		Handler: handler, DisableGeneralOptionsHandler: true,
		ReadHeaderTimeout: time.Minute, IdleTimeout: 15 * time.Minute, // a load balancer should be the one to close
	})
	return listener.Addr().(*net.TCPAddr), nil
}

// abandon gives the addresses back without having served.
func (s *servers) abandon() {
	for _, listener := range s.listeners {
		listener.Close()
	}
}

// wait serves until ctx ends or a server fails.
func (s *servers) wait(ctx context.Context) error {
	failed := make(chan error, len(s.all))
	for i, server := range s.all {
		go func() { failed <- server.Serve(s.listeners[i]) }()
	}
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return nil
	}
}

// drain lets requests finish, server by server, and cuts off those that outlast ctx.
func (s *servers) drain(ctx context.Context) (err error) {
	for _, server := range s.all {
		if server.Shutdown(ctx) != nil {
			server.Close()
			err = errors.New("requests that had not finished in time were cut off")
		}
	}
	return err
}
