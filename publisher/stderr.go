package publisher

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/penguin/penguin/internal/figure"
)

// Stderr returns the default logger: info level, unsampled, on standard
// error, laid out for a person to read. Experiments also report their own
// faults through it.
func Stderr() *zap.Logger { return stderr() }

var stderr = sync.OnceValue(func() *zap.Logger {
	return zap.New(&console{out: zapcore.Lock(standardError{})})
})

// standardError follows os.Stderr when a program or a test replaces it.
type standardError struct{}

func (standardError) Write(p []byte) (int, error) { return os.Stderr.Write(p) }
func (standardError) Sync() error                 { return nil } // unbuffered

// console writes an entry as a headline, a line of short fields, and a line
// for each thing worth reading on its own. zap's console encoder would put
// them all in one line of JSON, and lets a message's newlines through.
type console struct {
	out    zapcore.WriteSyncer
	fields []zapcore.Field
}

const indent = "\n    "

func (*console) Enabled(level zapcore.Level) bool { return level >= zapcore.InfoLevel }
func (c *console) Sync() error                    { return c.out.Sync() }

func (c *console) With(fields []zapcore.Field) zapcore.Core {
	return &console{c.out, append(c.fields[:len(c.fields):len(c.fields)], fields...)}
}

func (c *console) Check(e zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if c.Enabled(e.Level) {
		return checked.AddCore(e, c)
	}
	return checked
}

func (c *console) Write(e zapcore.Entry, fields []zapcore.Field) error {
	var short, long strings.Builder
	for _, list := range [][]zapcore.Field{c.fields, fields} {
		for _, f := range list {
			if !inHeadline(f, e.Message) {
				writeField(&short, &long, f)
			}
		}
	}
	text := fmt.Sprintf("%s %-5s %s", e.Time.Format(time.DateTime), e.Level.CapitalString(), printable(e.Message)) + long.String()
	if short.Len() > 0 {
		text += indent + short.String()[1:]
	}
	_, err := c.out.Write([]byte(text + "\n"))
	return err
}

func inHeadline(f zapcore.Field, message string) bool {
	switch f.Key {
	case "experiment", "candidate", "outcome", "cause", "fingerprint":
		return f.Type == zapcore.StringType && strings.Contains(message, f.String)
	}
	return false
}

func writeField(short, long *strings.Builder, f zapcore.Field) {
	switch v := f.Interface.(type) {
	case differenceList:
		for _, d := range v {
			long.WriteString(indent + d.String())
		}
		return
	case labelMap:
		for name, value := range v.sorted() {
			writePair(short, name, value)
		}
		return
	case findingList:
		return // the headline and the differences show them
	}
	values := zapcore.NewMapObjectEncoder()
	f.AddTo(values)
	value, ok := values.Fields[f.Key]
	if !ok {
		return
	}
	if d, ok := value.(time.Duration); ok {
		value = figure.Duration(d)
	}
	switch text := fmt.Sprint(value); f.Key {
	case "stack":
		long.WriteString(strings.ReplaceAll("\n"+printableLines(text), "\n", indent+"| "))
	case "input", "reason", "accepted", "noise", "hint", "error":
		long.WriteString(indent + f.Key + ": " + printable(text))
	default:
		writePair(short, f.Key, text)
	}
}

func writePair(b *strings.Builder, name, value string) {
	b.WriteString(" " + word(name) + "=" + word(value))
}

// word quotes text that would not read as a single value.
func word(text string) string {
	if text == "" || strings.ContainsAny(text, ` "=`) || printable(text) != text {
		return strconv.Quote(text)
	}
	return text
}
