package platform

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/judgefit/judgefit/internal/source/table"
)

// Label Studio and Argilla keep an item's own columns and its annotations in one record.

func isLabelStudioTask(o gjson.Result) bool {
	annotations := o.Get("annotations")
	return o.Get("data").IsObject() && has(o, "id") && annotations.IsArray() && (!annotations.Get("0").Exists() || annotations.Get("0.result").Exists())
}

func (im *Importer) labelStudioTask(task gjson.Result) {
	id, data := text(task, "id"), task.Get("data")
	im.addItem(id, data)
	im.skip(prediction, len(list(task, "predictions")))
	im.skip(draft, len(list(task, "drafts")))
	for _, annotation := range list(task, "annotations") {
		if get(annotation, "was_cancelled").Bool() {
			im.skip(cancelled, 1)
			continue
		}
		rater := text(annotation, "completed_by.email", "completed_by.id", "completed_by")
		for _, result := range list(annotation, "result") {
			value := controlValue(get(result, "value"))
			switch {
			case has(result, "value.start", "value.x"): // about a region, not the item
				im.skip(unreadable, 1)
			case text(result, "type") == "textarea":
				for _, note := range get(result, "value.text").Array() {
					im.note(id, rater, note.String())
				}
			case value.Exists():
				im.rate(entry{target: id, data: data, label: text(result, "from_name"), rater: rater, value: value})
			default:
				im.skip(unreadable, 1)
			}
		}
	}
}

// controlValue reads what a control of Label Studio recorded, if it is a class or a number.
// A choice in a taxonomy is its whole path.
func controlValue(value gjson.Result) gjson.Result {
	if !has(value, "taxonomy") {
		return get(value, "choices", "rating", "number", "selected")
	}
	var choices []string
	for _, path := range list(value, "taxonomy") {
		choices = append(choices, quote(strings.Join(decoded[[]string](path), " > ")))
	}
	return gjson.Parse("[" + strings.Join(choices, ",") + "]")
}

// Answer unwraps the cells of Label Studio's flat exports, such as {"choices": […]} and
// [{"rating": 4}], and returns any other cell as it is.
func Answer(cell string) string {
	if !strings.Contains(cell, "{") {
		return cell
	}
	items := table.Structure(cell).Array()
	if len(items) != 1 || len(items[0].Map()) != 1 {
		return cell
	}
	value := controlValue(items[0])
	if has(items[0], "taxonomy") && len(value.Array()) == 1 {
		value = value.Get("0")
	}
	// A model's reply has "choices" too, but they are objects.
	if !value.Exists() || value.Get("0").IsObject() {
		return cell
	}
	return table.Text(value)
}

func isArgillaRecord(o gjson.Result) bool {
	return o.Get("fields").IsObject() && o.Get("responses").IsObject() && has(o, "id")
}

// argillaResponse is one reviewer's answer to one question.
type argillaResponse struct {
	entry
	status string
}

func (im *Importer) argillaRecord(record gjson.Result) {
	var responses []argillaResponse
	for question, answers := range record.Get("responses").ForEach {
		for _, answer := range answers.Array() {
			responses = append(responses, argillaResponse{entry{label: question.Str, rater: text(answer, "user_id"), value: get(answer, "value")}, text(answer, "status")})
		}
	}
	im.skip(prediction, len(record.Get("suggestions").Map()))
	im.addArgilla(record, record.Get("fields"), responses)
}

// isFlatArgillaRecord matches what to_list(flatten=True) and to_datasets write.
func isFlatArgillaRecord(o gjson.Result) bool {
	if !has(o, "id") || !has(o, "status") {
		return false
	}
	return slices.ContainsFunc(o.Get("@keys").Array(), func(key gjson.Result) bool {
		return key.Str == "_server_id" || strings.HasSuffix(key.Str, ".responses.users")
	})
}

func (im *Importer) flatArgillaRecord(record gjson.Result) {
	var responses []argillaResponse
	var fields []string
	for key, value := range record.ForEach {
		question, isResponses := strings.CutSuffix(key.Str, ".responses")
		switch {
		case isResponses:
			users, statuses := unquoted(get(record, key.Str+".users")), unquoted(get(record, key.Str+".status"))
			for i, answer := range unquoted(value).Array() {
				nth := strconv.Itoa(i)
				responses = append(responses, argillaResponse{entry{label: question, rater: users.Get(nth).String(), value: answer}, statuses.Get(nth).String()})
			}
		case strings.HasSuffix(key.Str, ".suggestion") && value.Type != gjson.Null:
			im.skip(prediction, 1)
		case !strings.Contains(key.Str, ".") && !slices.Contains([]string{"id", "status", "_server_id", "inserted_at", "updated_at"}, key.Str):
			fields = append(fields, key.Raw+":"+value.Raw)
		}
	}
	im.addArgilla(record, gjson.Parse("{"+strings.Join(fields, ",")+"}"), responses)
}

// addArgilla keeps the submitted responses. Where they have no status of their own, as in
// what to_json writes, only those of a completed record are known not to be drafts.
func (im *Importer) addArgilla(record, fields gjson.Result, responses []argillaResponse) {
	id, pending := text(record, "id"), table.Key(text(record, "status")) == "pending"
	im.addItem(id, fields)
	doubtful := 0
	for _, r := range responses {
		switch {
		case r.status == "draft":
			im.skip(draft, 1)
		case r.status == "discarded":
			im.skip(cancelled, 1)
		case r.status == "" && pending:
			doubtful = 1
		default:
			r.target, r.data = id, fields
			im.rate(r.entry)
		}
	}
	im.skip(unfinished, doubtful)
}
