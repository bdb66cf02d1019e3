package score

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
)

// jsonLine is a line of a corpus or a predictions file, which other tools may have written.
type jsonLine map[string]json.RawMessage

// text gives a string, or a number or boolean as it is written, and "" for null.
func (l jsonLine) text(key string) string {
	var s string
	if l[key] == nil || json.Unmarshal(l[key], &s) == nil {
		return s
	}
	return string(l[key])
}

func (l jsonLine) label(field string) (json.RawMessage, error) {
	var joint map[string]json.RawMessage
	if json.Unmarshal(l["label"], &joint) != nil || joint == nil {
		if raw, named := l[field]; named {
			return raw, nil
		}
		return l["label"], nil
	}
	if raw, named := joint[field]; named {
		return raw, nil
	}
	return nil, fmt.Errorf("it has several labels, so --label-field must name one of %s", strings.Join(slices.Sorted(maps.Keys(joint)), ", "))
}

// mostLineBytes is far above any row that fits a model's context.
const mostLineBytes = 64 << 20

func eachLine(ctx context.Context, flag, path string, visit func(jsonLine) error) error {
	if path == "" {
		return problem.New(problem.Usage, "%s is needed", flag).Try("as in: judgefit score --corpus %[1]s/%[2]s --pred %[1]s/predictions/v0.jsonl", run.DefaultDir, run.RowsFile)
	}
	file, err := os.Open(path)
	if err != nil {
		return problem.New(problem.Usage, "%s: %w", flag, err).Try("check the path")
	}
	defer file.Close()
	lines := bufio.NewScanner(filling{settings.AsText(file)})
	lines.Buffer(nil, mostLineBytes)
	n := 1
	for ; lines.Scan(); n++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		if lines.Err() != nil && !json.Valid(lines.Bytes()) {
			break // the line is cut short by the error
		}
		var line jsonLine
		if err := json.Unmarshal(lines.Bytes(), &line); err != nil || line.text("id") == "" {
			return problem.New(problem.Usage, "%s line %d is not a JSON object with an id", path, n).Try("%s takes JSON Lines: one object a line, each with an id and a label", flag)
		}
		if err := visit(line); err != nil {
			return problem.New(problem.Usage, "%s line %d: %w", path, n, err)
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return problem.New(problem.Usage, "%s line %d is over the limit of %d MB", path, n, mostLineBytes>>20).Try("%s takes JSON Lines: one object a line", flag)
	} else if err != nil {
		return problem.New(problem.Usage, "%s line %d: %w", path, n, err).Try("give a text file, saved as UTF-8")
	}
	return nil
}

// filling fills the buffer at each read. A Scanner searches its line from the start after
// every read, so short reads make the time grow with the square of the line's length.
type filling struct{ io.Reader }

func (f filling) Read(p []byte) (int, error) {
	n, err := io.ReadFull(f.Reader, p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	return n, err
}
