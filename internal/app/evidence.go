package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/trace"
	"github.com/judgefit/judgefit/internal/writer"
)

// publishing reports whether the fit is to end with an evaluator.
func (in *intake) publishing() bool {
	return in.origin.QueueID != "" && !in.settings.NoPublish
}

// settleEvidence fixes the starting map, drops the rows that it cannot render, and gates again.
func (j *job) settleEvidence(ctx context.Context, given *evidence.Map, planOnly bool) error {
	s := &j.settings
	m, err := j.startingMap(ctx, given, planOnly)
	if err != nil {
		return err
	}
	if m, err = m.WithScope(s.Scope, s.Filter); err != nil {
		return err
	}
	if m, err = m.For(s.Framing); err != nil {
		return err
	}
	if losses := m.Losses(); j.publishing() && len(losses) > 0 {
		j.warn("A Datadog template cannot express all of your evidence map, so the judge is fitted on the form that can ship: " + strings.Join(losses, "; ") + ".")
		m = m.Deployable()
	}
	j.loop.Start.Evidence = m
	if j.start, err = j.loop.Blank(); err != nil {
		return err
	}
	unrenderable := func(row corpus.Row) bool {
		_, ok := j.start.Render(row.Content)
		return !ok
	}
	j.corpus.Drop(corpus.Unrenderable, unrenderable)
	if len(j.corpus.Rows) == 0 {
		return problem.New(problem.Gate, "the evidence map finds nothing in any row").Try("it reads: %s", strings.Join(m.Describe(), "; "))
	}
	j.split.Train, j.split.Holdout = slices.DeleteFunc(j.split.Train, unrenderable), slices.DeleteFunc(j.split.Holdout, unrenderable)
	if len(j.split.Train) == 0 {
		return problem.New(problem.Gate, "the evidence map finds nothing in any train row").Try("it reads: %s", strings.Join(m.Describe(), "; "))
	}
	if len(j.split.Holdout) == 0 && j.split.Mode != corpus.AllRows {
		j.split.Mode, j.split.Why = corpus.AllRows, "The evidence map finds nothing in any holdout row, so every score is in-sample and optimistic."
	}
	return j.corpus.Gate()
}

func (j *job) warn(text string) {
	j.warnings = append(j.warnings, text)
}

func (j *job) startingMap(ctx context.Context, given *evidence.Map, planOnly bool) (evidence.Map, error) {
	if given != nil {
		return *given, nil
	}
	contents := make([]trace.Content, len(j.split.Train))
	for i, row := range j.split.Train {
		contents[i] = row.Content
	}
	plain := evidence.Default(contents, j.settings.Framing)
	finder, canRead := j.crew.writer.(writer.Model)
	if !canRead || !slices.ContainsFunc(contents, func(c trace.Content) bool { return len(c.Traces) > 0 }) {
		return plain, nil
	}
	if planOnly {
		j.warn("This plan shows each row's own input and output. The fit starts by finding the evidence in the traces.")
		return plain, nil
	}
	// From here on the train rows have shaped a judge.
	if err := j.folder.SaveSplit(j.stored); err != nil {
		return plain, err
	}
	j.notice(fmt.Sprintf("Finding the evidence: the writer reads up to 6 train traces, in %s before the recap.", phrase.Count(len(j.labels), "paid call")))
	j.emit(Event{Phase: "Finding the evidence"})
	found := evidence.FromPlaces(evidence.TypeOf(contents), nil, "")
	var places []evidence.Place
	var rationales []string
	outOfReach := false
	for i, target := range j.loop.Targets {
		finding, err := finder.FindEvidence(ctx, target.Task, j.split.Train, i)
		if errors.Is(err, writer.ErrUseless) {
			j.warn(fmt.Sprintf("The judge starts with each trace's own input and output, because in finding the evidence %v.", err))
			return plain, nil
		} else if err != nil {
			return plain, err
		}
		for _, place := range finding.Places {
			if !found.Has(place) {
				places = append(places, place)
				found = evidence.FromPlaces(evidence.TypeOf(contents), places, "")
			}
		}
		rationales, outOfReach = append(rationales, finding.Rationale), outOfReach || finding.OutOfReach
	}
	// The map is safe to commit, so its rationale may quote no row.
	quotes := writer.NewGuard(j.split.Train, nil).Quotes(rationales...)
	for i, rationale := range rationales {
		if quotes[i] == "" {
			found.Rationale = strings.TrimSpace(found.Rationale + " " + rationale)
		}
	}
	if outOfReach {
		return found, j.acceptWeakEvidence(ctx, found)
	}
	return found, nil
}

// acceptWeakEvidence offers the ways on when reviewers used what no span holds.
func (j *job) acceptWeakEvidence(ctx context.Context, m evidence.Map) error {
	const accept, narrow, stop = "go on with weaker evidence", "narrow it by a filter", "stop"
	const finding = "the reviewers' reasons rest on something that no span of the traces holds"
	s := &j.settings
	if !s.AcceptWeakEvidence {
		choice, err := j.askOne(ctx, Question{
			Optional: true, Title: phrase.Sentence(finding) + " What now?", Why: m.Rationale, Proposal: []string{accept},
			Choices: []Choice{{accept, "the score will show what it costs"}, {narrow, "judge only the spans where the evidence is"}, {stop, "to add notes, or instrument the app first"}},
		})
		if choice == narrow {
			s.Filter, err = j.askOne(ctx, Question{Flag: "filter", Optional: true, Title: "Which Datadog search filter?", Why: "For example @name:answer or env:prod."})
		}
		if err != nil {
			return err
		}
		if s.AcceptWeakEvidence = choice == accept || choice == narrow; !s.AcceptWeakEvidence {
			return problem.New(problem.Gate, finding).
				Try("give the missing facts with --note, or go on with --accept-weak-evidence, narrowed by --filter if need be")
		}
	}
	j.warn(phrase.Sentence(finding) + " The judge has weaker evidence than they had.")
	return nil
}
