package judging

import (
	"fmt"
	"slices"
	"strings"

	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/roles"
)

func costForecast(work []roles.Work, quote ask.Spend, detail string) string {
	var names []string
	for _, w := range work {
		if !slices.Contains(names, w.Model.Endpoint.Name) {
			names = append(names, w.Model.Endpoint.Name)
		}
	}
	price := fmt.Sprintf("about %s tokens of input (--price MODEL=IN,OUT turns that into dollars)", phrase.Int(quote.InputTokens))
	if quote.Cost != nil {
		price = fmt.Sprintf("about $%.2f", *quote.Cost)
	}
	return strings.TrimSpace(fmt.Sprintf("This takes %s calls to %s: %s. Stored replies are free. %s", phrase.Int(quote.Calls), strings.Join(names, " and "), price, detail))
}

func costQuestion(forecast string) ask.Question {
	return ask.Question{
		Title: "Start, and pay for the model's calls?", Proposal: []string{"yes"}, Why: forecast + " --max-calls and --max-cost set hard limits.",
		Choices: []ask.Choice{{Value: "yes", About: "start"}, {Value: "no", About: "stop here"}},
	}
}
