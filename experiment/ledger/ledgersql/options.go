package ledgersql

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"time"
)

// An Option configures a [DB].
type Option struct{ apply func(*settings) error }

type settings struct {
	name         string
	maxSnapshots int
	timeout      time.Duration
	volatile     func(string, driver.NamedValue) bool
}

func newSettings(opts []Option) (settings, error) {
	s := settings{name: "sql", maxSnapshots: 8, timeout: time.Minute}
	var problems []error
	for _, opt := range opts {
		if opt.apply != nil {
			problems = append(problems, opt.apply(&s))
		}
	}
	return s, errors.Join(problems...)
}

var validName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]*$`)

// WithName replaces "sql" at the start of the ledger's operations, such as
// sql_update_stock. Databases in one experiment need different names.
func WithName(name string) Option {
	return Option{func(s *settings) error {
		if s.name = name; !validName.MatchString(name) {
			return fmt.Errorf("ledgersql: WithName(%q): use letters and digits, such as shard2", name)
		}
		return nil
	}}
}

// WithMaxSnapshots caps the connections that candidates use, one for each
// sampled call in flight. At the cap a call is skipped. The default is 8.
func WithMaxSnapshots(n int) Option {
	return Option{func(s *settings) error {
		s.maxSnapshots = n
		return positive("WithMaxSnapshots", n)
	}}
}

// WithSnapshotTimeout limits how long a snapshot is held, which delays vacuum
// and checkpoints. It must cover both sides of a call. The default is a minute.
func WithSnapshotTimeout(d time.Duration) Option {
	return Option{func(s *settings) error {
		s.timeout = d
		return positive("WithSnapshotTimeout", d)
	}}
}

func positive[T int | time.Duration](option string, v T) error {
	if v <= 0 {
		return fmt.Errorf("ledgersql: %s(%v): the value must be positive", option, v)
	}
	return nil
}

// VolatileArgs leaves out of the record those arguments of writes for which
// volatile returns true, such as a timestamp that each side takes for itself.
// The database still gets them.
func VolatileArgs(volatile func(query string, arg driver.NamedValue) bool) Option {
	return Option{func(s *settings) error {
		if s.volatile = volatile; volatile == nil {
			return errors.New("ledgersql: VolatileArgs needs a function, not nil")
		}
		return nil
	}}
}
