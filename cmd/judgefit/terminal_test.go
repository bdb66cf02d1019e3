//go:build !windows

package main

import (
	"os"
	"os/exec"
	"reflect"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"
	"github.com/creack/pty"
)

const (
	enter = "\r"
	down  = "\x1b[B"
	ctrlC = "\x03"
)

// terminal is judgefit running in a pseudo-terminal, which answers no query.
type terminal struct {
	t        *testing.T
	cmd      *exec.Cmd
	keyboard *os.File
	// modes are the terminal's settings before the command ran.
	modes  *term.State
	closed chan struct{}

	mu     sync.Mutex
	output []byte
	// seen is how much of the squeezed output has been waited for.
	seen int
}

func startTerminal(t *testing.T, columns uint16, cmd *exec.Cmd) *terminal {
	t.Helper()
	keyboard, tty, err := pty.Open()
	if err != nil {
		t.Skipf("there is no pseudo-terminal here: %v", err)
	}
	defer tty.Close()
	s := &terminal{t: t, cmd: cmd, keyboard: keyboard, closed: make(chan struct{})}
	s.modes, err = term.GetState(keyboard.Fd())
	s.check(err)
	s.check(pty.Setsize(keyboard, &pty.Winsize{Rows: 40, Cols: columns}))
	cmd.Env = append([]string{"TERM=xterm-256color"}, cmd.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	s.check(cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // it has ended, unless the test failed
		keyboard.Close()
	})
	go func() {
		defer close(s.closed)
		for buffer := make([]byte, 4096); ; {
			n, err := keyboard.Read(buffer)
			s.mu.Lock()
			s.output = append(s.output, buffer[:n]...)
			s.mu.Unlock()
			if err != nil {
				return
			}
		}
	}()
	return s
}

func (s *terminal) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *terminal) raw() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return string(s.output)
}

// text is the output without escapes, and without the status lines that were drawn over.
func (s *terminal) text() string {
	lines := strings.Split(s.raw(), "\r\n")
	for i, line := range lines {
		parts := strings.Split(line, ansi.EraseEntireLine)
		lines[i] = ansi.Strip(parts[len(parts)-1])
	}
	return strings.Join(lines, "\n")
}

// squeeze drops what wrapping and cursor movement make unpredictable.
func squeeze(text string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(ansi.Strip(text), "┃", "")), "")
}

const patience = time.Minute

// answer waits for new output that holds the text, and then types the keys.
func (s *terminal) answer(text, keys string) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		shown := squeeze(s.raw())
		if at := strings.Index(shown[min(s.seen, len(shown)):], squeeze(text)); at >= 0 {
			s.seen += at + len(squeeze(text))
			_, err := s.keyboard.WriteString(keys)
			s.check(err)
			return
		}
	}
	s.t.Fatalf("%q never came:\n%s", text, s.text())
}

// end waits for the exit code, demands a terminal as it was found, and returns the text.
func (s *terminal) end(code int) string {
	s.t.Helper()
	select {
	case <-s.closed:
	case <-time.After(patience):
		s.t.Fatalf("the command did not end:\n%s", s.text())
	}
	if err := s.cmd.Wait(); exitCode(err) != code {
		s.t.Fatalf("want exit code %d, got %v:\n%s", code, err, s.text())
	}
	if modes, err := term.GetState(s.keyboard.Fd()); err == nil && !reflect.DeepEqual(modes, s.modes) {
		s.t.Error("the terminal's modes were not restored")
	}
	for set, undo := range map[string]string{ansi.HideCursor: ansi.ShowCursor, ansi.SetModeBracketedPaste: ansi.ResetModeBracketedPaste, ansi.SetModeFocusEvent: ansi.ResetModeFocusEvent} {
		if strings.LastIndex(s.raw(), set) > strings.LastIndex(s.raw(), undo) {
			s.t.Errorf("%q was not undone", set)
		}
	}
	return s.text()
}
