// Command judgefit fits an LLM judge to human labels. It only wires the model providers
// in; the commands are in internal/cli.
package main

import (
	"context"
	"os"

	"github.com/judgefit/judgefit/internal/cli"
	"github.com/judgefit/judgefit/internal/model"
	"github.com/judgefit/judgefit/internal/model/anthropic"
	"github.com/judgefit/judgefit/internal/model/azure"
	"github.com/judgefit/judgefit/internal/model/bedrock"
	"github.com/judgefit/judgefit/internal/model/claudecli"
	"github.com/judgefit/judgefit/internal/model/openai"
	"github.com/judgefit/judgefit/internal/model/vertex"
)

// version is set by a release build, with -ldflags "-X main.version=…".
var version string

var providers = model.Providers{
	"anthropic":  anthropic.Open,
	"openai":     openai.Open,
	"bedrock":    bedrock.Open,
	"vertex":     vertex.Open,
	"azure":      azure.Open,
	"gemini":     openai.OpenGemini,
	"ollama":     openai.OpenOllama,
	"claude-cli": claudecli.Open,
}

func main() {
	os.Exit(cli.Run(context.Background(), os.Args[1:], cli.Config{
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Providers: providers, Version: version,
	}))
}
