package dashboard

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

const unknownHost = `On loopback the dashboard answers only to localhost and IP addresses.
To reach it by another name, give that to "penguin serve --allow-host" or to dashboard.AllowHosts.`

// AllowHosts names further hosts that requests on loopback may be addressed to,
// such as the public name of a reverse proxy on the same machine. Ports and
// schemes are ignored.
func AllowHosts(names ...string) Option {
	return Option{func(h *handler) {
		for _, name := range names {
			if _, rest, ok := strings.Cut(name, "://"); ok {
				name = rest
			}
			name, _, _ = strings.Cut(strings.TrimSpace(name), "/")
			h.hosts = append(h.hosts, hostname(name))
		}
	}}
}

// answersTo stops DNS rebinding: any web site can point its own name at
// 127.0.0.1 and then read what listens there, but the Host header gives it away.
func (h *handler) answersTo(r *http.Request) bool {
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if !ok || !local.IP.IsLoopback() {
		return true
	}
	name := hostname(r.Host)
	_, err := netip.ParseAddr(name)
	return err == nil || name == "localhost" || strings.HasSuffix(name, ".localhost") || slices.Contains(h.hosts, name)
}

func hostname(host string) string {
	return strings.TrimSuffix(strings.ToLower((&url.URL{Host: host}).Hostname()), ".")
}
