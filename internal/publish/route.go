package publish

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/catalog"
)

// Route is the way by which an evaluator reaches its model.
type Route struct {
	// Measured is the model's name as --model gives it, and MeasuredAt the URL that it was called at, if known.
	Measured, MeasuredAt string
	// Provider is spelled as in an evaluator. It is empty for a model that no provider of Datadog's is known to serve.
	Provider, Model string
	// Accounts may serve the model, the likeliest first. With none that has an ID, the user picks one in Datadog.
	Accounts []datadog.Account
	// deployments are the names under which Azure accounts serve this model and no other.
	deployments []string
}

// RouteOf is the route that a model's name suggests, with no account.
func RouteOf(name string) Route {
	provider, id := catalog.InDatadog(name)
	provider, _ = datadog.ProviderName(provider)
	return Route{Measured: name, Provider: provider, Model: id}
}

// String is the --model that measures a judge by this very route.
func (r Route) String() string { return "datadog/" + r.Provider + "/" + r.Model }

// wraps follows Datadog's own SDK, which wraps the schema for these providers only.
func (r Route) wraps() bool { return r.Provider == "openai" || r.Provider == "azure-openai" }

// Offer is the models that an organisation's evaluators can call.
type Offer struct {
	client *datadog.Client
	routes []Route
	// complete is false where the accounts cannot be listed, and only existing evaluators tell.
	complete   bool
	evaluators []datadog.Evaluator
}

// ReadOffer reads the organisation's accounts, their models and its evaluators. It calls no model.
func ReadOffer(ctx context.Context, client *datadog.Client) (*Offer, error) {
	evaluators, err := client.Evaluators(ctx)
	if err != nil {
		return nil, err
	}
	o := &Offer{client: client, complete: true, evaluators: evaluators}
	for _, provider := range datadog.Providers() {
		err := o.readProvider(ctx, client, provider)
		if ctx.Err() != nil || datadog.Temporary(err) || errors.Is(err, datadog.ErrRejected) {
			return nil, cmp.Or(ctx.Err(), err)
		}
		o.complete = o.complete && !errors.Is(err, datadog.ErrUnsupported) && !errors.Is(err, datadog.ErrPermission)
	}
	for _, e := range evaluators {
		provider, err := datadog.ProviderName(e.Text(providerPath))
		if id := e.Text(modelPath); err == nil && id != "" && !o.complete {
			o.add(provider, id, client.Locate(provider, datadog.Account{ID: e.Text(accountPath)}, evaluators))
		}
	}
	return o, nil
}

// readProvider goes on past an account that cannot list its models, which is of no use.
func (o *Offer) readProvider(ctx context.Context, client *datadog.Client, provider string) error {
	accounts, err := client.Accounts(ctx, provider)
	for _, account := range accounts {
		models, listErr := client.Models(ctx, provider, account.ID)
		err = errors.Join(err, listErr)
		models = slices.DeleteFunc(models, func(m datadog.Model) bool { return !m.HasAccess || !m.JSONSchema })
		for _, m := range models {
			route := o.add(provider, m.ID, account)
			if deployment, _ := account.Azure["deployment_id"].(string); deployment != "" && len(models) == 1 {
				route.deployments = append(route.deployments, deployment)
			}
		}
	}
	return err
}

func (o *Offer) add(provider, id string, account datadog.Account) *Route {
	i := slices.IndexFunc(o.routes, func(r Route) bool { return r.Provider == provider && r.Model == id })
	if i < 0 {
		i = len(o.routes)
		o.routes = append(o.routes, Route{Provider: provider, Model: id})
	}
	r := &o.routes[i]
	if !slices.ContainsFunc(r.Accounts, func(a datadog.Account) bool { return a.ID == account.ID }) {
		r.Accounts = append(r.Accounts, account)
	}
	return r
}

// usedFirst puts the accounts that existing evaluators use before the others.
func (o *Offer) usedFirst(accounts []datadog.Account) []datadog.Account {
	var used, others []datadog.Account
	for _, account := range accounts {
		if slices.ContainsFunc(o.evaluators, func(e datadog.Evaluator) bool { return e.Text(accountPath) == account.ID }) {
			used = append(used, account)
		} else {
			others = append(others, account)
		}
	}
	return append(used, others...)
}

// Find returns the route to the named model: through its own provider, or else through
// another that serves a model of the same id. Where the accounts cannot be listed, the
// model's own provider is taken on trust.
func (o *Offer) Find(name string) (Route, bool) {
	own := RouteOf(name)
	i := slices.IndexFunc(o.routes, func(r Route) bool { return r.Model == own.Model && r.Provider == own.Provider })
	if i < 0 && catalog.Of(name) != catalog.Datadog {
		i = slices.IndexFunc(o.routes, own.isAliasOf)
	}
	trusted := !o.complete && own.Provider != ""
	if i < 0 && !trusted && catalog.Of(name) != catalog.Datadog {
		i = slices.IndexFunc(o.routes, func(r Route) bool { return r.Model == own.Model })
	}
	if i < 0 {
		own.Accounts = []datadog.Account{o.client.Locate(own.Provider, datadog.Account{}, nil)}
		return own, trusted
	}
	found := o.routes[i]
	// A judge that was measured through Datadog took the accounts in the order of the list.
	found.Measured = name
	if catalog.Of(name) != catalog.Datadog {
		found.Accounts = o.usedFirst(found.Accounts)
	}
	return found, true
}

// isAliasOf reports whether r names the listed route's model as its own cloud does: with an
// inference profile, with a publisher, or by the Azure deployment that serves it.
func (r Route) isAliasOf(listed Route) bool {
	if r.Provider != listed.Provider {
		return false
	}
	return baseModel(r.Provider, r.Model) == baseModel(r.Provider, listed.Model) || slices.Contains(listed.deployments, r.Model)
}

// Models lists the values of --model that Find has a route for.
func (o *Offer) Models() (names []string) {
	for _, r := range o.routes {
		if o.complete {
			names = append(names, r.String())
		} else if own := catalog.ByDatadogName(r.Provider); own.Name != "" {
			names = append(names, own.Name+"/"+r.Model)
		}
	}
	return names
}

// Evaluator returns the named evaluator as it was when the offer was read, or nil.
func (o *Offer) Evaluator(name string) datadog.Evaluator {
	if i := slices.IndexFunc(o.evaluators, func(e datadog.Evaluator) bool { return e.Name() == name }); i >= 0 {
		return o.evaluators[i]
	}
	return nil
}

// Templates returns the user messages of the evaluators, but for the named one's.
func (o *Offer) Templates(except string) (templates []string) {
	for _, e := range o.evaluators {
		for _, m := range e.Prompt() {
			if m.Role == "user" && e.Name() != except {
				templates = append(templates, m.Content)
			}
		}
	}
	return templates
}

// working narrows the route to the first account that answers a greeting, since a listed
// account can have a key that its provider rejects. One that the budget leaves no call
// for is taken on trust.
func (r Route) working(ctx context.Context, client *datadog.Client, journal Journal) (Route, error) {
	greeting := model.Request{User: "Reply with OK.", MaxTokens: 256}
	call := datadog.Inference{Model: r.Model, Messages: []datadog.Message{{Role: "user", Content: greeting.User}}, MaxTokens: greeting.MaxTokens}
	var unsure []datadog.Account
	for _, account := range r.Accounts {
		if account.ID == "" {
			unsure = append(unsure, account)
			continue
		}
		var refusal error
		err := journal.Pay(ctx, greeting, func() (model.Usage, error) {
			var reply datadog.Completion
			reply, refusal = client.Infer(ctx, r.Provider, r.placed(account), call)
			return model.Usage{Input: reply.InputTokens, Output: reply.OutputTokens}, refusal
		})
		switch {
		// A reasoning model refuses max_tokens, which shows that its provider took the key.
		case err == nil, refusal != nil && strings.Contains(refusal.Error(), "max_tokens"):
			r.Accounts = []datadog.Account{account}
			return r, nil
		case errors.Is(err, model.ErrBudget), datadog.Temporary(err), errors.Is(err, datadog.ErrUnsupported), errors.Is(err, datadog.ErrPermission):
			unsure = append(unsure, account)
		case refusal == nil:
			return r, err
		}
	}
	if unsure == nil {
		unnamed := r.account()
		unnamed.ID = ""
		unsure = []datadog.Account{unnamed}
	}
	r.Accounts = unsure
	return r, nil
}
