package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/run"
	"github.com/judgefit/judgefit/internal/stats"
)

// chart is an inline SVG. Its x is in percent and its y in pixels, so that it stretches
// to any window while its text keeps its size. With no Height it is not drawn.
type chart struct {
	Class, Title, Caption string
	Height                int
	Marks                 []mark
	// Instead is what Markdown shows, if anything.
	Instead block
}

// mark is of the Shape line, dot or text.
type mark struct {
	Shape, Class, Text string
	X, Y, X2, Y2       float64
	// Size is a dot's radius, or how far a text is moved sideways, in pixels.
	Size float64
}

func (c *chart) line(class string, x, y, x2, y2 float64) {
	c.Marks = append(c.Marks, mark{Shape: "line", Class: class, X: x, Y: y, X2: x2, Y2: y2})
}

func (c *chart) dot(class string, x, y, radius float64, tip string) {
	c.Marks = append(c.Marks, mark{Shape: "dot", Class: class, X: x, Y: y, Size: radius, Text: tip})
}

func (c *chart) text(class string, x, y, shift float64, text string) {
	c.Marks = append(c.Marks, mark{Shape: "text", Class: class, X: x, Y: y, Size: shift, Text: text})
}

// axis spans some values in round steps.
type axis struct{ low, high, step float64 }

func newAxis(values ...float64) axis {
	low, high := slices.Min(values), slices.Max(values)
	if high-low < rounding {
		high = low + 1
	}
	const steps = 5
	step := math.Pow(10, math.Floor(math.Log10((high-low)/steps)))
	for _, times := range []float64{1, 2, 5, 10} {
		if step*times*steps >= high-low-rounding {
			step *= times
			break
		}
	}
	return axis{math.Floor(low/step+rounding) * step, math.Ceil(high/step-rounding) * step, step}
}

// share is how far along the axis v lies, from 0 to 1.
func (a axis) share(v float64) float64 { return (v - a.low) / (a.high - a.low) }

func (a axis) x(v float64) float64 { return 100 * a.share(v) }

// ticks yields each step's value and its name.
func (a axis) ticks(yield func(float64, string) bool) {
	places := max(0, int(math.Ceil(-math.Log10(a.step)-rounding)))
	for i := int(math.Round(a.low / a.step)); i <= int(math.Round(a.high/a.step)); i++ {
		v := float64(i) * a.step
		if !yield(v, strconv.FormatFloat(v, 'f', places, 64)) {
			return
		}
	}
}

// grid draws a's steps as levels between two heights, and returns the height of a value.
func (c *chart) grid(a axis, top, bottom float64) func(float64) float64 {
	y := func(v float64) float64 { return bottom - a.share(v)*(bottom-top) }
	for v, name := range a.ticks {
		c.line("grid", 0, y(v), 100, y(v))
		c.text("end", 0, y(v)+4, -14, name)
	}
	return y
}

// uprights draws a's steps from the top down to a height.
func (c *chart) uprights(a axis, bottom float64) {
	for v, name := range a.ticks {
		c.line("grid", a.x(v), 0, a.x(v), bottom)
		c.text("middle", a.x(v), bottom+17, 0, name)
	}
}

// scoreChart sets the score and its interval against the baselines.
func (l fitted) scoreChart() chart {
	s := l.lead
	if s.Deployable == nil {
		return chart{}
	}
	type entry struct {
		name, class string
		score       *float64
		ci          *[2]float64
	}
	entries := []entry{{"This judge", "main", s.Deployable, s.DeployableCI}}
	for _, b := range l.baselines() {
		// A score on other rows would mislead beside this one.
		if b.paired == nil || b.paired.Rows == s.RowsScored+s.RowsUnanswered {
			entries = append(entries, entry{b.short, "other", b.score, nil})
		}
	}
	constant := s.Constant
	if s.Metric == stats.Spearman {
		entries = append(entries, entry{"Unrelated", "other", new(0.0), nil})
		constant = new(0.0)
	} else {
		entries = append(entries, entry{"Constant", "other", constant, nil})
	}
	entries = slices.DeleteFunc(entries, func(e entry) bool { return e.score == nil })

	span, better := []float64{0}, "lower"
	if !s.Metric.LowerIsBetter() {
		span, better = append(span, 1), "higher"
	}
	for _, e := range entries {
		span = append(span, *e.score)
		if e.ci != nil {
			span = append(span, e.ci[:]...)
		}
	}
	const pitch = 34
	a, bottom := newAxis(span...), float64(pitch*len(entries))
	c := chart{
		Class: "score", Title: "The score against its baselines", Height: int(bottom) + 22,
		Caption: fmt.Sprintf("The bar is the 95%% interval, and %s is better.", better),
	}
	c.uprights(a, bottom)
	if constant != nil {
		c.line("mark", a.x(*constant), 0, a.x(*constant), bottom)
	}
	for i, e := range entries {
		y := pitch * (float64(i) + 0.5)
		if e.ci != nil {
			c.line("interval "+e.class, a.x(e.ci[0]), y, a.x(e.ci[1]), y)
		}
		c.dot(e.class, a.x(*e.score), y, 5.5, "")
		c.text("end name "+e.class, 0, y+4, -14, e.name)
		c.text("name "+e.class, 100, y+4, 14, phrase.Score(e.score))
	}
	return c
}

func calibrationChart(bands []stats.Band) chart {
	const top, bottom = 24, 150
	c := chart{Class: "bars", Title: "The share of answers that are right, by confidence", Height: bottom + 40, Caption: "Answers that are right, by stated confidence."}
	c.line("grid", 0, bottom, 100, bottom)
	width := 100 / float64(len(bands))
	for i, band := range bands {
		x := width * (float64(i) + 0.5)
		c.text("middle name", x, bottom+18, 0, bandName(band))
		c.text("middle", x, bottom+35, 0, phrase.Count(band.Answers, "answer"))
		if band.Accuracy != nil {
			y := bottom - *band.Accuracy*(bottom-top)
			c.line("bar", x, bottom, x, y)
			c.text("middle name", x, y-7, 0, percent(band.Accuracy))
		}
	}
	return c
}

// numberPairs counts the leading score's rows by the reviewers' number and the judge's.
func (l fitted) numberPairs(r *run.Run) []stats.Cell {
	if len(l.lead.Confusion) > 0 {
		return l.lead.Confusion
	}
	var cells []stats.Cell
	place := map[[2]label.Value]int{}
	for _, row := range r.Rows {
		vote, _ := l.vote(row.Passes)
		pair := [2]label.Value{row.Truth[l.index].Value, vote}
		scored := row.Holdout || r.InSample() || l.lead.CrossValidated > 0
		if !scored || pair[0].IsZero() || vote.IsZero() {
			continue
		}
		if _, seen := place[pair]; !seen {
			place[pair], cells = len(cells), append(cells, stats.Cell{Truth: pair[0], Pred: vote})
		}
		cells[place[pair]].Rows++
	}
	return cells
}

func (l fitted) scatter(r *run.Run) chart {
	cells, most := l.numberPairs(r), 1
	var values []float64
	for _, cell := range cells {
		values, most = append(values, cell.Truth.Float(), cell.Pred.Float()), max(most, cell.Rows)
	}
	if values == nil {
		return chart{}
	}
	const top, bottom = 40, 290
	a := newAxis(values...)
	c := chart{Class: "plot scatter", Title: "The judge's number against the reviewers'", Height: bottom + 56, Caption: "On the dashed line the two agree. A larger dot is more rows."}
	y := c.grid(a, top, bottom)
	for v, name := range a.ticks {
		c.text("middle", a.x(v), bottom+30, 0, name)
	}
	c.text("name", 0, 12, -32, "Judge")
	c.text("middle name", 50, bottom+50, 0, "Reviewers")
	c.line("mark", 0, bottom, 100, top)
	// Area follows rows, until the largest dot would cover its neighbours.
	unit := min(4.5, 16/math.Sqrt(float64(most)))
	for _, cell := range cells {
		x, y, radius := a.x(cell.Truth.Float()), y(cell.Pred.Float()), max(2.5, unit*math.Sqrt(float64(cell.Rows)))
		c.dot("point", x, y, radius, fmt.Sprintf("reviewers %s, judge %s: %s", answer(cell.Truth), answer(cell.Pred), phrase.Count(cell.Rows, "row")))
		if len(l.lead.Confusion) > 0 { // few values, so there is room for counts
			c.text("name", x, y+12, radius+3, phrase.Int(cell.Rows))
		}
	}
	return c
}
