package casefile

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// KeyVariable holds the key, if set.
const KeyVariable = "PENGUIN_KEY"

// Key returns the key for the cases in f: PENGUIN_KEY, or else the user's key
// file, which it makes on first use.
func (f Folder) Key() ([]byte, error) {
	if key := keyFromVariable(); key != "" {
		return []byte(key), nil
	}
	key, err := f.keyFromFile()
	if err != nil {
		return nil, fmt.Errorf("%s is not set and the key file cannot be used: %w", KeyVariable, err)
	}
	return key, nil
}

// keyFromVariable drops the line end that a secret made from the key file has.
func keyFromVariable() string { return strings.TrimSpace(os.Getenv(KeyVariable)) }

// shortestKey is the length of 120 random bits in base64.
const shortestKey = 20

// CheckStrength reports a key that is short enough to be guessed. Any case lets
// guesses be tried offline.
func CheckStrength(key []byte) error {
	if len(key) < shortestKey {
		return fmt.Errorf("the key has fewer than %d characters, and whoever guesses it can unmask the cases; "+
			"set %s to a long random value, such as the output of `openssl rand -base64 32`", shortestKey, KeyVariable)
	}
	return nil
}

// KeySource says where [Folder.Key] finds the key.
func KeySource() string {
	if path, err := keyPath(); err == nil && keyFromVariable() == "" {
		return path
	}
	return KeyVariable
}

// keyPath is in the state folder because ~/.config is often a git repository,
// and a cache may be emptied.
func keyPath() (string, error) {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		if !filepath.IsAbs(home) {
			return "", fmt.Errorf("the home directory %q is not an absolute path", home)
		}
		state = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(state, "penguin", "key"), nil
}

func (f Folder) keyFromFile() ([]byte, error) {
	path, err := keyPath()
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(string(f))
	if err != nil {
		return nil, err
	}
	if rel, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(rel) {
		return nil, fmt.Errorf("%s would be inside the case folder", path)
	}
	key, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		key, err = createKey(path)
	}
	if key = bytes.TrimSpace(key); err == nil && len(key) == 0 {
		err = fmt.Errorf("%s is empty; remove it", path)
	}
	return key, err
}

// createKey links the file into place, so that of several processes one wins
// and all read its key.
func createKey(path string) ([]byte, error) {
	temp, err := writeTemp(filepath.Dir(path), []byte(rand.Text()+rand.Text()+"\n"))
	if err != nil {
		return nil, err
	}
	defer os.Remove(temp)
	if err := os.Link(temp, path); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	// For those whose whole home directory is a repository.
	_ = os.WriteFile(filepath.Join(filepath.Dir(path), ".gitignore"), []byte("*\n"), 0o600)
	return os.ReadFile(path)
}
