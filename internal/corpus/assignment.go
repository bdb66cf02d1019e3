package corpus

import (
	"fmt"
	"maps"
	"slices"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/trace"
)

// Side is the half of a split that something is on.
type Side string

// The sides.
const (
	TrainSide   Side = "train"
	HoldoutSide Side = "holdout"
)

// Assignment is the memory of every split made so far, whatever its label. It knows a row
// by the text that a judge read of it, or by its conversation, and never by its id. It
// holds only hashes and column names, so it is safe to commit. The zero value is ready to use.
type Assignment struct {
	// Sides gives the side of each hashed text, conversation and trace.
	Sides map[string]Side `json:"sides"`
	// Views are the sets of columns under which rows were recorded. A row is looked up
	// under each, so a column that was added since does not make it a new row.
	Views []View `json:"views,omitempty"`
}

// View is the columns that a judge read, beside the input and the spans.
type View struct {
	Output bool `json:"output"`
	// Fields are the folded names of the context columns, in order of name.
	Fields []string `json:"fields,omitempty"`
}

// Trained reports whether the row's text, or its conversation, has been in train.
func (a *Assignment) Trained(row Row) bool { return a.side(row) == TrainSide }

// HeldOut reports whether the row's text, or its conversation, is in the holdout.
func (a *Assignment) HeldOut(row Row) bool { return a.side(row) == HoldoutSide }

// side is empty for a new row.
func (a *Assignment) side(row Row) Side {
	if a == nil || len(a.Sides) == 0 {
		return ""
	}
	keys := slices.Concat(row.conversationKeys(), a.format1Keys(row.Content))
	for _, v := range a.Views {
		// A row that has lost a column is known by those that it still has.
		rest := View{Output: v.Output && row.Content.Output != ""}
		if len(v.project(row.Content).Fields) == len(v.Fields) {
			rest.Fields = v.Fields
		}
		keys = append(keys, v.key(v, row.Content))
		if !rest.equal(v) {
			keys = append(keys, v.key(rest, row.Content))
		}
	}
	var side Side
	for _, key := range keys {
		if found := a.Sides[key]; found != "" && side != TrainSide {
			side = found
		}
	}
	return side
}

// format1Keys are the keys under which the first folder format may have recorded the
// content. It hashed every column, and kept no list of them.
func (a *Assignment) format1Keys(c trace.Content) []string {
	if whole := contentKey(c); a.Sides[whole] != "" {
		return []string{whole}
	}
	fieldSets := [][]trace.Field{c.Fields, nil}
	for i := range c.Fields {
		fieldSets = append(fieldSets, slices.Delete(slices.Clone(c.Fields), i, i+1))
	}
	var keys []string
	for _, fields := range fieldSets {
		c.Fields = fields
		noInput, noOutput := c, c
		noInput.Input, noOutput.Output = "", ""
		keys = append(keys, contentKey(c), contentKey(noOutput), contentKey(noInput))
	}
	return keys
}

// AddTrain notes that the rows have been in train.
func (a *Assignment) AddTrain(rows Train, framing label.Framing) {
	a.record(Split{Train: rows}, framing)
}

// record notes the side of every row of a split.
func (a *Assignment) record(split Split, framing label.Framing) {
	rows := slices.Concat(split.Train, Train(split.Holdout))
	view := viewOf(rows, framing)
	if !slices.ContainsFunc(a.Views, view.equal) {
		a.Views = append(a.Views, view)
	}
	if a.Sides == nil {
		a.Sides = map[string]Side{}
	}
	set := func(key string, row int) {
		if row < len(split.Train) {
			a.Sides[key] = TrainSide
		} else if a.Sides[key] == "" {
			a.Sides[key] = HoldoutSide
		}
	}
	for i, row := range rows {
		set(view.key(view, row.Content), i)
		for _, key := range row.conversationKeys() {
			set(key, i)
		}
	}
	// Fewer columns stand for a row only where unrelated rows do not share their text.
	for _, part := range []View{{Output: view.Output}, {Fields: view.Fields}, {}} {
		if part.equal(view) {
			continue
		}
		owner, shared := map[string]int{}, map[string]bool{}
		for i, row := range rows {
			key := view.key(part, row.Content)
			if other, seen := owner[key]; seen && rows[other].Group != row.Group {
				shared[key] = true
			}
			owner[key] = i
		}
		for key, i := range owner {
			if !shared[key] {
				set(key, i)
			}
		}
	}
	delete(a.Sides, "")
}

func viewOf(rows []Row, framing label.Framing) (v View) {
	names := map[string]bool{}
	for _, row := range rows {
		v.Output = v.Output || row.Content.Output != "" && framing != label.Replicator
		for _, field := range row.Content.Fields {
			names[label.Fold(field.Name)] = true
		}
	}
	v.Fields = slices.Sorted(maps.Keys(names))
	return v
}

func (v View) equal(other View) bool {
	return v.Output == other.Output && slices.Equal(v.Fields, other.Fields)
}

// project leaves out of the content what the view does not read.
func (v View) project(c trace.Content) trace.Content {
	if !v.Output {
		c.Output = ""
	}
	all := c.Fields
	c.Fields = nil
	for _, name := range v.Fields {
		if i := slices.IndexFunc(all, func(f trace.Field) bool { return label.Fold(f.Name) == name }); i >= 0 {
			c.Fields = append(c.Fields, all[i])
		}
	}
	return c
}

// key hashes the content under part of the view's columns. It is empty where they hold nothing.
func (v View) key(part View, c trace.Content) string {
	text := contentKey(part.project(c))
	if text == "" {
		return ""
	}
	return digest("row", fmt.Sprint(v.Output, v.Fields, part.Output, part.Fields), text)
}
