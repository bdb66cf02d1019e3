package datadog

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/judgefit/judgefit/internal/problem"
)

// Why a connection is of no use. Test for them with errors.Is.
var (
	ErrRejected   = errors.New("the Datadog key or token was rejected")
	ErrPermission = errors.New("a Datadog permission is missing")
	ErrWrongSite  = errors.New("wrong Datadog site")
	// ErrUnsupported is something that this backend has no way to do.
	ErrUnsupported = errors.New("the mcp backend cannot do this")
)

var errNotFound = errors.New("not found")

// StatusError is a refusal by the service.
type StatusError struct {
	// Status is the HTTP status, which is 200 for an error inside a successful reply.
	Status int
	// Message is the service's own explanation, on one line and without credentials.
	Message string
	// RetryAfter is how long the service asked to be left alone, if it said.
	RetryAfter time.Duration
}

func (e *StatusError) Error() string {
	text := "Datadog answered"
	if e.Status != http.StatusOK {
		text = strings.TrimSpace(fmt.Sprintf("%s %d %s", text, e.Status, http.StatusText(e.Status)))
	}
	if e.Message == "" || e.Message == http.StatusText(e.Status) {
		return text
	}
	return text + ": " + e.Message
}

// Is makes a 404 an errNotFound.
func (e *StatusError) Is(target error) bool {
	return target == errNotFound && e.Status == http.StatusNotFound
}

// outage is an attempt that got no whole reply, and is worth repeating.
type outage struct{ message string }

func (o outage) Error() string { return o.message }

// Temporary reports whether another attempt may succeed where this one failed.
func Temporary(err error) bool {
	if e, ok := errors.AsType[*StatusError](err); ok {
		return e.Status == http.StatusTooManyRequests || e.Status == http.StatusRequestTimeout || e.Status >= 500
	}
	_, ok := errors.AsType[outage](err)
	return ok
}

// errorText reads the forms of error body that Datadog uses. A proxy's page says
// nothing that its status does not.
func errorText(body []byte) string {
	var reply object
	if decode(body, &reply) != nil {
		return ""
	}
	var parts []string
	for _, item := range reply.list("errors") {
		if text, ok := item.(string); ok {
			parts = append(parts, text)
		} else {
			parts = append(parts, asObject(item).text("detail", "title"))
		}
	}
	if len(parts) == 0 {
		return reply.text("detail", "message", "error")
	}
	return strings.Join(parts, "; ")
}

func mentions(text string, words ...string) bool {
	text = strings.ToLower(text)
	for _, word := range words {
		if strings.Contains(text, word) {
			return true
		}
	}
	return false
}

// explain names the refusals that the user can mend. accepted says that the same
// credentials have worked before.
func explain(err error, s site, permission string, accepted bool) error {
	e, ok := errors.AsType[*StatusError](err)
	switch {
	case !ok:
		return err
	case e.Status == http.StatusForbidden && (accepted || mentions(e.Message, "permission", "scope")):
		return problem.New(problem.Failed, "%w: this needs %s (%w)", ErrPermission, permission, e).
			Try("give %s to the application key or token, and to its owner's role; a queue may also be restricted to its reviewers", permission)
	case e.Status == http.StatusUnauthorized || e.Status == http.StatusForbidden:
		// A site answers another site's key just as it answers a bad one, and keys are
		// not shown to other sites to find out.
		return problem.New(problem.Failed, "%w by %s: it is mistyped or expired, or this is the wrong site for it (%w)", ErrRejected, s.name, e).
			Try("check DD_API_KEY and DD_APP_KEY, DD_ACCESS_TOKEN or `pup auth login`; if you do not sign in at %s, set DD_SITE to your site, such as datadoghq.eu or us5.datadoghq.com", s.uiHost)
	case e.Status/100 == 3:
		return wrongSite("the server redirects elsewhere, and credentials never follow a redirect", e)
	}
	return err
}

func wrongSite(what string, cause error) error {
	return problem.New(problem.Failed, "%w: %s (%s)", ErrWrongSite, what, cause.Error()).
		Try("set DD_SITE to the site at which you sign in, and check DD_API_URL and DD_MCP_URL if they are set")
}
