package datadogtest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// pupStatusPath is where the fake pup learns whether it is signed in.
const pupStatusPath = "/datadogtest/pup"

// RunAsPup turns this process into the fake pup if it was started under that name. Call
// it first in TestMain, or in main, of a program that calls InstallPup.
func RunAsPup() {
	if strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") == "pup" {
		PupMain()
	}
}

// PupMain is the fake pup as a command, for testscript.Main. It finds its fake through
// DD_API_URL, and never dials anything but loopback.
func PupMain() { os.Exit(pup(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }

// InstallPup links this program into dir as pup, and puts dir on the PATH of Env.
func (s *Server) InstallPup(dir string) {
	name := filepath.Join(dir, "pup")
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	self, err := os.Executable()
	if err == nil && os.Symlink(self, name) != nil {
		err = os.Link(self, name) // Windows keeps symbolic links for administrators
	}
	if err != nil {
		s.t.Errorf("datadogtest: installing pup: %v", err)
	}
	s.Edit(func() { s.pupDir = dir })
}

func pup(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	fail := func(code int, format string, args ...any) int {
		fmt.Fprintf(stderr, "Error: "+format+"\n", args...)
		return code
	}
	base := os.Getenv("DD_API_URL")
	if !loopback(base) {
		return fail(2, "the fake pup needs DD_API_URL to be a fake on loopback")
	}
	words, method, input, err := pupArguments(args)
	if err != nil {
		return fail(2, "%v", err)
	}
	_, state, err := pupRequest(http.MethodGet, base+pupStatusPath, nil)
	if err != nil {
		return fail(1, "%v", err)
	}
	signedIn := string(bytes.TrimSpace(state)) == "true"
	if slices.Equal(words, []string{"auth", "status"}) {
		fmt.Fprintf(stdout, "%s\n", marshal(object{"authenticated": signedIn, "site": os.Getenv("DD_SITE"), "org": nil}))
		return 0
	}
	if len(words) != 2 || words[0] != "api" || !strings.HasPrefix(words[1], "/api/") {
		return fail(2, "unrecognized command %q", words)
	}
	if !signedIn {
		return fail(1, "authentication required: run 'pup auth login'")
	}
	if input != "-" {
		stdin = nil
	}
	status, body, err := pupRequest(method, base+words[1], stdin)
	switch {
	case err != nil:
		return fail(1, "%v", err)
	case status == http.StatusTooManyRequests:
		return fail(173, "HTTP %d %s: %s", status, base+words[1], body)
	case status/100 != 2:
		return fail(1, "HTTP %d %s: %s", status, base+words[1], body)
	}
	var indented bytes.Buffer
	_ = json.Indent(&indented, body, "", "  ") // an empty success prints nothing
	_, _ = indented.WriteTo(stdout)
	return 0
}

// pupArguments insists on the flags without which the real pup's output depends on its environment.
func pupArguments(args []string) (words []string, method, input string, err error) {
	flags := pflag.NewFlagSet("pup", pflag.ContinueOnError)
	noAgent, output := flags.Bool("no-agent", false, ""), flags.StringP("output", "o", "", "")
	flags.StringVarP(&method, "method", "X", http.MethodGet, "")
	flags.StringVar(&input, "input", "", "")
	err = flags.Parse(args)
	if err == nil && (!*noAgent || *output != "json") {
		err = errors.New("the fake pup needs --no-agent -o json")
	}
	return flags.Args(), method, input, err
}

func loopback(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	ip, err := netip.ParseAddr(u.Hostname())
	return err == nil && ip.IsLoopback()
}

func pupRequest(method, address string, body io.Reader) (int, []byte, error) {
	req, err := http.NewRequest(method, address, body)
	if err != nil {
		return 0, nil, err
	}
	req.Header.Set("Authorization", "Bearer "+Token)
	req.Header.Set("Content-Type", "application/json")
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return 0, nil, err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	return resp.StatusCode, data, err
}
