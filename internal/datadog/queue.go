package datadog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/trace"
)

type queue struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description"`
	ProjectID   string `json:"project_id"`
	Schema      struct {
		Labels []labelSchema `json:"label_schemas"`
	} `json:"annotation_schema"`
}

// interaction is one row of a queue.
type interaction struct {
	ID          string       `json:"id"`
	Type        string       `json:"type"`
	ContentID   string       `json:"content_id"`
	CreatedAt   string       `json:"created_at"`
	Annotations []annotation `json:"annotations"`
}

// touched is when the row's retention began: at its last label, else when it was queued.
func (in interaction) touched() time.Time {
	latest, _ := time.Parse(time.RFC3339, in.CreatedAt)
	for _, a := range in.Annotations {
		if at, _ := time.Parse(time.RFC3339, a.CreatedAt); at.After(latest) {
			latest = at
		}
	}
	return latest
}

// QueueSummary is an entry of the list of queues.
type QueueSummary struct {
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Labels      []string `json:"labels"`
}

// Queues lists the annotation queues that the credentials can see, by name.
func (c *Client) Queues(ctx context.Context) ([]QueueSummary, error) {
	queues, err := c.queues(ctx)
	summaries := make([]QueueSummary, len(queues))
	for i, q := range queues {
		summaries[i] = QueueSummary{ID: q.ID, Name: q.Name, Description: q.Description, Labels: []string{}}
		for _, schema := range q.Schema.Labels {
			summaries[i].Labels = append(summaries[i].Labels, schema.Name)
		}
	}
	slices.SortStableFunc(summaries, func(a, b QueueSummary) int { return cmp.Compare(label.Fold(a.Name), label.Fold(b.Name)) })
	return summaries, err
}

func (c *Client) queues(ctx context.Context) ([]queue, error) {
	queues, err := withFallback(ctx, c, func(s service) ([]queue, error) { return s.queues(ctx) })
	if err != nil {
		return nil, fmt.Errorf("listing the annotation queues: %w", err)
	}
	return queues, nil
}

// ReadQueue reads the labels and ratings of a queue, given its name or its UUID. Rows
// have only the type of their content until FetchContent fills it.
func (c *Client) ReadQueue(ctx context.Context, nameOrUUID string) (*trace.Dataset, error) {
	queues, err := c.queues(ctx)
	if err != nil {
		return nil, err
	}
	q, err := pickQueue(queues, nameOrUUID, c.config.ProjectID)
	if err != nil {
		return nil, err
	}
	schemas := q.Schema.Labels
	if len(schemas) == 0 {
		if schemas, err = withFallback(ctx, c, func(s service) ([]labelSchema, error) { return s.labelSchemas(ctx, q.ID) }); err != nil {
			return nil, fmt.Errorf("reading the labels of queue %q: %w", q.Name, err)
		}
	}
	if len(schemas) == 0 {
		return nil, problem.New(problem.Gate, "queue %q has no labels", q.Name).
			Try("add a label to the queue in Datadog, and review some rows")
	}
	rows, err := withFallback(ctx, c, func(s service) ([]interaction, error) { return s.interactions(ctx, q.ID) })
	if err != nil {
		return nil, fmt.Errorf("reading the rows of queue %q: %w", q.Name, err)
	}

	ds := &trace.Dataset{
		Name: q.Name, Description: q.Description, Format: "queue",
		QueueID: q.ID, ProjectID: cmp.Or(c.config.ProjectID, q.ProjectID),
	}
	c.mu.Lock()
	for _, in := range rows {
		ds.Rows = append(ds.Rows, newRow(in))
		c.touched[in.ID] = in.touched()
	}
	c.mu.Unlock()
	joinLabels(ds, schemas, rows)
	if err := c.checkProject(ctx, ds); err != nil {
		return nil, err
	}
	return ds, nil
}

func newRow(in interaction) trace.Row {
	row := trace.Row{ID: in.ID, ContentID: in.ContentID, Content: trace.Content{Type: trace.ContentType(in.Type)}}
	if len(routesFor(row.Content.Type)) == 0 {
		row.Content.Type = trace.Flat
		row.Missing = fmt.Sprintf("a row of type %.40q points to nothing that an evaluator can read", in.Type)
	}
	return row
}

// ProjectName names the project of a queue that was read, and is empty if it is not known.
func (c *Client) ProjectName(ds *trace.Dataset) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.projects[ds.ProjectID]
}

// checkProject stops only where the project matters: when the user named it, or when
// the content of experiment rows may have to be found through it.
func (c *Client) checkProject(ctx context.Context, ds *trace.Dataset) error {
	fault := fmt.Sprintf("queue %q has no project", ds.Name)
	if ds.ProjectID != "" {
		name, err := withFallback(ctx, c, func(s service) (string, error) { return s.projectName(ctx, ds.ProjectID) })
		switch {
		case err == nil:
			c.mu.Lock()
			defer c.mu.Unlock()
			c.projects[ds.ProjectID] = name
			return nil
		case errors.Is(err, ErrUnsupported):
			ds.Warnings = append(ds.Warnings, "the mcp backend cannot check that the queue's project exists")
			return nil
		case !errors.Is(err, errNotFound):
			return fmt.Errorf("looking up the project of queue %q: %w", ds.Name, err)
		}
		fault = fmt.Sprintf("project %q, of queue %q, does not exist", ds.ProjectID, ds.Name)
	}
	if c.config.ProjectID != "" || slices.ContainsFunc(ds.Rows, func(r trace.Row) bool { return r.Content.Type == trace.Experiment }) {
		return problem.New(problem.Usage, "%s", fault).Try("pass --project-id with the id of the project that the queue's rows come from")
	}
	ds.ProjectID = ""
	ds.Warnings = append(ds.Warnings, fault+"; its rows can be read without one")
	return nil
}

func pickQueue(queues []queue, wanted, projectID string) (queue, error) {
	for _, matches := range []func(queue) bool{
		func(q queue) bool { return strings.EqualFold(q.ID, strings.TrimSpace(wanted)) },
		func(q queue) bool { return q.Name == wanted && q.ProjectID == projectID && projectID != "" },
		func(q queue) bool { return q.Name == wanted },
		func(q queue) bool { return label.Fold(q.Name) == label.Fold(wanted) },
	} {
		found := slices.DeleteFunc(slices.Clone(queues), func(q queue) bool { return !matches(q) })
		if len(found) == 1 {
			return found[0], nil
		}
		if len(found) > 1 {
			return queue{}, problem.New(problem.Usage, "%d queues are named %q", len(found), wanted).
				Try("give one by its id: %s", listQueues(found))
		}
	}
	unknown := problem.New(problem.Usage, "no annotation queue has the name or id %q", wanted)
	if len(queues) == 0 {
		return queue{}, unknown.Try("these credentials see no queue at all; check the organisation and DD_SITE")
	}
	near := slices.Clone(queues)
	slices.SortStableFunc(near, func(a, b queue) int { return cmp.Compare(likeness(b.Name, wanted), likeness(a.Name, wanted)) })
	return queue{}, unknown.Try("the nearest are %s", listQueues(near[:min(len(near), 5)]))
}

func listQueues(queues []queue) string {
	names := make([]string, len(queues))
	for i, q := range queues {
		names[i] = fmt.Sprintf("%q (%s)", q.Name, q.ID)
	}
	return strings.Join(names, ", ")
}

// likeness is the Dice coefficient of two names' pairs of letters, which forgives both
// a slip of the finger and words in another order.
func likeness(a, b string) float64 {
	pairs := func(s string) map[[2]rune]bool {
		set, previous := map[[2]rune]bool{}, ' '
		for _, r := range label.Fold(s) + " " {
			set[[2]rune{previous, r}], previous = true, r
		}
		return set
	}
	x, y, shared := pairs(a), pairs(b), 0
	for pair := range x {
		if y[pair] {
			shared++
		}
	}
	return 2 * float64(shared) / float64(len(x)+len(y))
}
