package run

import (
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/settings"
)

// migrate brings a config of an earlier format up to Format, in memory. The file changes only when the run does.
func (c *Config) migrate() {
	if c.Format != 1 {
		return
	}
	c.Format, c.Inputs, c.unsealed = Format, c.ID, true
	c.ScoreBasis = OnHoldout
	if c.Rows.Holdout == 0 {
		c.ScoreBasis = OnTrainRows
	}
	if c.Evaluator != nil && c.Finished() {
		c.RecordEvaluator(*c.Evaluator)
		c.Publications[0].Time = time.Time{} // it was not recorded
	}
	if c.Finished() && c.Builtin() {
		for i := range c.Judge.Rubric.Criteria {
			countsFromRules(&c.Judge.Rubric.Criteria[i])
		}
	}
}

// wasSaved stands in for the seal that format 1 lacks: the run's other records agree with its judge and model.
func (r *Finished) wasSaved() bool {
	c := r.Config
	wasSentRows := strings.Contains(c.DataNote, " "+c.Final.Model+",") || strings.Contains(c.DataNote, " "+c.Final.Model+" and ")
	if !wasSentRows && c.Final.Model != settings.BuiltinModel {
		return false
	}
	if slices.ContainsFunc(c.Iterations, func(it Iteration) bool { return it.Version == c.BestVersion && it.Hash == r.Prompt.Hash() }) {
		return true
	}
	// Publishing may have changed the judge. It then wrote the messages or, where each row read the same, only the map.
	var saved evidence.Map
	sameMap := r.Folder.ReadJSON(EvidenceFile, &saved) == nil && reflect.DeepEqual(saved, c.Judge.Evidence)
	return slices.ContainsFunc(r.MeasuredPrompts(), func(text string) bool {
		return strings.Contains(text, r.Prompt.System) && (sameMap || strings.Contains(text, r.Prompt.Template()))
	})
}

// letStandInsIntoGit adds the file that format 1 lacks to the folder's .gitignore, if that lets the judge in.
func (f Folder) letStandInsIntoGit() error {
	const ignoreFile = ".gitignore"
	data, err := f.Top().ReadFile(ignoreFile)
	if err != nil {
		return err
	}
	rules := strings.Fields(string(data))
	if !slices.Contains(rules, "!"+ConfigFile) || slices.Contains(rules, "!"+standInsFile) {
		return nil
	}
	return f.Top().WriteFile(ignoreFile, []byte(strings.Replace(string(data), "!"+ConfigFile, "!"+standInsFile+"\n!"+fittedOnFile+"\n!"+ConfigFile, 1)))
}

var countRule = regexp.MustCompile(`^Count for (".*"): (.*)$`)

// countsFromRules reads the word counter's weights, which format 1 stored as sentences.
func countsFromRules(criteria *judge.Criteria) {
	var others []string
	for _, rule := range criteria.Rules {
		match := countRule.FindStringSubmatch(rule)
		if match == nil {
			others = append(others, rule)
			continue
		}
		class, _ := strconv.Unquote(match[1])
		count := judge.Count{Class: class}
		for part := range strings.SplitSeq(match[2], ", ") {
			word, number, _ := strings.Cut(part, " ")
			if weight, err := strconv.ParseFloat(number, 64); err == nil {
				count.Words = append(count.Words, judge.Weight{Word: word, Weight: weight})
			}
		}
		criteria.Counts = append(criteria.Counts, count)
	}
	criteria.Rules = others
}
