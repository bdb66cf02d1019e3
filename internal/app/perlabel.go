package app

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/trace"
)

// forLabel returns the values of a repeatable flag that apply to the named label: those
// written as NAME=VALUE or, with none, those that name no label.
func forLabel(values []string, name string, all []label.Schema) []string {
	var own, shared []string
	for _, value := range values {
		key, rest, paired := strings.Cut(value, "=")
		names := func(s label.Schema) bool { return label.Fold(s.Name) == label.Fold(key) }
		if paired && label.Fold(key) == label.Fold(name) {
			own = append(own, rest)
		} else if !paired || !slices.ContainsFunc(all, names) {
			shared = append(shared, value)
		}
	}
	if own != nil {
		return own
	}
	return shared
}

// lastFor is the one value of forLabel that counts, or "".
func lastFor(values []string, name string, all []label.Schema) string {
	if values = forLabel(values, name, all); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

var labelPrefix = regexp.MustCompile(`^(\pL[\pL\pN_.-]*)=`)

// checkPrefixes refuses a value such as okk=TEXT, which would otherwise go to every label, prefix and all.
func checkPrefixes(flag string, values []string, all []label.Schema) error {
	for _, value := range values {
		prefix := labelPrefix.FindStringSubmatch(value)
		if len(all) > 1 && prefix != nil && !slices.ContainsFunc(all, func(s label.Schema) bool { return label.Fold(s.Name) == label.Fold(prefix[1]) }) {
			return problem.New(problem.Usage, "%s names the label %q, which is not being fitted", flag, prefix[1]).
				Try("write LABEL=VALUE with one of %s", strings.Join(names(all), ", "))
		}
	}
	return nil
}

// setScales gives the chosen numeric labels, and the source's, the scales that the user states.
func setScales(ds *trace.Dataset, chosen []label.Schema, scales []string) error {
	if len(scales) > 0 && !slices.ContainsFunc(chosen, func(s label.Schema) bool { return s.Type == label.Numeric }) {
		return problem.New(problem.Usage, "--scale needs a numeric label").Try("leave it out, or add --type numeric")
	}
	for i, schema := range chosen {
		text := lastFor(scales, schema.Name, chosen)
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
