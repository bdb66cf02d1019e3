package app

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/trace"
)

// setScales gives the chosen numeric labels, and the source's, the scales that the user states.
func setScales(ds *trace.Dataset, chosen []label.Schema, scales settings.ByLabel) error {
	if len(scales) > 0 && !slices.ContainsFunc(chosen, func(s label.Schema) bool { return s.Type == label.Numeric }) {
		return problem.New(problem.Usage, "--scale needs a numeric label").Try("leave it out, or add --type numeric")
	}
	for i, schema := range chosen {
		text := scales.Last(schema.Name, chosen)
		if text == "" || schema.Type != label.Numeric {
			continue
		}
		from, to, _ := strings.Cut(text, "..")
		low, lowErr := strconv.ParseFloat(from, 64)
		high, highErr := strconv.ParseFloat(to, 64)
		if lowErr != nil || highErr != nil || !(low < high) || math.IsInf(high-low, 0) {
			return problem.New(problem.Usage, "--scale is %q", text).Try("give its two ends, as in --scale 1..5")
		}
		whole := schema.Scale != nil && schema.Scale.Integer && low == math.Trunc(low) && high == math.Trunc(high)
		chosen[i].Scale = &label.Scale{Min: low, Max: high, Integer: whole}
		ds.Labels[slices.Index(names(ds.Labels), schema.Name)] = chosen[i]
		for _, row := range ds.Rows {
			for _, rating := range row.Ratings[schema.Name] {
				if n := rating.Value.Float(); !rating.Value.IsZero() && (n < low || n > high) {
					return problem.New(problem.Usage, "the row %s has %s %s, which is outside --scale %s", row.ID, schema.Name, rating.Value, text).
						Try("widen the scale, or mend that rating")
				}
			}
		}
	}
	return nil
}

// prefix is what ties a flag's value to one of several labels.
func (in *intake) prefix(schema label.Schema) string {
	if len(in.chosen) == 1 {
		return ""
	}
	return schema.Name + "="
}
