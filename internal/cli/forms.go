package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/huh/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/judgefit/judgefit/internal/ask"
)

// forms is the ask.Asker of a terminal.
type forms struct {
	in       io.Reader
	out      *printer
	progress *progress
	// answered holds each question so far, with the answer as its proposal.
	answered []ask.Question
}

// Ask implements ask.Asker. The form goes when it is answered, and leaves a line behind.
func (f *forms) Ask(ctx context.Context, q ask.Question) ([]string, error) {
	resume := f.progress.pause()
	defer resume()
	// A typed answer's proposal is already in its field, except at a plain prompt.
	if len(q.Proposal) > 0 && (!f.out.live || len(q.Choices) > 0 && !strings.Contains(q.Why, "\n")) {
		q.Why = strings.TrimSpace("Proposed: " + strings.TrimSuffix(strings.Join(q.Proposal, ", "), ".") + ". " + q.Why)
	}
	// A plain prompt shows no description, and a form cannot be taller than the window.
	if q.Why != "" && (!f.out.live || strings.Contains(q.Why, "\n")) {
		f.out.blank()
		f.out.text(plain, strings.TrimSpace(q.Why))
		f.out.blank()
		q.Why = ""
	}
	build := f.typed
	if len(q.Choices) > 0 {
		build = f.choice
	}
	input, answer := build(q)
	if err := f.run(ctx, input); err != nil {
		return nil, err
	}
	q.Proposal = answer()
	f.answered = append(f.answered, q)
	f.printAnswer(q)
	return q.Proposal, nil
}

// Confirm implements ask.Asker.
func (f *forms) Confirm(ctx context.Context, recaps []*ask.Recap) (bool, error) {
	resume := f.progress.pause()
	defer resume()
	for _, recap := range recaps {
		printRecap(f.out, recap)
	}
	start := f.out.live // a plain prompt takes the end of its input for the default, which must not spend
	err := f.run(ctx, huh.NewConfirm().Title("Start the fit?").Affirmative("Start").Negative("Not now").WithButtonAlignment(lipgloss.Left).Value(&start))
	return start && err == nil, err
}

// paragraph makes text safe for a form, and breaks it as the printer would.
func (f *forms) paragraph(text string) string {
	return strings.Join(wrap(visible(text), f.out.width()-3), "\n")
}

func (f *forms) choice(q ask.Question) (huh.Field, func() []string) {
	options := f.options(q)
	title, why := f.paragraph(q.Title), f.paragraph(q.Why)
	if !q.Many {
		picked := q.Choices[0].Value
		if len(q.Proposal) > 0 {
			picked = q.Proposal[0]
		}
		input := huh.NewSelect[string]().Title(title).Description(why).Options(options...).Value(&picked)
		return input, func() []string { return []string{picked} }
	}
	picked := slices.Clone(q.Proposal)
	// Left to itself, huh takes the title's and description's lines out of the options' room.
	height := lipgloss.Height(title) + lipgloss.Height(why)
	for _, option := range options {
		height += lipgloss.Height(option.Key)
	}
	input := huh.NewMultiSelect[string]().Title(title).Description(why).Value(&picked).Options(options...).Height(height).
		Validate(func(values []string) error {
			if len(values) == 0 && !q.Optional {
				return errors.New("pick at least one, with the space bar")
			}
			return nil
		})
	return input, func() []string { return picked }
}

// options puts what each choice means beside it, or under it in a narrow window.
func (f *forms) options(q ask.Question) []huh.Option[string] {
	room, column := f.out.width()-5, 0
	if q.Many {
		room -= len("[x] ")
	}
	for _, c := range q.Choices {
		if c.About != "" {
			column = max(column, ansi.StringWidth(oneLine(c.Value))+2)
		}
	}
	options := make([]huh.Option[string], len(q.Choices))
	for i, c := range q.Choices {
		lines := wrap(oneLine(c.Value), room)
		switch about := oneLine(c.About); {
		case about == "":
		case room-column < leastRoom:
			lines = append(lines, wrap("  "+about, room)...)
		default:
			lines = wrap(strings.Repeat(" ", column)+about, room)
			lines[0] = oneLine(c.Value) + lines[0][ansi.StringWidth(oneLine(c.Value)):]
		}
		options[i] = huh.NewOption(strings.Join(lines, "\n"), c.Value)
	}
	return options
}

func (f *forms) typed(q ask.Question) (huh.Field, func() []string) {
	offered := visible(strings.Join(q.Proposal, "\n"))
	text := offered
	read := func(text string) (values []string) {
		if text == offered {
			return q.Proposal
		}
		for line := range strings.Lines(text) {
			line = strings.TrimSpace(line)
			if line != "" {
				values = append(values, line)
			}
		}
		return values
	}
	check := func(text string) error {
		if !f.out.live {
			text = cmp.Or(text, offered) // an empty reply to a plain prompt takes the proposal
		}
		values := read(text)
		if len(values) == 0 && !q.Optional {
			return errors.New("this needs an answer")
		}
		for _, value := range values {
			if q.Check == nil {
				break
			}
			if err := q.Check(value); err != nil {
				return errors.New(f.paragraph(err.Error()))
			}
		}
		return nil
	}
	title, why := f.paragraph(q.Title), f.paragraph(q.Why)
	answer := func() []string { return read(text) }
	if q.Many {
		return huh.NewText().Title(title).Description(why).Lines(3).ExternalEditor(false).Validate(check).Value(&text), answer
	}
	return huh.NewInput().Title(title).Description(why).Validate(check).Value(&text), answer
}

func (f *forms) run(ctx context.Context, input huh.Field) error {
	keys := huh.NewDefaultKeyMap()
	keys.MultiSelect.Toggle.SetHelp("space", "pick")
	form := huh.NewForm(huh.NewGroup(input)).WithKeyMap(keys).WithTheme(huh.ThemeFunc(f.theme)).WithAccessible(!f.out.live).
		WithProgramOptions(tea.WithoutSignalHandler(), tea.WithFilter(quitOnInterrupt)).WithInput(f.in).WithOutput(f.out.w)
	ended := make(chan error, 1)
	go func() { ended <- form.RunWithContext(ctx) }()
	// A form must be waited for, to restore the terminal. A plain prompt cannot be stopped, and need not be.
	var abandoned <-chan struct{}
	if !f.out.live {
		abandoned = ctx.Done()
	}
	select {
	case <-abandoned:
		f.out.blank()
	case err := <-ended:
		if ctx.Err() == nil && !errors.Is(err, huh.ErrUserAborted) {
			return err
		}
	}
	return context.Canceled
}

// quitOnInterrupt lets a form take itself off the screen on Ctrl-C. It still reports that it was aborted.
func quitOnInterrupt(_ tea.Model, msg tea.Msg) tea.Msg {
	if _, interrupted := msg.(tea.InterruptMsg); interrupted {
		return tea.QuitMsg{}
	}
	return msg
}

// theme keeps to the printer's palette, and marks what is picked by more than colour.
func (f *forms) theme(isDark bool) *huh.Styles {
	t := huh.ThemeBase(isDark)
	none := lipgloss.NewStyle()
	picked, dim, alarm := none, none, none
	if f.out.colour {
		picked, dim, alarm = none.Foreground(lipgloss.Cyan), none.Faint(true), none.Foreground(lipgloss.Red)
	}
	s := &t.Focused
	s.Title, s.Description, s.SelectedOption = none.Bold(f.out.colour), dim, picked
	s.SelectSelector, s.MultiSelectSelector, s.TextInput.Prompt = picked.SetString("> "), picked.SetString("> "), picked
	s.SelectedPrefix, s.ErrorMessage, s.ErrorIndicator = picked.SetString("[x] "), alarm, none
	s.FocusedButton, s.BlurredButton = picked.Reverse(true).Padding(0, 2).MarginRight(1), none.Padding(0, 2).MarginRight(1)
	t.Help.ShortKey, t.Help.ShortDesc, t.Help.ShortSeparator, t.Help.Ellipsis = none, dim, dim, dim
	return t
}

// printAnswer leaves one line for an answered question. In a narrow window the flag stands for the question.
func (f *forms) printAnswer(q ask.Question) {
	if !f.out.live {
		return // a plain prompt stays on the screen
	}
	room := f.out.width() - 4
	asked, answer := oneLine(q.Title), cmp.Or(oneLine(strings.Join(q.Proposal, ", ")), "(none)")
	if q.Flag != "" && ansi.StringWidth(asked)+min(ansi.StringWidth(answer), 20) > room {
		asked = q.Flag + ":"
	}
	answer = ansi.Truncate(answer, max(room-ansi.StringWidth(asked), room*2/3), "…")
	asked = ansi.Truncate(asked, room-ansi.StringWidth(answer), "…")
	f.out.write(f.out.paint(good, "✓") + " " + f.out.paint(faint, asked) + " " + answer + "\n")
}
