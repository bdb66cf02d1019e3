package judging

import (
	"fmt"
	"strings"

	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/phrase"
)

func costForecast(name string, calls int, like model.Request, cost *float64, detail string) string {
	price := fmt.Sprintf("about %s tokens of input (--price MODEL=IN,OUT turns that into dollars)", phrase.Int(calls*model.Tokens(like.System+like.User)))
	if cost != nil {
		price = fmt.Sprintf("about $%.2f", *cost)
	}
	return strings.TrimSpace(fmt.Sprintf("This takes %s calls to %s: %s. Stored replies are free. %s", phrase.Int(calls), name, price, detail))
}

func costQuestion(forecast string) ask.Question {
	return ask.Question{
		Title: "Start, and pay for the model's calls?", Proposal: []string{"yes"}, Why: forecast + " --max-calls and --max-cost set hard limits.",
		Choices: []ask.Choice{{Value: "yes", About: "start"}, {Value: "no", About: "stop here"}},
	}
}
