package datadog

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/judgefit/judgefit/internal/problem"
)

// pup's exit codes.
const (
	pupUsage       = 2
	pupRateLimited = 173
)

var pupRefusal = regexp.MustCompile(`(?s)HTTP (\d{3})\b.*?(?:: (.*))?$`)

// program carries REST requests through `pup api`, which signs them with pup's login.
type program struct {
	path string
	env  []string
	keys credentials
}

func openPup(ctx context.Context, config Config) (link, error) {
	p := &program{path: findPup(config.Getenv("PATH")), env: pupEnv(config.Getenv), keys: readCredentials(config.Getenv)}
	if p.path == "" {
		return link{}, problem.New(problem.Failed, "pup is not on the PATH").
			Try("install Datadog's pup and run `pup auth login`, or use --backend api")
	}
	// The command succeeds when signed out, and calls a stale token authenticated. A
	// stale one may still be refreshed, so only the real call below can condemn it.
	pacer := newPacer(config)
	out, err := pacer.timed(ctx, func(ctx context.Context) ([]byte, error) { return p.run(ctx, nil, "auth", "status") })
	if err != nil {
		return link{}, err
	}
	var status object
	if decode(out, &status) != nil {
		return link{}, problem.New(problem.Failed, "`pup auth status` did not print JSON").
			Try("check that %s is Datadog's pup, and not the HTML tool of that name", p.path)
	}
	signedOut := problem.New(problem.Failed, "pup is signed out").Try("run `pup auth login`, or use --backend api")
	if status["authenticated"] != true && p.keys == (credentials{}) {
		return link{}, signedOut
	}
	s, err := findSite(cmp.Or(status.text("site"), config.Getenv("DD_SITE")))
	if err != nil {
		return link{}, err
	}
	r := &rest{carrier: p, site: s, keys: p.keys, pacer: pacer}
	err = r.check(ctx)
	if errors.Is(err, ErrRejected) && (status["authenticated"] != true || status.text("status") == "expired") {
		err = signedOut
	}
	return link{Pup, r, s}, err
}

// findPup searches as exec.LookPath does, but on the given PATH.
func findPup(path string) string {
	for _, dir := range filepath.SplitList(path) {
		if found, err := exec.LookPath(filepath.Join(dir, "pup")); err == nil && filepath.IsAbs(dir) {
			return found
		}
	}
	return ""
}

// pupEnv gives pup the same view of the Datadog settings as this package has.
func pupEnv(getenv func(string) string) []string {
	env := os.Environ()
	for _, name := range []string{"DD_SITE", "DD_API_KEY", "DD_APP_KEY", "DD_ACCESS_TOKEN", "DD_API_URL"} {
		env = slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
		if value := strings.TrimSpace(getenv(name)); value != "" {
			if s, err := findSite(value); name == "DD_SITE" && err == nil {
				value = s.name
			}
			env = append(env, name+"="+value)
		}
	}
	return env
}

func (p *program) send(ctx context.Context, method, target string, body []byte) ([]byte, error) {
	args := []string{"api", target, "-X", method}
	if body != nil {
		args = append(args, "--input", "-")
	}
	return p.run(ctx, body, args...)
}

func (p *program) run(ctx context.Context, stdin []byte, args ...string) ([]byte, error) {
	// In agent mode, which turns itself on, pup drops the cursors from a reply.
	cmd := exec.CommandContext(ctx, p.path, append([]string{"--no-agent", "-o", "json"}, args...)...)
	cmd.Env, cmd.Stdin, cmd.WaitDelay = p.env, bytes.NewReader(stdin), time.Second
	out, err := cmd.Output()
	if err == nil || ctx.Err() != nil {
		return out, ctx.Err()
	}
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return nil, problem.New(problem.Failed, "cannot run pup: %w", err).Try("install pup again, or use --backend api")
	}
	if match := pupRefusal.FindSubmatch(exit.Stderr); match != nil {
		status, _ := strconv.Atoi(string(match[1]))
		return nil, &StatusError{Status: status, Message: p.keys.scrub(errorText(match[2]))}
	}
	said := p.keys.scrub(cmp.Or(string(exit.Stderr), exit.Error()))
	switch exit.ExitCode() {
	case pupRateLimited:
		return nil, &StatusError{Status: http.StatusTooManyRequests}
	case pupUsage:
		return nil, problem.New(problem.Failed, "pup did not understand its command: %s", said).
			Try("update Datadog's pup to a version that has `pup api`, or use --backend api")
	}
	if mentions(said, "auth login", "authentication") {
		return nil, &StatusError{Status: http.StatusUnauthorized, Message: said}
	}
	return nil, outage{"pup failed: " + said}
}

func (p *program) close() error { return nil }
