package ask

// Recap is everything that a fit is about to do.
type Recap struct {
	Settings []Setting `json:"settings"`
	Warnings []string  `json:"warnings,omitempty"`
	// Row is one train row, exactly as the judge will get it.
	Row string `json:"row"`
	// Expected and Highest count judge and writer calls together; both are 0 for the built-in judge.
	Expected Spend `json:"expected"`
	Highest  Spend `json:"highest"`
}

// Setting is one resolved setting, in words.
type Setting struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Spend is a forecast. Cost is in US dollars, and nil where a price is unknown.
type Spend struct {
	Calls       int      `json:"calls"`
	InputTokens int      `json:"input_tokens"`
	Cost        *float64 `json:"cost"`
}

// Add adds a setting, unless it has no value.
func (r *Recap) Add(name, value string) {
	if value != "" {
		r.Settings = append(r.Settings, Setting{name, value})
	}
}
