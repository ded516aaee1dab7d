package store_test

import (
	"bytes"
	"net"
	"net/url"
	"sync/atomic"
	"testing"
)

// A relay stands between a store and the test's PostgreSQL server, as a network that can fail.
type relay struct {
	location   string
	down       atomic.Bool
	loseCommit atomic.Bool // the next commit reaches the server, but its answer does not come back
}

func newRelay(t *testing.T, location string) *relay {
	u, listener := must(url.Parse(location)), must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	server, query := u.Host, u.Query()
	query.Set("sslmode", "disable")
	u.Host, u.RawQuery = listener.Addr().String(), query.Encode()
	r := &relay{location: u.String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			upstream := must(net.Dial("tcp", server))
			go r.carry(upstream, client)
			go r.carry(client, upstream)
		}
	}()
	return r
}

func (r *relay) carry(to, from net.Conn) {
	defer to.Close()
	defer from.Close()
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		if err != nil || r.down.Load() || bytes.Contains(buffer[:n], []byte("COMMIT\x00")) && r.loseCommit.Swap(false) {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}
