package export

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/natefinch/atomic"

	"github.com/judgefit/judgefit/internal/problem"
)

// manifestFile holds the hash of each file as it was exported. A file that still has its
// hash is ours to replace; one that was edited since is not.
const manifestFile = ".judgefit-export.json"

type manifest struct {
	Files map[string]string `json:"sha256"`
}

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Write puts the files in dir and returns their paths. If one would replace a file that is
// not an earlier export's, as it was written, nothing is written.
func (b *Bundle) Write(dir string) (paths []string, err error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, problem.New(problem.Usage, "%s is a file, and an export is a folder", dir).Try("name a folder with -o")
	}
	var known manifest
	err = claim(filepath.Join(dir, manifestFile), func(data []byte) bool { return json.Unmarshal(data, &known) == nil && known.Files != nil })
	if err != nil {
		return nil, err
	}
	names, written := slices.Sorted(maps.Keys(b.files)), manifest{map[string]string{}}
	maps.Copy(written.Files, known.Files)
	for _, name := range names {
		path, hash := filepath.Join(dir, name), hashOf(b.files[name])
		if err := claim(path, func(data []byte) bool { return hashOf(data) == hash || hashOf(data) == known.Files[name] }); err != nil {
			return nil, err
		}
		paths, written.Files[name] = append(paths, path), hash
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, unwritable(err)
	}
	for i, name := range names {
		if err := atomic.WriteFile(paths[i], bytes.NewReader(b.files[name])); err != nil {
			return nil, unwritable(err)
		}
	}
	// The manifest comes last: after a kill, each file has either its old hash or its new content.
	data, err := indented(written)
	if err == nil {
		err = atomic.WriteFile(filepath.Join(dir, manifestFile), bytes.NewReader(data))
	}
	if err != nil {
		return nil, unwritable(err)
	}
	return paths, nil
}

// claim refuses a path that holds anything but a plain file of ours.
func claim(path string, ours func(data []byte) bool) error {
	const largest = 64 << 20 // far above any export
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return unwritable(err)
	}
	if info.Mode().IsRegular() && info.Size() < largest {
		data, err := os.ReadFile(path)
		if err != nil {
			return unwritable(err)
		}
		// git may have checked our file out with Windows line ends.
		if ours(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))) {
			return nil
		}
	}
	return problem.New(problem.Usage, "%s is not a file that judgefit exported, or has been edited since, so nothing was written", path).
		Try("move it away, or name another folder with -o")
}

func unwritable(err error) error {
	return problem.New(problem.Failed, "the export could not be written: %w", err).Try("name another folder with -o")
}
