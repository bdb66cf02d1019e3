package intake

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/origin"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/source"
	"github.com/judgefit/judgefit/internal/trace"
)

// readFiles reads the files under the settings so far. With nobody to ask about doubtful
// values, it goes on with the proposals once a fit is being put together.
func (in *intake) readFiles(ctx context.Context) error {
	for {
		options := in.settings.Options
		options.Browsing, options.Summary = true, in.inspecting
		read, err := origin.ReadFiles(ctx, in.host, in.settings.Sources, options)
		in.settings.Aliases = read.Options.Aliases
		if err == nil {
			in.source, in.surveys = read, map[string]corpus.Balance{}
		}
		spelling, ok := errors.AsType[*source.SpellingError](err)
		if !ok || in.inspecting && in.source == nil {
			return err
		}
		aliases := map[string]string{}
		for _, d := range spelling.Doubts {
			if _, answered := in.settings.Aliases[d.Spelling]; answered {
				return err
			}
			aliases[d.Spelling] = d.Meant
			in.host.Interview.Missing = append(in.host.Interview.Missing, spellingQuestion(d))
		}
		maps.Copy(aliases, in.settings.Aliases)
		in.settings.Aliases = aliases
	}
}

func spellingQuestion(d source.Doubt) ask.Question {
	return ask.Question{
		Flag: "spelling", Prefix: d.Spelling + "=", Title: "What does this value mean?", Proposal: []string{d.Meant},
		Why: phrase.Sentence(d.String()) + " Nothing after = counts it as not labelled, and " + phrase.Shell(d.Spelling+"="+d.Spelling) + " keeps it.",
	}
}

// settleColumns reads the files, and asks what their unused text is for.
func (in *intake) settleColumns(ctx context.Context) error {
	err := in.readFiles(ctx)
	var columns []trace.Column
	if unknown, ok := errors.AsType[*source.ColumnsError](err); ok {
		columns = unknown.Columns
	} else if err != nil {
		return err
	} else {
		columns = in.source.Dataset.Columns
	}
	if in.takePair(columns) {
		return in.settleColumns(ctx)
	}
	s := in.settings
	needed := slices.ContainsFunc(columns, func(c trace.Column) bool {
		return c.Needed || c.Proposed == trace.RoleOutput && s.Framing != label.Replicator && s.ContextColumns == nil
	})
	// Somebody who has named columns has seen the rest, and is asked only what a judge cannot do without.
	unnamed := s.InputColumn == "" && s.OutputColumn == "" && s.ContextColumns == nil && s.ExcludeColumns == nil
	hasProposal := source.ProposedFlags(columns) != nil
	hasUnusedText := slices.ContainsFunc(columns, func(c trace.Column) bool { return c.IsText && c.Role == trace.RoleUnused })
	switch attended := in.host.Interview.Attended() && !in.inspecting; {
	case attended && (err != nil || needed || unnamed && (hasProposal || hasUnusedText)):
		if err := in.askRoles(ctx, columns); err != nil {
			return err
		}
	case needed || hasProposal && unnamed && (in.inspecting || err != nil):
		in.proposeRoles(columns)
	default:
		return err
	}
	in.source = nil
	return in.readFiles(ctx)
}

// takePair gives a pairwise judge the one pair of unused columns that can be its outputs,
// and reports whether it did. Asking for that framing has already said what they are for.
func (in *intake) takePair(columns []trace.Column) bool {
	var proposed []string
	for _, c := range columns {
		if c.Proposed == trace.RoleContext && !slices.Contains(in.settings.ContextColumns, c.Name) {
			proposed = append(proposed, c.Name)
		}
	}
	pairs := corpus.Twins(proposed)
	if in.settings.Framing != label.Pairwise || len(pairs) != 1 || corpus.Twins(in.settings.ContextColumns) != nil {
		return false
	}
	for _, name := range pairs[0] {
		in.settings.Options = in.settings.WithRole(name, trace.RoleContext)
	}
	return true
}

// aboutRole lists the roles that a person can give, in the order in which they are offered.
var aboutRole = []ask.Choice{
	{Value: string(trace.RoleInput), About: "what the app was asked"},
	{Value: string(trace.RoleOutput), About: "what the app answered"},
	{Value: string(trace.RoleContext), About: "more that the judge should read"},
	{Value: string(trace.RoleLabel), About: "the reviewer's answer, which the judge learns to give"},
	{Value: string(trace.RoleReason), About: "the reviewer's reason; the judge never sees it"},
	{Value: string(trace.RoleRater), About: "the reviewer's name"},
	{Value: string(trace.RoleID), About: "the row's id"},
	{Value: string(trace.RoleGroup), About: "the conversation, whose rows stay on one side of the split"},
	{Value: string(trace.RoleUnused), About: "leave it out"},
}

// proposeRoles takes each proposed role on trust, as a question that still needs its flag.
func (in *intake) proposeRoles(columns []trace.Column) {
	for _, c := range columns {
		i := slices.IndexFunc(aboutRole, func(role ask.Choice) bool { return role.Value == string(c.Proposed) })
		if i < 0 {
			continue
		}
		in.settings.Options = in.settings.WithRole(c.Name, c.Proposed)
		in.host.Interview.Missing = append(in.host.Interview.Missing, ask.Question{
			Flag: source.RoleFlag(c.Proposed), Title: "What is this column for?", Proposal: []string{c.Name},
			Why: "It seems to hold " + aboutRole[i].About + ". --exclude-column leaves it out.",
		})
	}
}

// askRoles shows every column with a sample and its role, until the user has nothing to change.
func (in *intake) askRoles(ctx context.Context, columns []trace.Column) error {
	const accept = "yes, go on"
	roles := make([]trace.Role, len(columns))
	for i, c := range columns {
		roles[i] = c.Role
		if c.Proposed != "" {
			roles[i] = c.Proposed
		}
	}
	for {
		q := ask.Question{
			Title: "Are these the columns' roles?", Why: "Pick a column to change its role. The judge reads only input, output and context.",
			Choices: []ask.Choice{{Value: accept}},
		}
		for i, c := range columns {
			q.Choices = append(q.Choices, ask.Choice{Value: c.Name, About: describeColumn(c, roles[i])})
		}
		name, err := in.host.Interview.One(ctx, q)
		i := slices.IndexFunc(columns, func(c trace.Column) bool { return c.Name == name })
		if err != nil {
			return err
		}
		if i < 0 {
			break
		}
		role, err := in.host.Interview.One(ctx, ask.Question{Title: "What is " + name + " for?", Proposal: []string{string(roles[i])}, Choices: aboutRole})
		if err != nil {
			return err
		}
		for other := range roles {
			if single := !slices.Contains([]trace.Role{trace.RoleContext, trace.RoleLabel, trace.RoleUnused}, trace.Role(role)); single && roles[other] == trace.Role(role) {
				roles[other] = trace.RoleUnused
			}
		}
		roles[i] = trace.Role(role)
	}
	for i, c := range columns {
		// A declined column is left out by name, so that the command which repeats this fit asks nothing.
		if declined := c.Proposed != "" && roles[i] == trace.RoleUnused; roles[i] != c.Role || declined {
			in.settings.Options = in.settings.WithRole(c.Name, roles[i])
		}
	}
	return nil
}

// sampleLength is how many characters of a cell fit beside its column's name and role.
const sampleLength = 40

func describeColumn(c trace.Column, role trace.Role) string {
	sample := []rune(strings.Join(strings.Fields(c.Sample), " "))
	if len(sample) > sampleLength {
		sample = append(sample[:sampleLength], '…')
	}
	return string(role) + strings.Repeat(" ", len(trace.RoleWithheld)+1-len(role)) + string(sample)
}

// askEmpty asks whether an empty multi-select is an answer. A blank cell is more often a row
// that nobody has reviewed, so that is asked only of somebody who is there.
func (in *intake) askEmpty(ctx context.Context) error {
	const none, unlabelled = "empty-is-none", "empty-is-unlabelled"
	s := &in.settings
	for _, schema := range in.chosen {
		if schema.Type != label.MultiSelect || s.EmptyIsNone || s.EmptyIsUnlabelled {
			continue
		}
		excluded := in.survey(schema).Excluded
		q := ask.Question{
			Title: "What does an empty " + schema.Name + " mean?", Proposal: []string{none}, Optional: in.source.Queue != nil,
			Why: "No option is picked on " + phrase.Count(excluded[corpus.Empty], "row") + ". --" + unlabelled + " leaves those out.",
			Choices: []ask.Choice{
				{Value: none, About: "none of the options applies"},
				{Value: unlabelled, About: "nobody has labelled the row"},
			},
		}
		if excluded[corpus.Empty] == 0 {
			if excluded[corpus.Pending] == 0 || in.source.Queue != nil {
				continue
			}
			q.Proposal, q.Optional, q.Why = []string{unlabelled}, true, "It is blank on "+phrase.Count(excluded[corpus.Pending], "row")+"."
		}
		answer, err := in.host.Interview.One(ctx, q)
		if err != nil {
			return err
		}
		s.EmptyIsNone, s.EmptyIsUnlabelled = answer == none, answer == unlabelled
		in.surveys = map[string]corpus.Balance{}
		if s.EmptyIsNone && in.source.Queue == nil {
			return in.readFiles(ctx)
		}
	}
	return nil
}
