// Package wire is the HTTP that the providers share: a client for the SDKs that keeps
// the key where it belongs, and the meaning of a service's error responses and rate headers.
package wire

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/judgefit/judgefit/internal/model"
)

// AnthropicThinking is added to the output limit of a request to Anthropic, by the provider
// and by an export alike. Thinking counts against that limit, and the current models always think.
const AnthropicThinking = 8192

const (
	mostErrorBytes   = 64 << 10
	mostMessageRunes = 400
)

// Client sends requests for an SDK. It follows no redirect, and turns each unsuccessful
// response into a *ServiceError before the SDK sees it: the SDKs lose the message, and at
// times the status, of any error body that is not in their own maker's form.
type Client struct {
	transport *http.Transport
	key       string
	keyName   string
}

// NewClient returns a client for a service whose key, which may be empty, came from the named variable.
func NewClient(keyName, key string) *Client {
	return &Client{key: key, keyName: keyName, transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		ForceAttemptHTTP2:   true,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second}, // or all retries reuse one dead connection
		TLSHandshakeTimeout: 10 * time.Second,
		MaxIdleConnsPerHost: model.MaxWidth,
		IdleConnTimeout:     90 * time.Second,
	}}
}

// Do sends one request.
func (c *Client) Do(req *http.Request) (*http.Response, error) {
	res, err := c.transport.RoundTrip(req)
	if err != nil || res.StatusCode < http.StatusMultipleChoices {
		return res, err
	}
	defer res.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(res.Body, mostErrorBytes)) // the status is worth having without it
	e := ParseError(res.StatusCode, body)
	e.Wait = retryAfter(res.Header, time.Now())
	return nil, e
}

// Outcome reads the error of an attempt as a Provider must return it: a Reply if it is
// the service's answer to this request, and otherwise a Failure.
func (c *Client) Outcome(err error) (model.Reply, error) {
	if e, ok := errors.AsType[*ServiceError](err); ok && e.Stop() != "" {
		return model.Reply{Stop: e.Stop()}, nil
	}
	return model.Reply{}, c.Failure(err)
}

// Failure says what to do about an error, in words that do not hold the key. It is nil if err is.
func (c *Client) Failure(err error) error {
	if err == nil {
		return nil
	}
	if _, ok := errors.AsType[*model.Failure](err); ok {
		return err
	}
	// Only the text goes on, so that nothing further up can unwrap the original.
	text := Scrub(err.Error(), c.key)
	if e, ok := errors.AsType[*ServiceError](err); ok {
		return e.failure(text, c.keyName)
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return model.Failf(model.Fatal, "%s", text).Try("check the URL, or add the server's certificate authority to this system")
	}
	return model.Failf(model.Retry, "%s", text)
}

// keyLike matches the providers' keys, even when a server repeats them partly masked.
var keyLike = regexp.MustCompile(`\bsk-[\w*.-]{6,}|\S*\*{4,}\S*`)

// Scrub makes a server's or a program's words fit to show: one short line, with no key and no control character.
func Scrub(text, key string) string {
	if key != "" {
		text = strings.ReplaceAll(text, key, "[key]")
	}
	text = keyLike.ReplaceAllString(text, "[key]")
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) })
	line := []rune(strings.Join(words, " "))
	if len(line) > mostMessageRunes {
		line = append(line[:mostMessageRunes], '…')
	}
	return string(line)
}
