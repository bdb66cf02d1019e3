package datadog

import (
	"context"
	"errors"
)

type mcpFailure struct{ error }

func openMCP(context.Context, Config) (link, error) {
	return link{}, errors.New("this build has no MCP client")
}
