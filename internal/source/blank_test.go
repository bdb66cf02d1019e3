package source

import (
	"testing"

	"github.com/judgefit/judgefit/internal/corpus"
	"github.com/judgefit/judgefit/internal/label"
)

func TestBlankCellsWithEmptyIsNone(t *testing.T) {
	const first = "id,input,tags\n1,a,\"x,y\"\n2,b,\n"
	for name, c := range map[string]struct {
		files []string
		want  string // the truth of row 2, or why it has none
	}{
		"blank":               {[]string{first}, "none"},
		"short line":          {[]string{"id,input,tags\n1,a,x\n2,b\n"}, "none"},
		"labelled later":      {[]string{first, "id,input,tags\n2,b,x\n"}, "x"},
		"file with no column": {[]string{"id,input\n2,b\n", "id,input,tags\n1,a,x\n"}, corpus.Pending},
		"two reviewers":       {[]string{"id,input,rater,tags\n1,a,Ana,x\n2,b,Ana,x\n2,b,Bo,\n"}, corpus.Contested},
		"no reviewer yet":     {[]string{"id,input,rater,tags\n1,a,Ana,x\n2,b,,\n"}, corpus.Pending},
		"a column each":       {[]string{"id,input,tags_rater1,tags_rater2\n1,a,x,x\n2,b,x,\n"}, "x"},
		"empty string":        {[]string{`{"id":1,"input":"a","tags":["x"]}{"id":2,"input":"b","tags":""}`}, "none"},
		"null":                {[]string{`{"id":1,"input":"a","tags":["x"]}{"id":2,"input":"b","tags":null}`}, corpus.Pending},
	} {
		t.Run(name, func(t *testing.T) {
			var paths []string
			for _, file := range c.files {
				paths = append(paths, write(t, "labels.txt", file))
			}
			opts := Options{Labels: []string{"tags"}, Types: map[string]label.Type{"": label.MultiSelect}, EmptyIsNone: true}
			all, err := corpus.Build(read(t, opts, paths...), corpus.Options{EmptyIsNone: true})
			must(t, err)
			got := ""
			for cause, rows := range all.Excluded {
				if rows > 0 {
					got += cause
				}
			}
			for _, row := range all.Rows {
				if value := row.Truth[0].Value; row.ID == "2" && value == label.Set() {
					got += "none"
				} else if row.ID == "2" {
					got += value.String()
				}
			}
			equal(t, got, c.want)
		})
	}
	records, err := Stream([]string{write(t, "labels.csv", first)}, Options{Labels: []string{"tags"}, Types: map[string]label.Type{"": label.MultiSelect}, EmptyIsNone: true})
	must(t, err)
	for record, err := range records.All() {
		must(t, err)
		if record.Row.ID == "2" && record.Row.Ratings != nil {
			t.Errorf("a blank row is there to be judged, but has the ratings %v", record.Row.Ratings)
		}
	}
}
