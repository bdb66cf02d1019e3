// Package outfile writes a table where the user asks for it: CSV, JSON Lines or XLSX.
// The file is private, appears whole or not at all, and replaces only an untouched file
// that was written here before. Start at Claim.
package outfile

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/store"
)

// ledgerFile lists the path and SHA-256 of each file that was written. Column names could
// not tell our file from one in which a person has since entered labels.
const ledgerFile = "outputs.json"

type written struct {
	Path   string   `json:"path"`
	SHA256 string   `json:"sha256"`
	Header []string `json:"header,omitempty"`
	// Empty is set for a file with no row.
	Empty bool `json:"empty,omitempty"`
}

// Target is a path that may be written.
type Target struct {
	path, absolute string
	format         format
	folder         *store.Store
	ledger         []written
	// earlier is the file that is there now, if any.
	earlier *written
}

// Claim checks that path can be written, and that it is neither one of the sources nor a
// file of the user's. The run folder remembers what was written.
func Claim(path string, sources []string, folder *store.Store) (*Target, error) {
	t := &Target{path: path, folder: folder}
	if info, err := os.Stat(path); err == nil {
		for _, source := range sources {
			if other, err := os.Stat(source); err == nil && os.SameFile(info, other) {
				return nil, refusal("%s is the source itself", path)
			}
		}
	}
	var known bool
	t.format, known = formats[strings.ToLower(filepath.Ext(path))]
	if !known {
		return nil, problem.New(problem.Usage, "%s does not end in .csv, .jsonl or .xlsx", path).Try("the ending chooses the format")
	}
	var err error
	if t.absolute, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	if err := folder.ReadJSON(ledgerFile, &t.ledger); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err := t.checkOurs(); err != nil {
		return nil, err
	}
	probe, err := t.temp()
	if err != nil {
		return nil, err
	}
	discard(probe)
	return t, nil
}

// Replaces reports whether Write would replace a file with rows, and gives its header where that is known.
func (t *Target) Replaces() (header []string, exists bool) {
	if t.earlier == nil || t.earlier.Empty {
		return nil, false
	}
	return t.earlier.Header, true
}

func refusal(format string, args ...any) error {
	return problem.New(problem.Usage, format, args...).Try("give -o another name; the file was not touched, and no stored reply is paid for twice")
}

func (t *Target) checkOurs() error {
	info, err := os.Lstat(t.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return t.unwritable(err)
	case !info.Mode().IsRegular():
		return refusal("%s is a folder, a link or a device", t.path)
	}
	file, err := os.Open(t.path)
	if err != nil {
		return t.unwritable(err)
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return t.unwritable(err)
	}
	found := hex.EncodeToString(sum.Sum(nil))
	i := slices.IndexFunc(t.ledger, func(w written) bool { return w.SHA256 == found })
	switch {
	case i >= 0:
		t.earlier = &t.ledger[i]
		return nil
	case slices.ContainsFunc(t.ledger, func(w written) bool { return w.Path == t.absolute }):
		return refusal("%s has been edited since judgefit wrote it, and may hold labels", t.path)
	}
	return refusal("%s exists, and was not written from this run folder", t.path)
}

// temp is beside the target, since a rename cannot cross file systems. Its name is the run
// folder's own, whose lock we hold, so a file of that name is one that a killed process left.
func (t *Target) temp() (*os.File, error) {
	folder, err := filepath.Abs(t.folder.Path(""))
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256([]byte(folder))
	name := filepath.Join(filepath.Dir(t.path), ".judgefit-"+hex.EncodeToString(sum[:8])+".tmp")
	_ = os.Remove(name) // if it stays, it cannot be created either
	file, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, t.unwritable(err)
	}
	return file, nil
}

// discard does nothing to a file that has been closed and renamed.
func discard(temp *os.File) {
	_ = temp.Close()
	_ = os.Remove(temp.Name())
}

func (t *Target) unwritable(err error) error {
	if onTemp, ok := errors.AsType[*fs.PathError](err); ok {
		err = onTemp.Err
	}
	return problem.New(problem.Failed, "cannot write %s: %w", t.path, err).
		Try("check that its folder exists and has room, and that no program has the file open; no stored reply is paid for twice")
}

// Write writes the header, and each row that fill puts. A cell is nil, a string, a
// json.RawMessage, an int or a label.Value. JSON Lines nests each column that has a path
// under those keys. If anything fails, the file stays as it was.
func (t *Target) Write(header []string, paths map[string][]string, fill func(put func(row []any) error) error) error {
	temp, err := t.temp()
	if err != nil {
		return err
	}
	defer discard(temp)
	sum := sha256.New()
	buffer := bufio.NewWriterSize(io.MultiWriter(temp, sum), 64<<10)
	out, err := t.format.start(buffer, header, paths)
	if err != nil {
		return t.unwritable(err)
	}
	defer out.release()
	n := 0
	err = fill(func(row []any) error {
		n++
		if err := t.Fits(n, header, row); err != nil {
			return err
		}
		if err := out.put(row); err != nil {
			return t.unwritable(err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := errors.Join(out.finish(), buffer.Flush(), temp.Sync(), temp.Close()); err != nil {
		return t.unwritable(err)
	}
	// Hours may have passed since Claim, with the earlier file open in a spreadsheet.
	if err := t.checkOurs(); err != nil {
		return err
	}
	entry := written{t.absolute, hex.EncodeToString(sum.Sum(nil)), header, n == 0}
	t.ledger = slices.CompactFunc(append(t.ledger, entry), func(a, b written) bool { return a.Path == b.Path && a.SHA256 == b.SHA256 })
	if err := t.folder.WriteJSON(ledgerFile, t.ledger); err != nil {
		return err
	}
	if err := atomic.ReplaceFile(temp.Name(), t.path); err != nil {
		return t.unwritable(err)
	}
	return nil
}

// Fits refuses the nth row, counted from 1, if the format could not hold all of it. Call
// it on every row before any work is paid for.
func (t *Target) Fits(n int, header []string, row []any) error {
	if t.format.fits == nil {
		return nil
	}
	if err := t.format.fits(n, header, row); err != nil {
		return problem.New(problem.Usage, "%s cannot hold the rows: %w", t.path, err).Try("write a .csv or .jsonl file, which has no such limit")
	}
	return nil
}
