package deploy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/datadog"
	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/publish"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
)

// The choices that the logic tells apart.
const (
	chooseCreate      = "create it"
	chooseStop        = "stop"
	chooseReplace     = "replace"
	chooseNoEvaluator = "no evaluator"

	changeName        = "name"
	changeApplication = "application"
	changeScope       = "scope"
	changeFilter      = "filter"
	changeModel       = "model"
	changeSampling    = "sampling"
)

// appQuestion proposes the application that sent most of the labelled rows.
func appQuestion(seen map[string]int, attended bool) ask.Question {
	q := ask.Question{
		Flag: "ml-app", Title: "Which application should the evaluator score?",
		Why: "Its ml_app in Datadog; the labelled rows do not say.",
		Check: func(text string) error {
			if strings.TrimSpace(text) == "" {
				return errors.New("this needs an answer")
			}
			return nil
		},
	}
	apps := slices.Sorted(maps.Keys(seen))
	switch {
	case len(apps) > 0:
		var counts []string
		for _, app := range apps {
			counts = append(counts, fmt.Sprintf("%s (%d)", app, seen[app]))
		}
		q.Proposal = []string{slices.MaxFunc(apps, func(a, b string) int { return seen[a] - seen[b] })}
		q.Why = "The labelled rows come from: " + strings.Join(counts, ", ") + "."
	case !attended:
		q.Proposal = []string{"APPLICATION"}
	}
	return q
}

func nameQuestion(s settings.Settings, chosen []label.Schema, lead string) ask.Question {
	q := ask.Question{
		Flag: "eval-name", Title: "What should the evaluator be called?", Check: datadog.CheckEvaluatorName,
		Why: lead + "Names are shared by the whole organisation, and hold letters, digits, _ and -.",
	}
	proposal := judge.Keys{}.New(strings.Join(label.Names(chosen), "_")) + "_judge"
	if s.PerLabel {
		proposal = "judge"
		q.Why += " Each label's name is added to it."
	}
	q.Proposal = []string{cmp.Or(s.EvalName, proposal)}
	return q
}

func takenLead(holder datadog.Evaluator) string {
	if holder.Enabled() {
		return holder.Name() + " is taken by an enabled evaluator, which is never overwritten. " +
			"To replace it, publish with --replace under the proposed name, enable the new one beside it, and then disable it. "
	}
	return holder.Name() + " is taken by a disabled evaluator. "
}

func cutOver(old, next string) string {
	return fmt.Sprintf("%[1]s is still enabled. To cut over: (1) enable %[2]s beside it; (2) once it has scored labelled traces, run judgefit check QUEUE --deployed; "+
		"(3) move monitors and dashboards from %[1]s to %[2]s; (4) disable %[1]s.", old, next)
}

func replaceQuestion(holder datadog.Evaluator) ask.Question {
	return ask.Question{
		Title: "Replace the evaluator " + holder.Name() + "?", Proposal: []string{chooseReplace},
		Why:     takenLead(holder) + "A copy of it would be kept in the run folder. Another --eval-name leaves it alone.",
		Choices: []ask.Choice{{Value: chooseReplace, About: "overwrite it, after saving a copy"}, {Value: "another name", About: "leave it alone"}},
	}
}

func modelQuestion(models []string, lead string) ask.Question {
	q := ask.Question{
		Flag: "model", Title: "Which model should the evaluator call?", Proposal: models[:min(len(models), 1)],
		Why: lead + "These would work: " + strings.Join(models, ", ") + ".",
	}
	for _, name := range models {
		q.Choices = append(q.Choices, ask.Choice{Value: name})
	}
	return q
}

func notServed(name string) string {
	return "no account of this Datadog organisation is known to serve " + name
}

func substituteQuestion(models []string, unserved string) ask.Question {
	return modelQuestion(models, phrase.Sentence(notServed(unserved))+" ")
}

// substituteOrDropQuestion is substituteQuestion before a fit, which can also do without an evaluator.
func substituteOrDropQuestion(models []string, unserved string, attended bool) ask.Question {
	q := substituteQuestion(models, unserved)
	q.Why += " To keep " + unserved + " and create no evaluator, add --no-publish."
	if attended {
		q.Choices = append(q.Choices, ask.Choice{Value: chooseNoEvaluator, About: "fit with " + unserved + ", and publish nothing"})
	}
	return q
}

func changeModelQuestion(models []string, present string) ask.Question {
	q := modelQuestion(models, "")
	q.Proposal = []string{present}
	if !slices.Contains(models, present) {
		q.Choices = slices.Insert(q.Choices, 0, ask.Choice{Value: present, About: "as it is"})
	}
	return q
}

func placeholderQuestion(m evidence.Map, column string) ask.Question {
	return ask.Question{
		Flag: "placeholder", Prefix: column + "=", Title: fmt.Sprintf("Where does a live span hold the column %q?", column),
		Proposal: []string{"meta.metadata." + judge.Keys{}.New(column)}, Why: "The judge reads it, so the evaluator needs its template path. The proposal is a guess.",
		Check: func(path string) error {
			_, err := m.WithPlaceholders(map[string]string{column: path})
			return err
		},
	}
}

func sideQuestion(schema label.Schema, chosen []label.Schema) ask.Question {
	q := ask.Question{
		Flag: "pass-when", Prefix: settings.Prefix(schema.Name, chosen),
		Title: fmt.Sprintf("Which answers to %q count as a pass?", schema.Name), Proposal: []string{publish.NoSide},
		Why: "The reviewers' labels do not say. With " + publish.NoSide + ", the evaluator records the answer without a pass or a fail.",
	}
	for _, class := range schema.Classes() {
		q.Choices = append(q.Choices, ask.Choice{Value: class.Options()[0]})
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
		q.Many = true
		q.Choices = append(q.Choices, ask.Choice{Value: publish.NothingChosen, About: "a row passes only when no option applies"})
	default:
		q.Many = true
	}
	if slices.ContainsFunc(schema.Options, func(option string) bool { return label.Fold(option) == publish.NoSide }) {
		q.Why = "The reviewers' labels do not say."
	} else {
		q.Choices = append(q.Choices, ask.Choice{Value: publish.NoSide, About: "no answer is a pass or a fail"})
	}
	return q
}

func remeasureQuestion() ask.Question {
	return ask.Question{Title: "Measure the judge again, and pay for the model's calls?", Proposal: []string{"yes"}, Why: "What would ship is not what was measured."}
}

func reviewQuestion(spec publish.Spec, score string, changed bool) ask.Question {
	m := spec.Prompt.Evidence
	next := "it scores nothing until you enable it"
	if changed {
		next = "measure the changed judge first, and show its score"
	}
	return ask.Question{
		Optional: true, Title: "Create this evaluator, disabled?", Proposal: []string{chooseCreate},
		Why: score + " Another scope, filter or model is measured before it ships. Its template:\n\n" + spec.Prompt.Template(),
		Choices: []ask.Choice{
			{Value: chooseCreate, About: next},
			{Value: changeName, About: spec.Name},
			{Value: changeApplication, About: spec.MLApp},
			{Value: changeScope, About: m.Scope},
			{Value: changeFilter, About: cmp.Or(m.Filter(), "none")},
			{Value: changeModel, About: spec.Route.Measured},
			{Value: changeSampling, About: percentage(spec.Sampling) + "%"},
			{Value: chooseStop, About: "keep the fit, and publish nothing"},
		},
	}
}

// changeQuestion asks for a typed setting of the review again.
func changeQuestion(setting, present string, check func(string) error) ask.Question {
	why := map[string]string{
		changeScope:    "span, trace or session.",
		changeFilter:   "A Datadog search filter, such as env:prod.",
		changeSampling: "The percentage of traffic to score.",
	}
	return ask.Question{Flag: setting, Title: "Which " + setting + "?", Proposal: []string{present}, Why: why[setting], Check: check}
}

func percentage(sampling float64) string {
	return fmt.Sprint(cmp.Or(sampling, publish.DefaultSampling))
}

func describeScore(subject string, c *run.Config) string {
	var parts []string
	for _, l := range c.Labels {
		if s := l.Leading(); s.Deployable != nil {
			parts = append(parts, fmt.Sprintf("%s %.2f on %s", s.Metric.Title(), *s.Deployable, l.Schema.Name))
		}
	}
	if c.InSample() {
		parts = append(parts, "in-sample and optimistic")
	}
	return subject + " has " + strings.Join(parts, ", ") + "."
}

// Recap adds the evaluator of a judge with these labels to a fit's recap.
func (p *Publisher) Recap(r *ask.Recap, s settings.Settings, labels []run.Label) {
	a := p.answers(s)
	r.Add("Evaluator", cmp.Or(a.name(labels), "named once the score is known")+", created disabled")
	r.Add("Application", s.MLApp)
	r.Add("Sampling", percentage(s.Sampling)+"% of its traffic, once you enable it")
	sides, _ := a.sides(labels) // Settle has checked them
	for i, side := range sides {
		words := strings.Join(side.Words(), ", ")
		if side.IsZero() {
			words = "no passing side"
		}
		r.Add("Passes when", labels[i].Schema.Name+": "+words)
	}
}
