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

// CopyStandIns gives another run this one's stand-ins, if it has any.
func (r *Finished) CopyStandIns(to Folder) error {
	var all []standIn
	if err := r.Folder.readIfPresent(standInsFile, &all); err != nil || all == nil {
		return err
	}
	return to.WriteJSON(standInsFile, all)
}

// StandIns returns a pending verdict on each row, shuffled: by a stand-in where the row or its
// group shaped the judge, and else by the judge itself. It is nil for a run that has no stand-ins.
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
	pending := measure.Pending(r.Prompt, measure.Shuffled(rows))
	ofGroup := map[string]*judge.Prompt{}
	for n, v := range pending {
		if prompt := ofRow[corpus.Identity(v.Row.Content, r.Prompt.Framing)]; prompt != nil {
			pending[n].Prompt, pending[n].StandIn = prompt, true
			ofGroup[v.Row.Group] = prompt
		}
	}
	delete(ofGroup, "")
	for n, v := range pending {
		if prompt := ofGroup[v.Row.Group]; prompt != nil && !v.StandIn {
			pending[n].Prompt, pending[n].StandIn = prompt, true
		}
	}
	return pending, nil
}
