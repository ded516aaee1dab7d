package casefile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/penguin/penguin/internal/codec"
)

const (
	extension  = ".json"
	tempPrefix = ".penguin-tmp-"
	// staleAfter is far longer than a write takes. A writer that is slower
	// still loses only that one case.
	staleAfter = 10 * time.Minute
	// MaxFileSize is the size of the largest file that is read or written.
	MaxFileSize = codec.MaxSize
)

// A Folder is the path of a directory of cases.
type Folder string

// Names returns the names of the cases in order. A folder that is missing or
// has none is an error.
func (f Folder) Names() ([]string, error) {
	entries, err := os.ReadDir(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		abs, _ := filepath.Abs(string(f))
		return nil, fmt.Errorf("the case folder %q is missing (looked for %s): %w", string(f), abs, fs.ErrNotExist)
	} else if err != nil {
		return nil, fmt.Errorf("the case folder cannot be read: %w", err)
	}
	var names []string
	hint := "capture some, and close the Recorder so that they are written"
	for _, entry := range entries {
		if name, ok := nameOf(entry); ok {
			names = append(names, name)
		} else if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			hint = "folders inside it, such as " + entry.Name() + ", are not searched"
		}
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("the case folder %q is empty: it has no *%s files; %s", string(f), extension, hint)
	}
	return names, nil
}

// nameOf leaves out what editors and file managers drop beside the cases.
func nameOf(entry fs.DirEntry) (string, bool) {
	file := entry.Name()
	if entry.IsDir() || strings.HasPrefix(file, ".") || !hasExtension(file) {
		return "", false
	}
	return NameOf(file), true
}

// NameOf returns the name of the case in a file.
func NameOf(file string) string {
	if name := strings.TrimSuffix(file, extension); !hasExtension(name) {
		return name
	}
	return file // a.json.json, which Path must not take for a.json
}

func hasExtension(file string) bool { return strings.EqualFold(filepath.Ext(file), extension) }

// Path returns the file of a case. The name may have its extension.
func (f Folder) Path(name string) string { return filepath.Join(string(f), fileOf(name)) }

func fileOf(name string) string {
	if hasExtension(name) {
		return name
	}
	return name + extension
}

// Rewrite writes c over the case of its name, unless CI is set.
func (f Folder) Rewrite(c *Case) error {
	if err := MayRewrite(); err != nil {
		return err
	}
	return f.write(c.Name, c.Bytes())
}

// write puts a whole file in place, or nothing.
func (f Folder) write(name string, data []byte) error {
	temp, err := writeTemp(string(f), data)
	if err != nil {
		return err
	}
	if err := os.Rename(temp, f.Path(name)); err != nil {
		return errors.Join(err, os.Remove(temp))
	}
	return nil
}

func writeTemp(dir string, data []byte) (path string, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, tempPrefix)
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

// removeIfStale removes a temporary file that a killed process left.
func (f Folder) removeIfStale(entry fs.DirEntry) {
	if !strings.HasPrefix(entry.Name(), tempPrefix) {
		return
	}
	if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > staleAfter {
		_ = os.Remove(filepath.Join(string(f), entry.Name())) // the next sweep tries again
	}
}

// Prune removes stale temporary files and the cases for which doomed returns
// true, and returns their names. A file that cannot be read as a case stays, and
// is named in the error.
func (f Folder) Prune(doomed func(*Case) bool) (removed []string, err error) {
	entries, err := os.ReadDir(string(f))
	if err != nil {
		return nil, err
	}
	var problems []error
	for _, entry := range entries {
		f.removeIfStale(entry)
		name, ok := nameOf(entry)
		if !ok {
			continue
		}
		c, err := f.Load(name)
		if err == nil && doomed(c) {
			if err = os.Remove(f.Path(name)); err == nil {
				removed = append(removed, name)
			}
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			problems = append(problems, err)
		}
	}
	return removed, errors.Join(problems...)
}

var expiresMember = regexp.MustCompile(`"expires":\s*"([0-9-]{10})"`)

// likelyExpiry reads no more of a file than its head, so it may be wrong.
func (f Folder) likelyExpiry(name string) (day time.Time) {
	file, err := os.Open(f.Path(name))
	if err != nil {
		return day
	}
	defer file.Close()
	var head [256]byte
	n, _ := io.ReadFull(file, head[:])
	if match := expiresMember.FindSubmatch(head[:n]); match != nil {
		day, _ = time.Parse(time.DateOnly, string(match[1]))
	}
	return day
}
