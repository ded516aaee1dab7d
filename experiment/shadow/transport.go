package shadow

import (
	"net/http"

	"github.com/penguin/penguin/internal/exchange"
)

// transportFrom gives one upstream its own connections, as far as the user's transport allows.
func transportFrom(given http.RoundTripper) http.RoundTripper {
	if given == nil {
		given = exchange.NewTransport()
	}
	standard, ok := given.(*http.Transport)
	if !ok {
		return given
	}
	usual := standard.Clone()
	usual.DisableCompression = true
	upgrades := usual.Clone()
	upgrades.Protocols, upgrades.TLSNextProto = new(http.Protocols), nil
	upgrades.Protocols.SetHTTP1(true)
	if upgrades.TLSClientConfig != nil {
		upgrades.TLSClientConfig.NextProtos = nil
	}
	return upgradingTransport{usual, upgrades}
}

// upgradingTransport keeps upgrades on HTTP/1.1, as HTTP/2 has none. net/http
// sees to that for WebSockets alone.
type upgradingTransport struct{ usual, upgrades *http.Transport }

func (t upgradingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if _, ok := r.Header["Upgrade"]; ok {
		return t.upgrades.RoundTrip(r)
	}
	return t.usual.RoundTrip(r)
}
