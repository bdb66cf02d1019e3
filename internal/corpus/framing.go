package corpus

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/trace"
)

// ProposeFraming suggests a framing from the shape of the data, never from a label's
// name, and says why. Rows whose content has not been fetched tell it nothing.
func ProposeFraming(ds *trace.Dataset, schemas []label.Schema) (label.Framing, string) {
	var withContent, withOutput, readable int
	const enough = 2000
	for _, row := range ds.Rows {
		if withContent == enough {
			break
		}
		rated := slices.ContainsFunc(schemas, func(s label.Schema) bool { return len(row.Ratings[s.Name]) > 0 })
		if !rated || contentKey(row.Content) == "" {
			continue
		}
		withContent++
		output := row.Content.AppOutput()
		if output != "" || len(row.Content.Traces) > 0 {
			withOutput++
		}
		if !slices.ContainsFunc(schemas, func(s label.Schema) bool { return readLabel(s, output, "").IsZero() }) {
			readable++
		}
	}
	verdicts := slices.ContainsFunc(schemas, func(s label.Schema) bool { return s.TrueIsPass })
	switch {
	case comparesOutputs(ds, schemas):
		return label.Pairwise, "the rows have two outputs, and the label says which is better"
	case withContent > 0 && withOutput == 0:
		return label.Replicator, "the rows have no output from an app, so the label must follow from the input"
	case !verdicts && mostly(readable, withContent):
		return label.Corrector, fmt.Sprintf("the app's output reads as a value of the label on %d of the %d rows read, so the reviewers seem to be correcting it", readable, withContent)
	case verdicts || slices.ContainsFunc(schemas, func(s label.Schema) bool { return hasAssessments(ds, s) }):
		return label.Grader, "the reviewers recorded pass or fail, which is a verdict on the app's output"
	case withContent == 0:
		return label.Grader, "no content has been read yet, and most reviews are verdicts on the app's output"
	}
	return label.Grader, "the rows have an output that is not itself a label, so the reviewers seem to be judging it"
}

// CheckOutput refuses the grader framing for rows in which there is no output to grade.
func (c *Corpus) CheckOutput(source string) error {
	hasOutput := func(row Row) bool { return row.Content.Output != "" || len(row.Content.Traces) > 0 }
	if c.Framing != label.Grader || slices.ContainsFunc(c.Rows, hasOutput) {
		return nil
	}
	return problem.New(problem.Usage, "a grader judges the app's output, and no labelled row of %s has one", source).
		Try("name its column with --output-column or, to predict the label from the input alone, use --framing replicator")
}

// mostly allows for an app that sometimes answers outside the label's options.
func mostly(part, whole int) bool { return 2*part > whole }

// PassingValues lists the values that reviewers assessed as pass. It is nil unless the
// assessments draw a line: some values pass, some fail, and none does both.
func PassingValues(ds *trace.Dataset, schema label.Schema) []label.Value {
	if schema.TrueIsPass {
		return []label.Value{label.Bool(true)}
	}
	verdicts := map[label.Value]label.Assessment{}
	for _, row := range ds.Rows {
		for _, r := range row.Ratings[schema.Name] {
			if r.Assessment == "" || isEmpty(r.Value) {
				continue
			}
			if earlier, seen := verdicts[r.Value]; seen && earlier != r.Assessment {
				return nil
			}
			verdicts[r.Value] = r.Assessment
		}
	}
	assessed := len(verdicts)
	maps.DeleteFunc(verdicts, func(_ label.Value, a label.Assessment) bool { return a != label.Pass })
	if len(verdicts) == assessed {
		return nil
	}
	return slices.SortedFunc(maps.Keys(verdicts), label.Compare)
}

// readAppLabels sets App on each usable outcome, and refuses the corrector framing if
// most outputs are not labels. The other rows stay: the app was simply wrong on them.
func readAppLabels(ds *trace.Dataset, schema label.Schema, path string, outcomes []outcome) error {
	var usable, readable int
	for i := range outcomes {
		if o := &outcomes[i]; o.cause == "" {
			usable++
			o.truth.App = readLabel(schema, ds.Rows[i].Content.AppOutput(), path)
			if !o.truth.App.IsZero() {
				readable++
			}
		}
	}
	if usable == 0 || mostly(readable, usable) {
		return nil
	}
	where := fmt.Sprintf("the whole output, or its JSON field %q,", schema.Name)
	if path != "" {
		where = fmt.Sprintf("the output at %q", path)
	}
	return problem.New(problem.Usage, "the corrector framing needs the app's own label, but %s reads as a value of %s on only %d of %d rows",
		where, schema.Name, readable, usable).
		Try("say where it is with --output-path %s=PATH (such as result.labels[0]), or use --framing grader or replicator", schema.Name)
}

// readLabel reads an output as a value of the label: the JSON at path if one is given,
// else the whole output or its field of the label's name. It is zero if that fails.
func readLabel(schema label.Schema, output, path string) label.Value {
	if output == "" || schema.Type == label.Text {
		return label.Value{}
	}
	if value, err := schema.Parse(output); err == nil && path == "" {
		return value
	}
	var node any
	if json.Unmarshal([]byte(output), &node) != nil {
		return label.Value{}
	}
	if _, isObject := node.(map[string]any); isObject && path == "" {
		node = child(node, schema.Name)
	}
	for step := range strings.FieldsFuncSeq(strings.TrimPrefix(path, "$"), func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		node = child(node, step)
	}
	value, _ := schema.Parse(node)
	return value
}

// child returns a list's item by its index or an object's field by its name, or nil.
func child(node any, step string) any {
	switch x := node.(type) {
	case []any:
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(x) {
			return x[i]
		}
	case map[string]any:
		if value, ok := x[step]; ok {
			return value
		}
		for _, name := range slices.Sorted(maps.Keys(x)) {
			if label.Fold(name) == label.Fold(step) {
				return x[name]
			}
		}
	}
	return nil
}
