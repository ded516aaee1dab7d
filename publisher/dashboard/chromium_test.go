package dashboard_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/penguin/penguin/internal/testenv"
)

// A browser is one tab of a headless Chromium, driven through its DevTools pipe.
type browser struct {
	t       *testing.T
	to      *os.File
	from    *bufio.Reader
	calls   int
	session string

	loads      int
	requests   []string
	complaints []string // from the console, such as a breach of the content security policy
}

type object = map[string]any

func startBrowser(t *testing.T) *browser {
	program := testenv.Program(t, "chromium")
	// Not t.TempDir, which fails the test if a child of Chromium is still writing.
	profile, err := os.MkdirTemp("", "penguin-chromium-")
	must(t, err)
	args := []string{
		"--headless", "--remote-debugging-pipe", "--user-data-dir=" + profile, "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--hide-scrollbars",
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it does not start as root otherwise
	}
	commands, to, err := os.Pipe()
	must(t, err)
	from, answers, err := os.Pipe()
	must(t, err)
	cmd := exec.Command(program, append(args, "about:blank")...)
	cmd.ExtraFiles = []*os.File{commands, answers}
	must(t, cmd.Start())
	commands.Close()
	answers.Close()
	t.Cleanup(func() {
		to.Close() // which ends it
		defer time.AfterFunc(30*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait()
		from.Close()
		os.RemoveAll(profile)
	})
	must(t, from.SetReadDeadline(time.Now().Add(8*time.Minute)))

	b := &browser{t: t, to: to, from: bufio.NewReader(from)}
	var tab struct{ TargetID, SessionID string }
	b.call("Target.createTarget", object{"url": "about:blank"}, &tab)
	b.call("Target.attachToTarget", object{"targetId": tab.TargetID, "flatten": true}, &tab)
	b.session = tab.SessionID
	for _, domain := range []string{"Page", "Network", "Log"} {
		b.call(domain+".enable", object{}, new(object))
	}
	return b
}

func (b *browser) call(method string, params object, result any) {
	b.t.Helper()
	b.calls++
	command, err := json.Marshal(struct {
		ID      int    `json:"id"`
		Method  string `json:"method"`
		Params  object `json:"params"`
		Session string `json:"sessionId,omitempty"`
	}{b.calls, method, params, b.session})
	must(b.t, err)
	_, err = b.to.Write(append(command, 0))
	must(b.t, err)
	for {
		if id, answer := b.receive(); id == b.calls {
			must(b.t, json.Unmarshal(answer, result))
			return
		}
	}
}

// receive reads one answer, or notes one event.
func (b *browser) receive() (id int, result json.RawMessage) {
	b.t.Helper()
	data, err := b.from.ReadBytes(0)
	must(b.t, err)
	var message struct {
		ID            int
		Method        string
		Result, Error json.RawMessage
		Params        struct {
			Request struct{ URL string }
			Entry   struct{ Text string }
		}
	}
	must(b.t, json.Unmarshal(data[:len(data)-1], &message))
	if message.Error != nil {
		b.t.Fatalf("Chromium: %s", message.Error)
	}
	switch message.Method {
	case "Page.loadEventFired":
		b.loads++
	case "Network.requestWillBeSent":
		b.requests = append(b.requests, message.Params.Request.URL)
	case "Log.entryAdded":
		b.complaints = append(b.complaints, message.Params.Entry.Text)
	}
	return message.ID, message.Result
}

// eval returns the value of a script's last expression as text.
func (b *browser) eval(script string) string {
	b.t.Helper()
	var answer struct {
		Result           struct{ Value any }
		ExceptionDetails json.RawMessage
	}
	b.call("Runtime.evaluate", object{"expression": "{" + script + "}", "returnByValue": true}, &answer)
	if answer.ExceptionDetails != nil {
		b.t.Fatalf("%s: %s", script, answer.ExceptionDetails)
	}
	return fmt.Sprint(answer.Result.Value)
}

func (b *browser) load(begin func()) {
	b.t.Helper()
	before := b.loads
	for begin(); b.loads == before; {
		b.receive()
	}
}

func (b *browser) open(url string) {
	b.t.Helper()
	b.load(func() { b.call("Page.navigate", object{"url": url}, new(object)) })
}

// follow clicks the first link whose text has label in it.
func (b *browser) follow(label string) {
	b.t.Helper()
	b.load(func() {
		b.eval(fmt.Sprintf(`[...document.links].find(a => a.textContent.includes(%q)).click()`, label))
	})
}

func (b *browser) emulate(width int, scheme string) {
	b.call("Emulation.setDeviceMetricsOverride", object{"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false}, new(object))
	b.call("Emulation.setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": scheme}}}, new(object))
}

// screenshot saves the whole page, where go test -artifacts keeps it.
func (b *browser) screenshot(name string) {
	var shot struct{ Data []byte }
	b.call("Page.captureScreenshot", object{"captureBeyondViewport": true}, &shot)
	must(b.t, os.WriteFile(filepath.Join(b.t.ArtifactDir(), name+".png"), shot.Data, 0o600))
}
