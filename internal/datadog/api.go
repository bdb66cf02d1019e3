package datadog

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/judgefit/judgefit/internal/retry"
)

// maxReply is five times the largest page that Datadog documents.
const maxReply = 250 << 20

// direct carries REST requests over HTTP.
type direct struct {
	base   string
	header http.Header
	keys   credentials
	client *http.Client
	pacer  *pacer
}

func openAPI(ctx context.Context, config Config) (link, error) {
	s, err := findSite(config.Getenv("DD_SITE"))
	if err != nil {
		return link{}, err
	}
	d := &direct{keys: readCredentials(config.Getenv), client: noRedirects(newTransport(), 0), pacer: newPacer(config)}
	if d.base, err = s.apiURL(config.Getenv); err != nil {
		return link{}, err
	}
	if d.header, err = d.keys.header("DD-API-KEY", "DD-APPLICATION-KEY"); err != nil {
		return link{}, err
	}
	r := &rest{carrier: d, site: s, keys: d.keys, pacer: d.pacer}
	return link{API, r, s}, r.check(ctx)
}

func newTransport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = workers[API]
	return transport
}

// noRedirects is needed because net/http would send Datadog's key headers on to any host.
func noRedirects(transport http.RoundTripper, timeout time.Duration) *http.Client {
	return &http.Client{
		Transport:     transport,
		Timeout:       timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func (d *direct) send(ctx context.Context, method, target string, body []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, d.base+target, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = d.header.Clone()
	req.Header.Set("Accept", "application/json")
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	resp, err := d.client.Do(req)
	if err != nil {
		return nil, outage{"cannot reach Datadog: " + d.keys.scrub(err.Error())}
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return nil, refusal(resp, d.keys)
	}
	if reset := resetAfter(resp.Header); resp.Header.Get("X-RateLimit-Remaining") == "0" && reset <= retry.LongestWait {
		d.pacer.pause(reset)
	}
	reply, err := io.ReadAll(io.LimitReader(resp.Body, maxReply+1))
	if err != nil {
		return nil, outage{"Datadog's reply broke off: " + d.keys.scrub(err.Error())}
	}
	if len(reply) > maxReply {
		return nil, fmt.Errorf("a reply from Datadog is over %d MB", maxReply>>20)
	}
	return reply, nil
}

func (d *direct) close() error {
	d.client.CloseIdleConnections()
	return nil
}

func refusal(resp *http.Response, keys credentials) *StatusError {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 1<<20)) // the status is the news; the body only adds to it
	e := &StatusError{Status: resp.StatusCode, Message: keys.scrub(errorText(body))}
	if e.Status == http.StatusTooManyRequests {
		e.RetryAfter = resetAfter(resp.Header)
	}
	return e
}
