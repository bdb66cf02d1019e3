package datadogtest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Faults are the ways in which the fake misbehaves. The zero value is a healthy service,
// as strict as any source says that Datadog is.
// For a name that is taken, see Server.AddEvaluator.
type Faults struct {
	Latency time.Duration // added to every request
	MaxPage int           // caps every page, so that cursors must be followed

	// These count down, one for each request that they spoil.
	RateLimited    int // 429
	RateLimitReset int // the seconds that a 429 asks for; does not count down
	Outages        int // 503, with a proxy's page
	Timeouts       int // a span search that is cut short, with status "timeout"

	RejectKey bool
	WrongSite bool // the organisation is on another site
	NoRead    bool // llm_observability_read is missing
	NoWrite   bool // llm_observability_write is missing

	ContentExpired       bool // no route has content
	NoInteractionContent bool // the first route has none, and the others do
	ContentDown          bool // every route answers 500

	Versioned      bool // every write of an evaluator is refused
	RefuseWrapped  bool // an output schema in its {name, strict, schema} wrapper is refused
	RefuseBare     bool // one without the wrapper is refused
	TakeConfidence bool // a typed output schema may have a confidence field
	SpecSpelling   bool // providers are spelled as in the OpenAPI file, and not as in Datadog's SDK
	KeepKeyOrder   bool // a schema reads back in its own order, and not sorted
	PendingDraft   bool
	Unlisted       bool // a write is accepted and can be read back, but is not in the list
	DropWrites     bool // a write is accepted and lost

	BrokenAccount     bool // each provider lists first an account whose key the provider rejects
	NoWorkingAccount  bool // and no other
	RefuseTemperature bool
	Clouds            bool // there are accounts with Bedrock, Vertex AI and Azure too; the first two name no region

	MCPDown      bool
	MCPTruncates bool // span content is cut short
	PupSignedOut bool
}

func (f *Faults) switches() map[string]*bool {
	return map[string]*bool{
		"reject-key": &f.RejectKey, "wrong-site": &f.WrongSite, "no-read": &f.NoRead, "no-write": &f.NoWrite,
		"content-expired": &f.ContentExpired, "no-interaction-content": &f.NoInteractionContent,
		"content-down": &f.ContentDown,
		"versioned":    &f.Versioned, "refuse-wrapped": &f.RefuseWrapped, "refuse-bare": &f.RefuseBare,
		"take-confidence": &f.TakeConfidence, "spec-spelling": &f.SpecSpelling, "keep-key-order": &f.KeepKeyOrder, "pending-draft": &f.PendingDraft,
		"unlisted": &f.Unlisted, "drop-writes": &f.DropWrites,
		"broken-account": &f.BrokenAccount, "no-working-account": &f.NoWorkingAccount, "refuse-temperature": &f.RefuseTemperature,
		"clouds": &f.Clouds, "mcp-down": &f.MCPDown, "mcp-truncates": &f.MCPTruncates, "pup-signed-out": &f.PupSignedOut,
	}
}

// ParseFaults reads names such as "no-write" and "versioned", for scripts and command
// lines. "rate-limited", "outages" and "timeouts" each spoil two requests.
func ParseFaults(names ...string) (Faults, error) {
	var f Faults
	switches := f.switches()
	counters := map[string]*int{"rate-limited": &f.RateLimited, "outages": &f.Outages, "timeouts": &f.Timeouts}
	for _, name := range names {
		if on := switches[name]; on != nil {
			*on = true
		} else if count := counters[name]; count != nil {
			*count = 2
		} else {
			known := append(slices.Sorted(maps.Keys(switches)), slices.Sorted(maps.Keys(counters))...)
			return f, fmt.Errorf("%q is not a fault; they are %s", name, strings.Join(known, ", "))
		}
	}
	return f, nil
}
