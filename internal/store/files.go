package store

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"

	"github.com/judgefit/judgefit/internal/problem"
)

// Write replaces the named file with what fill writes. If anything fails, or the
// process is killed, the earlier file stays as it was.
func (s *Store) Write(name string, fill func(io.Writer) error) error {
	path := s.Path(name)
	if err := s.makeParent(name); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Join(s.root, tempName), "")
	if err != nil {
		return unwritable(path, err)
	}
	defer func() {
		// After a success there is nothing left to close or remove.
		_ = temp.Close()
		_ = os.Remove(temp.Name())
	}()

	w := bufio.NewWriterSize(temp, 64<<10)
	fillErr := fill(w)
	// The buffer remembers a failed write, which tells a full disk from an error of fill's own.
	if err := w.Flush(); err != nil {
		return unwritable(path, err)
	}
	if fillErr != nil {
		return fillErr
	}
	if err := errors.Join(temp.Sync(), temp.Close()); err != nil {
		return unwritable(path, err)
	}
	if err := atomic.ReplaceFile(temp.Name(), path); err != nil {
		return unwritable(path, err)
	}
	return nil
}

// WriteFile replaces the named file with data.
func (s *Store) WriteFile(name string, data []byte) error {
	return s.Write(name, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// WriteJSON replaces the named file with v, indented.
func (s *Store) WriteJSON(name string, v any) error {
	return s.Write(name, func(w io.Writer) error {
		enc := newEncoder(w)
		enc.SetIndent("", "  ")
		return enc.Encode(v)
	})
}

// WriteLines replaces the named file with one line of JSON for each item.
func WriteLines[T any](s *Store, name string, items iter.Seq[T]) error {
	return s.Write(name, func(w io.Writer) error {
		enc := newEncoder(w)
		for item := range items {
			if err := enc.Encode(item); err != nil {
				return err
			}
		}
		return nil
	})
}

// ReadFile returns the named file. For a missing one, the error is fs.ErrNotExist.
func (s *Store) ReadFile(name string) ([]byte, error) {
	return os.ReadFile(s.Path(name))
}

// ReadJSON decodes the named file into v. For a missing one, the error is fs.ErrNotExist.
func (s *Store) ReadJSON(name string, v any) error {
	data, err := s.ReadFile(name)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, v); err != nil {
		return damaged(s.Path(name), err)
	}
	return nil
}

// ReadLines visits each line of the named file, decoded. For a missing one, the error is fs.ErrNotExist.
func ReadLines[T any](s *Store, name string, visit func(T)) error {
	f, err := os.Open(s.Path(name))
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()

	r := bufio.NewReaderSize(f, 64<<10)
	for n := 1; ; n++ {
		line, readErr := r.ReadBytes('\n')
		if readErr != nil && readErr != io.EOF {
			return readErr
		}
		if len(bytes.TrimSpace(line)) > 0 {
			var item T
			if err := json.Unmarshal(line, &item); err != nil {
				return damaged(s.Path(name), fmt.Errorf("line %d: %w", n, err))
			}
			visit(item)
		}
		if readErr == io.EOF {
			return nil
		}
	}
}

// makeParent creates the folder of a file that is about to be written. Names are often
// built from users' text, so one that leads out of the run folder is refused.
func (s *Store) makeParent(name string) error {
	path := s.Path(name)
	root, rootErr := filepath.Abs(s.root)
	abs, absErr := filepath.Abs(path)
	rel, relErr := filepath.Rel(root, abs)
	if errors.Join(rootErr, absErr, relErr) != nil || !filepath.IsLocal(rel) {
		return fmt.Errorf("%s is outside the run folder", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), dirMode); err != nil {
		return unwritable(path, err)
	}
	return nil
}

func newEncoder(w io.Writer) *json.Encoder {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	return enc
}

func damaged(path string, err error) error {
	return problem.New(problem.Failed, "%s is damaged: %w", path, err).
		Try("restore the file, or move it away and run the command again; stored replies are not paid for twice")
}
