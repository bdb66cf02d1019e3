package datadog

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/trace"
)

type labelSchema struct {
	ID            string   `json:"id"`
	Name          string   `json:"name"`
	Type          string   `json:"type"`
	Description   string   `json:"description"`
	Values        []string `json:"values"`
	Min           *float64 `json:"min"`
	Max           *float64 `json:"max"`
	IsInteger     bool     `json:"is_integer"`
	IsAssessment  bool     `json:"is_assessment"`
	HasAssessment bool     `json:"has_assessment"`
}

// annotation is what one reviewer saved for one row.
type annotation struct {
	ID        string       `json:"id"`
	CreatedBy string       `json:"created_by"`
	CreatedAt string       `json:"created_at"`
	Values    []labelValue `json:"label_values"`
}

type labelValue struct {
	SchemaID   string `json:"label_schema_id"`
	SavedName  string `json:"name_when_saved"`
	Value      any    `json:"value"`
	Assessment string `json:"assessment"`
	Reasoning  string `json:"reasoning"`
}

// A categorical label is read as a multi-select, and narrowed once all its ratings are known.
var labelTypes = map[string]label.Type{
	"boolean": label.Boolean, "categorical": label.MultiSelect, "score": label.Numeric, "numeric": label.Numeric, "text": label.Text,
}

// owns joins by id, because names drift as a schema is edited. The id is optional, and
// only a label without one goes by name.
func (s labelSchema) owns(v labelValue) bool {
	if s.ID == "" {
		return s.Name == cmp.Or(v.SavedName, v.SchemaID)
	}
	return s.ID == v.SchemaID
}

// joinLabels gives ds its labels and ratings. Its rows are in the order of rows.
func joinLabels(ds *trace.Dataset, schemas []labelSchema, rows []interaction) {
	for _, s := range schemas {
		if labelTypes[s.Type] == "" {
			ds.Warnings = append(ds.Warnings, fmt.Sprintf("label %q is left out: judgefit does not know its type, %q", s.Name, s.Type))
			continue
		}
		joinLabel(ds, s, rows)
	}
	for _, in := range rows {
		for _, a := range in.Annotations {
			for _, v := range a.Values {
				if !slices.ContainsFunc(schemas, func(s labelSchema) bool { return s.owns(v) }) {
					skip(ds, "value of a label that the queue no longer has")
				}
			}
		}
	}
}

func skip(ds *trace.Dataset, cause string) {
	if ds.Skipped == nil {
		ds.Skipped = map[string]int{}
	}
	ds.Skipped[cause]++
}

func joinLabel(ds *trace.Dataset, s labelSchema, rows []interaction) {
	schema := label.Schema{
		Name: s.Name, Type: labelTypes[s.Type], Description: s.Description,
		HasAssessment: s.HasAssessment, TrueIsPass: s.IsAssessment && s.Type == "boolean",
	}
	var all []*label.Rating
	for i, in := range rows {
		ratings := readRatings(ds, s, in.Annotations)
		if len(ratings) == 0 {
			continue
		}
		if ds.Rows[i].Ratings == nil {
			ds.Rows[i].Ratings = map[string][]label.Rating{}
		}
		ds.Rows[i].Ratings[s.Name] = ratings
		for j := range ratings {
			all = append(all, &ratings[j])
			schema.HasAssessment = schema.HasAssessment || ratings[j].Assessment != ""
		}
	}
	switch schema.Type {
	case label.MultiSelect:
		schema.Type, schema.Options = settleChoices(s.Values, all)
	case label.Numeric:
		schema.Scale = settleScale(s, all)
	}
	ds.Labels = append(ds.Labels, schema)
}

func readRatings(ds *trace.Dataset, s labelSchema, annotations []annotation) []label.Rating {
	var ratings []label.Rating
	typ := labelTypes[s.Type]
	for _, a := range annotations {
		rating := label.Rating{Rater: cmp.Or(a.CreatedBy, a.ID)}
		if i := slices.IndexFunc(a.Values, s.owns); i >= 0 {
			v := a.Values[i]
			var ok bool
			rating.Value, ok = readValue(typ, v.Value)
			if !ok {
				skip(ds, "value that does not fit its label's type")
				continue
			}
			rating.Reason = v.Reasoning
			if assessment := label.Assessment(label.Fold(v.Assessment)); assessment == label.Pass || assessment == label.Fail {
				rating.Assessment = assessment
			}
		} else if typ == label.MultiSelect {
			// Choosing nothing is saved as []. No entry means that the label came later,
			// and that must never count as "none of these".
			continue
		}
		ratings = append(ratings, rating)
	}
	return ratings
}

func readValue(typ label.Type, raw any) (label.Value, bool) {
	if text, isText := raw.(string); raw == nil || isText && strings.TrimSpace(text) == "" {
		return label.Value{}, true
	}
	if typ != label.MultiSelect {
		value, err := label.Schema{Type: typ}.Parse(raw)
		return value, err == nil
	}
	list, isList := raw.([]any)
	if !isList {
		list = []any{raw}
	}
	var options []string
	for _, item := range list {
		option, isText := item.(string)
		if !isText {
			return label.Value{}, false
		}
		if option != "" {
			options = append(options, option)
		}
	}
	return label.Set(options...), true
}

// settleChoices widens the options to the saved values, which outlive edits of the
// schema. No flag tells single from multiple choice, so the ratings decide.
func settleChoices(declared []string, ratings []*label.Rating) (label.Type, []string) {
	typ, options := label.Categorical, slices.Clone(declared)
	for _, rating := range ratings {
		chosen := rating.Value.Options()
		if len(chosen) > 1 {
			typ = label.MultiSelect
		}
		for _, option := range chosen {
			if !slices.Contains(options, option) {
				options = append(options, option)
			}
		}
	}
	if typ == label.Categorical {
		for _, rating := range ratings {
			chosen := rating.Value.Options()
			rating.Value = label.Value{}
			if len(chosen) == 1 {
				rating.Value = label.Choice(chosen[0])
			}
		}
	}
	return typ, options
}

func settleScale(s labelSchema, ratings []*label.Rating) *label.Scale {
	var points []float64
	for _, bound := range []*float64{s.Min, s.Max} {
		if bound != nil {
			points = append(points, *bound)
		}
	}
	for _, rating := range ratings {
		if !rating.Value.IsZero() {
			points = append(points, rating.Value.Float())
		}
	}
	if len(points) == 0 {
		return nil
	}
	whole := !slices.ContainsFunc(points, func(n float64) bool { return n != math.Trunc(n) })
	return &label.Scale{Min: slices.Min(points), Max: slices.Max(points), Integer: s.IsInteger && whole}
}
