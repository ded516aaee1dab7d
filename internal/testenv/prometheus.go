package testenv

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

// Prometheus is a running Prometheus server.
type Prometheus struct{ URL string }

// StartPrometheus runs a server on loopback with the given YAML configuration.
func StartPrometheus(t testing.TB, config string) Prometheus {
	t.Helper()
	dir, addr := t.TempDir(), FreeAddr(t)
	file := filepath.Join(dir, "prometheus.yml")
	if err := os.WriteFile(file, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	Start(t, "prometheus", "--config.file="+file, "--storage.tsdb.path="+filepath.Join(dir, "data"), "--web.listen-address="+addr)
	p := Prometheus{"http://" + addr}
	AwaitHTTP(t, p.URL+"/-/ready")
	return p
}

// Query evaluates PromQL that gives at most one series, and reports whether it gave one.
func (p Prometheus) Query(t testing.TB, query string) (value float64, ok bool) {
	t.Helper()
	response, err := client.PostForm(p.URL+"/api/v1/query", url.Values{"query": {query}})
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var answer struct {
		Error string
		Data  struct {
			Result []struct{ Value [2]json.RawMessage }
		}
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil || answer.Error != "" || len(answer.Data.Result) > 1 {
		t.Fatalf("%s: %d series, error %v %s", query, len(answer.Data.Result), err, answer.Error)
	}
	if len(answer.Data.Result) == 0 {
		return 0, false
	}
	text, _ := strconv.Unquote(string(answer.Data.Result[0].Value[1]))
	if value, err = strconv.ParseFloat(text, 64); err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return value, true
}
