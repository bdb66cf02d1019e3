package written

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/evidence"
	"github.com/judgefit/judgefit/internal/label"
	"github.com/judgefit/judgefit/internal/problem"
	"github.com/judgefit/judgefit/internal/source/table"
	"github.com/judgefit/judgefit/internal/trace"
)

var (
	// A placeholder holds no quotation mark, so JSON in a prompt stays text.
	doubleBraces = regexp.MustCompile(`\{\{\s*([^{}"'\s][^{}"\n]*?)\s*\}\}`)
	singleBraces = regexp.MustCompile(`\{([\pL_][\pL\pN_.]*)\}`)
	lineEnds     = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	// pythonBraces undoes the doubling by which a Python format string holds a brace.
	pythonBraces = strings.NewReplacer("{{", "{", "}}", "}")
)

// pathScopes gives the scope of a Datadog path by its first key.
var pathScopes = map[string]string{
	"*": evidence.SpanScope, "span_input": evidence.SpanScope, "span_output": evidence.SpanScope, "meta": evidence.SpanScope,
	"spans": evidence.TraceScope, "traces": evidence.SessionScope,
}

// File is a prompt's text, cut at its placeholders.
type File struct {
	name, text string
	// fixed is the text before each placeholder, and after the last.
	fixed        []string
	placeholders []string
}

// ParseFile finds the placeholders of the named file's text. They are written {{name}} or,
// in a text with none of those, {name}.
func ParseFile(name, text string) (*File, error) {
	text = strings.TrimSpace(lineEnds.Replace(text))
	f := &File{name: name, text: text}
	pattern, literal := doubleBraces, func(s string) string { return s }
	if !pattern.MatchString(text) {
		pattern, literal = singleBraces, pythonBraces.Replace
	}
	from := 0
	for _, at := range pattern.FindAllStringSubmatchIndex(text, -1) {
		f.fixed = append(f.fixed, literal(text[from:at[0]]))
		f.placeholders = append(f.placeholders, text[at[2]:at[3]])
		from = at[1]
	}
	f.fixed = append(f.fixed, literal(text[from:]))
	if f.placeholders == nil {
		return nil, problem.New(problem.Usage, "%s has no placeholder, so the model would see nothing of a row", name).
			Try("write {{input}}, {{output}} or a column's name in double braces where its text belongs")
	}
	return f, nil
}

// Reads reports whether a placeholder names the column.
func (f *File) Reads(column string) bool {
	return slices.ContainsFunc(f.placeholders, func(p string) bool { return table.Key(p) == table.Key(column) })
}

// Spare reports whether a reader left the column unused, and has nothing against it. A prompt
// can have it once the source is read again, with it as a context column.
func Spare(c trace.Column) bool { return c.Role == trace.RoleUnused && c.Why == "" }

// Bind ties each placeholder to a part of the rows, and refuses one that no row fills.
func (f *File) Bind(columns []trace.Column, rows []trace.Content, terms Terms) (*Prompt, error) {
	fillers := make([]filler, len(f.placeholders))
	for i, placeholder := range f.placeholders {
		fill, err := f.filler(placeholder, columns)
		if err != nil {
			return nil, err
		}
		present := columnNamed(columns, placeholder) != nil
		if !present && !slices.ContainsFunc(rows, func(c trace.Content) bool { return fill(c) != "" }) {
			return nil, f.unfilled(placeholder, columns)
		}
		fillers[i] = fill
	}
	render := func(c trace.Content) (string, bool) {
		var message strings.Builder
		found := false
		for i, fill := range fillers {
			text := fill(c)
			found = found || text != ""
			message.WriteString(f.fixed[i])
			message.WriteString(text)
		}
		if !found {
			return "", false
		}
		return message.String() + f.fixed[len(fillers)], true
	}
	return &Prompt{user: f.text, words: singleSpaced(f.text), render: render, read: terms.Read}, nil
}

// filler gives a placeholder's text for a row.
type filler func(trace.Content) string

func (f *File) filler(placeholder string, columns []trace.Column) (filler, error) {
	role := trace.Role(label.Fold(placeholder))
	column := columnNamed(columns, placeholder)
	if column != nil && column.Role != trace.RoleSpans {
		role = column.Role
	}
	switch {
	case role == trace.RoleInput:
		return textOrPath(func(c trace.Content) string { return c.Input }, "span_input")
	case role == trace.RoleOutput:
		return textOrPath(func(c trace.Content) string { return c.Output }, "span_output")
	case column != nil && role == trace.RoleContext:
		return func(c trace.Content) string { return fieldText(c, column.Name) }, nil
	case column != nil && column.Role != trace.RoleSpans:
		return nil, barred(f.name, placeholder, *column)
	case scopeOf(placeholder) != "":
		fill, err := pathFiller(placeholder, scopeOf(placeholder))
		if err != nil {
			return nil, problem.New(problem.Usage, "%s: %w", f.name, err).Try("write it as in a Datadog evaluator, such as {{spans[0].meta.input.value}}")
		}
		return fill, nil
	}
	return nil, f.unfilled(placeholder, columns)
}

// scopeOf is empty for a placeholder that is no Datadog path.
func scopeOf(placeholder string) string {
	firstKey, _, _ := strings.Cut(strings.ReplaceAll(placeholder, "[", "."), ".")
	return pathScopes[firstKey]
}

func barred(name, placeholder string, column trace.Column) error {
	why := cmp.Or(column.Why, "it is the "+string(column.Role)+" column")
	return problem.New(problem.Usage, "{{%s}} in %s names a column that no judge may read: %s", placeholder, name, why).
		Try("take it out of the prompt; a judge that sees the answer has no true score")
}

func (f *File) unfilled(placeholder string, columns []trace.Column) error {
	known := []string{"{{input}}", "{{output}}"}
	for _, c := range columns {
		if c.Role == trace.RoleContext || Spare(c) {
			known = append(known, "{{"+c.Name+"}}")
		}
	}
	return problem.New(problem.Usage, "nothing in the rows fills {{%s}} in %s", placeholder, f.name).
		Try("a placeholder is a path of a Datadog template, or one of %s", strings.Join(known, ", "))
}

// textOrPath reads a row's own text or, in a row that has only spans, the path.
func textOrPath(text filler, path string) (filler, error) {
	inSpan, err := pathFiller(path, evidence.SpanScope)
	return func(c trace.Content) string {
		if own := text(c); own != "" {
			return own
		}
		return inSpan(c)
	}, err
}

func pathFiller(path, scope string) (filler, error) {
	template, err := evidence.CompileTemplate("{{"+path+"}}", scope, "")
	return func(c trace.Content) string {
		text, _ := template.Render(c) // empty where it finds nothing
		return text
	}, err
}

func fieldText(c trace.Content, name string) string {
	for _, field := range c.Fields {
		if field.Name == name {
			return field.Text
		}
	}
	return ""
}

func columnNamed(columns []trace.Column, name string) *trace.Column {
	i := slices.IndexFunc(columns, func(c trace.Column) bool { return table.Key(c.Name) == table.Key(name) })
	if i < 0 {
		return nil
	}
	return &columns[i]
}
