package corpus

import (
	"fmt"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/stats"
	"github.com/judgefit/judgefit/internal/trace"
)

const (
	minNumericRows   = 10
	minNumericValues = 3
	// smallClass is the size under which the interval swallows most gains.
	smallClass = 8
	// lowAlpha is Krippendorff's own lowest limit for drawing conclusions.
	lowAlpha = 0.667
)

// Balance is what one label has to offer.
type Balance struct {
	Name   string     `json:"name"`
	Type   label.Type `json:"type"`
	Usable int        `json:"usable"`
	// Classes counts the usable rows by class. It is empty for numbers and text.
	Classes map[string]int `json:"classes"`
	// Excluded counts the other rows by cause. It always has pending, empty and contested.
	Excluded map[string]int `json:"excluded"`
	// Assessments counts the rows whose reviewers agree on pass, and on fail.
	Assessments map[string]int  `json:"assessments,omitempty"`
	Numeric     *NumericSummary `json:"numeric,omitempty"`
	// Raters is the number of named reviewers.
	Raters int `json:"raters"`
	// Alpha is Krippendorff's agreement, with the contested rows still in.
	Alpha *float64 `json:"alpha"`
	// Settled and ByMajority count the disputed rows that a person settled, and those that Majority did.
	Settled    int `json:"settled,omitempty"`
	ByMajority int `json:"by_majority,omitempty"`
	// Rechecked counts the undisputed rows that got a second look, and Changed those whose label it changed.
	Rechecked int `json:"rechecked,omitempty"`
	Changed   int `json:"changed_on_recheck,omitempty"`
	// Reasons counts the usable rows that have a reviewer's reason.
	Reasons int `json:"reasons"`
	// ExpectedDisagrees counts the rows whose expected output is not what the reviewers said.
	ExpectedDisagrees int `json:"expected_disagrees"`
	// AppLabels counts, for a corrector, the usable rows whose output reads as a label.
	AppLabels         int            `json:"app_labels,omitempty"`
	ClassesBelowFloor map[string]int `json:"classes_below_floor"`
	// Gate is why no judge can be fitted, or empty when one can.
	Gate     string   `json:"gate"`
	Warnings []string `json:"warnings"`
}

// NumericSummary describes the usable values of a numeric label.
type NumericSummary struct {
	Min      float64 `json:"min"`
	Max      float64 `json:"max"`
	Mean     float64 `json:"mean"`
	Distinct int     `json:"distinct"`
}

// Survey describes one label from its ratings alone. With no framing it describes the
// values, and passes the gate if either they or the assessments would.
func Survey(ds *trace.Dataset, schema label.Schema, opts Options) Balance {
	t := newTarget(ds, schema, opts)
	b := t.balance(ds, t.settleAll(ds))
	if b.Gate != "" && opts.Framing == "" && len(b.Assessments) == 2 {
		b.Warnings = []string{fmt.Sprintf("only the pass and fail assessments can be fitted, with --framing grader: %s", b.Gate)}
		b.Gate = ""
	}
	return b
}

func (t target) balance(ds *trace.Dataset, outcomes []outcome) Balance {
	b := Balance{Name: t.schema.Name, Type: t.predicted().Type, Excluded: noExclusions()}
	values, assessments := t, t
	values.assessed, assessments.assessed = false, true
	assessed := hasAssessments(ds, t.schema)
	if assessed {
		b.Assessments = map[string]int{}
	}
	truths := make([]Truth, 0, len(outcomes))
	var answers [][]label.Value
	raters := map[string]bool{}
	for i, o := range outcomes {
		row := &ds.Rows[i]
		rows := 1 + row.Copies
		if len(o.answers) > 1 {
			answers = append(answers, slices.Repeat([][]label.Value{o.answers}, rows)...)
		}
		if o.cause == "" {
			truths = append(truths, o.truth)
		} else {
			b.Excluded[o.cause] += rows
		}
		switch {
		case o.disputed && o.settled:
			b.Settled++
		case o.disputed && o.cause == "":
			b.ByMajority += rows
		case !o.disputed && o.lookedAgain:
			b.Rechecked++
		}
		if o.changed {
			b.Changed++
		}
		for _, r := range row.Ratings[t.schema.Name] {
			raters[r.Rater] = true
		}
		if assessed {
			switch assessments.settle(row).truth.Value {
			case label.Bool(true):
				b.Assessments[string(label.Pass)] += rows
			case label.Bool(false):
				b.Assessments[string(label.Fail)] += rows
			}
		}
		if expected := readLabel(t.schema, row.ExpectedOutput, ""); !expected.IsZero() {
			if value := values.settle(row).truth.Value; !value.IsZero() && !t.agree(value, expected) {
				b.ExpectedDisagrees += rows
			}
		}
	}
	delete(raters, "")
	b.Raters = len(raters)
	if alpha, ok := stats.Alpha(answers); ok && b.Type != label.Text {
		b.Alpha = &alpha
	}
	b.count(truths)
	return b
}

// count sets everything that depends on which rows are still usable.
func (b *Balance) count(truths []Truth) {
	b.Usable, b.Reasons, b.AppLabels, b.Numeric = 0, 0, 0, nil
	b.Classes, b.ClassesBelowFloor = map[string]int{}, map[string]int{}
	perOption := map[string]int{} // the same as Classes, unless the label is a multi-select
	var numbers []float64
	var sum float64
	for _, truth := range truths {
		rows := 1 + truth.copies
		b.Usable += rows
		if truth.Reason != "" {
			b.Reasons += rows
		}
		if !truth.App.IsZero() {
			b.AppLabels += rows
		}
		if b.Type == label.Numeric {
			numbers, sum = append(numbers, truth.Value.Float()), sum+float64(rows)*truth.Value.Float()
		} else if b.Type != label.Text {
			b.Classes[truth.Value.String()] += rows
			for _, class := range stats.ClassesOf(truth.Value, true) {
				perOption[class.String()] += rows
			}
		}
	}
	if len(numbers) > 0 {
		slices.Sort(numbers)
		distinct := slices.Compact(numbers)
		b.Numeric = &NumericSummary{Min: distinct[0], Max: distinct[len(distinct)-1], Mean: sum / float64(b.Usable), Distinct: len(distinct)}
	}
	for class, rows := range perOption {
		if rows < stats.ClassFloor {
			b.ClassesBelowFloor[class] = rows
		}
	}
	b.Gate, b.Warnings = b.gate(), []string{}
	if b.Gate == "" {
		b.warn(perOption)
	}
}

func (b Balance) gate() string {
	switch {
	case b.Type == label.Text:
		return "free text cannot be a target"
	case b.Usable == 0:
		return "no row has a usable label"
	case b.Type == label.Numeric && (b.Usable < minNumericRows || b.Numeric.Distinct < minNumericValues):
		return fmt.Sprintf("a numeric label needs %d rows and %d distinct values, and this has %d and %d",
			minNumericRows, minNumericValues, b.Usable, b.Numeric.Distinct)
	case len(b.Classes) == 1:
		return "every row is labelled " + phrase.ByCount(b.Classes)[0]
	}
	return ""
}

// nextStep says how to get past the gate.
func (b Balance) nextStep() string {
	step := "label more rows with judgefit label"
	switch {
	case len(b.Classes) == 1:
		step = "label some rows of another class with judgefit label: a judge needs to see both sides"
	case b.Numeric != nil && b.Numeric.Distinct == minNumericValues-1:
		step += ", or read the two values as classes with --type categorical"
	}
	switch {
	case b.Excluded[Unresolvable] > 0:
		step += "; --content FILE supplies content that can no longer be retrieved"
	case b.Excluded[Unrenderable] > 0:
		step += "; --evidence FILE supplies a map that finds the evidence in more rows"
	case b.Excluded[Contested] > 0 && b.Type == label.Numeric:
		step += "; --tolerance lets close ratings agree"
	case b.Excluded[Contested] > 0:
		step += "; rows on which reviewers disagree count once they are settled, or with --disputed majority"
	case b.Excluded[Empty] > 0 && b.Type == label.MultiSelect:
		step += `; --empty-is-none reads an empty selection as "none of these"`
	}
	return step
}

func (b *Balance) warn(sizes map[string]int) {
	add := func(format string, args ...any) { b.Warnings = append(b.Warnings, fmt.Sprintf(format, args...)) }
	if classes := phrase.ByCount(sizes); len(classes) > 0 {
		if rarest := classes[len(classes)-1]; sizes[rarest] < smallClass {
			add("the smallest class, %s, has %d of the %d rows, so the interval will swallow most gains; label at least %d more of it first, with judgefit label",
				rarest, sizes[rarest], b.Usable, smallClass-sizes[rarest])
		}
	}
	if len(b.ClassesBelowFloor) > 0 {
		add("%s", stats.FloorWarning(b.ClassesBelowFloor))
	}
	if share := b.unseenShare(sizes); share >= notableUnseenShare {
		add("several answers occur only once, so about %.0f%% of new rows may need one that no labelled row has. The score leaves such rows out, and a judge fitted on a file cannot give such an answer", 100*share)
	}
	if contested := b.Excluded[Contested]; contested > 0 {
		add("reviewers disagree on %d of %d rows; leaving those out makes the test easier than live traffic. judgefit label settles them, and --disputed majority counts them", contested, contested+b.Usable)
	}
	if b.Alpha != nil && *b.Alpha < lowAlpha {
		add("agreement among reviewers is low (Krippendorff's alpha %.2f), which caps what a judge can reach", *b.Alpha)
	}
	if b.ExpectedDisagrees > 0 {
		add("the expected output differs from the reviewers on %d of the rows; the reviewers are taken as right", b.ExpectedDisagrees)
	}
	if b.AppLabels > 0 && b.AppLabels < b.Usable {
		add("the app's output does not read as a label on %d of %d rows", b.Usable-b.AppLabels, b.Usable)
	}
}

const notableUnseenShare = 0.03

// unseenShare is the Good–Turing estimate of the share of new rows whose class or option no row has shown.
func (b Balance) unseenShare(sizes map[string]int) float64 {
	once := 0
	for _, rows := range sizes {
		if rows == 1 {
			once++
		}
	}
	if once < 2 {
		return 0
	}
	return min(1, float64(once)/float64(b.Usable))
}

// History says in sentences which labels are not simply as the reviewers first gave them.
func (b Balance) History() (sentences []string) {
	if b.Settled > 0 {
		sentences = append(sentences, fmt.Sprintf("A reviewer settled %s.", phrase.Count(b.Settled, "disputed row")))
	}
	if b.ByMajority > 0 && b.Type == label.Numeric {
		sentences = append(sentences, fmt.Sprintf("The mean rating is the label of %s.", phrase.Count(b.ByMajority, "disputed row")))
	} else if b.ByMajority > 0 {
		sentences = append(sentences, fmt.Sprintf("The majority's answer is the label of %s.", phrase.Count(b.ByMajority, "disputed row")))
	}
	if b.Rechecked > 0 {
		sentences = append(sentences, b.SecondLook())
	}
	return sentences
}

// SecondLook says how many labels a second look changed.
func (b Balance) SecondLook() string {
	return fmt.Sprintf("A second look changed %d of the %s that it covered.", b.Changed, phrase.Count(b.Rechecked, "label"))
}

// String gives the balance in one line, such as "13 labelled: 10 true, 3 false; 6 pending".
func (b Balance) String() string {
	const shown = 8
	var classes, excluded []string
	for _, class := range phrase.ByCount(b.Classes) {
		classes = append(classes, fmt.Sprintf("%d %s", b.Classes[class], class))
	}
	if len(classes) > shown+1 {
		classes = append(classes[:shown], fmt.Sprintf("and %d more classes", len(classes)-shown))
	}
	text := fmt.Sprintf("%d labelled", b.Usable)
	if n := b.Numeric; n != nil {
		text += fmt.Sprintf(": from %s to %s, mean %.2f", label.Number(n.Min), label.Number(n.Max), n.Mean)
	} else if len(classes) > 0 {
		text += ": " + strings.Join(classes, ", ")
	}
	for _, cause := range phrase.ByCount(b.Excluded) {
		if b.Excluded[cause] > 0 {
			excluded = append(excluded, fmt.Sprintf("%d %s", b.Excluded[cause], cause))
		}
	}
	if len(excluded) > 0 {
		text += "; " + strings.Join(excluded, ", ")
	}
	return text
}
