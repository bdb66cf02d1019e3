package export

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/publish"
	"github.com/judgefit/judgefit/internal/run"
)

// programFiles names the file that shows a format to be in a folder. All of these read one judge.json.
var programFiles = map[string]string{Promptfoo: "judge.mjs", MLflow: "judge_scorer.py"}

// buildBeside is Build for a folder that may hold other formats. A format that is new to the
// folder must leave the others as they are. One that is there already updates them all.
// A label keeps the folder's passing side unless sideGiven.
func buildBeside(dir, format string, spec publish.Spec, c *run.Config, sideGiven func(name string) bool) (*Bundle, error) {
	present := formatsIn(dir)
	others := slices.DeleteFunc(slices.Clone(present), func(f string) bool { return f == format })
	var earlier portable
	data, _ := os.ReadFile(filepath.Join(dir, judgeFile)) // Write refuses a file that is not ours
	if format == Datadog || len(others) == 0 || json.Unmarshal(data, &earlier) != nil {
		return Build(format, spec, c)
	}
	spec.Sides = slices.Clone(spec.Sides)
	for i, schema := range spec.Prompt.Labels {
		if was := earlier.answerTo(schema); was.Passing != nil && !sideGiven(schema.Name) {
			spec.Sides[i] = was.Passing.side(schema)
		}
	}
	b, err := Build(format, spec, c)
	if err != nil {
		return nil, err
	}
	names := strings.Join(others, " and ")
	if !slices.Contains(present, format) {
		if !earlier.servedBy(b.judge) {
			return nil, problem.New(problem.Usage, "%s holds another judge or passing side for %s in %s, so nothing was written", dir, names, judgeFile).
				Try("name another folder with -o, or first export --format %s there again", others[0])
		}
		return b, nil
	}
	for _, other := range others {
		again, err := Build(other, spec, c)
		if err != nil {
			return nil, problem.New(problem.Usage, "%s also holds an export for %s, which cannot be updated: %w", dir, other, err).Try("name another folder with -o")
		}
		maps.Copy(b.files, again.files)
	}
	b.Use += " The folder's " + names + " export reads the same " + judgeFile + ", and was updated too."
	return b, nil
}

func formatsIn(dir string) (formats []string) {
	for _, format := range slices.Sorted(maps.Keys(programFiles)) {
		if _, err := os.Stat(filepath.Join(dir, programFiles[format])); err == nil {
			formats = append(formats, format)
		}
	}
	return formats
}

// answerTo returns the entry for the same label, or a zero one.
func (j portable) answerTo(schema label.Schema) answer {
	for _, a := range j.Labels {
		if a.Name == schema.Name && a.Type == schema.Type && slices.Equal(a.Options, schema.Options) {
			return a
		}
	}
	return answer{}
}

// servedBy reports whether a program would make the same request from next, and pass the same answers.
func (j portable) servedBy(next *portable) bool {
	request := func(p portable) []byte {
		data, _ := json.Marshal([]any{p.Model, p.Temperature, p.System, p.User, p.Schema}) // plain data
		return data
	}
	return bytes.Equal(request(j), request(*next)) && slices.EqualFunc(j.Labels, next.Labels, func(was, now answer) bool {
		return was.Passing == nil || reflect.DeepEqual(was.Passing, now.Passing)
	})
}

// side undoes passingOf.
func (p *passing) side(schema label.Schema) publish.Side {
	if schema.Type != label.MultiSelect {
		return publish.Side{Values: p.Values, Min: p.Min, Max: p.Max}
	}
	return publish.SideOf(schema, append(slices.Clone(p.Values), label.Set()))
}
