package main

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/penguin/penguin/publisher"
)

// inFlagsTerms rewords the library's advice for somebody who has only flags.
var inFlagsTerms = strings.NewReplacer(
	"shadow.Proxy: ", "", "AllowMethods", "--allow-method", "AllowRoutes", "--allow-route", "WithRouteNames", "--route",
	"experiment.WithBudget and WithPause", "--budget",
)

var revealCall = regexp.MustCompile(`experiment\.WithMasking\(mask\.Reveal\((".*")\)\)`)

func hintInFlagsTerms(hint string) string {
	return revealCall.ReplaceAllStringFunc(hint, func(call string) string {
		pattern, _ := strconv.Unquote(revealCall.FindStringSubmatch(call)[1])
		return "--reveal '" + strings.ReplaceAll(pattern, "'", `'\''`) + "'"
	})
}

func proxyLog() *zap.Logger {
	return publisher.Stderr().WithOptions(zap.WrapCore(func(c zapcore.Core) zapcore.Core { return rewordingCore{c} }))
}

type rewordingCore struct{ zapcore.Core }

func (c rewordingCore) With(fields []zapcore.Field) zapcore.Core {
	return rewordingCore{c.Core.With(fields)}
}

func (c rewordingCore) Check(e zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if c.Enabled(e.Level) {
		return checked.AddCore(e, c)
	}
	return checked
}

func (c rewordingCore) Write(e zapcore.Entry, fields []zapcore.Field) error {
	if strings.HasPrefix(e.Message, "penguin: ") { // a notice; results quote the services' own names
		e.Message = inFlagsTerms.Replace(e.Message)
	}
	if i := slices.IndexFunc(fields, func(f zapcore.Field) bool { return f.Key == "hint" }); i >= 0 {
		fields = slices.Clone(fields)
		fields[i].String = hintInFlagsTerms(fields[i].String)
	}
	return c.Core.Write(e, fields)
}
