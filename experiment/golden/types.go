package golden

import (
	"reflect"

	"github.com/penguin/penguin/internal/codec"
)

// A TypeOption is both an [Option] and a [ReplayOption]. Give a replay those that
// its cases were captured with.
type TypeOption struct{ known registry }

// WithType lets a T, *T, []T and the like be stored where it stands inside an
// interface. An error of that type comes back as itself, so errors.As holds.
func WithType[T any]() TypeOption {
	return TypeOption{registry{types: []reflect.Type{reflect.TypeFor[T]()}}}
}

// WithSentinels has errors come back as themselves, so that errors.Is holds. Those
// of the standard library, such as io.EOF and sql.ErrNoRows, always do.
func WithSentinels(errs ...error) TypeOption {
	var o TypeOption
	for _, err := range errs {
		o.known.sentinels = append(o.known.sentinels, codec.Sentinel{Err: err})
	}
	return o
}

func (o TypeOption) record(s *recorderSettings) { s.known.add(o.known) }
func (o TypeOption) replay(s *replaySettings)   { s.known.add(o.known) }

type registry struct {
	types     []reflect.Type
	sentinels []codec.Sentinel
}

func (r *registry) add(more registry) {
	r.types, r.sentinels = append(r.types, more.types...), append(r.sentinels, more.sentinels...)
}

func (r *registry) codec(maxBytes int64) (*codec.Codec, error) {
	return codec.New(codec.Options{
		Types: r.types, Sentinels: r.sentinels, MaxBytes: maxBytes,
		TypeAdvice: "name it with golden.WithType", SentinelAdvice: "name it with golden.WithSentinels",
	})
}
