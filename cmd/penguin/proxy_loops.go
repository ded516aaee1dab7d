package main

import (
	"cmp"
	"net"
	"strconv"
	"strings"

	"github.com/penguin/penguin/internal/exchange"
)

// An endpoint is an upstream as far as its spelling tells, with no name looked up.
type endpoint struct{ host, port, base string }

func endpointOf(upstream string) endpoint {
	u, err := exchange.ParseUpstream(upstream)
	if err != nil {
		return endpoint{host: upstream}
	}
	host := strings.ToLower(u.Hostname())
	if host == "localhost" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return endpoint{host, cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme]), strings.TrimSuffix(u.Path, "/")}
}

func (e endpoint) is(listening *net.TCPAddr) bool {
	ip := net.ParseIP(e.host)
	return e.port == strconv.Itoa(listening.Port) && (ip.Equal(listening.IP) || ip.IsLoopback() && listening.IP.IsUnspecified())
}
