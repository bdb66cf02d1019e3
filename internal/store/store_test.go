package store

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/judgefit/judgefit/internal/problem"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB) *Store {
	s, err := Open(filepath.Join(t.TempDir(), "run"))
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func wantFile(t *testing.T, s *Store, name, want string) {
	t.Helper()
	if got, err := s.ReadFile(name); err != nil || string(got) != want {
		t.Errorf("%s holds %q, %v; want %q", name, got, err, want)
	}
}

func wantProblem(t *testing.T, err error, words string) {
	t.Helper()
	if _, hint := problem.Of(err); err == nil || !strings.Contains(err.Error(), words) || hint == "" {
		t.Errorf("got %v with the hint %q; want %q", err, hint, words)
	}
}

func TestOneProcessHoldsAFolderAndThoseInside(t *testing.T) {
	s := open(t)
	must(t, s.Sub("tone").WriteFile("config.json", []byte("{}")))
	must(t, s.Sub("tone").Close())
	for _, name := range []string{"", "tone"} {
		_, err := Open(s.Path(name))
		wantProblem(t, err, "another judgefit process")
	}
	must(t, s.Close())
	inner, err := Open(s.Path("tone"))
	must(t, err)
	wantFile(t, inner, "config.json", "{}")
	must(t, inner.Close())
}

func TestSomeoneElsesFolderIsLeftAlone(t *testing.T) {
	for _, name := range []string{".gitignore", "config.json"} {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, name), []byte("mine"), 0o600))
		_, err := Open(dir)
		wantProblem(t, err, "not a judgefit run folder")
		if entries, _ := os.ReadDir(dir); len(entries) != 1 {
			t.Errorf("the folder now holds %v", entries)
		}
	}
}

func TestClonedFolderOpensAndKeepsItsRules(t *testing.T) {
	dir, rules := t.TempDir(), ignoreRules+"report.md\n"
	must(t, os.WriteFile(filepath.Join(dir, ignoreName), []byte(rules), 0o600))
	s, err := Open(dir)
	must(t, err)
	wantFile(t, s, ignoreName, rules)
	must(t, s.Close())
}

func TestUnwritableFolder(t *testing.T) {
	s := open(t)
	must(t, s.WriteFile("file", nil))
	must(t, s.Close())
	_, err := Open(s.Path("file/below"))
	wantProblem(t, err, "cannot write")

	if runtime.GOOS == "windows" || os.Geteuid() == 0 {
		t.Skip("permissions do not bind this user")
	}
	must(t, os.Chmod(s.Path(""), 0o500))
	defer func() { must(t, os.Chmod(s.Path(""), 0o700)) }()
	_, err = Open(s.Path(""))
	wantProblem(t, err, "cannot write")
}

func TestFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such modes")
	}
	s := open(t)
	must(t, s.WriteFile("a/b/c", nil))
	openLog(t, s)
	must(t, filepath.Walk(s.Path(""), func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %s", path, info.Mode())
		}
		return err
	}))
}

func TestGitSeesOnlyTheAllowedFiles(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	s := open(t)
	want := []string{"run/.gitignore"}
	for _, dir := range []string{"", "tone/", "runs/1/", "runs/1/tone/", "prompts/"} {
		for _, name := range []string{"config.json", "report.md", "split.json", "prompts/v0.md"} {
			must(t, s.WriteFile(dir+name, nil))
			want = append(want, "run/"+dir+name)
		}
		for _, name := range []string{"replies.jsonl", "report.html", "corpus/rows.jsonl", "errors/v0.json", "prompts/v0.json", "new.txt"} {
			must(t, s.WriteFile(dir+name, nil))
		}
	}
	git := func(args ...string) []string {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = s.Path(".."), []string{"GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.Output()
		must(t, err)
		return strings.Fields(string(out))
	}
	git("init")
	slices.Sort(want)
	if got := git("ls-files", "--others", "--exclude-standard"); !slices.Equal(got, want) {
		t.Errorf("git sees %v\nwant %v", got, want)
	}
}

func TestFailedWriteKeepsTheEarlierFile(t *testing.T) {
	s, broken := open(t), errors.New("broken")
	must(t, s.WriteJSON("a.json", map[string]string{"k": "<&>"}))
	err := s.Write("a.json", func(w io.Writer) error {
		_, _ = w.Write(make([]byte, 1<<20))
		return broken
	})
	if left, _ := os.ReadDir(s.Path(tempName)); !errors.Is(err, broken) || len(left) > 0 {
		t.Errorf("got %v, and %v was left", err, left)
	}
	wantFile(t, s, "a.json", "{\n  \"k\": \"<&>\"\n}\n")
	if err := s.Sub("..").WriteFile("outside", nil); err == nil {
		t.Error("wrote outside the folder")
	}
}

func TestReading(t *testing.T) {
	s, want := open(t), []string{"a\nb", strings.Repeat("long ", 50_000)}
	must(t, WriteLines(s, "lines", slices.Values(want)))
	var got []string
	if err := ReadLines(s, "lines", func(line string) { got = append(got, line) }); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %d lines, %v", len(got), err)
	}
	linesErr := ReadLines(s, "missing", func(int) {})
	if err := s.ReadJSON("missing", new(int)); !errors.Is(err, fs.ErrNotExist) || !errors.Is(linesErr, fs.ErrNotExist) {
		t.Errorf("got %v and %v", err, linesErr)
	}
	must(t, s.WriteFile("torn", []byte("1\r\n\n{")))
	err := ReadLines(s, "torn", func(int) {})
	wantProblem(t, err, "torn is damaged: line 3")
	wantProblem(t, s.ReadJSON("torn", new(int)), "torn is damaged")
}

func TestArchiveKilledAtAnyPointLosesNothing(t *testing.T) {
	names, files := []string{"prompts", "scores.json", "config.json"}, []string{"prompts/v0.md", "scores.json", "config.json"}
	for moved := range len(names) + 1 {
		s := open(t)
		fill := func(text string) {
			for _, file := range files {
				must(t, s.WriteFile(file, []byte(text)))
			}
		}
		fill("first")
		must(t, s.WriteFile(journalName, []byte("runs/a")))
		must(t, os.Mkdir(s.Path("runs/a"), dirMode))
		for _, name := range names[:moved] {
			must(t, os.Rename(s.Path(name), s.Path("runs/a/"+name)))
		}
		must(t, s.Archive("later", names...))
		fill("second")
		must(t, s.Archive("a", append([]string{"missing"}, names...)...))
		for _, file := range files {
			wantFile(t, s, "runs/a/"+file, "first")
			wantFile(t, s, "runs/a-2/"+file, "second")
		}
	}
}
