package cli

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestTheBrowserIsNotGivenTheToken(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it stands in for xdg-open")
	}
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	t.Setenv("TMPDIR", dir)
	given := filepath.Join(dir, "given")
	if err := os.WriteFile(filepath.Join(dir, "xdg-open"), []byte("#!/bin/sh\nprintf %s \"$*\" >'"+given+"'\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	const url = "http://127.0.0.1:1/TOKEN/"
	path, err := openPrivately(url)
	if err != nil {
		t.Fatal(err)
	}
	var args []byte
	for deadline := time.Now().Add(time.Minute); len(args) == 0 && time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		args, _ = os.ReadFile(given)
	}
	if string(args) != path {
		t.Errorf("the browser is given %q, want %q", args, path)
	}
	if page, _ := os.ReadFile(path); !strings.Contains(string(page), "url="+url) {
		t.Errorf("the page does not lead on: %s", page)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the page is not private: %v, %v", info, err)
	}
}
