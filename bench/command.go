package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"
)

// usage is what one run of the command took.
type usage struct {
	Seconds, CPUSeconds float64
	// PeakMB is 0 where the system does not tell.
	PeakMB float64
}

// command builds judgefit once, unless JUDGEFIT_BIN names a build.
func (b *bench) command(ctx context.Context) (string, error) {
	if b.built == "" {
		b.built = os.Getenv("JUDGEFIT_BIN")
	}
	if b.built != "" {
		return b.built, nil
	}
	b.built = filepath.Join(b.work, "judgefit")
	if runtime.GOOS == "windows" {
		b.built += ".exe"
	}
	build := exec.CommandContext(ctx, "go", "build", "-o", b.built, "./cmd/judgefit")
	build.Stderr = os.Stderr
	return b.built, build.Run()
}

// judgefit runs the built command as a user would, and decodes its JSON into result
// unless that is nil. A gate's no is a result, not a failure.
func (b *bench) judgefit(ctx context.Context, result any, args ...string) (usage, error) {
	program, err := b.command(ctx)
	if err != nil {
		return usage{}, err
	}
	if result != nil {
		args = append(args, "--json", "--quiet")
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	err = cmd.Run()
	const gate = 3
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != gate) {
		return usage{}, fmt.Errorf("judgefit %s: %w\n%s%s", args[0], err, &stdout, &stderr)
	}
	state := cmd.ProcessState
	took := usage{time.Since(start).Seconds(), (state.UserTime() + state.SystemTime()).Seconds(), peakMB(state)}
	if result == nil {
		return took, nil
	}
	return took, json.Unmarshal(stdout.Bytes(), result)
}
