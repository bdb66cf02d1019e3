// Package answers is the labels file: what people answered on the labelling page, kept
// beside the source so that the source never changes. It is JSON Lines, and only ever grows.
// Start at Read and Append; Locator and Entry.Apply put the answers on a source's rows.
package answers

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
)

// Suffix is added to a source's whole name to name its labels file.
const Suffix = ".labels.jsonl"

// maxLine is far above an entry with the longest reason that the page takes.
const maxLine = 1 << 20

// Kind says what an entry records.
type Kind string

// The kinds of entry. The three that are ratings are named as their label.Stage is.
const (
	Definition Kind = "label" // a label's name and answers
	Answer          = Kind(label.Answer)
	Recheck         = Kind(label.Recheck)
	Settlement      = Kind(label.Settlement)
	Skip       Kind = "skip"   // the reviewer put the row off
	Picked     Kind = "picked" // the row was offered because it teaches, so it is not measured on
	Drawn      Kind = "drawn"  // the random sample has since reached a picked row
)

var kinds = []Kind{Definition, Answer, Recheck, Settlement, Skip, Picked, Drawn}

// Entry is one line of the file. A later rating of the same kind, row, label and reviewer
// replaces an earlier one, and one with no value takes it back.
type Entry struct {
	Kind   Kind          `json:"kind"`
	Schema *label.Schema `json:"schema,omitempty"`
	Ref
	Label      string           `json:"label,omitempty"`
	Value      label.Value      `json:"value,omitzero"`
	Assessment label.Assessment `json:"assessment,omitempty"`
	Reason     string           `json:"reason,omitempty"`
	Reviewer   string           `json:"reviewer,omitempty"`
	Time       string           `json:"time,omitempty"`
}

// IsRating reports whether the entry gives, or takes back, a rating.
func (e Entry) IsRating() bool { return e.Kind == Answer || e.Kind == Recheck || e.Kind == Settlement }

// Apply returns a row's ratings for the entry's label, as they are after it. The source's
// own ratings always stay.
func (e Entry) Apply(ratings []label.Rating) []label.Rating {
	stage := label.Stage(e.Kind)
	ratings = slices.DeleteFunc(slices.Clone(ratings), func(r label.Rating) bool { return r.Stage == stage && r.Rater == e.Reviewer })
	// An answer that has been copied into the source is no second opinion.
	copied := e.Kind == Answer && slices.ContainsFunc(ratings, func(r label.Rating) bool {
		return r.Stage == "" && r.Rater == e.Reviewer && r.Value == e.Value
	})
	if e.Value.IsZero() || copied {
		return ratings
	}
	return append(ratings, label.Rating{Rater: e.Reviewer, Value: e.Value, Assessment: e.Assessment, Reason: e.Reason, Stage: stage})
}

// Read returns the entries of the labels files of some sources, in order. A source need not have one.
func Read(sources []string) (entries []Entry, err error) {
	for i, source := range sources {
		if source == "-" || slices.Contains(sources[:i], source) {
			continue
		}
		more, err := readFile(source + Suffix)
		if err != nil {
			return nil, err
		}
		entries = append(entries, more...)
	}
	return entries, nil
}

func readFile(path string) (entries []Entry, err error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, problem.New(problem.Usage, "the labels file cannot be read: %w", err).Try("check its permissions")
	}
	defer file.Close()
	damaged := func(line int, err error) error {
		return problem.New(problem.Usage, "%s line %d: %w", path, line, err).
			Try("this file holds the answers of judgefit label, as one JSON object on each line in UTF-8; mend that line or delete it")
	}
	lines := bufio.NewScanner(transform.NewReader(file, unicode.UTF8BOM.NewDecoder()))
	lines.Buffer(nil, maxLine)
	number := 1
	for ; lines.Scan(); number++ {
		entry, err := parse(lines.Bytes())
		switch {
		case err == nil:
			entries = append(entries, entry)
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			// A blank line, or a write that was cut short and so never shown as saved.
		default:
			return nil, damaged(number, err)
		}
	}
	if err := lines.Err(); err != nil {
		return nil, damaged(number, err)
	}
	return entries, nil
}

func parse(line []byte) (e Entry, err error) {
	if bytes.ContainsRune(line, 0) {
		return e, errors.New("it looks like UTF-16")
	}
	decoder := json.NewDecoder(bytes.NewReader(line))
	if err := decoder.Decode(&e); err != nil {
		return e, err
	}
	if decoder.More() {
		return e, errors.New("it holds more than one entry")
	}
	return e, e.check()
}

func (e Entry) check() error {
	switch {
	case !slices.Contains(kinds, e.Kind):
		return fmt.Errorf("%.40q is not a kind of entry", e.Kind)
	case e.Kind == Definition && e.Schema == nil:
		return errors.New("the label has no schema")
	case e.Kind == Definition:
		return e.Schema.Check()
	case e.Key == "":
		return errors.New("it names no row")
	case e.IsRating() && e.Label == "":
		return errors.New("it names no label")
	case !slices.Contains([]label.Assessment{"", label.Pass, label.Fail}, e.Assessment):
		return fmt.Errorf("the assessment %.40q is neither pass nor fail", e.Assessment)
	}
	return nil
}

// Schemas lists the labels that the entries define, each as it was last defined.
func Schemas(entries []Entry) (schemas []label.Schema) {
	for _, e := range entries {
		if e.Kind == Definition {
			schemas = slices.DeleteFunc(schemas, func(s label.Schema) bool { return label.Fold(s.Name) == label.Fold(e.Schema.Name) })
			schemas = append(schemas, *e.Schema)
		}
	}
	return schemas
}

// Append adds entries to a source's labels file, and returns once they are on disk. They go
// in one write at the end of the file, so several processes can add to it at once.
func Append(source string, entries ...Entry) error {
	if err := appendTo(source+Suffix, entries); err != nil {
		return problem.New(problem.Failed, "the labels file cannot be written: %w", err).
			Try("make room on the disk, or copy the source to a folder that you can write to")
	}
	return nil
}

func appendTo(path string, entries []Entry) (err error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o666) // colleagues may share it, as they do the source
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	var lines bytes.Buffer
	if info.Size() > 0 {
		last := make([]byte, 1)
		if _, err := file.ReadAt(last, info.Size()-1); err != nil {
			return err
		}
		if last[0] != '\n' {
			lines.WriteByte('\n')
		}
	}
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	for _, e := range entries {
		e.Time = time.Now().UTC().Format(time.RFC3339)
		if err := e.check(); err != nil {
			return err // it would make the whole file unreadable
		}
		if err := encoder.Encode(e); err != nil {
			return err
		}
	}
	if _, err := file.Write(lines.Bytes()); err != nil {
		return err
	}
	return file.Sync()
}
