package app

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/publish"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/trace"
)

// checkDatadog refuses publishing flags that cannot be right, before anything is read.
func checkDatadog(d run.Datadog) error {
	if !(d.Sampling >= 0 && d.Sampling <= 100) {
		return problem.New(problem.Usage, "--sampling is %v", d.Sampling).Try("give a percentage above 0 and at most 100")
	}
	if !slices.Contains([]string{"", evidence.SpanScope, evidence.TraceScope, evidence.SessionScope}, d.Scope) {
		return problem.New(problem.Usage, "%q is not a scope", d.Scope).Try("use span, trace or session")
	}
	if d.EvalName != "" {
		return datadog.CheckEvaluatorName(d.EvalName)
	}
	return nil
}

// askPublishing settles, before anything is paid for, whatever could stop the evaluator afterwards.
func (in *intake) askPublishing(ctx context.Context, jobs []*job) (err error) {
	s := &in.settings
	if !in.publishing() || s.Model == run.BuiltinModel {
		return nil
	}
	if s.Model != "" {
		chosen, err := in.askModel(ctx, s.Model, true)
		if err != nil || s.NoPublish {
			return err
		}
		if chosen != s.Model && s.WriterModel == "" {
			s.BaseURL = ""
		}
		s.Model = chosen
	}
	if err := in.askEvaluator(ctx, jobs); err != nil {
		return err
	}
	for _, j := range jobs {
		if err := j.checkName(ctx, ""); err != nil {
			return err
		}
		if err := j.checkWritable(); err != nil {
			return err
		}
	}
	return nil
}

// askEvaluator asks for the application and the passing sides. A person is asked for the name last, once the score is known.
func (in *intake) askEvaluator(ctx context.Context, jobs []*job) error {
	if err := in.askApp(ctx, in.origin.fetched.MLApps); err != nil {
		return err
	}
	for _, j := range jobs {
		if err := j.askSides(ctx); err != nil {
			return err
		}
	}
	if in.asker == nil && in.settings.EvalName == "" {
		return in.askName(ctx, "")
	}
	return nil
}

func (in *intake) askApp(ctx context.Context, seen map[string]int) (err error) {
	if in.settings.MLApp != "" {
		return nil
	}
	q := Question{
		Flag: "ml-app", Title: "Which application should the evaluator score?", Check: notEmpty,
		Why: "Its ml_app in Datadog; the labelled rows do not say.",
	}
	if apps := slices.Sorted(maps.Keys(seen)); len(apps) > 0 {
		q.Proposal = []string{slices.MaxFunc(apps, func(a, b string) int { return seen[a] - seen[b] })}
		q.Why = "The labelled rows come from: " + tallyAsWritten(apps, seen) + "."
	} else if in.asker == nil {
		q.Proposal = []string{"APPLICATION"}
	}
	in.settings.MLApp, err = in.askOne(ctx, q)
	return err
}

func tallyAsWritten(keys []string, counts map[string]int) string {
	parts := make([]string, len(keys))
	for i, key := range keys {
		parts[i] = fmt.Sprintf("%s (%d)", key, counts[key])
	}
	return strings.Join(parts, ", ")
}

func notEmpty(text string) error {
	if strings.TrimSpace(text) == "" {
		return fmt.Errorf("this needs an answer")
	}
	return nil
}

// askName asks for the evaluator's name, after lead.
func (in *intake) askName(ctx context.Context, lead string) (err error) {
	q := Question{
		Flag: "eval-name", Title: "What should the evaluator be called?", Check: datadog.CheckEvaluatorName,
		Why: lead + "Names are shared by the whole organisation, and hold letters, digits, _ and -.",
	}
	proposal := judge.Keys{}.New(strings.Join(names(in.chosen), "_")) + "_judge"
	if in.settings.PerLabel {
		proposal, q.Why = "judge", q.Why+" Each label's name is added to it."
	}
	q.Proposal = []string{cmp.Or(in.settings.EvalName, proposal)}
	in.settings.EvalName, err = in.askOne(ctx, q)
	return err
}

// evalName is the evaluator's name, or "" before it is chosen.
func (j *job) evalName() string {
	name := j.settings.EvalName
	if name == "" || !j.settings.PerLabel {
		return name
	}
	keys, own := judge.Keys{}, ""
	for _, schema := range j.chosen {
		key := keys.New(schema.Name)
		if label.Fold(schema.Name) == label.Fold(j.labels[0].Schema.Name) {
			own = key
		}
	}
	return name + "_" + strings.ToLower(own)
}

// passingSides returns each label's side: the one that passWhen gives, else the one that
// the reviewers' assessments drew, else none. all holds every label that passWhen may name.
func passingSides(labels []run.Label, passWhen []string, all []label.Schema) (sides []publish.Side, err error) {
	sides = make([]publish.Side, len(labels))
	for i, l := range labels {
		sides[i] = publish.SideOf(l.Schema, l.Passing)
		if words := forLabel(passWhen, l.Schema.Name, all); words != nil {
			if sides[i], err = publish.ParseSide(l.Schema, words); err != nil {
				return nil, err
			}
		}
	}
	return sides, nil
}

func (j *job) sides() ([]publish.Side, error) {
	return passingSides(j.labels, j.settings.PassWhen, j.chosen)
}

// askSides asks which answers pass, where the labels do not say.
func (j *job) askSides(ctx context.Context) error {
	for _, l := range j.labels {
		if len(l.Passing) > 0 || forLabel(j.settings.PassWhen, l.Schema.Name, j.chosen) != nil {
			continue
		}
		q := sideQuestion(l.Schema)
		q.Prefix = j.prefix(l.Schema)
		words, err := j.ask(ctx, q)
		if err != nil {
			return err
		}
		if len(words) == 0 {
			words = []string{""}
		}
		j.setSide(l.Schema, words)
	}
	_, err := j.sides()
	return err
}

func sideQuestion(schema label.Schema) Question {
	q := Question{
		Flag: "pass-when", Title: fmt.Sprintf("Which answers to %q count as a pass?", schema.Name), Proposal: []string{publish.NoSide},
		Why: "The reviewers' labels do not say. With " + publish.NoSide + ", the evaluator records the answer without a pass or a fail.",
	}
	none := Choice{publish.NoSide, "no answer is a pass or a fail"}
	for _, class := range schema.Classes() {
		q.Choices = append(q.Choices, Choice{Value: class.Options()[0]})
	}
	switch schema.Type {
	case label.Numeric:
		q.Why += " Otherwise give >=N or <=N."
		q.Check = func(text string) error {
			_, err := publish.ParseSide(schema, []string{text})
			return err
		}
		return q
	case label.Boolean:
		q.Proposal = []string{"true"}
		q.Why += " If true marks a fault, give false."
	case label.MultiSelect:
		q.Why += " A row passes when it has no option but those chosen."
		q.Many, q.Choices = true, append(q.Choices, Choice{publish.NothingChosen, "a row passes only when no option applies"})
	default:
		q.Many = true
	}
	if !slices.ContainsFunc(schema.Options, func(option string) bool { return label.Fold(option) == publish.NoSide }) {
		q.Choices = append(q.Choices, none)
	} else {
		q.Why = "The reviewers' labels do not say."
	}
	return q
}

func (in *intake) readOffer(ctx context.Context) (err error) {
	if in.offer == nil {
		in.offer, err = publish.ReadOffer(ctx, in.origin.client)
	}
	return err
}

// askModel returns the named model if an evaluator can call it, and else the user's choice
// of another. With mayDrop, they may choose to fit it and have no evaluator.
func (in *intake) askModel(ctx context.Context, name string, mayDrop bool) (string, error) {
	const drop = "no evaluator"
	if err := in.readOffer(ctx); err != nil {
		return "", err
	}
	if _, ok := in.offer.Find(name); ok {
		return name, nil
	}
	finding, hint := "no account of this Datadog organisation is known to serve "+name, "connect a provider's account in Datadog's settings for LLM Observability"
	q := modelQuestion(in.offer, phrase.Sentence(finding)+" ")
	if mayDrop {
		hint += ", or fit with --no-publish"
		q.Why += " To keep " + name + " and create no evaluator, add --no-publish."
	}
	if len(q.Choices) == 0 {
		return "", problem.New(problem.Usage, "%s, or any other model", finding).Try("%s", hint)
	}
	if mayDrop && in.asker != nil {
		q.Choices = append(q.Choices, Choice{drop, "fit with " + name + ", and publish nothing"})
	}
	chosen, err := in.askOne(ctx, q)
	if chosen == drop {
		in.settings.NoPublish = true
		return name, err
	}
	return chosen, err
}

func modelQuestion(offer *publish.Offer, lead string) Question {
	models := offer.Models()
	q := Question{
		Flag: "model", Title: "Which model should the evaluator call?", Proposal: models[:min(len(models), 1)],
		Why: lead + "These would work: " + strings.Join(models, ", ") + ".",
	}
	for _, name := range models {
		q.Choices = append(q.Choices, Choice{Value: name})
	}
	return q
}

// checkWritable asks the backend about an evaluator of the shape that this fit will have.
func (j *job) checkWritable() error {
	d := judge.Definition{Labels: j.corpus.Labels, Framing: j.settings.Framing}
	d.Evidence = evidence.Default([]trace.Content{{Type: trace.Flat, Input: "-", Output: "-"}}, d.Framing)
	for _, schema := range d.Labels {
		d.Rubric.Criteria = append(d.Rubric.Criteria, judge.Blank(schema, ""))
	}
	prompt, err := judge.Compile(d)
	if err != nil {
		return err
	}
	sides, err := j.sides()
	if err != nil {
		return err
	}
	return j.origin.client.CanWrite(publish.Spec{Name: j.evalName(), MLApp: j.settings.MLApp, Prompt: prompt, Sides: sides, Route: publish.RouteOf(j.settings.Model)}.Over(j.replaces))
}

// checkName makes sure before a fit that its name will be free. The evaluator that the
// run with this id sent does not count, nor, before the id is known, that of any run in the folder.
func (j *job) checkName(ctx context.Context, id string) error {
	if err := j.openFolder(); err != nil {
		return err
	}
	earlier, err := j.folder.Config()
	if err != nil {
		return err
	}
	sent := lastSent(j.folder)
	if earlier == nil || id != "" && earlier.ID != id {
		sent = nil
	}
	return j.freeName(ctx, func() datadog.Evaluator { return sent })
}

// freeName asks until the name is unused, holds the evaluator that own gives, or may be replaced.
func (j *job) freeName(ctx context.Context, own func() datadog.Evaluator) error {
	for s := &j.settings; s.EvalName != ""; {
		name := j.evalName()
		holder, err := j.origin.client.Evaluator(ctx, name)
		agreed := s.Replace || j.replaces.Name() == name
		if j.replaces = nil; err != nil || holder == nil || publish.Same(holder, own()) {
			return err
		}
		if agreed && !holder.Enabled() {
			j.replaces = holder
			return nil
		}
		lead := name + " is taken by an enabled evaluator, which is never overwritten. "
		if !holder.Enabled() {
			lead = name + " is taken by a disabled evaluator. "
			const rename = "another name"
			choice, err := j.askOne(ctx, Question{
				Title: "Replace the evaluator " + name + "?", Proposal: []string{"replace"},
				Why:     lead + "A copy of it would be kept in the run folder. Another --eval-name leaves it alone.",
				Choices: []Choice{{"replace", "overwrite it, after saving a copy"}, {rename, "leave it alone"}},
			})
			if err != nil {
				return err
			} else if choice == "replace" {
				// A person's answer is about this one name; a proposal goes into the command.
				j.replaces, s.Replace = holder, j.asker == nil
				return nil
			}
		}
		// A proposal that was taken on trust gives way to one that is free.
		j.missing = slices.DeleteFunc(j.missing, func(q Question) bool { return q.Flag == "eval-name" })
		s.EvalName += "_2"
		if err := j.askName(ctx, lead); err != nil {
			return err
		}
	}
	return nil
}

// askPlaceholders returns the map with a template path for each column that it reads.
func (j *job) askPlaceholders(ctx context.Context, m evidence.Map) (evidence.Map, error) {
	s := &j.settings
	placed, err := m.WithPlaceholders(s.Placeholders)
	if err != nil {
		return m, err
	}
	for _, column := range placed.Unplaced() {
		path, err := j.askOne(ctx, Question{
			Flag: "placeholder", Prefix: column + "=", Title: fmt.Sprintf("Where does a live span hold the column %q?", column),
			Proposal: []string{"meta.metadata." + judge.Keys{}.New(column)}, Why: "The judge reads it, so the evaluator needs its template path. The proposal is a guess.",
			Check: func(path string) error {
				_, err := m.WithPlaceholders(map[string]string{column: path})
				return err
			},
		})
		if err != nil {
			return m, err
		}
		if s.Placeholders == nil {
			s.Placeholders = map[string]string{}
		}
		s.Placeholders[column] = path
	}
	return m.WithPlaceholders(s.Placeholders)
}

// recapEvaluator adds the evaluator's settings to a recap.
func (j *job) recapEvaluator(r *Recap) {
	r.add("Evaluator", cmp.Or(j.evalName(), "named once the score is known")+", created disabled")
	r.add("Application", j.settings.MLApp)
	r.add("Sampling", fmt.Sprintf("%v%% of its traffic, once you enable it", cmp.Or(j.settings.Sampling, publish.DefaultSampling)))
	sides, _ := j.sides() // checked at intake
	for i, side := range sides {
		words := strings.Join(side.Words(), ", ")
		if side.IsZero() {
			words = "no passing side"
		}
		r.add("Passes when", j.labels[i].Schema.Name+": "+words)
	}
}
