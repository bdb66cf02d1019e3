package report

import (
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
		blocks := []block{l.scoreTable(), aside(l.scoreNotes()), paragraph(l.flips())}
		if !l.Score.Measured {
			return blocks
		}
		blocks = append(blocks, l.classes()...)
		if grid := l.matrix(); l.Schema.Type == label.Numeric || grid != nil && len(grid.Rows) <= narrowMatrix {
			return append(blocks, beside{l.confusion(r), l.calibration()})
		}
		return slices.Concat(blocks, l.confusion(r), l.calibration())
	})}
}

func (l fitted) scoreTable() table {
	s, side := l.Score, "Holdout"
	if l.run.InSample() {
		side = "In-sample"
	}
	t := table{Columns: columns("What was scored", "#"+phrase.Capital(s.Metric.Title()), "#95% interval", "#Rows")}
	add := func(what, note string, score *float64, ci string, rows int, tone tone) {
		t.Rows = append(t.Rows, []cell{{Text: what, Note: note}, {Text: phrase.Score(score), Tone: tone}, {Text: ci}, {Text: phrase.Int(rows)}})
	}
	add(side+", one call a row", "the deployable score", s.Deployable, phrase.Interval(s.DeployableCI), s.RowsScored, l.standing().tone())
	if l.voted() {
		add(fmt.Sprintf("%s, vote of %d calls", side, s.Passes), "", s.Headline, phrase.Interval(s.HeadlineCI), s.RowsScored, "")
	}
	if l.unanswered() != "" {
		add(side+", worst case", "every missing answer taken as wrong", s.WorstCase, "", s.RowsScored+s.RowsUnanswered, "")
	}
	if l.Improvement != nil {
		add("The first draft (v0)", "", l.Improvement.First, "", s.RowsScored+s.RowsUnanswered, "")
	}
	if w := l.WordCount; w != nil {
		note := "not a language model"
		if l.run.InSample() {
			note += "; cross-validated"
		}
		add("The word counter", note, w.Deployable, phrase.Interval(w.DeployableCI), w.RowsScored, "")
	}
	if s.Measured {
		note := ""
		if s.Constant != nil {
			note = "always " + answer(s.ConstantAnswer)
		}
		add("The best constant answer", note, s.Constant, "", s.RowsScored, "")
	}
	if train := l.Train; train != nil {
		add("Train, one call a row", "fitted on these rows, so no measure of quality", train.Deployable, "", train.RowsScored, quiet)
		if l.voted() {
			add("Train, vote", "what steered the loop", train.Headline, "", train.RowsScored, quiet)
		}
	}
	return t
}

func (l fitted) scoreNotes() string {
	var notes []string
	if len(l.NotMeasured) > 0 {
		notes = append(notes, "The train and holdout scores cover different classes.")
	}
	if l.WordCount == nil && !l.run.Builtin() {
		notes = append(notes, "The word counter gives no baseline for this type of label.")
	}
	return joined(notes...)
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
	text := fmt.Sprintf("The flip rate, the share of rows on which repeated calls disagree, is %s.", percent(l.Score.FlipRate))
	if l.Score.FlipRate == nil {
		text = "The flip rate is undefined: it takes more than one answer a row."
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
	s := l.Score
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
	for _, name := range slices.Concat(sortedKeys(s.ClassesBelowFloor), l.NotMeasured) {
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
	for _, c := range l.Score.Confusion {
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
	cells, right := mistakes(l.Score), l.Score.RowsScored
	t := table{Columns: columns("Reviewers said", "Judge said", "#Rows")}
	for i, c := range cells {
		right -= c.Rows
		if i < shown {
			t.add(c.Truth.String(), c.Pred.String(), phrase.Int(c.Rows))
		}
	}
	text := fmt.Sprintf("The judge gives exactly the reviewers' answer on %s of %s. There are too many different answers for a grid, so the rest of the confusion matrix is a list.",
		phrase.Int(right), phrase.Count(l.Score.RowsScored, "row"))
	if len(cells) > shown {
		text += fmt.Sprintf(" It shows the largest %d of %s; %s has them all.", shown, phrase.Count(len(cells), "cell"), run.ScoresFile)
	}
	return []block{head, paragraph(text), t}
}

func (l fitted) calibration() []block {
	c := l.Score.Calibration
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
