package source

import (
	"bytes"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/judgefit/judgefit/internal/problem"
)

const clean = `id,input,output,correct,score,topics
9007199254740993,"Hi, you","Say ""hi""
twice",true,4.5,"geo,time"
2,你好,Café,false,1.25,geo
3,Later,Soon,true,3,time
4,Last,One,,,
`

const cleanJSONL = `{"id":9007199254740993,"input":"Hi, you","output":"Say \"hi\"\ntwice","correct":true,"score":4.5,"topics":["time","geo"]}
{"id":2,"input":"\u4f60\u597d","output":"Café","correct":false,"score":1.25,"topics":["geo"]}
{"id":3,"input":"Later","output":"Soon","correct":true,"score":3,"topics":["time"]}
{"id":4,"input":"Last","output":"One","correct":null}
`

func TestEveryWayOfSavingGivesTheSameRows(t *testing.T) {
	swap := func(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }
	tabs := swap(clean, `"Hi, you"`, "Hi, you", `"geo,time"`, "geo,time", ",", "\t")
	utf16 := func(order unicode.Endianness, text string) string {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		must(t, err)
		return encoded
	}
	list := "[\n" + swap(strings.TrimSpace(cleanJSONL), "}\n", "},\n") + "\n]"
	cells := sheet{"Labels", [][]any{
		{"Review"}, {},
		{nil, "id", "input", "output", "correct", "score", "topics"},
		{nil, "9007199254740993", "Hi, you", "Say \"hi\"\ntwice", true, 4.5, "geo, time"},
		{nil, 2, "你好", "Café", false, 1.25, "geo"}, {},
		{nil, 3, "Later", "Soon", true, 3, "time"},
		{nil, 4, "Last", "One"},
	}}
	for name, text := range map[string]string{
		"clean":              clean,
		"byte-order mark":    "\ufeff" + clean,
		"UTF-16 LE, tabs":    utf16(unicode.LittleEndian, swap(tabs, "\n", "\r\n")),
		"UTF-16 BE":          utf16(unicode.BigEndian, clean),
		"CRLF":               swap(clean, "\n", "\r\n"),
		"CR":                 swap(clean, "\n", "\r"),
		"no last newline":    strings.TrimSpace(clean),
		"semicolons":         swap(tabs, "\t", ";", "4.5", "4,5", "1.25", "1,25"),
		"sep line":           "sep=;\n" + swap(tabs, "\t", ";"),
		"title":              "[Draft] Review, week 3\nReviewer,Ana\n\n" + clean,
		"padded title":       "Review,,,,,\n,,,,,\n" + clean,
		"empty rows":         swap(clean, "\n2,", "\n\n,,,,,\n2,") + "\n\n",
		"empty columns":      "," + swap(clean, "\ntwice", "\ntwice", "\n", ",,\n,"),
		"header spelling":    swap(clean, "id,input,output,correct", " ID , Question,RESPONSE , Correct"),
		"space after comma":  swap(clean, `,"`, `, "`, ",true", ", true"),
		"TRUE and No":        swap(clean, "true", "TRUE", "false", " No "),
		"1.0 and 0":          swap(clean, "true", "1.0", "false", "0"),
		"ids as decimals":    swap(clean, "\n2,", "\n2.0,"),
		"bars":               swap(clean, `"geo,time"`, "time | geo"),
		"JSON list":          swap(clean, `"geo,time"`, `"[""geo"", ""time""]"`),
		"Python list":        swap(clean, `"geo,time"`, `"['geo', 'time']"`),
		"joined files":       swap(clean, "\n3,", "\n\ufeffid,input,output,correct,score,topics\n3,"),
		"totals and footer":  clean + "Total,,,2,8.75,\nExported on Monday\n",
		"JSON Lines":         cleanJSONL,
		"JSON list of rows":  list,
		"JSON page":          `{"meta":{"limit":50},"data":` + list + "}",
		"JSON under any key": `{"name":"week 3","cases":` + list + "}",
		"data frame": `{"id":{"0":9007199254740993,"1":2,"2":3,"3":4},"input":{"0":"Hi, you","1":"你好","2":"Later","3":"Last"},
			"output":{"0":"Say \"hi\"\ntwice","1":"Café","2":"Soon","3":"One"},"correct":{"0":true,"1":false,"2":true,"3":null},
			"score":{"0":4.5,"1":1.25,"2":3.0,"3":null},"topics":{"0":["geo","time"],"1":["geo"],"2":["time"],"3":null}}`,
		"JSON in UTF-16":    utf16(unicode.LittleEndian, list),
		"nested JSON":       swap(cleanJSONL, `"input"`, `"data":{"question"`, `,"correct"`, `},"review":{"correct"`, "}\n", "}}\n"),
		"workbook":          workbook(t, cells),
		"workbook and note": workbook(t, sheet{"Read me", [][]any{{"How to label"}, {"Be kind"}}}, cells),
	} {
		t.Run(name, func(t *testing.T) {
			data := readText(t, Options{Labels: []string{"correct", "score", "topics"}}, text)
			equal(t, labels(data), "correct:boolean score:numeric topics:multi_select")
			equal(t, contents(data), "Hi, you > Say \"hi\"\ntwice; 你好 > Café; Later > Soon; Last > One")
			equal(t, data.Rows[0].ID+" "+data.Rows[1].ID, "9007199254740993 2")
			equal(t, ratings(data, "correct"), "true; false; true; -")
			equal(t, ratings(data, "score"), "4.5; 1.25; 3; -")
			equal(t, ratings(data, "topics"), "geo + time; geo; time; -")
			if found := readText(t, Options{}, text); len(found.Labels) != 3 {
				t.Errorf("found labels %s", labels(found))
			}
		})
	}
}

func TestStrayQuotesStayText(t *testing.T) {
	data := readText(t, Options{}, "input\toutput\tok\n\"Hi\" she said\t\"never closed\tyes\nnail\t5 inch\"\tno\n\"a\tb\"\tyes\n")
	equal(t, contents(data), `"Hi" she said > "never closed; nail > 5 inch"; "a > b"`)
	equal(t, ratings(data, "ok"), "true; false; true")
	equal(t, contents(readText(t, Options{}, "input,output\na 5\" nail,ok\n")), `a 5" nail > ok`)
}

func TestChats(t *testing.T) {
	data := readText(t, Options{}, `{"messages":[{"role":"system","content":"Be brief"},{"role":"user","content":[{"type":"text","text":"Hi"}]},{"role":"assistant","content":"Hello"}]}`)
	equal(t, contents(data), "system: Be brief\nuser: Hi > Hello")
	data = readText(t, Options{}, `input,output
"[{'role': 'user', 'content': 'It\'s None\nnow', 'name': None}]","{ ""a"": 1 }"`)
	equal(t, contents(data), "user: It's None\nnow > { \"a\": 1 }")
	data = readText(t, Options{}, `{"input":{"city": "Z\u00fcrich", "n": 12345678901234567890},"output":{"role":"assistant","content":"Sunny"}}`)
	equal(t, contents(data), `{"city":"Zürich","n":12345678901234567890} > Sunny`)
}

func TestStdinCanBeReadAgain(t *testing.T) {
	opts := Options{Stdin: bytes.NewReader([]byte(clean))}
	for range 2 {
		equal(t, ratings(read(t, opts, "-"), "correct"), "true; false; true; -")
	}
	equal(t, read(t, Options{Stdin: strings.NewReader(cleanJSONL)}, "-").Name, "standard input")
}

func TestTwoLikelySheetsAreAskedAbout(t *testing.T) {
	path := write(t, "book.xlsx", workbook(t,
		sheet{"May", [][]any{{"input", "ok"}, {"a", true}}}, sheet{"June", [][]any{{"input", "ok"}, {"b", false}}}))
	_, err := Read([]string{path}, Options{})
	refused(t, err, problem.Usage, "--sheet", "May", "June")
	_, err = Read([]string{path}, Options{Sheet: "July"})
	refused(t, err, problem.Usage, `no sheet "July"`)
	equal(t, ratings(read(t, Options{Sheet: "june"}, path), "ok"), "false")
}

func TestWorkbookCellsAsStored(t *testing.T) {
	book := workbook(t, sheet{"Labels", [][]any{{"ok"}}})
	row := func(id, input, score string) string {
		return `<row><c><v>` + id + `</v></c><c t="inlineStr"><is><t>` + input + `</t></is></c><c><v>` + score + `</v></c></row>`
	}
	header := `<row><c t="str"><v>id</v></c><c t="str"><v>input</v></c><c t="str"><v>score</v></c></row>`
	data := readText(t, Options{}, string(withSheetData(t, book,
		[]byte(header+row("9007199254740993", "3.1415926535897932384", "0.56999999999999995")+row("1.2345E+17", "1.10", "2")))))
	equal(t, data.Rows[0].ID+" "+data.Rows[1].ID, "9007199254740993 123450000000000000")
	equal(t, contents(data)+ratings(data, "score"), "3.1415926535897932384 > ; 1.10 > 0.57; 2")

	broken := withSheetData(t, book, []byte(header+row("1", "a", "1")+row("2", "R&D", "2")+row("3", "c", "3")))
	_, err := Read([]string{write(t, "book.xlsx", string(broken))}, Options{})
	refused(t, err, problem.Failed, "book.xlsx is not a readable")
}

func TestDamagedFilesNameThePlaceAndTheCause(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"Windows-1252":     {"input,ok\na,yes\ncaf\xe9,no\n", "line 3: the text's encoding is not UTF-8"},
		"bad after a BOM":  {"\ufeff{\"input\":\"a\"}\n{\"input\":\"\xe9\"}", "line 2: the text's encoding"},
		"bare UTF-16":      {"i\x00d\x00", "line 1: a NUL byte"},
		"empty":            {" \n", "is empty"},
		"header only":      {"input,ok\n", "has no rows"},
		"extra cell":       {"input,ok\na,yes\nb,c,no\n", "line 3: 3 cells, but the header on line 1 has 2"},
		"open quote":       {"input,ok\na,yes\n\"b,no\nc,yes\n", "line 3: cell 1 opens with a double quote"},
		"two of a name":    {"input,ok,OK\na,yes,no\n", `line 2: two columns are named "OK"`},
		"two of a key":     {`{"input":"a","ok":true,"ok":false}`, `field "ok" is given twice`},
		"broken JSON":      {"{\"input\":\"a\"}\n\n{\"input\":NaN}\n", "line 3: not valid JSON"},
		"cut JSON":         {"[{\"input\":\"a\"},\n{\"inp", "line 2: the JSON ends"},
		"list never ended": {`[{"input":"a"}`, "the JSON ends"},
		"not objects":      {`["a","b"]`, "a row must be a JSON object"},
		"old workbook":     {"\xd0\xcf\x11\xe0....", "old .xls"},
		"broken workbook":  {"PK\x03\x04....", "not a readable .xlsx"},
		"cut spans":        {"input,spans\na,\"[{\"\"name\"\n", `line 2: "spans" is not a JSON list`},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Read([]string{write(t, "labels.txt", c.text)}, Options{})
			refused(t, err, problem.Failed, "labels.txt", c.want)
		})
	}
}
