package publisher

import (
	"context"
	"errors"
	"syscall"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// Zap returns a Publisher that logs results: mismatches, panics and overruns
// at warn level, phantoms and inconclusive results at info, and matches at
// debug. A message starts with the leading cause's emoji.
//
// Each fingerprint gets three lines at once and then one a minute. The next
// line, or Flush, says how many results were held back. A nil log means [Stderr].
func Zap(log *zap.Logger) Publisher {
	if log == nil {
		log = Stderr()
	}
	// The caller and the stack would be this package's, and mislead.
	return &logPublisher{sink: zapSink{log.WithOptions(zap.WithCaller(false), zap.AddStacktrace(zapcore.FatalLevel))}}
}

type zapSink struct{ log *zap.Logger }

func (s zapSink) enabled(_ context.Context, level zapcore.Level) bool {
	return s.log.Core().Enabled(level)
}

func (s zapSink) write(_ context.Context, level zapcore.Level, message string, fields fieldList) error {
	s.log.Log(level, message, fields...)
	return nil
}

func (s zapSink) sync() error { return realSyncError(s.log.Sync()) }

// realSyncError drops what a pipe or a terminal answers to fsync, and keeps
// the errors of other outputs that are joined with it.
func realSyncError(err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var kept []error
		for _, err := range joined.Unwrap() {
			kept = append(kept, realSyncError(err))
		}
		return errors.Join(kept...)
	}
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.ENOTTY) {
		return nil
	}
	return err
}
