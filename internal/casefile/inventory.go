package casefile

import (
	"errors"
	"os"
	"time"
)

// ErrFull says that the folder has as many cases or bytes as it may.
var ErrFull = errors.New("the case folder is full")

const sweepEvery = time.Minute

// An inventory is what one process knows of a folder that others write to too.
//
// There is no lock for a killed process to hold. Instead each process looks
// again once it has used an eighth of the room that it last saw, so near a limit
// it looks before every write.
type inventory struct {
	folder Folder
	limits Limits
	files  map[string]file
	swept  time.Time

	bytes      int64
	casesShare int
	bytesShare int64
}

type file struct {
	size    int64
	expires time.Time
}

// sweep counts the cases, and removes expired ones and stale temporary files.
func (v *inventory) sweep() error {
	entries, err := os.ReadDir(string(v.folder))
	if err != nil && !os.IsNotExist(err) {
		return err
	}
	now, known := time.Now(), v.files
	v.files, v.bytes, v.swept = make(map[string]file, len(entries)), 0, now
	for _, entry := range entries {
		v.folder.removeIfStale(entry)
		name, ok := nameOf(entry)
		if !ok {
			continue
		}
		f, ok := known[name]
		if !ok {
			info, err := entry.Info()
			if err != nil || !info.Mode().IsRegular() {
				continue
			}
			f = file{info.Size(), v.folder.likelyExpiry(name)}
		}
		if isOver(f.expires, now) {
			f.expires = time.Time{}
			if c, err := v.folder.Load(name); err == nil {
				if f.expires = c.Expires; c.Expired(now) && os.Remove(v.folder.Path(name)) == nil {
					continue
				}
			}
		}
		v.files[name] = f
		v.bytes += f.size
	}
	v.casesShare, v.bytesShare = (v.limits.Cases-len(v.files))/8, (v.limits.FolderSize-v.bytes)/8
	return nil
}

func (v *inventory) sweepIfDue() error {
	if time.Since(v.swept) < sweepEvery {
		return nil
	}
	return v.sweep()
}

func (v *inventory) fits(size int64) bool {
	return len(v.files) < v.limits.Cases && v.bytes+size <= v.limits.FolderSize
}

// admit returns [ErrFull] unless there is room for a case of that size.
func (v *inventory) admit(size int64) error {
	if v.fits(size) && (v.casesShare < 1 || v.bytesShare < size) {
		if err := v.sweep(); err != nil {
			return err
		}
	}
	if !v.fits(size) {
		return ErrFull
	}
	return nil
}

func (v *inventory) add(name string, f file) {
	v.files[name] = f
	v.bytes += f.size
	v.casesShare--
	v.bytesShare -= f.size
}
