package platform

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/judgefit/judgefit/internal/source/table"
	"github.com/judgefit/judgefit/internal/trace"
)

// rewrite returns a JSON value with some parts replaced. It offers edit every part, with its
// key, from the outside in; a replacement of "" removes the part. What is not edited keeps
// its exact text. JSON inside a string is edited too.
func rewrite(value gjson.Result, edit func(key string, part gjson.Result) (replacement string, edited bool)) string {
	var walk func(key string, value gjson.Result) string
	walk = func(key string, value gjson.Result) string {
		if replacement, edited := edit(key, value); edited {
			return replacement
		}
		if inner := table.Structure(value.Str); inner.Exists() {
			if text := walk("", inner); text != inner.Raw {
				return quote(text)
			}
		}
		if value.Type != gjson.JSON {
			return value.Raw
		}
		var parts []string
		changed := false
		for key, inner := range value.ForEach {
			text := walk(key.Str, inner)
			changed = changed || text != inner.Raw
			if text != "" && value.IsObject() {
				parts = append(parts, key.Raw+":"+text)
			} else if text != "" {
				parts = append(parts, text)
			}
		}
		switch {
		case !changed:
			return value.Raw
		case value.IsObject():
			return "{" + strings.Join(parts, ",") + "}"
		}
		return "[" + strings.Join(parts, ",") + "]"
	}
	return walk("", value)
}

// WithoutFields removes from a cell that holds JSON each field, at any depth, that drop
// picks. repeated tells drop that other items of the same list have that field too, as the
// options of a question do. Any other cell comes back as it is.
func WithoutFields(cell string, drop func(key string, value gjson.Result, repeated bool) bool) string {
	value := table.Literal(cell)
	if !value.Exists() {
		return cell
	}
	repeated := map[string]bool{}
	text := rewrite(value, func(key string, part gjson.Result) (string, bool) {
		if part.IsArray() {
			seen := map[string]bool{}
			for _, item := range part.Array() {
				for name := range item.Map() {
					repeated[name] = repeated[name] || seen[name]
					seen[name] = true
				}
			}
		}
		return "", key != "" && drop(key, part, repeated[key] && !value.Get(gjson.Escape(key)).Exists())
	})
	if text == value.Raw {
		return cell
	}
	return text
}

// isAttachment recognises a part of a message that is a file, in any provider's form.
func isAttachment(part gjson.Result) bool {
	if !part.IsObject() || has(part, "text", "content") || text(part, "source.type") == "text" {
		return false
	}
	return holdsBytes(part) || slices.Contains([]string{"document", "file", "input_file", "media", "video", "video_url"}, text(part, "type")) ||
		has(part, "inline_data", "inlineData", "file_data", "fileData", "image", "image_url", "document.source", "video")
}

func holdsBytes(object gjson.Result) bool {
	encoded := text(object, "type") == "base64" || text(object, "encoding") == "base64"
	mime := text(object, "mime_type", "mimeType", "media_type", "mediaType")
	binary := mime != "" && !strings.HasPrefix(mime, "text/") && !strings.HasSuffix(mime, "json")
	return (encoded || binary) && get(object, "data").Type == gjson.String
}

const (
	// A run of base64 is wrapped, if at all, in lines of at least encodedLine characters.
	encodedLine = 60
	// leastUnknownFile is the length from which binary data of no known format is taken for a file, and not a key or a hash.
	leastUnknownFile = 512
)

var (
	// encodedRun matches a data URL, or a run of base64 with the lines that it is wrapped over.
	encodedRun = regexp.MustCompile(strings.NewReplacer("B", `(?:[\w+/=-]|\\/)`, "N", `(?:\r?\n|(?:\\r)?\\n)`).
			Replace(`(?:data:[\w.+/=;-]*;base64,)?(?:B{60,}(?:NB{60,})+(?:NB{20,}|NB+=|NB+$)?|B{60,})|data:[\w.+/=;-]*;base64,B*`))
	// encodedStart matches the base64 of a PNG, JPEG, GIF, WebP, WAV, PDF, MP3 or ZIP file.
	encodedStart = regexp.MustCompile(`^data:|(?:iVBORw0KGgo|/9j/|R0lGOD|UklGR|JVBERi0|SUQz|UEsDB)[\w+/=\\]{48}`)
	unwrapped    = strings.NewReplacer("\r", "", "\n", "", `\r`, "", `\n`, "", `\/`, "/", "-", "+", "_", "/")
)

// WithoutBytes puts a mark in the place of each encoded picture or file in a text.
func WithoutBytes(text string) string {
	if strings.Contains(text, `"data"`) || strings.Contains(text, "'data'") {
		if value := table.Literal(text); value.Exists() {
			edited := rewrite(value, func(_ string, part gjson.Result) (string, bool) {
				return `"` + trace.AttachmentMark + `"`, part.IsObject() && holdsBytes(part)
			})
			if edited != value.Raw {
				text = edited
			}
		}
	}
	if !strings.Contains(text, ";base64,") && !hasLongWord(text) {
		return text
	}
	return encodedRun.ReplaceAllStringFunc(text, func(run string) string {
		if encodedStart.MatchString(run) || isBinary(run) {
			return trace.AttachmentMark
		}
		return run
	})
}

// hasLongWord spares most text the search for base64, which is slow.
func hasLongWord(text string) bool {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r <= ' ' || r == '"' || r > '~' }) {
		if len(word) >= encodedLine {
			return true
		}
	}
	return false
}

// isBinary tells encoded bytes from encoded text, and from long words such as digits or a gene.
func isBinary(run string) bool {
	if len(run) < leastUnknownFile || run == strings.ToLower(run) || run == strings.ToUpper(run) || !strings.ContainsAny(run, "0123456789") {
		return false
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(unwrapped.Replace(run), "="))
	return err == nil && !utf8.Valid(data)
}
