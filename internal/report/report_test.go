package report

import (
	"html"
	"io"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/run"
	_ "github.com/judgefit/judgefit/internal/seeded"
	"github.com/judgefit/judgefit/internal/settings"
	"github.com/judgefit/judgefit/internal/stats"
)

var tags = regexp.MustCompile(`(?s)<script.*?</script>|<style.*?</style>|<[^>]*>`)

// shown is the text of some HTML, with a space for each tag.
func shown(page string) string {
	return strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(page, " "))), " ")
}

func TestEachKindOfRun(t *testing.T) {
	for _, c := range []struct {
		name                 string
		kinds                []kind
		both, markdown, page []string
	}{
		{
			"boolean", []kind{boolean("ok")},
			[]string{
				"Misreads dates in ok", "It takes a past date", "differs from the reviewers on 29 of 200 unseen rows", "140 train and 60 holdout",
				"The reply is what reviewers read", "It suits the label", "- Check the dates.", "0 was sent", "reached the limit on iterations",
				"The holdout alone 0.82", "repeated calls disagree, is 10%", "true 100 0.85", "false 86 14 true 15 85",
				"Confidence separates", "95 when right and 65 when wrong", "1,610 by the judge", "500,000 in", "$1.23", "looks like a slip",
			},
			[]string{"| 0–59 | 0 | undefined |", "| 90–100 | 171 | 100% |", "- row-7"},
			[]string{`class="score"`, `class="bars"`, "<del>- Old rule.</del><ins>- Check the dates.</ins>", `class="suspects"`},
		},
		{"ten classes", []kind{choice(options(10)...)}, []string{"Macro-F1 is", "card_problem_09 20"}, []string{"| (10) card_problem_09 |"}, []string{`class="matrix"`}},
		{"forty options", []kind{multi(options(40)...)}, []string{"Mean credit, with jaccard", "too many different answers for a grid", "Finds "}, nil, []string{`!class="matrix"`}},
		{"many numbers", []kind{numeric(stats.MAE, 30)}, []string{"lower is better", "within a tenth", "!Class by class", "!33333"}, []string{"too many values"}, []string{"scatter"}},
		{"few numbers", []kind{numeric(stats.MAE, 4)}, nil, []string{"| 0 | 25 | 50 | 75 |"}, []string{"reviewers 25, judge 50: 7 rows"}},
		{"ranks", []kind{numeric(stats.Spearman, 30)}, []string{"The mark to beat is 0"}, nil, nil},
		{
			"joint", []kind{boolean("ok"), numeric(stats.MAE, 4)}, []string{"Misreads dates in ok", "Misreads dates in quality", "Gets every label right"},
			[]string{"### ok", "### quality", "#### Class by class"}, []string{`<button type="button" data-label="1">quality</button>`},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRun(t, 200, c.kinds...)
			md, page := markdownOf(t, r), pageOf(t, r)
			contains(t, "the Markdown", shown(rendered(t, md)), c.both...)
			contains(t, "the page", shown(page), c.both...)
			contains(t, "the Markdown", md, append(c.markdown, "!"+planted, "!%!")...)
			contains(t, "the page", page, append(c.page, planted+" reply", planted+" reason", planted+" description", "!NaN", "!Inf%", "!ZgotmplZ", "!%!")...)

			bare := pageOf(t, &run.Run{Config: r.Config})
			contains(t, "the page of a folder out of git", bare, "This folder has no rows", "<li>row-7</li>", `!id="browser"`, "!"+planted, "!NaN")
		})
	}
}

func TestWhatTheRecordSays(t *testing.T) {
	published := &run.Evaluator{Name: "ok-judge", URL: "https://app.example.invalid/llm/evaluations", Listed: true, Deployable: new(0.82), Notes: []string{"the app has no spans"}}
	for _, c := range []struct {
		name string
		edit func(*run.Run)
		want []string
	}{
		{"attempts without a score", func(*run.Run) {}, []string{"Removed a rule stopped early", "at best 0.83 after 31 rows", "No usable change not measured", "+0.15, p = 0.004"}},
		{"unknown price", func(r *run.Run) { r.Calls.Cost = nil }, []string{"price is not known", "500,000 in", "!$1.23"}},
		{"tiny price", func(r *run.Run) { r.Calls.Cost = new(0.001) }, []string{"Under $0.01", "!$0.00"}},
		{"no temperature", func(r *run.Run) { r.Final.Temperature = nil }, []string{"None was sent"}},
		{"built-in", func(r *run.Run) { r.Settings.Model, r.Calls = settings.BuiltinModel, model.Totals{} }, []string{"No model was called", "is never published", "!Temperature"}},
		{"a file", func(*run.Run) {}, []string{"No evaluator was created, because the labels came from a file"}},
		{"refused", func(r *run.Run) { r.Reason = "the site refuses writes" }, []string{"No evaluator was created, because the site refuses writes."}},
		{"published", func(r *run.Run) { r.Evaluator, r.FidelityGap = published, []string{"Datadog clips long fields"} }, []string{
			"ok-judge", published.URL, "Disabled: it scores nothing", "The app has no spans.", "Datadog clips long fields.", "!No evaluator",
		}},
		{"reviewers", func(r *run.Run) { r.Labels[0].Balance.Alpha, r.Labels[0].Balance.Reasons = new(0.41), 0 }, []string{"alpha is 0.41", "gave no reasons"}},
		{"corrector", func(r *run.Run) {
			r.Judge.Framing = label.Corrector
			r.Labels[0].PassFail = &stats.Summary{Metric: stats.BalancedAccuracy, Deployable: new(0.77), DeployableCI: &[2]float64{0.6, 0.9}}
		}, []string{"Corrector:", "balanced accuracy of 0.77 (95% interval 0.60 to 0.90"}},
		{"useless confidence", func(r *run.Run) {
			c := &r.Labels[0].Unseen.Calibration
			c.Separates, c.WithoutConfidence, r.Final.ConfidenceIssues = false, 4, map[string]int{"out_of_range": 4}
		}, []string{"Confidence does not separate", "4 answers had no usable confidence (4 out of range)"}},
		{"causes of no answer", func(r *run.Run) { r.Final.Unanswered = map[judge.Failure]int{judge.CutOff: 2} }, []string{"Rows with no answer: 2 cut off"}},
		{"class kept in train", func(r *run.Run) { r.Labels[0].Unseen, r.Labels[0].NotMeasured = nil, []string{"rare"} }, []string{"rare 0 not measured"}},
		{"nothing measured", func(r *run.Run) { r.Labels[0].Unseen, r.Labels[0].Score = nil, new(r.Labels[0].Scorer.Summarize(nil)) }, []string{"was not measured", "!NaN"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRun(t, 200, boolean("ok"))
			c.edit(r)
			contains(t, "the Markdown", shown(rendered(t, markdownOf(t, r))), c.want...)
			contains(t, "the page", shown(pageOf(t, r)), c.want...)
		})
	}
}

func TestAJointChangeShowsOnEveryLabel(t *testing.T) {
	r := newRun(t, 200, boolean("safe"), boolean("polite"))
	r.Iterations[1].Labels = []run.LabelChange{{Label: "safe", Headline: new(0.86), Delta: new(0.15)}, {Label: "polite", Headline: new(0.7), Delta: new(-0.02)}}
	contains(t, "the Markdown", markdownOf(t, r), "| Version | safe | polite |", "| v1 | 0.86 (+0.15) | 0.70 (-0.02) |")
}

// hostileRun has hostile in every text that a user, a row or a model supplies.
func hostileRun(t *testing.T) *run.Run {
	k := choice(hostile, "plain")
	k.schema.Description = hostile
	r := newRun(t, 200, k, boolean(hostile))
	r.Source.Name, r.Reason, r.DataNote, r.Warnings, r.FidelityGap = hostile, hostile, hostile, []string{hostile}, []string{hostile}
	r.Judge.Rubric.Notes, r.Judge.Evidence.Rationale, r.Prompts["v1"] = []string{hostile}, hostile, hostile
	r.Iterations[1].Change, r.Iterations[1].Bucket, r.Iterations[1].Why = hostile, hostile, hostile
	r.Evaluator = &run.Evaluator{Name: hostile, URL: "javascript:console.error(1)", Notes: []string{hostile}}
	l, row := &r.Labels[0], &r.Rows[0]
	l.FailureModes[0].Name, l.FailureModes[0].Pattern, l.NotMeasured, l.Suspect = hostile, hostile, []string{hostile}, []string{hostile}
	row.ID, row.Payload, row.Truth[0].Reason, row.Passes[0].Reasoning = hostile, hostile, hostile, hostile
	r.Errors[0].Buckets[0].Name = hostile
	r.Errors[0].Buckets[0].Rows[0].ID, r.Errors[0].Buckets[0].Rows[0].Description = hostile, hostile
	return r
}

func TestUsersTextStaysText(t *testing.T) {
	r := hostileRun(t)
	view, page := rendered(t, markdownOf(t, r)), pageOf(t, r)
	contains(t, "the Markdown", view, "!<script", "!<img", "!<a ", "!<em>", "!<del>", "!<strong>bold", "!<code>c", "!<h1>head", "!<li>item", "!\x1b", "!\u202e")
	contains(t, "the Markdown's text", shown(view), "Reviewers said ↓, judge said → 1 2 (1) "+line(hostile)+" 85 15")
	contains(t, "the page", page, "!<img", "!<script>console", `!href="javascript`, "!\x1b", "!\u202e")
}

func TestEscapedMarkdownReadsBackTheSame(t *testing.T) {
	pieces := append(strings.Fields("* _ ` | \\ [ ] ( ) < > ! # - + = ~ & ; : / . $ @ 1 a é www. http:// --- amp"), " ", " ", "\n")
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 8).Draw(t, "pieces"), "")
		if line(text) == "" {
			return
		}
		got := rendered(t, escape(text))
		inner := strings.TrimSuffix(strings.TrimPrefix(got, "<p>"), "</p>\n")
		if strings.Contains(inner, "<") || html.UnescapeString(inner) != line(text) {
			t.Fatalf("%q, written as %q, shows as %q", text, escape(text), got)
		}
	})
}

func BenchmarkPage5000Rows(b *testing.B) {
	r := newRun(b, 5000, boolean("ok"))
	b.SetBytes(int64(len(pageOf(b, r))))
	for b.Loop() {
		if err := Page(io.Discard, r); err != nil {
			b.Fatal(err)
		}
	}
}
