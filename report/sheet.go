package report

import (
	"encoding/csv"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/kperf/kperf/internal/units"
)

// sheet is a CSV file whose columns appear as rows first use them.
type sheet struct {
	headers []string
	columns map[string]int
	rows    [][]string

	rowsHaveProvenance bool
}

func (s *sheet) newRow() { s.rows = append(s.rows, nil) }

func (s *sheet) put(header, value string) {
	if s.columns == nil {
		s.columns = map[string]int{}
	}

	column, known := s.columns[header]
	if !known {
		column = len(s.headers)
		s.columns[header] = column
		s.headers = append(s.headers, inert(header))
	}

	row := &s.rows[len(s.rows)-1]
	*row = append(*row, make([]string, max(0, column+1-len(*row)))...)
	(*row)[column] = value
}

func (s *sheet) flag(header string, value bool) { s.put(header, strconv.FormatBool(value)) }

func (s *sheet) text(header, value string) { s.put(header, inert(value)) }

func (s *sheet) number(header string, value float64) { s.put(header, units.Plain(value)) }

// finite leaves the cell empty for infinity.
func (s *sheet) finite(header string, value float64) {
	if math.IsInf(value, 0) {
		s.put(header, "")
		return
	}
	s.number(header, value)
}

func (s *sheet) count(header string, value int64) { s.put(header, strconv.FormatInt(value, 10)) }

// inert keeps a spreadsheet from running text as a formula.
func inert(text string) string {
	if trimmed := strings.TrimLeft(text, " \t\r\n"); trimmed != "" && strings.ContainsRune("=+-@", rune(trimmed[0])) {
		return "'" + text
	}
	return text
}

func (s *sheet) write(w io.Writer) error {
	rows := [][]string{s.headers}
	for _, row := range s.rows {
		rows = append(rows, append(row, make([]string, len(s.headers)-len(row))...))
	}
	return csv.NewWriter(w).WriteAll(rows)
}
