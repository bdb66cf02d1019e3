package judging

import (
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/source"
	"github.com/judgefit/judgefit/internal/trace"
)

// respell rewrites the ratings of the named label in the judge's spelling of each class.
// Yes and Y are one class to a person, and must not count as the judge's error.
func respell(ds *trace.Dataset, name string, judged label.Schema, aliases map[string]string) {
	i := slices.IndexFunc(ds.Labels, func(s label.Schema) bool { return s.Name == name })
	schema := &ds.Labels[i]
	if schema.Type != judged.Type || schema.Type != label.Categorical && schema.Type != label.MultiSelect {
		return
	}
	spell := func(options []string) []string {
		spelt := make([]string, len(options))
		for n, option := range options {
			spelt[n] = judgesSpelling(judged, option, aliases)
		}
		return spelt
	}
	schema.Options = slices.Compact(slices.Sorted(slices.Values(spell(schema.Options))))
	for _, row := range ds.Rows {
		for n, rating := range row.Ratings[name] {
			options := spell(rating.Value.Options())
			switch rating.Value.Type() {
			case label.Categorical:
				row.Ratings[name][n].Value = label.Choice(options[0])
			case label.MultiSelect:
				row.Ratings[name][n].Value = label.Set(options...)
			}
		}
	}
}

// judgesSpelling gives the judge's class that text stands for, or text itself.
func judgesSpelling(judged label.Schema, text string, aliases map[string]string) string {
	if slices.Contains(judged.Options, text) {
		return text
	}
	if meant := aliases[label.Fold(text)]; meant != "" {
		text = meant
	}
	i := slices.IndexFunc(judged.Options, func(option string) bool { return source.ClassKey(option) == source.ClassKey(text) })
	if i >= 0 {
		return judged.Options[i]
	}
	if yes, ok := label.ParseBool(text); ok {
		if class, found := judged.YesNoClass(yes); found {
			return class.String()
		}
	}
	return text
}

// checkAnswerable refuses labels that are on other terms than the judge's answers, since a
// score would then measure the spelling. It returns the classes that are truly new.
func checkAnswerable(where string, judged label.Schema, truths []label.Value, aliases map[string]string) (novel []string, err error) {
	if judged.Type == label.Numeric {
		return nil, checkScale(where, judged, truths)
	}
	if judged.Type == label.Boolean {
		return nil, nil
	}
	var used []string
	for _, truth := range truths {
		used = append(used, truth.Options()...)
	}
	used = slices.Compact(slices.Sorted(slices.Values(used)))
	novel = slices.DeleteFunc(slices.Clone(used), func(class string) bool { return slices.Contains(judged.Options, class) })
	unused := slices.DeleteFunc(slices.Clone(judged.Options), func(class string) bool { return slices.Contains(used, class) })
	for _, class := range novel {
		_, confirmed := aliases[label.Fold(class)]
		if len(unused) > 0 && !confirmed {
			return nil, problem.New(problem.Usage, "in %s, %s has the class %.60q, which the judge does not know, and no row has its %s", where, judged.Name, class, strings.Join(unused, " or ")).
				Try("if it is another name for one of those, add --spelling %s; if it is a new class, add --spelling %s", phrase.Shell(class+"="+unused[0]), phrase.Shell(class+"="+class))
		}
	}
	return novel, nil
}

// checkScale lets a few ratings pass the ends of a scale, which a fit may have guessed too narrow.
func checkScale(where string, judged label.Schema, truths []label.Value) error {
	scale, outside := judged.Scale, 0
	for _, truth := range truths {
		if scale != nil && (truth.Float() < scale.Min || truth.Float() > scale.Max) {
			outside++
		}
	}
	if 5*outside <= len(truths) {
		return nil
	}
	return problem.New(problem.Usage, "in %s, %d of the %d ratings of %s are outside the judge's scale, %v to %v", where, outside, len(truths), judged.Name, scale.Min, scale.Max).
		Try("give ratings on that scale, or fit a judge to these with --scale")
}
