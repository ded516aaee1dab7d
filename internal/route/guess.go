package route

import (
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/penguin/penguin/mask"
)

var identifier = regexp.MustCompile(`^\d+$|^\d+[^a-zA-Z\d]|[-_:]\d+$|\d{3}|\d.*\d.*\d.*\d|^[0-9a-fA-F-]{16,}$|@|%40`)

// IsIdentifier reports whether a segment of a path is a number, a code such as
// SKU-12, or any long run with digits, but not v2 or oauth2.
func IsIdentifier(segment string) bool { return identifier.MatchString(segment) }

// word is narrow, so that a random token is unlikely to pass for one.
var word = regexp.MustCompile(`^[._]?[a-z]{1,16}([A-Z][a-z]{2,15}){0,3}([-_.][a-z]{1,16}){0,3}\d?$`)

const (
	maxDepth    = 8
	maxBranches = 32 // words after one prefix; more are taken for identifiers
	maxSegments = 1024
	wildcard    = "{id}"
	anyRest     = "{rest...}"
)

// A Guesser makes patterns of paths. However many paths it sees, it returns a
// bounded number of patterns. The zero Guesser is ready, and safe for concurrent use.
type Guesser struct {
	mu       sync.Mutex
	root     prefix
	segments int
}

type prefix struct {
	pattern string
	next    map[string]*prefix
}

// Guess returns an escaped path with {id} for each segment that is no plain
// word or that m hides. Unless the path is known to exist, it learns nothing,
// and returns "" for a pattern that is new.
func (g *Guesser) Guess(path string, exists bool, m *mask.Masker) string {
	path, ok := strings.CutPrefix(path, "/")
	if !ok {
		return ""
	}
	given := make([]string, 0, maxDepth+1)
	for more := true; more && len(given) <= maxDepth; {
		var segment string
		segment, path, more = strings.Cut(path, "/")
		given = append(given, segment)
	}
	segments := append(make([]string, 0, maxDepth+1), given...)
	for i, segment := range segments {
		if i == maxDepth {
			segments[i] = anyRest
		} else if segment != "" && !word.MatchString(segment) {
			segments[i] = wildcard
		}
	}
	if pattern := g.follow(segments, false); pattern != "" { // its words have passed the costly checks before
		return pattern
	}
	for i, segment := range segments {
		if segment != "" && segment == given[i] && (IsIdentifier(segment) || hides(m, given[max(i-1, 0):i+1])) {
			segments[i] = wildcard
		}
	}
	return g.follow(segments, exists)
}

// hides reports whether m masks the last segment, under the name before it.
func hides(m *mask.Masker, segments []string) bool {
	u, err := url.ParseRequestURI("/" + strings.Join(segments, "/"))
	return err != nil || !strings.HasSuffix(m.URL(u), "/"+segments[len(segments)-1])
}

// follow returns "" for segments that are new, unless it may and can add them.
func (g *Guesser) follow(segments []string, add bool) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	at := &g.root
	for i, segment := range segments {
		if at.next[segment] == nil && i > 0 && len(at.next) >= maxBranches {
			segment = wildcard
		}
		if at.next[segment] == nil {
			if !add || g.segments == maxSegments {
				return ""
			}
			if at.next == nil {
				at.next = map[string]*prefix{}
			}
			at.next[strings.Clone(segment)] = &prefix{pattern: at.pattern + "/" + segment} // a copy, or it would keep the whole request line
			g.segments++
		}
		at = at.next[segment]
	}
	return at.pattern
}
