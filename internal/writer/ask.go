package writer

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/judgefit/judgefit/internal/judge"
	"github.com/judgefit/judgefit/internal/label"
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

// question is one call to the writer. Every reply is a flat object of strings with a
// fixed set of keys: a small model can then neither invent a row nor loop on a list.
type question struct {
	// prompt names a file of prompts, which defines its "system" and "user" parts.
	prompt string
	task   Task
	fields []judge.Field
	// material returns the template's data, with rows cut to about room characters.
	material func(room int) any
	room     int
}

// answer is a reply's fields, with white space tidied.
type answer map[string]string

const (
	// tokensPerField is room for a few sentences.
	tokensPerField = 120
	// leastRoom is the least material that is worth a call.
	leastRoom = 1500
)

// ask puts q to the model. Material that does not fit its context is halved until it
// does, and an unusable reply gets one more try.
func (m Model) ask(ctx context.Context, q question) (answer, error) {
	retry := false
	for {
		request, err := q.request(retry)
		if err != nil {
			return nil, err
		}
		reply, err := m.Caller.Call(ctx, request, 0)
		if err != nil {
			return nil, err
		}
		if room := min(q.room, len(request.User)); reply.Stop == model.TooLong && room/2 >= leastRoom {
			q.room = room / 2
			continue
		}
		a, err := q.read(reply)
		if err == nil {
			return a, nil
		}
		if retry {
			return nil, fmt.Errorf("%w (%w)", ErrUseless, err)
		}
		retry = true
	}
}

func (q question) request(retry bool) (model.Request, error) {
	data := struct {
		Task
		Fields []judge.Field
		Retry  bool
		Data   any
	}{q.task, q.fields, retry, q.material(q.room)}
	var system, user strings.Builder
	err := errors.Join(
		prompts.ExecuteTemplate(&system, q.prompt+".system", data),
		prompts.ExecuteTemplate(&user, q.prompt+".user", data),
	)
	tokens := 200
	for _, f := range q.fields {
		if f.Enum == nil {
			tokens += tokensPerField
		} else {
			tokens += 25
		}
	}
	return model.Request{
		System: strings.TrimSpace(system.String()), User: strings.TrimSpace(user.String()),
		Schema: judge.Schema(q.fields), SchemaName: q.prompt, MaxTokens: tokens,
	}, err
}

func (q question) read(reply model.Reply) (answer, error) {
	if reply.Stop != model.Done {
		return nil, errors.New(strings.ReplaceAll(string(reply.Stop), "_", " "))
	}
	objects := judge.Objects(reply.Text)
	if len(objects) == 0 {
		return nil, errors.New("not JSON")
	}
	a, asked := answer{}, q.task.Question+" "+fmt.Sprint(q.task.Label.Name, q.task.Label.Classes())
	for _, f := range q.fields {
		asked += " " + f.Description
	}
	for _, f := range q.fields {
		text, present := objects[len(objects)-1][f.Key].(string)
		text = strings.Join(strings.Fields(text), " ")
		if f.Enum != nil {
			// Some providers return an enum's value in another letter case.
			i := slices.IndexFunc(f.Enum, func(option string) bool {
				return strings.EqualFold(strings.Join(strings.Fields(option), " "), text)
			})
			if i < 0 {
				return nil, fmt.Errorf("%s is not one of its choices", f.Key)
			}
			text = f.Enum[i]
		} else if echoes(text, asked) {
			text = ""
		}
		if present {
			a[f.Key] = text
		}
	}
	if len(a) == 0 {
		return nil, errors.New("none of the keys asked for")
	}
	return a, nil
}

// echoes reports whether text has no word but those of what was asked, as in "When the
// reviewers answer true". A small model fills every key, with that where it has nothing to say.
func echoes(text, asked string) bool {
	const grammar = " a an the is are was it its of to due for and or when if that this with"
	stem := func(word string) string { return word[:min(len(word), 6)] }
	known := map[string]bool{}
	for word := range strings.FieldsSeq(Gist(asked) + grammar) {
		known[stem(word)] = true
	}
	return !slices.ContainsFunc(strings.Fields(Gist(text)), func(word string) bool { return !known[stem(word)] })
}

// prose returns a free-text field, or "" where the model only said that it has nothing to say.
func (a answer) prose(key string) string {
	switch strings.Trim(label.Fold(a[key]), ".-() ") {
	case "", "none", "n/a", "null", "empty":
		return ""
	}
	return a[key]
}

func textField(key, description string) judge.Field {
	return judge.Field{Key: key, Type: "string", Description: description}
}

func choiceField(key, description string, choices []string) judge.Field {
	return judge.Field{Key: key, Type: "string", Description: description, Enum: choices}
}

// clip shortens text to about limit bytes, keeping both ends: the request comes
// first in a row and the app's answer last.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit/2], "") + "\n[… shortened for this briefing …]\n" + strings.ToValidUTF8(text[len(text)-limit/2:], "")
}
