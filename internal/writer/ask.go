package writer

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/model"
)

// Model is the Writer that asks a language model.
type Model struct{ Caller model.Caller }

//go:embed prompts/*.txt
var promptFiles embed.FS

var prompts = template.Must(template.New("").Funcs(template.FuncMap{
	"fence": fence,
	"inc":   func(i int) int { return i + 1 },
}).ParseFS(promptFiles, "prompts/*.txt"))

// fence wraps material in a tag that does not occur in it, so that the material
// arrives as it is and cannot close its own fence.
func fence(name, text string) string {
	tag := name
	for n := 2; strings.Contains(text, "</"+tag+">"); n++ {
		tag = fmt.Sprintf("%s-%d", name, n)
	}
	return "<" + tag + ">\n" + text + "\n</" + tag + ">"
}

// question is one call to the writer.
type question struct {
	// prompt names a file of prompts, which defines its "system" and "user" parts.
	prompt string
	task   Task
	fields []judge.Field
	// tokens is room for the reply.
	tokens int
	// material returns the template's data, with rows cut to about room characters.
	material func(room int) any
	room     int
}

// reply is what a question's answer is decoded into.
type reply interface {
	// check says why the reply cannot be used.
	check() error
}

// leastRoom is the least material that is worth a call.
const leastRoom = 1500

// ask puts q to the model. Material that does not fit its context is halved until it
// does, and an unusable reply gets one more try.
func (m Model) ask(ctx context.Context, q question, into reply) error {
	for sample := 0; ; {
		request, err := q.request()
		if err != nil {
			return err
		}
		answer, err := m.Caller.Call(ctx, request, sample)
		if err != nil {
			return err
		}
		half := min(q.room, len(request.User)) / 2
		if answer.Stop == model.TooLong && half >= leastRoom {
			q.room = half
			continue
		}
		err = decode(answer, into)
		if err == nil {
			return nil
		}
		if answer.Stop == model.Refused || answer.Stop == model.Unreachable {
			return fmt.Errorf("%w (%w)", ErrUseless, ErrRefused)
		}
		if sample > 0 {
			return fmt.Errorf("%w (%w)", ErrUseless, err)
		}
		sample++
	}
}

func (q question) request() (model.Request, error) {
	data := struct {
		Task
		Fields []judge.Field
		Data   any
	}{q.task, q.fields, q.material(q.room)}
	var system, user strings.Builder
	err := errors.Join(
		prompts.ExecuteTemplate(&system, q.prompt+".system", data),
		prompts.ExecuteTemplate(&user, q.prompt+".user", data),
	)
	return model.Request{
		System: strings.TrimSpace(system.String()), User: strings.TrimSpace(user.String()),
		Schema: judge.Schema(q.fields), SchemaName: q.prompt, MaxTokens: q.tokens,
	}, err
}

func decode(answer model.Reply, into reply) error {
	if answer.Stop != model.Done {
		return errors.New(strings.ReplaceAll(string(answer.Stop), "_", " "))
	}
	objects := judge.Objects(answer.Text)
	if len(objects) == 0 {
		return errors.New("not JSON")
	}
	data, err := json.Marshal(objects[len(objects)-1])
	if err != nil || json.Unmarshal(data, into) != nil {
		return errors.New("not in the form asked for")
	}
	return into.check()
}

// line is a text of the writer's, on one line.
type line string

func (l *line) UnmarshalText(text []byte) error {
	*l = line(strings.Join(strings.Fields(string(text)), " "))
	return nil
}

// indexIn finds a choice. Some providers return an enum's value in another letter case.
func (l line) indexIn(choices []string) int {
	if i := slices.Index(choices, string(l)); i >= 0 {
		return i
	}
	return slices.IndexFunc(choices, func(choice string) bool {
		return strings.EqualFold(strings.Join(strings.Fields(choice), " "), string(l))
	})
}

func textField(key, description string) judge.Field {
	return judge.Field{Key: key, Type: "string", Description: description}
}

func choiceField(key, description string, choices []string) judge.Field {
	return judge.Field{Key: key, Type: "string", Description: description, Enum: choices}
}

func listField(key, description string, items ...judge.Field) judge.Field {
	return judge.Field{Key: key, Type: "array", Description: description, Items: items}
}

// clip shortens text to about limit bytes, keeping both ends: the request comes
// first in a row and the app's answer last.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit/2], "") + "\n[… shortened for this briefing …]\n" + strings.ToValidUTF8(text[len(text)-limit/2:], "")
}
