// Package edit lets a person change a judge's rubric. It measures the change, and makes it a
// new run only on a yes. Start at Run. Text and Parse turn a rubric into plain text and back.
package edit

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"reflect"
	"slices"

	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/host"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/judging"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/settings"
)

// Request is the edit command.
type Request struct {
	// Text is the edited rubric, or From a file that holds it. With neither, Editor is opened on a file.
	Text, From string
	Editor     func(ctx context.Context, path string) error
	// Print gives the rubric as text, and does nothing else.
	Print bool
	// Models holds the limits. The judge stays on its model.
	Models settings.Models
	Dir    string
	// Yes agrees to the cost, and takes the edit unless it is measurably worse.
	Yes bool
	// Propose always asks about the cost, and keeps the edit as a run that is not current.
	Propose bool
	// Show, if set, is given the result before a person is asked about it.
	Show func(*Result)
}

// The ways in which an edit ends well.
const (
	Printed   run.Status = "printed"
	Unchanged run.Status = "unchanged"
	Edited    run.Status = "edited"
	Proposed  run.Status = "proposed"
)

// Result is how an edit ended. It comes with an error too, as far as the edit got.
type Result struct {
	Status run.Status `json:"status"`
	Rubric string     `json:"rubric,omitempty"`
	// Run is the id of the edited judge, once it is saved, and Previous that of the judge that was edited.
	Run      string `json:"run_id,omitempty"`
	Previous string `json:"previous_run,omitempty"`
	// Changes has an entry for each label.
	Changes  []Change     `json:"changes,omitempty"`
	Calls    model.Totals `json:"calls"`
	Warnings []string     `json:"warnings,omitempty"`
}

// Run edits the judge of a run that was loaded unchecked, since its config.json may be the edit.
func Run(ctx context.Context, h *host.Host, loaded *run.Finished, req Request) (*Result, error) {
	result := &Result{Status: Unchanged}
	if loaded.Config.Builtin() {
		return result, problem.New(problem.Usage, "the built-in judge counts words, and has no rubric to edit").Try("fit again with a language model, named by --model")
	}
	current, err := asMeasured(loaded)
	if err != nil {
		return result, err
	}
	if req.Print {
		result.Status, result.Rubric = Printed, Text(loaded.Prompt.Definition)
		return result, nil
	}
	if !current.Folder.HasRows() {
		return result, problem.New(problem.Usage, "an edit has to be measured, and %s has no rows", current.Folder.Path("")).Try("run the fit again here; its rows are kept out of git")
	}
	e := &editing{host: h, current: current, req: req, result: result}
	text, err := e.read(ctx, loaded)
	if err != nil {
		return result, err
	}
	err = e.try(ctx, text)
	switch {
	case e.draft == "":
	case err == nil:
		err = os.Remove(e.draft)
	default:
		h.Events.Notice("Your text is kept in " + e.draft + ", and judgefit edit opens it again. Delete it to start over.")
	}
	return result, err
}

// editing is one edit of the current judge.
type editing struct {
	host    *host.Host
	current *run.Finished
	req     Request
	result  *Result
	// draft is the file that the editor was opened on, if it was.
	draft string
}

// read gets the edited text. A rubric that was changed in config.json needs no editor.
func (e *editing) read(ctx context.Context, loaded *run.Finished) (string, error) {
	path := e.req.From
	switch {
	case e.req.Text != "":
		return e.req.Text, nil
	case path != "":
	case loaded != e.current:
		e.host.Events.Notice("The rubric in " + loaded.Folder.Path(run.ConfigFile) + " was changed by hand, so that change is measured.")
		return Text(loaded.Prompt.Definition), nil
	case e.req.Editor == nil:
		return "", problem.New(problem.Usage, "there is no terminal and no EDITOR to edit in").Try("save the rubric with judgefit edit --print > FILE, change it, and give it with --from FILE")
	default:
		name := "edit-" + e.current.Config.ShortID() + ".md"
		path = e.current.Folder.Path(name)
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			if err := e.current.Folder.WriteFile(name, []byte(Text(e.current.Prompt.Definition))); err != nil {
				return "", err
			}
		}
		if err := e.req.Editor(ctx, path); err != nil {
			return "", err
		}
		e.draft = path
	}
	data, err := settings.ReadFile("--from", path)
	return string(data), err
}

func (e *editing) try(ctx context.Context, text string) error {
	prompt, err := edited(e.current.Prompt, text)
	if err != nil || prompt == nil {
		return err
	}
	session, err := judging.Open(ctx, e.host, e.current, judging.Request{Flags: settings.Settings{Models: e.req.Models}, Yes: e.req.Yes}, e.command())
	if err != nil {
		return err
	}
	defer session.Close()
	candidate, err := e.measure(ctx, session, prompt)
	e.result.Calls = session.Budget.Spent()
	if err != nil {
		return session.Explain(err)
	}
	if e.req.Show != nil {
		e.req.Show(e.result)
	}
	if err := run.Gate(candidate.run.Config.Labels); err != nil {
		return problem.New(problem.Gate, "with this edit, %w", err).Try("the current judge stays as it was")
	}
	return e.decide(ctx, candidate)
}

// decide saves the edited judge beside the current one, and on a yes puts it in its place.
func (e *editing) decide(ctx context.Context, c *candidate) error {
	worse := slices.ContainsFunc(e.result.Changes, func(change Change) bool { return change.Worse() })
	if !e.req.Yes && !e.req.Propose {
		answer, err := e.host.Interview.One(ctx, acceptQuestion(worse && e.host.Interview.Attended()))
		if err := e.host.Interview.Unanswered(e.command(), err); err != nil {
			return err
		}
		if answer != "yes" {
			return ask.ErrDeclined
		}
	}
	if err := c.save(e.current); err != nil {
		return err
	}
	e.result.Status, e.result.Run = Proposed, c.run.Config.ShortID()
	switch {
	case e.req.Propose:
		return nil
	case worse && e.req.Yes:
		return problem.New(problem.Gate, "the edited judge is measurably worse than the current one, which stays").
			Try("to take it all the same, run %s", settings.Command(e.req.Dir, "use", e.result.Run))
	}
	// If config.json held the edit, the run that retires gets back the judge that it measured.
	if err := e.current.Save(); err != nil {
		return err
	}
	e.result.Status = Edited
	return c.run.MakeCurrent()
}

func acceptQuestion(worse bool) ask.Question {
	q := ask.Question{
		Title: "Make the edited judge the current one?", Proposal: []string{"yes"}, Why: "Its replies are stored, so nothing is paid for twice.",
		Choices: []ask.Choice{{Value: "yes", About: "the present one stays in the history"}, {Value: "no", About: "keep the present one"}},
	}
	if worse {
		q.Proposal, q.Why = []string{"no"}, "It is measurably worse."
	}
	return q
}

// edited returns the judge with the text as its rubric, and the person's lines marked. It is nil if nothing has changed.
func edited(was *judge.Prompt, text string) (*judge.Prompt, error) {
	rubric, err := Parse(text, was)
	if err != nil {
		return nil, err
	}
	// The text loses outer spaces, which is no edit of the person's.
	shown, err := Parse(Text(was.Definition), was)
	if err != nil || reflect.DeepEqual(rubric, shown) {
		return nil, err
	}
	for i, criteria := range shown.Criteria {
		criteria.Fixed = was.Rubric.Criteria[i].Fixed
		rubric.Criteria[i] = criteria.EditedByHand(rubric.Criteria[i])
	}
	d := was.Definition
	d.Rubric = rubric
	return judge.Compile(d)
}

// asMeasured returns the run or, where someone has changed the rubric in config.json, a copy with the rubric that was measured.
func asMeasured(r *run.Finished) (*run.Finished, error) {
	refusal := r.CheckSeal()
	if refusal == nil {
		return r, nil
	}
	for _, text := range r.MeasuredPrompts() {
		rubric, err := Parse(text, r.Prompt)
		if err != nil {
			continue
		}
		for i, criteria := range r.Prompt.Rubric.Criteria {
			rubric.Criteria[i].Fixed = criteria.Fixed
		}
		// A prompt file does not show where a note of several lines ends.
		for _, notes := range [][]string{rubric.Notes, r.Config.Settings.Notes} {
			c, d := *r.Config, r.Prompt.Definition
			d.Rubric, c.Judge = rubric, &d
			d.Rubric.Notes = notes
			prompt, err := judge.Compile(d)
			restored := &run.Finished{Folder: r.Folder, Config: &c, Prompt: prompt}
			if err == nil && restored.CheckSeal() == nil {
				return restored, nil
			}
		}
	}
	return nil, problem.New(problem.Failed, "%w, and edit can measure only a change to its rubric", refusal).Try("restore the file, from git if it was committed")
}
