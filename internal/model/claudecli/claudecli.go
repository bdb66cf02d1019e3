// Package claudecli is the provider of claude-cli/ID: the user's own claude program, run
// once for each request with every way to a file, a tool or a hook shut.
package claudecli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/problem"
)

const (
	mostProcesses  = 4
	mostStdin      = 10_000_000
	thinkingTokens = 8192
	cachePrefix    = 512
	// opening comes first on stdin, so that a row that starts with a slash is not a command.
	opening = "The request follows.\n\n"
)

// safeguards are never dropped: a claude too old for one of them fails instead. The user's
// own settings are read, since a company's login is there, and --settings outranks them.
var safeguards = []string{
	"--tools", "", "--disallowedTools", "mcp__*", "--strict-mcp-config", "--safe-mode", "--setting-sources=user",
	"--disable-slash-commands", "--permission-mode", "dontAsk", "--no-session-persistence",
	"--settings", `{"switchModelsOnFlag":false,"disableAllHooks":true,"env":{"CLAUDE_CODE_DISABLE_ATTACHMENTS":"1"}}`,
}

type provider struct {
	program, id string
	key         string // only to scrub it from errors
}

// processes holds the limit across the judge's and the writer's providers.
var processes = make(chan struct{}, mostProcesses)

// Open is the model.Opener of claude-cli/ID.
func Open(_ context.Context, cfg model.Config) (model.Provider, error) {
	program, err := exec.LookPath("claude")
	switch ext := strings.ToLower(filepath.Ext(program)); {
	case strings.HasPrefix(cfg.ID(), "-"):
		return nil, problem.New(problem.Usage, "%q is not a model's name", cfg.Name).Try("write it like claude-cli/sonnet")
	case err != nil:
		return nil, problem.New(problem.Usage, "%s needs the claude program on the PATH", cfg.Name).
			Try("install Claude Code and sign in, or choose another model with --model")
	case ext == ".cmd" || ext == ".bat":
		// cmd.exe parses the arguments again, and the schema among them holds users' text.
		return nil, problem.New(problem.Usage, "%s is a batch script, which cannot be given arguments safely", program).
			Try("install the native claude.exe, or choose another model with --model")
	}
	return &provider{program: program, id: cfg.ID(), key: cfg.Getenv("ANTHROPIC_API_KEY")}, nil
}

func (*provider) Traits() model.Traits {
	return model.Traits{Slots: mostProcesses, Hosted: true, CachePrefix: cachePrefix, Thinking: thinkingTokens}
}

func (p *provider) Complete(ctx context.Context, req model.Request) (model.Reply, error) {
	if len(opening)+len(req.User) > mostStdin {
		return model.Reply{Stop: model.TooLong}, nil
	}
	select {
	case processes <- struct{}{}:
		defer func() { <-processes }()
	case <-ctx.Done():
		return model.Reply{}, ctx.Err()
	}
	temp, err := os.MkdirTemp("", "judgefit-")
	if err != nil {
		return model.Reply{}, cannotRun(err)
	}
	defer func() { _ = os.RemoveAll(temp) }()
	cmd, err := p.command(ctx, temp, req)
	if err != nil {
		return model.Reply{}, cannotRun(err)
	}
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Start(); err != nil {
		return model.Reply{}, cannotRun(err)
	}
	exit := cmd.Wait() // a failure is explained on stdout
	return p.read(req, stdout.Bytes(), stderr.String(), exit)
}

// command prepares a run in an empty folder under temp, where there are no settings to pick up.
func (p *provider) command(ctx context.Context, temp string, req model.Request) (*exec.Cmd, error) {
	system, work := filepath.Join(temp, "system.txt"), filepath.Join(temp, "work")
	if err := errors.Join(os.WriteFile(system, []byte(req.System), 0o600), os.Mkdir(work, 0o700)); err != nil {
		return nil, err
	}
	args := []string{"-p", "--model", p.id, "--output-format", "json", "--system-prompt-file", system}
	if req.Schema != nil {
		args = append(args, "--json-schema", string(req.Schema))
	}
	cmd := exec.CommandContext(ctx, p.program, append(args, safeguards...)...)
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = work, strings.NewReader(opening+req.User), time.Second
	cmd.Env = append(slices.DeleteFunc(cmd.Environ(), marksASession),
		"CLAUDE_CODE_DISABLE_ATTACHMENTS=1", // or @path in a row is replaced by that file
		"CLAUDE_CODE_MAX_RETRIES=0",
		fmt.Sprint("CLAUDE_CODE_MAX_OUTPUT_TOKENS=", outputLimit(req)),
	)
	return cmd, nil
}

func outputLimit(req model.Request) int { return req.MaxTokens + thinkingTokens + req.ExtraRoom }

// marksASession matches the variable by which claude knows that it runs inside another, and refuses to.
func marksASession(variable string) bool { return strings.HasPrefix(variable, "CLAUDECODE=") }

func cannotRun(err error) error {
	return model.Failf(model.Fatal, "cannot run claude: %w", err).Try("check that claude -p works, and that the temporary folder can be written to")
}
