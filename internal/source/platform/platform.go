// Package platform reads what other tools export: Label Studio, Argilla, Langfuse,
// LangSmith, Phoenix, MLflow, Datadog's spans and OTLP JSON. It turns their human labels
// into the lines of an ordinary table and their spans into content, and leaves the types
// of labels and the merging of rows to package source. Start at Importer.
package platform

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/source/table"
)

// shape is one kind of record that a tool exports.
type shape struct {
	format string
	// rates is set where the record can hold labels, and not only content.
	rates   bool
	matches func(gjson.Result) bool
	read    func(*Importer, gjson.Result)
}

// shapes are tried in order. Each asks for fields that a home-made table would not have.
var shapes = []shape{
	{"otlp", false, isOTLP, (*Importer).otlp},
	{"mlflow", true, isMLflowTrace, (*Importer).mlflowTrace},
	{"label-studio", true, isLabelStudioTask, (*Importer).labelStudioTask},
	{"argilla", true, isArgillaRecord, (*Importer).argillaRecord},
	{"argilla", true, isFlatArgillaRecord, (*Importer).flatArgillaRecord},
	{"langfuse", true, isLangfuseScore, (*Importer).langfuseScore},
	{"langfuse", true, isLangfuseTrace, (*Importer).langfuseTrace},
	{"langfuse", false, isLangfuseObservation, (*Importer).langfuseObservation},
	{"langsmith", true, isLangSmithFeedback, (*Importer).langSmithFeedback},
	{"langsmith", false, isLangSmithRun, (*Importer).langSmithRun},
	{"phoenix", true, isPhoenixAnnotation, (*Importer).phoenixAnnotation},
	{"phoenix", false, isPhoenixSpan, (*Importer).phoenixSpan},
	{"datadog", false, isDatadogSpan, (*Importer).datadogSpan},
}

func shapeOf(object gjson.Result) *shape {
	if i := slices.IndexFunc(shapes, func(s shape) bool { return s.matches(object) }); i >= 0 {
		return &shapes[i]
	}
	return nil
}

// IsRecord reports whether an object is one record of an export.
func IsRecord(object gjson.Result) bool { return shapeOf(object) != nil }

// The causes for which an entry is not a human label.
const (
	byModel    = "feedback from a model or code"
	byAPI      = "feedback sent through the API"
	prediction = "predictions"
	draft      = "drafts"
	unfinished = "records that are not completed, whose responses may be drafts"
	cancelled  = "cancelled annotations"
	overridden = "overridden assessments"
	reference  = "expectations and corrections"
	unreadable = "answers that are not a class or a number"
	noTarget   = "labels that point to no trace"
)

// entry is one line of the table to be: a rating of an item, or the item alone.
type entry struct {
	at table.Place
	// target is the id of the item, or of the trace, span or session.
	target string
	// data is the item's own columns, where the export holds them.
	data                 gjson.Result
	label, rater, reason string
	value                gjson.Result
}

// Importer gathers the labels and the content of any number of exported files.
type Importer struct {
	// Format names the tool that the labels came from, or else the traces.
	Format string
	// Labels are the names of the labels' columns, in order of appearance.
	Labels []string
	// Skipped counts the entries that are not human labels, by cause.
	Skipped map[string]int

	at       table.Place
	entries  []entry
	spans    []span
	expected map[string]string
	// notes holds a reviewer's free text on a target, which serves where a rating has no reason.
	notes map[[2]string][]string
	// several marks the labels of which some rating picks more than one choice.
	several map[string]bool
}

// NewImporter returns an Importer that has read nothing.
func NewImporter() *Importer {
	return &Importer{Skipped: map[string]int{}, expected: map[string]string{}, notes: map[[2]string][]string{}, several: map[string]bool{}}
}

// Add reads f if its first record has the shape of an export, and reports whether it
// did. A dump of spans to which someone has added one of the labels is an ordinary table.
func (im *Importer) Add(f *table.File, labels []string) (bool, error) {
	var last *shape
	for record, err := range f.Records {
		if err != nil {
			return false, err
		}
		object := record.Object()
		s := shapeOf(object)
		if s == nil && record.JSON == "" {
			// A spreadsheet's user may have tidied the header.
			record.Names = slices.Clone(record.Names)
			for i, name := range record.Names {
				record.Names[i] = table.Key(name)
			}
			object = record.Object()
			s = shapeOf(object)
		}
		if last == nil {
			if s == nil || !s.rates && slices.ContainsFunc(labels, func(name string) bool { return hasColumn(f, object, name) }) {
				return false, nil
			}
			if err := f.CheckSize(); err != nil {
				return false, err
			}
		}
		if s == nil {
			return false, record.Place.Damaged("the file began as a %s export, but this record has another shape", last.format).
				Try("export it again, or keep other rows in a file of their own")
		}
		if im.Format == "" || s.rates {
			im.Format = s.format
		}
		im.at, last = record.Place, s
		s.read(im, object)
	}
	if im.Format == "langfuse" && im.Labels == nil && im.Skipped[noTarget] > 0 {
		return false, problem.New(problem.Usage, "the scores in %s do not say which trace they are about", f.Name).
			Try("fetch them again with fields=details,subject,annotation; without that parameter Langfuse leaves out the trace, the comment and the reviewer")
	}
	return last != nil, nil
}

func hasColumn(f *table.File, first gjson.Result, name string) bool {
	return has(first, name) || slices.ContainsFunc(f.Header, func(column string) bool { return table.Key(column) == table.Key(name) })
}

// skip counts entries that are left out.
func (im *Importer) skip(cause string, n int) {
	if n > 0 {
		im.Skipped[cause] += n
	}
}

// addItem makes a row of an item, labelled or not.
func (im *Importer) addItem(target string, data gjson.Result) {
	im.entries = append(im.entries, entry{at: im.at, target: target, data: data})
}

func (im *Importer) note(target, rater, text string) {
	if text != "" {
		key := [2]string{target, rater}
		im.notes[key] = append(im.notes[key], text)
	}
}

// The columns of the table, beside one for each label and one for its reasons.
const (
	idColumn       = "content_id"
	dataColumn     = "data"
	raterColumn    = "annotator"
	expectedColumn = "expected_output"
)

func (im *Importer) rate(e entry) {
	switch {
	case e.target == "":
		im.skip(noTarget, 1)
	case e.value.Type == gjson.Null:
		im.note(e.target, e.rater, e.reason)
	case e.label == "" || e.value.IsObject() || e.value.IsArray() && e.value.Get("0").Type == gjson.JSON:
		im.skip(unreadable, 1)
	default:
		if slices.Contains([]string{idColumn, dataColumn, raterColumn, expectedColumn}, table.Key(e.label)) {
			e.label += "_label"
		}
		several, seen := im.several[e.label]
		if !seen {
			im.Labels = append(im.Labels, e.label)
		}
		im.several[e.label] = several || e.value.IsArray() && len(e.value.Array()) != 1
		e.at = im.at
		im.entries = append(im.entries, e)
	}
}

// Table returns the labels as a table with a line for each rating. With unlabelled, the
// traces that no label points to follow as pending lines.
func (im *Importer) Table(content *Index, unlabelled bool) *table.File {
	entries := slices.Clone(im.entries)
	if unlabelled {
		for _, id := range content.unlabelled(entries) {
			entries = append(entries, entry{at: im.at, target: id})
		}
	}
	return &table.File{Records: func(yield func(table.Record, error) bool) {
		for _, e := range entries {
			if !yield(table.Record{Place: e.at, JSON: im.line(e, content.rowID(e.target))}, nil) {
				return
			}
		}
	}}
}

func (im *Importer) line(e entry, id string) string {
	var b strings.Builder
	put := func(name, text string) {
		if text != "" {
			b.WriteString("," + quote(name) + ":" + quote(text))
		}
	}
	b.WriteString("{" + quote(idColumn) + ":" + quote(id))
	if fields := e.data.Map(); len(fields) == 1 {
		// Whatever its name, an item's only field is what the reviewers read.
		for _, value := range fields {
			put("input", table.Text(value))
		}
	} else if len(fields) > 1 {
		b.WriteString("," + quote(dataColumn) + ":" + e.data.Raw)
	}
	put(expectedColumn, im.expected[e.target])
	if e.label != "" {
		if e.value.IsArray() && im.Format == "label-studio" && !im.several[e.label] {
			e.value = e.value.Get("0") // it writes a single choice as a list too
		}
		if e.reason == "" {
			e.reason = strings.Join(im.notes[[2]string{e.target, e.rater}], "\n")
		}
		put(raterColumn, e.rater)
		b.WriteString("," + quote(e.label) + ":" + quote(table.Text(e.value)))
		put(e.label+"_reasoning", e.reason)
	}
	return b.String() + "}"
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always marshals
	return string(quoted)
}
