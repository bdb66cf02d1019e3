package evidence

// Section is one fenced part of the user message, which is Preamble and then each
// section's Open, text and Close.
type Section struct {
	Title, Open, Close string
	// Column is "input", "output" or the name of a file's column, and empty for what only spans hold.
	Column string
	// About says what the section reads, for people.
	About    string
	MaxChars int
}

func fences(title string) (open, closing string) {
	return "\n\n<evidence name=\"" + attribute(title) + "\">\n", "\n</evidence>"
}

// Layout lists the sections of the user message. Call it on the map that For returns.
func (m Map) Layout() []Section {
	var layout []Section
	for _, s := range m.sections() {
		section := Section{Title: s.Name, MaxChars: s.MaxChars}
		section.Open, section.Close = fences(s.Name)
		section.Column, _ = m.fileColumn(s)
		s.Placeholder = ""
		section.About = m.describe(s)
		layout = append(layout, section)
	}
	return layout
}

// fileColumn returns the column that fills a section in a row without spans, if one can.
func (m Map) fileColumn(s Selector) (string, bool) {
	if name, isColumn := m.column(s); isColumn {
		return name, true
	}
	match, _ := m.spanMatch()
	if !m.flat() && (!s.Match.empty() || m.Scope == SpanScope && !match.empty()) {
		return "", false
	}
	switch spanPath(s.Fields[0]) {
	case "meta.input.value":
		return "input", true
	case "meta.output.value":
		return "output", true
	}
	return "", false
}
