package prom

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/push"
)

// Push flushes the store and sends its totals to the Pushgateway at gateway,
// such as "http://user:password@host:9091". Each experiment of each store has
// a group of its own under the job "penguin", so any number of jobs may push.
// Call it after closing the experiment and before closing the store.
func (x *Exporter) Push(ctx context.Context, gateway string) error {
	base, user, err := parseGateway(gateway)
	if err != nil {
		return err
	}
	return x.deliver(ctx, func(all []storedExperiment) error {
		for i, e := range all {
			pusher := push.New(base, "penguin").Grouping(storeLabel, e.id()).Collector(snapshot{pushed, all[i : i+1]})
			if user != nil {
				password, _ := user.Password()
				pusher.BasicAuth(user.Username(), password)
			}
			ctx, cancel := context.WithTimeout(ctx, patience)
			err := pusher.PushContext(ctx)
			if cancel(); err != nil {
				return fmt.Errorf("prom: push %q: %w", e.Name, err)
			}
		}
		return nil
	})
}

// parseGateway takes the credentials out of the URL, which errors repeat.
func parseGateway(text string) (base string, user *url.Userinfo, err error) {
	if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || u.RawQuery != "" || u.Fragment != "" || strings.Contains(u.Path, "@") {
		return "", nil, errors.New("prom: the Pushgateway's URL does not parse; write http://host:9091, with special characters in a password percent-encoded")
	}
	if strings.Contains(u.Path, "/metrics/job") {
		return "", nil, errors.New("prom: give the Pushgateway's URL without /metrics/job/…: the group is chosen so that jobs cannot overwrite each other")
	}
	user, u.User = u.User, nil
	return strings.TrimSuffix(strings.TrimRight(u.String(), "/"), "/metrics"), user, nil
}

// WriteTextfile flushes the store and writes its totals for node_exporter's
// textfile collector. The file is replaced in one step, or not at all. Its
// name must end in .prom, as the collector reads no other.
func (x *Exporter) WriteTextfile(ctx context.Context, path string) error {
	if filepath.Ext(path) != ".prom" {
		return fmt.Errorf("prom: the textfile collector would not read %q; give a name that ends in .prom", path)
	}
	return x.deliver(ctx, func(all []storedExperiment) error {
		registry := prometheus.NewRegistry()
		registry.MustRegister(snapshot{stored, all})
		if err := prometheus.WriteToTextfile(path, registry); err != nil {
			return fmt.Errorf("prom: write %s: %w", path, err)
		}
		return nil
	})
}

// deliver sends what the store holds even if this process could not add to it.
func (x *Exporter) deliver(ctx context.Context, send func([]storedExperiment) error) error {
	unflushed := x.store.Flush(ctx)
	reading := ctx
	if unflushed != nil {
		var cancel context.CancelFunc
		reading, cancel = context.WithTimeout(ctx, failingPatience)
		defer cancel()
	}
	all, err := x.read(reading)
	if err != nil {
		return err
	}
	return errors.Join(send(all), unflushed)
}
