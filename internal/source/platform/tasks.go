package platform

import (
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
			value := get(result, "value.choices", "value.rating", "value.number")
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

// Answer unwraps the cells of Label Studio's flat exports, {"choices": […]} and
// [{"rating": 4}], and returns any other cell as it is.
func Answer(cell string) string {
	if !strings.Contains(cell, "{") {
		return cell
	}
	if items := table.Structure(cell).Array(); len(items) == 1 && len(items[0].Map()) == 1 && has(items[0], "choices", "rating", "number") {
		return text(items[0], "choices", "rating", "number")
	}
	return cell
}

func isArgillaRecord(o gjson.Result) bool {
	return o.Get("fields").IsObject() && o.Get("responses").IsObject() && has(o, "id")
}

func (im *Importer) argillaRecord(record gjson.Result) {
	id, data := text(record, "id"), record.Get("fields")
	im.addItem(id, data)
	im.skip(prediction, len(record.Get("suggestions").Map()))
	record.Get("responses").ForEach(func(question, responses gjson.Result) bool {
		for _, response := range responses.Array() {
			switch text(response, "status") {
			case "draft":
				im.skip(draft, 1)
			case "discarded":
				im.skip(cancelled, 1)
			default:
				im.rate(entry{target: id, data: data, label: question.Str, rater: text(response, "user_id"), value: get(response, "value")})
			}
		}
		return true
	})
}
