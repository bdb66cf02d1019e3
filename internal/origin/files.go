package origin

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/judgefit/judgefit/internal/ask"
	"github.com/judgefit/judgefit/internal/host"
	"github.com/judgefit/judgefit/internal/phrase"
	"github.com/judgefit/judgefit/internal/source"
	"github.com/judgefit/judgefit/internal/source/table"
	"github.com/judgefit/judgefit/internal/trace"
)

// ReadFiles asks about each value that the reader will not guess at, where there is somebody to ask.
func ReadFiles(ctx context.Context, h *host.Host, paths []string, options source.Options) (*Source, error) {
	for {
		ds, err := readInterruptibly(ctx, h, paths, options)
		if err == nil {
			return &Source{Dataset: ds, Options: options}, nil
		}
		spelling, ok := errors.AsType[*source.SpellingError](err)
		if !ok || !h.Interview.Attended() {
			return &Source{Options: options}, err
		}
		aliases := map[string]string{}
		maps.Copy(aliases, options.Aliases)
		for _, doubt := range spelling.Doubts {
			if aliases[doubt.Spelling], err = askMeant(ctx, h, doubt); err != nil {
				return &Source{Options: options}, err
			}
		}
		options.Aliases = aliases
	}
}

// readInterruptibly leaves a read behind when ctx ends, since one that waits on a pipe cannot
// be stopped. It keeps standard input, so that it can be read again with the user's answers.
func readInterruptibly(ctx context.Context, h *host.Host, paths []string, options source.Options) (*trace.Dataset, error) {
	options.Stdin = h.Stdin
	var ds *trace.Dataset
	read := func() (err error) {
		if _, held := options.Stdin.(*bytes.Reader); !held && options.Stdin != nil && slices.Contains(paths, "-") {
			data, err := io.ReadAll(io.LimitReader(options.Stdin, table.MaxBytes+1))
			if err != nil {
				return err
			}
			options.Stdin = bytes.NewReader(data)
		}
		ds, err = source.Read(paths, options)
		return err
	}
	done := make(chan error, 1)
	go func() { done <- read() }()
	select {
	case err := <-done:
		h.Stdin = options.Stdin
		return ds, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// askMeant returns what a doubtful value stands for: another value, itself, or "" for no label.
func askMeant(ctx context.Context, h *host.Host, d source.Doubt) (string, error) {
	const unlabelled, other = "not labelled", "another value"
	q := ask.Question{Flag: "spelling", Prefix: d.Spelling + "=", Title: "What does " + d.Spelling + " mean?", Why: phrase.Sentence(d.String())}
	if d.Meant != "" {
		q.Choices = []ask.Choice{{Value: d.Meant, About: "it is a slip for this"}}
	}
	q.Choices = append(q.Choices,
		ask.Choice{Value: unlabelled, About: "count it as a blank cell"},
		ask.Choice{Value: d.Spelling, About: "keep it: it is an answer of its own"},
		ask.Choice{Value: other, About: "type what was meant"})
	q.Proposal = []string{q.Choices[0].Value}
	meant, err := h.Interview.One(ctx, q)
	switch {
	case err != nil || meant == unlabelled:
		return "", err
	case meant == other:
		return h.Interview.One(ctx, ask.Question{Flag: q.Flag, Prefix: q.Prefix, Title: "What was meant by " + d.Spelling + "?"})
	}
	return meant, nil
}
