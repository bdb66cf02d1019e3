//go:build unix

package main

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/judgefit/judgefit/internal/model/modeltest"
)

// onFullDisk runs a command that cannot make any file larger than that many blocks of 512 bytes.
func (w *world) onFullDisk(blocks int, args []string, more ...string) ending {
	cmd := w.command(args, more...)
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", fmt.Sprintf(`ulimit -f %d && exec "$@"`, blocks), "sh"}, cmd.Args...)
	return w.finish(cmd)
}

func TestAFullDisk(t *testing.T) {
	t.Parallel()
	want, calls := unbroken(t, "openai")
	// The disk fills at the first file, at the rows, and in the reply log.
	w := newWorld(t, "openai", modeltest.Options{})
	for _, full := range []struct {
		blocks int
		file   string
	}{{0, ".gitignore"}, {20, "rows.jsonl"}, {100, "replies.jsonl"}} {
		e := w.onFullDisk(full.blocks, fitFile, "--concurrency", "4")
		w.fails(e, full.file)
		if e.at("score") != nil {
			t.Errorf("a score was given:\n%s", e.stdout)
		}
	}
	w.exits(0, fitFile)
	w.endsAs(want)
	if w.answeredCalls() > calls+modelWidth {
		t.Errorf("%d calls, where an unbroken run needs %d", w.answeredCalls(), calls)
	}

	// What was written stays whole when it cannot be written again.
	rewrites := [][]string{{"report"}, {"apply", "labels.csv", "-o", "judged.csv", "--yes"}, {"export", "--format", "json", "-o", "exported"}, fitFile}
	for _, args := range rewrites {
		w.exits(0, args)
		files := filesIn(t, w.dir)
		w.fails(w.onFullDisk(1, args), "cannot write")
		if !maps.Equal(files, filesIn(t, w.dir)) {
			t.Errorf("%s changed a file, or left one behind", args[0])
		}
	}
}

// asNobody makes a command of root's, whom no mode stops, another user's.
func asNobody(cmd *exec.Cmd, program string) *exec.Cmd {
	if os.Geteuid() == 0 {
		cmd.Path, cmd.SysProcAttr = program, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	}
	return cmd
}

func TestAReadOnlyFolder(t *testing.T) {
	w := fitted(t)
	want, calls := w.result(), w.answeredCalls()
	// The program is linked to where another user can reach it.
	program := filepath.Join(filepath.Dir(w.dir), "judgefit")
	own, err := filepath.EvalSymlinks(filepath.Join(ownPrograms(), "judgefit"))
	must(t, err)
	must(t, os.Chmod(filepath.Dir(w.dir), 0o755))
	chmodAll := func(mode fs.FileMode) {
		must(t, filepath.WalkDir(w.dir, func(path string, _ fs.DirEntry, _ error) error { return os.Chmod(path, mode) }))
	}
	chmodAll(0o555)
	defer chmodAll(0o700)
	if err := os.Link(own, program); err != nil {
		t.Skipf("the program cannot be put within another user's reach: %v", err)
	}
	if err := asNobody(w.command([]string{"--version"}), program).Run(); err != nil {
		t.Skipf("root ignores modes, and cannot run the program as another user here: %v", err)
	}
	for _, args := range append(folderCommands, append([]string{"fit", "--dir", "new"}, fitFile[1:]...)) {
		e := w.finish(asNobody(w.command(args), program))
		w.fails(e, "cannot write to")
		if !strings.Contains(e.stderr, "permission") {
			t.Errorf("the cause is not named: %s", e.stderr)
		}
	}
	w.endsAs(want)
	if w.answeredCalls() != calls {
		t.Errorf("%d calls were paid for", w.answeredCalls()-calls)
	}
}
