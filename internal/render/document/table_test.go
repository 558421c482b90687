package document

import (
	"strings"
	"testing"
)

func TestTextTables(t *testing.T) {
	wide := strings.Repeat("x", 60)
	tests := []struct {
		name  string
		table Table
		want  []string
	}{
		{
			name: "titles and cells stay as they were written",
			table: Table{
				Columns: []Column{{Title: "myTopic_name"}, {Title: "MB/s", Number: true}},
				Rows:    [][]string{{" a\x1b[2J", "1"}, {"b\nc", "22"}},
			},
			want: []string{
				"  myTopic_name  MB/s",
				"   a [2J           1",
				"  b c             22",
			},
		},
		{
			name: "wide characters take two columns and ambiguous ones take one",
			table: Table{
				Columns: []Column{{Title: "name"}, {Title: "n"}},
				Rows:    [][]string{{"注文", "1"}, {"±±±±", "2"}},
			},
			want: []string{
				"  name  n",
				"  注文  1",
				"  ±±±±  2",
			},
		},
		{
			name: "empty columns are left out",
			table: Table{
				Columns: []Column{{Title: "a"}, {Title: "b"}, {Title: "c"}, {Title: "d"}},
				Rows:    [][]string{{"1", "", "3"}},
			},
			want: []string{"  a  c", "  1  3"},
		},
		{
			name:  "a table with no values prints nothing",
			table: Table{Columns: []Column{{Title: "a"}}, Rows: [][]string{{""}}},
		},
		{
			name: "titles break and then the sparest column goes",
			table: Table{
				Columns: []Column{{Title: "a"}, {Title: "dropped", Spare: 2}, {Title: "batch-size", Spare: 1}},
				Rows:    [][]string{{wide, "1234567890", "1"}},
			},
			want: []string{
				"  " + strings.Repeat(" ", 60) + "  batch-",
				"  a" + strings.Repeat(" ", 59) + "  size",
				"  " + wide + "  1",
			},
		},
		{
			name:  "a column that is not spare is never cut",
			table: Table{Columns: []Column{{Title: "a"}}, Rows: [][]string{{wide + " " + wide}}},
			want:  []string{"  a", "  " + wide + " " + wide},
		},
	}

	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			got, err := test.table.filled().text()
			if err != nil {
				t.Fatal(err)
			}

			want := strings.Join(append(test.want, ""), "\n")
			if got != want {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}
		})
	}
}

func TestMarkdownTablesEscapeTheirText(t *testing.T) {
	table := Table{
		Columns: []Column{{Title: "my_topic"}, {Title: "n", Number: true}},
		Rows:    [][]string{{"a|<b>", "10"}},
	}

	var got strings.Builder
	if err := table.filled().markdown(&got); err != nil {
		t.Fatal(err)
	}

	want := `| my\_topic    |  n |
|:-------------|---:|
| a\|&lt;b&gt; | 10 |
`
	if got.String() != want {
		t.Errorf("got\n%s\nwant\n%s", &got, want)
	}
}
