package store_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/publisher/store"
	"github.com/penguin/penguin/sampler/ramp"
)

// everything is all that can be read from the fixture.
func everything(t *testing.T, s *store.Store) []byte {
	all := map[string]any{"experiments": must(s.Experiments(t.Context())), "totals": must(s.Totals(t.Context()))}
	for version, step := range map[string]time.Duration{"v1": time.Minute, "v2": time.Hour, "": day} {
		all["report "+version] = must(s.Report(t.Context(), store.Query{Version: version, Step: step}))
	}
	return must(json.Marshal(all))
}

// holds checks that got has all of want. It may have more fields, as a later release will.
func holds(t *testing.T, path string, got, want any) {
	switch want := want.(type) {
	case map[string]any:
		got, _ := got.(map[string]any)
		for name := range want {
			holds(t, path+"."+name, got[name], want[name])
		}
	case []any:
		got, _ := got.([]any)
		equal(t, "length of "+path, len(got), len(want))
		for i := range min(len(got), len(want)) {
			holds(t, fmt.Sprintf("%s[%d]", path, i), got[i], want[i])
		}
	case float64: // the last digits of a bound differ between processors
		equal(t, path, fmt.Sprintf("%.10g", got), fmt.Sprintf("%.10g", want))
	default:
		equal(t, path, got, want)
	}
}

func TestVersion1StoreIsReadWholeAndWrittenTo(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		s := open(t, location)
		if !strings.HasPrefix(location, "postgres") {
			ok(os.WriteFile(location, nil, 0o600))
		}
		must(s.Pool().Exec(string(must(os.ReadFile("testdata/version1.sql")))))
		m := s.Migration(ramp.Plan{})
		ok(s.Upgrade(t.Context()))

		var got, want any
		ok(json.Unmarshal(everything(t, s), &got))
		ok(json.Unmarshal(must(os.ReadFile("testdata/version1.json")), &want))
		holds(t, "", got, want)

		before := total(t, s)
		ok(m.Watch(publisher.Source{Experiment: "allocate", Version: "v2"}))
		publish(m, 1, result("v2", time.Now(), "Price"))
		r := report(t, s, store.Query{})
		equal(t, "leading cluster", r.Clusters[0].Count, 4)
		equal(t, "step", r.Ramp.State.Step.String(), "1/500")
		equal(t, "total", total(t, s), before+1)
	})
}

func TestNewerStoreIsRefusedByNameAndLeftAlone(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		running := open(t, location)
		publish(running, 1, result("v1", time.Now()))
		ok(running.Flush(t.Context()))
		refused := func(name string, errs ...error) {
			for _, err := range errs {
				equal(t, fmt.Sprint(err), errors.Is(err, store.ErrNewerSchema) && strings.Contains(err.Error(), name), true)
			}
		}
		must(running.Pool().Exec(`UPDATE penguin_schema SET version = 99`))
		for _, s := range []*store.Store{running, open(t, location)} {
			publish(s, 1, result("v1", time.Now()))
			refused("version 99", s.Flush(t.Context()), s.Ping(t.Context()))
		}
		must(running.Pool().Exec(`UPDATE penguin_schema SET version = 1`))
		equal(t, "total", total(t, running), 1)
		must(running.Pool().Exec(`UPDATE penguin_records SET data = replace(data, '{"format":1', '{"format":2')`))
		_, err := running.Totals(t.Context())
		refused("format 2", err, running.Flush(t.Context()))
	})
}
