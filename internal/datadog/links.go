package datadog

import (
	"net/url"

	"github.com/judgefit/judgefit/internal/trace"
)

// QueuesURL is the page of the site that lists the annotation queues. Datadog documents no link to one interaction.
func (c *Client) QueuesURL() string {
	return "https://" + c.current().site.uiHost + "/llm/annotations/queues"
}

// ContentURL is the search of the site that finds a row's trace, span or session.
func (c *Client) ContentURL(row trace.Row) string {
	attribute := "trace_id"
	switch row.Content.Type {
	case trace.OneSpan:
		attribute = "span_id"
	case trace.Session:
		attribute = "@session_id"
	}
	return "https://" + c.current().site.uiHost + "/llm/traces?query=" + url.QueryEscape(attribute+":"+row.ContentID)
}
