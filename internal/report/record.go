package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/stats"
	"github.com/judgefit/judgefit/internal/trace"
)

func dataSection(r *run.Run) section {
	c := r.Config
	var f facts
	f.add("Source", fmt.Sprintf("%s (%s)", c.Source.Name, c.Source.Format))
	f.add("Queue", c.Source.QueueID)
	if c.BackendFallback {
		f.add("Backend", c.BackendUsed+", because the chosen one failed")
	} else {
		f.add("Backend", c.BackendUsed)
	}
	f.add("Content from", tally(c.Source.ContentRoutes))
	roles := each(c.Source.Columns, func(column trace.Column) string {
		return fmt.Sprintf("%s (%s)", column.Name, strings.Join(present(string(column.Role), column.Why), ": "))
	})
	f.add("Columns", strings.Join(roles, ", "))
	f.add("Not human labels", tally(c.Source.Skipped))
	f.add("Rows left out", cmp.Or(tally(c.Rows.Excluded), "None"))
	if c.Rows.Holdout == 0 {
		f.add("Split", joined("None.", phrase.Sentence(c.SplitWhy)))
	} else {
		f.add("Split", fmt.Sprintf("%s train and %s holdout. Nothing that shaped the judge saw the holdout.", phrase.Int(c.Rows.Train), phrase.Int(c.Rows.Holdout)))
	}
	f.add("Data", c.DataNote)
	return section{"data", "Source and labels", "Data", append([]block{f}, perLabel(c, fitted.balance)...)}
}

func (l fitted) balance() []block {
	b := l.Balance
	var f facts
	f.add("Label", fmt.Sprintf("%s (%s)", l.Schema.Name, phrase.Key(l.Schema.Type)))
	f.add("Description", l.Schema.Description)
	if l.Schema.TrueIsPass {
		f.add("Reading", "True is pass, and false is fail.")
	}
	f.add("Balance", b.String())
	f.add("Assessments", tally(b.Assessments))
	if b.Alpha != nil {
		f.add("Agreement", fmt.Sprintf("Krippendorff's alpha is %s among the reviewers, before contested rows were left out (1 is perfect, 0 is chance). It caps what a judge can reach.", phrase.Score(b.Alpha)))
	}
	f.add("Second look", strings.Join(b.History(), " "))
	f.add("Reasons", fmt.Sprintf("%s of %s have a reviewer's reason.", phrase.Int(b.Reasons), phrase.Count(b.Usable, "row")))
	return []block{f}
}

func judgeSection(r *run.Run) section {
	c := r.Config
	var f facts
	words := wordsFor(c)
	f.add("Model", words.name)
	if words.reads {
		f.add("Writer", cmp.Or(c.Settings.WriterModel, c.Settings.Model))
		if t := c.Final.Temperature; t != nil {
			f.add("Temperature", fmt.Sprintf("%g was sent.", *t))
		} else {
			f.add("Temperature", "None was sent, so the model used its default.")
		}
	}
	f.add("Framing", map[label.Framing]string{
		label.Replicator: "Replicator: the judge sees the input only, and predicts the label.",
		label.Grader:     "Grader: the judge sees the input and the app's output, and predicts the reviewers' verdict.",
		label.Corrector:  "Corrector: the judge sees the input and the app's output, and predicts the label that the app should have given.",
		label.Pairwise:   "Pairwise: the judge sees the input and two outputs, and predicts which the reviewers prefer.",
	}[c.Judge.Framing])
	for _, l := range labelsOf(c) {
		f.add("Metric", l.named(l.metric()))
	}
	f = append(f, spending(c)...)
	m := c.Judge.Evidence
	scope := fmt.Sprintf("The judge reads these, at %s scope", m.Scope)
	if filter := m.Filter(); filter != "" && (m.ContentType != trace.Flat || m.Query != "") {
		scope += ", with the filter " + filter
	}
	blocks := []block{f, heading("The evidence map"), paragraph(scope + ":"), list(m.Describe()), paragraph(phrase.Sentence(m.Rationale))}
	if len(m.Verified) > 0 {
		blocks = append(blocks, aside("Placeholders confirmed by an existing evaluator: "+strings.Join(m.Verified, ", ")))
	}
	blocks = append(blocks, heading(fmt.Sprintf("The prompt (%s)", c.BestVersion)), paragraph(words.prompt))
	prompt, err := judge.Compile(*c.Judge)
	if err != nil {
		blocks = append(blocks, paragraph(phrase.Sentence("it cannot be shown: "+err.Error())))
	} else {
		blocks = append(blocks, paragraph("The system message:"), code(prompt.System), paragraph("The user message, as a template:"), code(m.Readable(prompt.Template())))
	}
	return section{"judge", "The judge", "Judge", blocks}
}

func (l fitted) metric() string {
	s := l.Scorer
	text := phrase.Capital(s.Metric.Title())
	if s.Metric == stats.MeanCredit {
		text += fmt.Sprintf(", with %s matching", cmp.Or(s.Match, stats.MatchJaccard))
	}
	if s.PrecisionFloor > 0 {
		text += fmt.Sprintf(", with a precision floor of %s on %s", phrase.Decimal(s.PrecisionFloor), s.CostlyClass)
	}
	return joined(text+".", phrase.Sentence(l.MetricReason))
}

// spending is what the fit itself took.
func spending(c *run.Config) (f facts) {
	calls := c.Calls
	if calls.Judge+calls.Writer+calls.Cached == 0 {
		return facts{{Name: "Calls to fit", Value: "No model was called."}}
	}
	text := fmt.Sprintf("%s by the judge and %s by the writer", phrase.Int(calls.Judge), phrase.Int(calls.Writer))
	if calls.Cached > 0 {
		text += fmt.Sprintf("; %s more answered from stored replies", phrase.Int(calls.Cached))
	}
	f.add("Calls to fit", text)
	u := calls.Usage
	if in := u.Input + u.CacheRead + u.CacheWrite; in+u.Output > 0 {
		f.add("Tokens to fit", fmt.Sprintf("%s in and %s out", phrase.Int(in), phrase.Int(u.Output)))
	}
	switch cost := calls.Cost; {
	case calls.Judge+calls.Writer == 0:
		text = "Nothing new was paid for."
	case cost == nil:
		text = "Unknown, because the model's price is not known."
	case *cost == 0:
		text = "The model has no charge."
	case *cost < 0.01:
		text = "Under $0.01"
	default:
		text = "$" + phrase.Decimal(*cost)
	}
	f.add("Cost to fit", text)
	return f
}

func limitSection(r *run.Run) section {
	c := r.Config
	limits := list(each(c.Warnings, phrase.Sentence))
	if wordsFor(c).reads && slices.ContainsFunc(c.Labels, func(l run.Label) bool { return l.Balance.Reasons == 0 }) {
		limits = append(limits, "Where reviewers gave no reasons, the draft had only their labels to go by, which limits it.")
	}
	limits = append(limits, "The score holds for rows like the labelled ones, and for this model. Check it again when either changes.")
	blocks := []block{limits}
	if len(c.FidelityGap) > 0 {
		gap := list(each(each(c.FidelityGap, c.Judge.Evidence.Readable), phrase.Sentence))
		blocks = append(blocks, heading("The fidelity gap"), paragraph("The deployed judge can differ from the measured one in these ways:"), gap)
	}
	return section{"limits", "Limits", "Limits", blocks}
}

func evaluatorSection(r *run.Run) section {
	s, e := section{ID: "evaluator", Title: "The evaluator"}, r.Evaluator
	if e == nil {
		s.Blocks = []block{paragraph(phrase.Sentence("No evaluator was created, because " + whyNoEvaluator(r.Config)))}
		return s
	}
	f := facts{{Name: "Name", Value: e.Name}, {Name: "Link", Value: e.URL, Link: e.URL}}
	f.add("Application", e.MLApp)
	f.add("Scope", e.Scope)
	f.add("Score as shipped", phrase.Score(e.Deployable))
	status := "Disabled: it scores nothing until you enable it. After you do, run judgefit check --deployed."
	if e.Enabled {
		status = "Enabled when it was last read."
	}
	if !e.Listed {
		status += " It was not found in the list of evaluators."
	}
	f.add("Status", status)
	s.Blocks = []block{f, list(each(e.Notes, phrase.Sentence))}
	return s
}

func whyNoEvaluator(c *run.Config) string {
	switch {
	case c.Reason != "":
		return c.Reason
	case wordsFor(c).unpublished != "":
		return wordsFor(c).unpublished
	case c.Settings.NoPublish:
		return "the fit was run with --no-publish. To create it, run judgefit publish."
	case c.Source.QueueID == "":
		return "the labels came from a file. The judge is in the run folder, ready for judgefit apply, export and publish."
	}
	return "the judge has not been published yet. To create it, run judgefit publish."
}
