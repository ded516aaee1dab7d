package casefile

import (
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"
)

// Loaded is a case, or why it could not be read.
type Loaded struct {
	Name, Path string
	Case       *Case
	Err        error
}

// Load reads one case. The error names the file and what is wrong with it.
func (f Folder) Load(name string) (*Case, error) {
	file := (&loader{parse: Parse}).load(name, f.Path(name))
	return file.Case, file.Err
}

// A loader reads one file after another.
type loader struct {
	parse func([]byte) (*Case, error)
	text  []byte // of the last file
}

func (l *loader) load(name, path string) Loaded {
	file := Loaded{Name: name, Path: path}
	if l.text, file.Err = readFile(path, l.text[:0]); file.Err != nil {
		return file
	}
	if file.Case, file.Err = l.parse(l.text); file.Err != nil {
		file.Err = fmt.Errorf("%s: %w", path, file.Err)
	} else {
		file.Case.Name = NameOf(name)
	}
	return file
}

func readFile(path string, buffer []byte) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a named pipe must not hang the reader
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if n, err := file.ReadAt(buffer[:cap(buffer)], 0); n > 0 && err == io.EOF {
		return buffer[:n], nil // it fits, as most do, so its size need not be asked for
	}
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > MaxFileSize:
		return nil, fmt.Errorf("%s is larger than a case may be (%d MiB)", path, MaxFileSize>>20)
	}
	buffer = slices.Grow(buffer, int(info.Size()))[:info.Size()]
	if _, err := io.ReadFull(file, buffer); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return buffer, nil
}
