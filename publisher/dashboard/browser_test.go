package dashboard_test

import (
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// audit lists what is wrong with a page as it has been laid out.
const audit = `
const faults = [], all = selector => [...document.querySelectorAll(selector)].filter(e => e.checkVisibility());
const say = (fault, e) => faults.push(fault + ': ' + e.outerHTML.slice(0, 120));
document.querySelectorAll('details').forEach(d => d.open = true);

if (document.querySelector('img, script, #injected')) faults.push('text became markup');
if (getComputedStyle(document.body).margin !== '0px') faults.push('the style sheet was refused');
if (document.documentElement.scrollWidth > innerWidth) faults.push('the page scrolls sideways');
if (all('h1').length !== 1) faults.push('there is not one h1');
all('.card').filter(e => e.scrollWidth > e.clientWidth).forEach(e => say('overflows', e));
all('svg').filter(e => !e.closest('[aria-hidden], [role=img][aria-label]')).forEach(e => say('has no name', e));
all('.band g text').filter(e => e.getBBox().width > e.previousSibling.getBBox().width).forEach(e => say('does not fit', e));
for (const axis of all('.times, .histogram')) {
	const boxes = [...axis.querySelectorAll('text')].map(e => e.getBoundingClientRect()).filter(box => box.width);
	if (boxes.some((box, i) => i && box.left < boxes[i-1].right)) say('labels overlap', axis);
}

const luminance = colour => colour.match(/[\d.]+/g).slice(0, 3).map(c => c / 255)
	.map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4).reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0);
const behind = e => e.matches('.band g text') ? getComputedStyle(e.previousSibling).fill
	: getComputedStyle(e).backgroundColor === 'rgba(0, 0, 0, 0)' ? behind(e.parentElement) : getComputedStyle(e).backgroundColor;
for (const e of all('body *:not(title)').filter(e => [...e.childNodes].some(n => n.nodeType === Node.TEXT_NODE && n.data.trim()))) {
	const a = luminance(getComputedStyle(e)[e instanceof SVGElement ? 'fill' : 'color']) + 0.05, b = luminance(behind(e)) + 0.05;
	if (Math.max(a / b, b / a) < 4.5) say('has too little contrast', e);
}
if ((luminance(behind(document.body)) < 0.5) !== matchMedia('(prefers-color-scheme: dark)').matches) faults.push('the colour scheme is ignored');
faults.slice(0, 10).join('\n')`

func TestInABrowser(t *testing.T) {
	b := startBrowser(t)
	mux := http.NewServeMux()
	mux.Handle("/admin/penguin/", handlerOf(t, migration(t)))
	mux.Handle("/hostile", http.StripPrefix("/hostile", handlerOf(t, hostileStore(t))))
	mux.Handle("/empty", handlerOf(t, newFile(t)))
	server := httptest.NewServer(mux)
	defer server.Close()

	screens := []struct {
		width  int
		scheme string
	}{{1280, "light"}, {1100, "dark"}, {720, "light"}, {375, "light"}, {320, "dark"}} // the narrowest of each layout
	check := func(name, want string) {
		t.Helper()
		if text := b.eval("document.body.innerText"); !strings.Contains(text, want) {
			t.Errorf("%s: no %q in:\n%s", name, want, text)
		}
		if flag.Lookup("test.artifacts").Value.String() == "true" {
			for _, screen := range screens {
				b.emulate(screen.width, screen.scheme)
				b.screenshot(fmt.Sprint(name, "-", screen.width))
			}
		}
		for _, screen := range screens {
			b.emulate(screen.width, screen.scheme)
			if faults := b.eval(audit); faults != "" {
				t.Errorf("%s at %v:\n%s", name, screen, faults)
			}
		}
	}
	b.open(server.URL + "/admin/penguin/")
	check("overview", "Not ready")
	b.follow("allocation")
	check("experiment", "value at Lines[*].Field5")
	b.follow("7 days")
	check("week", "per 2 hours")
	b.follow("v1")
	check("earlier", "order at Lines[*].Field0")

	b.open(server.URL + "/hostile")
	check("hostile-overview", "<img id=injected")
	b.follow("injected")
	check("hostile", "<img id=injected")
	b.follow("Penguin")
	if got := b.eval("location.pathname + document.title"); got != "/hostileExperiments · Penguin" {
		t.Errorf("the way home led to %s", got)
	}
	b.open(server.URL + "/empty")
	check("empty", "No experiments yet")

	const visited = 8
	fetched := 0
	for _, url := range b.requests {
		if !strings.HasPrefix(url, "data:") {
			fetched++
		}
	}
	if fetched != visited || len(b.complaints) > 0 {
		t.Errorf("%d pages made the requests %q, and the console has %q", visited, b.requests, b.complaints)
	}
}
