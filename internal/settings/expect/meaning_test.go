package expect

import (
	"strings"
	"testing"
)

func TestEveryFigureHasAMeaningOfItsOwn(t *testing.T) {
	figureOf := map[string]string{}
	for name, e := range metrics {
		meaning := e.Meaning()
		if meaning == "" || strings.Trim(meaning, ", ") != meaning || figureOf[meaning] != "" {
			t.Errorf("%s: got the meaning %q (like %q), want a whole one that no other figure has", name, meaning, figureOf[meaning])
		}
		figureOf[meaning] = name
	}
}
