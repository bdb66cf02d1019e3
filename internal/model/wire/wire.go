// Package wire is the HTTP that the providers share: a client for the SDKs that keeps
// the key where it belongs, and the meaning of a service's error responses and rate headers.
package wire

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"regexp"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/phrase"
)

// AnthropicThinking is added to the output limit of a request to Anthropic, by the provider
// and by an export alike. Thinking counts against that limit, and the current models always think.
const AnthropicThinking = 8192

// AnthropicVersion is the version of the Messages API that the SDK speaks.
const AnthropicVersion = "2026-10-21"

const mostBodyBytes = 16 << 20

// Client sends requests for an SDK. It follows no redirect, and turns each unsuccessful
// response into a *ServiceError before the SDK sees it: the SDKs lose the message, and at
// times the status, of any error body that is not in their own maker's form.
type Client struct {
	// Query is added to every request, and so is Header.
	Query  string
	Header http.Header

	transport *http.Transport
	sign      func(*http.Request) error
	key       string
	keyName   string
}

// NewClient returns a client for a service whose key, which may be empty, came from the named variable.
func NewClient(keyName, key string) *Client {
	c := NewSigningClient(keyName, func(req *http.Request) error {
		if key != "" {
			req.Header.Set("Authorization", "Bearer "+key)
		}
		return nil
	})
	c.key = key
	return c
}

// NewTokenClient returns a client whose tokens come from a login, once it has got the first.
func NewTokenClient(login string, tokens oauth2.TokenSource) (*Client, error) {
	_, err := tokens.Token()
	return NewSigningClient(login, func(req *http.Request) error {
		token, err := tokens.Token()
		if err == nil {
			token.SetAuthHeader(req)
		}
		return err
	}), err
}

// NewSigningClient returns a client that has sign authorise each request. login says what to check when that fails.
func NewSigningClient(login string, sign func(*http.Request) error) *Client {
	return &Client{keyName: login, sign: sign, Header: http.Header{}, transport: &http.Transport{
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
	req.URL.RawQuery = strings.Trim(c.Query+"&"+req.URL.RawQuery, "&")
	maps.Copy(req.Header, c.Header)
	if err := c.sign(req); err != nil {
		return nil, model.Failf(model.Fatal, "the login has ended: %s", Scrub(err.Error(), "")).Try(checkLogin, c.keyName)
	}
	res, err := c.transport.RoundTrip(req)
	if err != nil || res.StatusCode < http.StatusMultipleChoices && req.Method != http.MethodPost {
		return res, err // a batch's results are too large to look through
	}
	body, err := io.ReadAll(io.LimitReader(res.Body, mostBodyBytes))
	_ = res.Body.Close()
	if res.StatusCode < http.StatusMultipleChoices && !errorIn(body).Exists() {
		res.Body = io.NopCloser(bytes.NewReader(body))
		return res, err
	}
	e := ParseError(res.StatusCode, body)
	e.Wait = cmp.Or(retryAfter(res.Header, time.Now()), e.Wait)
	// A server may repeat the token that it was sent, and AWS does when a signature is wrong.
	for _, secret := range []string{strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer "), req.Header.Get("X-Amz-Security-Token")} {
		if len(secret) >= 8 { // a stand-in key such as "x" would spoil the words
			e.Message = strings.ReplaceAll(e.Message, secret, "[key]")
		}
	}
	return nil, e
}

// Outcome is an attempt's result as a Provider must return it. An error becomes a Reply if
// it is the service's answer to this request, and otherwise a Failure.
func (c *Client) Outcome(reply model.Reply, err error) (model.Reply, error) {
	if err == nil {
		return reply, nil
	}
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
	if failure, ok := errors.AsType[*model.Failure](err); ok {
		return failure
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
	return phrase.Line(keyLike.ReplaceAllString(text, "[key]"))
}
