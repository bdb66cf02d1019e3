package run

import (
	"slices"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/problem"
)

// standIn is an entry of stand_ins.json: a judge that was fitted without some train rows, and so can speak for them.
type standIn struct {
	Judge judge.Definition `json:"judge"`
	// Rows are the identities of those rows.
	Rows []string `json:"rows"`
}

func (f Folder) saveStandIns(verdicts measure.Verdicts) error {
	all := []standIn{}
	var prompts []*judge.Prompt
	for _, v := range verdicts {
		if !v.StandIn {
			continue
		}
		if !slices.Contains(prompts, v.Prompt) {
			prompts = append(prompts, v.Prompt)
			all = append(all, standIn{Judge: v.Prompt.Definition})
		}
		entry := &all[slices.Index(prompts, v.Prompt)]
		entry.Rows = append(entry.Rows, corpus.Identity(v.Row.Content, v.Prompt.Framing))
	}
	if err := f.letStandInsIntoGit(); err != nil {
		return err
	}
	return f.WriteJSON(standInsFile, all)
}

// CopyStandIns gives another run this one's stand-ins, and the rows that it was fitted on.
func (r *Finished) CopyStandIns(to Folder) error { return r.copyFiles(to, standInsFile, fittedOnFile) }

// FittedOn knows the rows that have shaped the judge, be they in its source or not. For a run that
// kept no such record, those are all that have been in train.
func (r *Finished) FittedOn() (*corpus.Assignment, error) {
	rows := &corpus.Assignment{}
	if err := r.Folder.readMemory(fittedOnFile, rows); err != nil || len(rows.Views) > 0 {
		return rows, err
	}
	return r.Folder.Split()
}

// SaveFittedOn stores what FittedOn returns.
func (f Folder) SaveFittedOn(rows *corpus.Assignment) error { return f.WriteJSON(fittedOnFile, rows) }

// StandIns returns a pending verdict on each row, shuffled: by a stand-in where the row or its
// group shaped the judge, and else by the judge itself. It leaves out the groups that have shaped
// the judge and have no one stand-in, and is nil for a run that has no stand-ins.
func (r *Finished) StandIns(rows []corpus.Row) (measure.Verdicts, error) {
	var all []standIn
	if err := r.Folder.readIfPresent(standInsFile, &all); err != nil || all == nil {
		return nil, err
	}
	ofRow := map[string]*judge.Prompt{}
	for _, entry := range all {
		prompt, err := judge.Compile(entry.Judge)
		if err != nil || len(prompt.Labels) != len(r.Prompt.Labels) {
			return nil, problem.New(problem.Failed, "%s is damaged", r.Folder.Path(standInsFile)).Try("restore it, or fit again with --fresh")
		}
		for _, identity := range entry.Rows {
			ofRow[identity] = prompt
		}
	}
	fittedOn, err := r.FittedOn()
	if err != nil {
		return nil, err
	}
	ofGroup, shaped, mixed := map[string]*judge.Prompt{}, map[string]bool{}, map[string]bool{}
	for _, row := range rows {
		group := row.GroupOrID()
		shaped[group] = shaped[group] || fittedOn.Trained(row)
		if prompt := ofRow[corpus.Identity(row.Content, r.Prompt.Framing)]; prompt != nil {
			mixed[group] = mixed[group] || ofGroup[group] != nil && ofGroup[group] != prompt
			ofGroup[group] = prompt
		}
	}
	var pending measure.Verdicts
	for _, row := range measure.Shuffled(rows) {
		switch group := row.GroupOrID(); {
		case mixed[group]:
		case ofGroup[group] != nil:
			pending = append(pending, measure.Verdict{Row: row, Prompt: ofGroup[group], StandIn: true})
		case !shaped[group]:
			pending = append(pending, measure.Verdict{Row: row, Prompt: r.Prompt})
		}
	}
	return pending, nil
}
