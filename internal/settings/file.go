package settings

import (
	"io"
	"os"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/judgefit/judgefit/internal/problem"
)

// mostInputBytes is far above any rubric, evidence map or groups file.
const mostInputBytes = 1 << 20

// AsText reads UTF-8, or UTF-16 with a byte order mark.
func AsText(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(encoding.UTF8Validator))
}

// ReadFile reads a small text file that a flag names.
func ReadFile(flag, path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, problem.New(problem.Usage, "%s: %w", flag, err).Try("check the path")
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(AsText(file), mostInputBytes+1))
	switch {
	case err != nil:
		return nil, problem.New(problem.Usage, "%s %s: %w", flag, path, err).Try("give a text file, saved as UTF-8")
	case len(data) > mostInputBytes:
		return nil, problem.New(problem.Usage, "%s %s is over the limit of 1 MiB", flag, path).Try("check that it is the right file")
	}
	return data, nil
}
