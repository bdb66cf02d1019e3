package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/measure"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/run"
)

// Compared is a comparison, with what its page says of the rows.
type Compared struct {
	Table    measure.Table
	Source   string
	Skipped  map[string]int
	Warnings []string
}

// ComparisonPage writes a comparison as one HTML file, which quotes no row.
func ComparisonPage(w io.Writer, c Compared) error {
	t := c.Table
	byline := fmt.Sprintf("%s on %s of %s that shaped none of them.", phrase.Capital(t.Metric.Title()), phrase.Count(t.Rows, "labelled row"), c.Source)
	if skipped := phrase.Causes(c.Skipped); skipped != "" {
		byline += " Skipped: " + skipped + "."
	}
	page, err := renderPage(pageText{
		Title: "Judges for “" + t.Label + "”, compared", Byline: byline,
		Footer:   "Each judge made one pass on each row. An unanswered row counts as wrong.",
		Sections: []section{{ID: "comparison", Title: "Side by side", Blocks: append(comparisonBlocks(t), list(c.Warnings))}},
	})
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, visible(page))
	return err
}

// comparisonSection has the comparisons that a fit was asked for. With none it has no blocks.
func comparisonSection(r *run.Run) section {
	s := section{ID: "compared", Title: "Side by side", Short: "Side by side"}
	for _, t := range Comparisons(r.Config) {
		s.Blocks = append(append(s.Blocks, heading(t.Title)), comparisonBlocks(t.Table)...)
	}
	if tables := r.ModelTables(); tables != nil {
		s.Blocks = append(s.Blocks, costChart(tables[0]), paragraph(Proposal(tables)))
	}
	return s
}

// Titled is one of a fit's comparisons.
type Titled struct {
	Title string
	Table measure.Table
}

// Comparisons lists the tables that a fit has recorded.
func Comparisons(c *run.Config) (all []Titled) {
	if t := c.Labels[0].BesideEvaluator; t != nil {
		all = append(all, Titled{"Against the evaluator that it started from", *t})
	}
	for _, t := range c.ModelTables() {
		all = append(all, Titled{fmt.Sprintf("The judge on each model: %s on %s, from %s", t.Metric.Title(), t.Label, phrase.Count(t.Rows, "row")), t})
	}
	return all
}

// Proposal names the cheapest model that holds, or says what stands in the way.
func Proposal(tables []measure.Table) string {
	all, n := tables[0].Contenders, measure.Cheapest(tables)
	if n < 0 {
		return "No model can be proposed without a score and a price for each. --price MODEL=IN,OUT gives a price."
	}
	if n > 0 {
		return fmt.Sprintf("%s is the cheapest model that holds: $%.2f for 1,000 rows, against $%.2f for %s.", all[n].Name, *all[n].CostPer1000, *all[0].CostPer1000, all[0].Name)
	}
	for _, t := range tables {
		for _, s := range t.Contenders {
			if s.Outcome == measure.Undecided && !s.WithinMargin && s.CostPer1000 != nil && *s.CostPer1000 < *all[0].CostPer1000 {
				return fmt.Sprintf("These labels are too few to show that a cheaper model holds. Take %s until there are more.", all[0].Name)
			}
		}
	}
	return fmt.Sprintf("%s scores best, and no cheaper model holds.", all[0].Name)
}

// costChart shows score against cost.
func costChart(t measure.Table) chart {
	priced := slices.DeleteFunc(slices.Clone(t.Contenders), func(s measure.Standing) bool { return s.Score == nil || s.CostPer1000 == nil })
	if len(priced) < 2 {
		return chart{}
	}
	costs, scores := []float64{0}, []float64{}
	for _, s := range priced {
		costs = append(costs, *s.CostPer1000)
		scores = append(scores, cmp.Or(s.ScoreCI, &[2]float64{*s.Score, *s.Score})[:]...)
	}
	const top, bottom = 24, 220
	c := chart{Class: "plot scatter", Title: "Score against cost", Height: bottom + 28, Caption: phrase.Capital(t.Metric.Title()) + ", with its 95% interval, against US dollars for 1,000 rows."}
	y, x := c.grid(newAxis(scores...), top, bottom), newAxis(costs...)
	for v, name := range x.ticks {
		c.text("middle", x.x(v), bottom+22, 0, "$"+name)
	}
	for _, s := range priced {
		at, side, shift := x.x(*s.CostPer1000), "name", 12.0
		if at > 50 {
			side, shift = "end name", -12
		}
		if s.ScoreCI != nil {
			c.line("interval main", at, y(s.ScoreCI[0]), at, y(s.ScoreCI[1]))
		}
		c.dot("main", at, y(*s.Score), 5.5, phrase.Score(s.Score))
		c.text(side, at, y(*s.Score)-7, shift, s.Name)
	}
	return c
}

func comparisonBlocks(t measure.Table) []block {
	head, lines := ComparisonCells(t)
	standings := table{Columns: columns(head...)}
	for i := range standings.Columns {
		standings.Columns[i].Numeric = i >= len(head)-4
	}
	for n, line := range lines {
		standings.add(line...)
		standings.Rows[n][len(head)-3].Tone = outcomeTones[t.Contenders[n].Outcome]
	}
	return []block{list(Findings(t)), differenceChart(t), standings, aside(ComparisonKey(t))}
}

// ComparisonKey says how to read a comparison's table.
func ComparisonKey(t measure.Table) string {
	key := "Brackets hold 95% intervals, and the cost is for 1,000 rows."
	if oneModel(t) {
		key = "The model is " + t.Contenders[0].Model + ". " + key
	}
	if t.Constant != nil {
		key += " The best constant answer scores " + phrase.Score(t.Constant) + "."
	}
	return key
}

var outcomeTones = map[measure.Outcome]tone{measure.Better: good, measure.Worse: bad}

// ComparisonCells gives a comparison's table as text. It has a column of models only where that tells something.
func ComparisonCells(t measure.Table) (head []string, lines [][]string) {
	head = []string{"Judge", "Model", "Score", "Difference", "Per 1,000", "Latency"}
	for _, s := range t.Contenders {
		score, difference, cost, latency := "none", "", "no price", ""
		if s.Score != nil {
			score = phrase.Score(s.Score)
		}
		if s.ScoreCI != nil {
			score += " (" + phrase.Interval(s.ScoreCI) + ")"
		}
		if s.Difference != nil && s.Outcome != measure.Reference {
			difference = fmt.Sprintf("%s (%s to %s)", withSign(*s.Difference), withSign(s.DifferenceCI[0]), withSign(s.DifferenceCI[1]))
		}
		if s.CostPer1000 != nil {
			cost = fmt.Sprintf("$%.2f", *s.CostPer1000)
		}
		if s.Latency != nil {
			latency = fmt.Sprintf("%.2f s", *s.Latency)
		}
		lines = append(lines, []string{s.Name, s.Model, score, difference, cost, latency})
	}
	if !slices.ContainsFunc(t.Contenders, func(s measure.Standing) bool { return s.Name != s.Model }) || oneModel(t) {
		head = slices.Delete(head, 1, 2)
		for n, line := range lines {
			lines[n] = slices.Delete(line, 1, 2)
		}
	}
	return head, lines
}

func oneModel(t measure.Table) bool {
	return !slices.ContainsFunc(t.Contenders, func(s measure.Standing) bool { return s.Model != t.Contenders[0].Model })
}

func withSign(v float64) string {
	text := fmt.Sprintf("%+.2f", v)
	if text == "+0.00" || text == "-0.00" {
		return "0.00"
	}
	return text
}

// Findings says how each judge stands to the first. It never calls one as good as another.
func Findings(t measure.Table) (sentences []string) {
	for _, s := range t.Contenders {
		text := finding(t, s)
		if s.Unanswered > 0 && s.Score != nil {
			text += fmt.Sprintf(" %s got no answer from %s, and count as wrong.", phrase.Int(s.Unanswered)+" of the rows", s.Name)
		}
		if text != "" {
			sentences = append(sentences, strings.TrimSpace(text))
		}
	}
	return sentences
}

func finding(t measure.Table, s measure.Standing) string {
	first := t.Contenders[0].Name
	rows := fmt.Sprintf("It does better on %s and worse on %d.", phrase.Count(s.Gained, "row"), s.Lost)
	switch {
	case s.Outcome == measure.Reference:
		return ""
	case s.Outcome == measure.NotMeasured:
		return fmt.Sprintf("%s cannot be compared: %s.", s.Name, s.Blocker)
	case s.Outcome == measure.Better:
		return fmt.Sprintf("%s is better than %s. %s", s.Name, first, rows)
	case s.Outcome == measure.Worse:
		return fmt.Sprintf("%s is worse than %s, by up to %s. %s", s.Name, first, phrase.Score(s.WorstLoss), rows)
	case s.WithinMargin:
		return fmt.Sprintf("%s could be up to %s worse than %s, which is within the margin of %s.", s.Name, phrase.Score(s.WorstLoss), first, phrase.Decimal(t.Margin))
	}
	doubt := fmt.Sprintf("These rows cannot tell %s from %s: it could be up to %s worse.", s.Name, first, phrase.Score(s.WorstLoss))
	if s.LabelsToSettle == nil {
		return doubt + " No practical number of labels would settle it."
	}
	return fmt.Sprintf("%s About %s would settle it, to within %s.", doubt, phrase.Count(*s.LabelsToSettle, "more label"), phrase.Decimal(t.Margin))
}

// differenceChart shows each judge's difference from the first, with its interval.
func differenceChart(t measure.Table) chart {
	compared := slices.DeleteFunc(slices.Clone(t.Contenders), func(s measure.Standing) bool { return s.Difference == nil })
	if len(compared) < 2 {
		return chart{}
	}
	limit, better := -t.Margin, "right"
	if t.Metric.LowerIsBetter() {
		limit, better = t.Margin, "left"
	}
	span := []float64{-t.Margin, t.Margin}
	for _, s := range compared {
		span = append(span, s.DifferenceCI[:]...)
	}
	const pitch = 54
	a, bottom := newAxis(span...), float64(pitch*len(compared))
	c := chart{
		Class: "differences", Title: "Each judge's difference from the first", Height: int(bottom) + 22,
		Caption: fmt.Sprintf("The difference in %s from %s, with its 95%% interval; %s is better. A bar that crosses 0 is no measurable difference. The dashed line is the margin.",
			t.Metric.Title(), compared[0].Name, better),
	}
	c.uprights(a, bottom)
	c.line("zero", a.x(0), 0, a.x(0), bottom)
	c.line("mark", a.x(limit), 0, a.x(limit), bottom)
	for n, s := range compared {
		y, class := float64(pitch*n+36), string(outcomeTones[s.Outcome])
		if n > 0 {
			c.line("interval "+class, a.x(s.DifferenceCI[0]), y, a.x(s.DifferenceCI[1]), y)
		}
		c.dot(class, a.x(*s.Difference), y, 5.5, withSign(*s.Difference))
		c.text("name", 0, y-16, 0, s.Name)
	}
	return c
}
