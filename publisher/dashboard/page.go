package dashboard

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"strconv"
	"sync"

	"github.com/penguin/penguin/internal/figure"
)

var (
	//go:embed assets/*.html
	assets embed.FS
	//go:embed assets/style.css
	style string
)

// Parsed at the first request, so that a job which also mounts the dashboard starts no slower.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style": func() template.CSS { return template.CSS(style) },
		"text":  text, "name": name, "words": words, "stack": stack, "sentence": sentence,
		"number": number, "count": count, "percent": figure.Percent, "rate": rate, "duration": duration, "ratio": ratio, "odds": odds,
	}).ParseFS(assets, "assets/*.html"))
})

// policy allows the one style sheet and the icon, which are both in the page.
var policy = sync.OnceValue(func() string {
	sum := sha256.Sum256([]byte(style))
	return "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) +
		"'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
})

type page struct {
	status   int
	template string
	view     any
}

// A frame is what every view has.
type frame struct {
	clock
	Title string
}

// write sends nothing if it fails.
func (p page) write(w http.ResponseWriter) error {
	var body bytes.Buffer
	if err := templates().ExecuteTemplate(&body, p.template, p.view); err != nil {
		return err
	}
	header := w.Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Content-Length", strconv.Itoa(body.Len()))
	header.Set("Content-Security-Policy", policy())
	header.Set("Cache-Control", "no-store")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(p.status)
	_, _ = body.WriteTo(w) // it fails only if the reader has left
	return nil
}
