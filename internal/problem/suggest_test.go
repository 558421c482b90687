package problem

import "testing"

func TestSuggest(t *testing.T) {
	known := []string{"acks", "batch-size", "p50", "p95"}
	tests := []struct{ word, want string }{
		{"ACK", `; did you mean "acks"?`},
		{"bacth-size", `; did you mean "batch-size"?`},
		{"batch", `; did you mean "batch-size"?`},
		{"p55", `; did you mean "p50"?`}, // The first of two that are as near wins.
		{"compression", ""},
	}

	for _, test := range tests {
		if got := Suggest(test.word, known); got != test.want {
			t.Errorf("Suggest(%q): got %q, want %q", test.word, got, test.want)
		}
	}
}
