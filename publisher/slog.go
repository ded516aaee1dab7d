package publisher

import (
	"context"
	"log/slog"
	"time"

	"go.uber.org/zap/zapcore"
)

// Slog returns a Publisher that writes the same lines as [Zap] to a log/slog
// logger. A nil log means [slog.Default].
func Slog(log *slog.Logger) Publisher {
	if log == nil {
		log = slog.Default()
	}
	return &logPublisher{sink: slogSink{log.Handler()}}
}

type slogSink struct{ handler slog.Handler }

// slogLevel relies on both having info at zero, with slog's levels four apart.
func slogLevel(level zapcore.Level) slog.Level { return slog.Level(level) * 4 }

func (s slogSink) enabled(ctx context.Context, level zapcore.Level) bool {
	return s.handler.Enabled(ctx, slogLevel(level))
}

func (s slogSink) write(ctx context.Context, level zapcore.Level, message string, fields fieldList) error {
	values := zapcore.NewMapObjectEncoder()
	record := slog.NewRecord(time.Now(), slogLevel(level), message, 0)
	for _, f := range fields {
		f.AddTo(values)
		record.AddAttrs(slog.Any(f.Key, values.Fields[f.Key]))
	}
	return s.handler.Handle(ctx, record)
}

func (slogSink) sync() error { return nil }
