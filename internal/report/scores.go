package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/stats"
)

func scoreSection(r *run.Run) section {
	return section{"scores", "The measurement", "Scores", perLabel(r.Config, func(l fitted) []block {
		blocks := []block{paragraph(l.metricMeaning()), l.scoreTable(), l.baselineTable(), paragraph(l.flips())}
		if !l.lead.Measured {
			return blocks
		}
		blocks = append(blocks, l.classes()...)
		grid := l.matrix()
		if l.Schema.Type == label.Numeric || grid != nil && len(grid.Rows) <= narrowMatrix {
			return append(blocks, beside{l.confusion(r), l.calibration()})
		}
		return slices.Concat(blocks, l.confusion(r), l.calibration())
	})}
}

// scoreTable lists each measurement of the judge. Every score but the vote's is that of one call a row.
func (l fitted) scoreTable() table {
	t := table{Columns: columns("Scored on", "#"+phrase.Capital(l.lead.Metric.Title()), "#95% interval", "#Rows")}
	add := func(what, note string, s *stats.Summary) {
		score := cell{Text: phrase.Score(s.Deployable)}
		if s == l.lead {
			score.Tone = l.standing().tone()
		}
		t.Rows = append(t.Rows, []cell{{Text: what, Note: note}, score, {Text: phrase.Interval(s.DeployableCI)}, {Text: phrase.Int(s.RowsScored)}})
	}
	const crossValidated = "each judged by a fit that had not seen it"
	switch {
	case l.run.InSample():
		add("The rows that it was fitted on", "in-sample", l.Score)
	case l.run.Rows.Holdout == 0:
		add("All rows", crossValidated, l.Score)
	case l.Unseen == nil:
		add("The holdout", "", l.Score)
	case l.run.UnseenDescribesJudge:
		add("All rows", crossValidated, l.Unseen)
		add("The holdout alone", "", l.Score)
	default:
		add("The holdout", "", l.Score)
		add("All rows", "the first draft's score, before any edit", l.Unseen)
	}
	if s := l.Score; s.Passes > 2 && s.FlipRate != nil && *s.FlipRate > 0 {
		what := fmt.Sprintf("By a vote of %d calls", s.Passes)
		t.Rows = append(t.Rows, []cell{{Text: what, Note: "a deployed judge makes one"}, {Text: phrase.Score(s.Headline)}, {Text: phrase.Interval(s.HeadlineCI)}, {Text: phrase.Int(s.RowsScored)}})
	}
	if s := l.Train; s != nil && !l.run.InSample() {
		t.Rows = append(t.Rows, []cell{{Text: "The train rows", Note: "fitted on, so no measure of quality"}, {Text: phrase.Score(s.Deployable), Tone: quiet}, {}, {Text: phrase.Int(s.RowsScored)}})
	}
	return t
}

// metricMeaning explains the metric to someone who has not met it.
func (l fitted) metricMeaning() string {
	s := l.Scorer
	return map[stats.Metric]string{
		stats.Accuracy:         "Accuracy is the share of rows on which the judge agrees with the reviewers.",
		stats.BalancedAccuracy: "Balanced accuracy is the share of each class that the judge gets right, averaged so that a rare class counts as much as a common one.",
		stats.F1Minority:       fmt.Sprintf("Minority F1 is 1 when the judge finds every row of the rarer class (%s) and raises no false alarm.", s.Minority),
		stats.FBetaMinority:    fmt.Sprintf("F-beta is 1 when the judge finds every row of the costly class and raises no false alarm; recall counts %g times as much as precision.", s.Beta),
		stats.MacroF1:          "Macro-F1 is 1 when no class has a miss or a false alarm; every class counts the same.",
		stats.WeightedF1:       "Weighted F1 is 1 when no class has a miss or a false alarm; each class counts by its size.",
		stats.CohensKappa:      "Cohen's kappa is agreement with the reviewers beyond chance: 1 is perfect and 0 is chance.",
		stats.MeanCredit:       "Mean credit gives 1 for the reviewers' exact answer and, unless the match is exact, part of that for a near miss.",
		stats.MAE:              "Mean absolute error is how far the judge is from the reviewers on average, in the label's own points; lower is better.",
		stats.Spearman:         "Spearman correlation is 1 when the judge ranks the rows as the reviewers do, and 0 when its order is unrelated.",
	}[s.Metric]
}

func (l fitted) flips() string {
	text := "No call was repeated, so the flip rate is not known."
	if rate := cmp.Or(l.Score.FlipRate, l.lead.FlipRate); rate != nil {
		text = fmt.Sprintf("The flip rate, the share of rows on which repeated calls disagree, is %s.", percent(rate))
		if n := l.run.Final.RowsRepeated; n > 0 {
			text += fmt.Sprintf(" That is from %s.", phrase.Count(n, "repeated row"))
		}
	}
	if l.Schema.Pair != nil {
		text = l.position() // its repeated calls differ in order
	}
	if causes := tally(l.run.Final.Unanswered); causes != "" {
		text += " Rows with no answer: " + causes + "."
	}
	if s := l.PassFail; s != nil {
		text += fmt.Sprintf(" As a pass or fail verdict on the app's own label, the same answers have a %s of %s (95%% interval %s; the best constant scores %s).",
			s.Metric.Title(), phrase.Score(s.Deployable), phrase.Interval(s.DeployableCI), phrase.Score(s.Constant))
	}
	return text
}

func (l fitted) classes() []block {
	s := l.lead
	if len(s.Classes) == 0 {
		return nil
	}
	t := table{Columns: columns("Class", "#Rows", "#Recall", "#95% interval", "#Precision")}
	classes := slices.Clone(s.Classes)
	slices.SortStableFunc(classes, func(a, b stats.Class) int { return b.Support - a.Support })
	shown := map[string]bool{}
	for _, c := range classes {
		name, recall := cell{Text: c.Class.String()}, cell{Text: phrase.Decimal(c.Recall)}
		if _, few := s.ClassesBelowFloor[name.Text]; few {
			name.Note, recall.Tone = "anecdote", quiet
		}
		shown[name.Text] = true
		t.Rows = append(t.Rows, []cell{name, {Text: phrase.Int(c.Support)}, recall, {Text: phrase.Interval(&c.RecallCI)}, {Text: phrase.Score(c.Precision)}})
	}
	for _, name := range slices.Concat(sortedKeys(s.ClassesBelowFloor), l.unscoredClasses()) {
		if !shown[name] {
			shown[name] = true
			t.Rows = append(t.Rows, []cell{{Text: name}, {Text: "0"}, {Text: "not measured", Tone: quiet}, {}, {}})
		}
	}
	note := "Recall is the share of a class's rows that the judge finds; precision is how often it is right when it names the class."
	if len(s.ClassesBelowFloor) > 0 {
		note += fmt.Sprintf(" With under %d rows, a class's recall is an anecdote.", stats.ClassFloor)
	}
	return []block{heading("Class by class"), t, aside(note)}
}

// matrix is a confusion matrix: a line for each of the reviewers' answers, and a column for each of the judge's.
type matrix struct {
	Columns []string
	Rows    []matrixRow
}

type matrixRow struct {
	// Key is the number that stands for Name in Columns, where names are too long for them.
	Key, Name string
	Cells     []matrixCell
}

type matrixCell struct {
	Rows  int
	Right bool
	// Shade runs from 0, for no rows, to 4, for most of the line's.
	Shade int
}

// The most classes of a matrix that can be read at all, and of one that fits half a page.
const (
	widestMatrix = 12
	narrowMatrix = 4
)

// matrix is nil where there are no cells, or too many classes.
func (l fitted) matrix() *matrix {
	var classes []label.Value
	rows, support := map[[2]label.Value]int{}, map[label.Value]int{}
	for _, c := range l.lead.Confusion {
		classes, rows[[2]label.Value{c.Truth, c.Pred}] = append(classes, c.Truth, c.Pred), c.Rows
		support[c.Truth] += c.Rows
	}
	slices.SortFunc(classes, label.Compare)
	classes = slices.Compact(classes)
	if len(classes) == 0 || len(classes) > widestMatrix {
		return nil
	}
	const headRoom = 44 // characters, for all the columns' names
	keyed := slices.ContainsFunc(classes, func(v label.Value) bool {
		return v.Type() != label.Numeric && utf8.RuneCountInString(v.String())*len(classes) > headRoom
	})
	m := &matrix{}
	for i, truth := range classes {
		row, head := matrixRow{Name: answer(truth)}, answer(truth)
		if keyed {
			row.Key = strconv.Itoa(i + 1)
			head = row.Key
		}
		for _, pred := range classes {
			c := matrixCell{Rows: rows[[2]label.Value{truth, pred}], Right: truth == pred}
			if c.Rows > 0 {
				c.Shade = min(4, 1+4*c.Rows/support[truth])
			}
			row.Cells = append(row.Cells, c)
		}
		m.Columns, m.Rows = append(m.Columns, head), append(m.Rows, row)
	}
	return m
}

func (l fitted) confusion(r *run.Run) []block {
	grid, head := l.matrix(), heading("The judge against the reviewers")
	if l.Schema.Type == label.Numeric {
		plot := l.scatter(r)
		if grid != nil {
			plot.Instead = grid
		} else if plot.Height == 0 {
			return []block{head, paragraph("The label takes too many values for a confusion matrix. The page that is written beside the rows has a scatter plot.")}
		}
		return []block{head, plot}
	}
	if grid != nil {
		return []block{head, grid}
	}
	const shown = 50
	cells, right := l.mistakes(), l.lead.RowsScored
	t := table{Columns: columns("Reviewers said", "Judge said", "#Rows")}
	for i, c := range cells {
		right -= c.Rows
		if i < shown {
			t.add(c.Truth.String(), c.Pred.String(), phrase.Int(c.Rows))
		}
	}
	text := fmt.Sprintf("The judge gives exactly the reviewers' answer on %s of %s. There are too many different answers for a grid, so the rest of the confusion matrix is a list.",
		phrase.Int(right), phrase.Count(l.lead.RowsScored, "row"))
	if len(cells) > shown {
		text += fmt.Sprintf(" It shows the largest %d of %s; %s has them all.", shown, phrase.Count(len(cells), "cell"), run.ScoresFile)
	}
	return []block{head, paragraph(text), t}
}

func (l fitted) calibration() []block {
	c := l.lead.Calibration
	mean := func(v *float64) string {
		if v == nil {
			return phrase.Undefined
		}
		return fmt.Sprintf("%.0f", *v)
	}
	finding := "Confidence does not separate right answers from wrong ones by more than chance, so do not filter on it."
	switch {
	case c.MeanWhenRight == nil || c.MeanWhenWrong == nil:
		finding = "It takes both right and wrong answers to tell whether confidence separates them."
	case c.Separates:
		finding = "Confidence separates right answers from wrong ones, so the least confident are worth a second look."
	}
	text := fmt.Sprintf("%s Its mean is %s when right and %s when wrong.", finding, mean(c.MeanWhenRight), mean(c.MeanWhenWrong))
	if l.Schema.Type == label.Numeric {
		text += " A number within a tenth of the label's range counts as right."
	}
	if c.WithoutConfidence > 0 {
		text += fmt.Sprintf(" %s had no usable confidence", phrase.Count(c.WithoutConfidence, "answer"))
		if causes := tally(l.run.Final.ConfidenceIssues); causes != "" {
			text += " (" + causes + ")"
		}
		text += "."
	}
	t := table{Columns: columns("Confidence", "#Answers", "#Right")}
	for _, band := range c.Bands {
		t.add(bandName(band), phrase.Int(band.Answers), percent(band.Accuracy))
	}
	bars := calibrationChart(c.Bands)
	bars.Instead = t
	return []block{heading("What its confidence is worth"), bars, paragraph(text)}
}

func bandName(b stats.Band) string { return fmt.Sprintf("%d–%d", b.Low, b.High) }
