package units

import (
	"math"
	"testing"
	"time"
)

// checkReads checks that each text is read as its value.
func checkReads[T comparable](t *testing.T, read func(string) (T, error), tests map[string]T) {
	t.Helper()
	for text, want := range tests {
		got, err := read(text)
		if err != nil {
			t.Errorf("%q: got error %q, want %v", text, err, want)
		} else if got != want {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}

func TestSpellingsOfOneCountAgree(t *testing.T) {
	for _, text := range []string{"1000000", "1_000_000", "1e6", "1M", "1000k", " 1000000.0 ", "+1E+06"} {
		checkReads(t, Count, map[string]int64{text: 1e6})
	}
}

func TestSizes(t *testing.T) {
	checkReads(t, Bytes, map[string]int64{
		"16KiB":  16384,
		"16 KB":  16000,
		"16kb":   16000,
		"1.5MiB": 1572864,
		"2GB":    2e9,
		"100 B":  100,
	})
}

func TestRates(t *testing.T) {
	checkReads(t, ParseRate, map[string]Rate{
		"100k":     {PerSecond: 1e5},
		"0.5":      {PerSecond: 0.5},
		"50MB/s":   {PerSecond: 5e7, InBytes: true},
		"8 Gbit/s": {PerSecond: 1e9, InBytes: true},
		"1MiB/s":   {PerSecond: MiB, InBytes: true},
	})
}

func TestDurations(t *testing.T) {
	read := func(text string) (time.Duration, error) { return Duration(text, time.Millisecond) }
	checkReads(t, read, map[string]time.Duration{
		"5":      5 * time.Millisecond,
		"1m30s":  90 * time.Second,
		"3 days": 72 * time.Hour,
	})
}

func TestAmbiguousOrAbsurdValuesAreRefused(t *testing.T) {
	for _, text := range []string{"", "NaN", "Inf", "1e999", "1,000", "1.5", "0x10", "1e30", "ten"} {
		if got, err := Count(text); err == nil {
			t.Errorf("Count(%q): got %d, want an error", text, got)
		}
	}

	for _, text := range []string{"10Gbps", "50Mb/s", "50 apples"} {
		if got, err := ParseRate(text); err == nil {
			t.Errorf("ParseRate(%q): got %v, want an error", text, got)
		}
	}

	if got, err := Duration("30", 0); err == nil {
		t.Errorf("a time with no unit: got %v, want an error", got)
	}
}

func TestFigures(t *testing.T) {
	tests := map[float64]string{
		0:          "0",
		0.01234:    "0.0123",
		9.999:      "10.0",
		18.24:      "18.2",
		99.96:      "100",
		1234567.8:  "1,234,568",
		-1234.5:    "-1,234",
		math.NaN(): "NaN",
	}

	for value, want := range tests {
		if got := Figure(value); got != want {
			t.Errorf("Figure(%v): got %q, want %q", value, got, want)
		}
	}
}

func FuzzPrintedValuesReadBack(f *testing.F) {
	for _, seed := range []string{"50MB/s", "1e6", "3d", "1m30s", "0.5"} {
		f.Add(seed)
	}

	f.Fuzz(func(t *testing.T, text string) {
		if rate, err := ParseRate(text); err == nil && math.Abs(rate.PerSecond) < 1e300 {
			again, err := ParseRate(rate.String())
			if err != nil || math.Abs(again.PerSecond-rate.PerSecond) > math.Abs(rate.PerSecond)*1e-12+1e-300 {
				t.Fatalf("%q printed as %q: got %v (error %v), want %v",
					text, rate, again.PerSecond, err, rate.PerSecond)
			}
		}

		if d, err := Duration(text, 0); err == nil && d.Abs() < 100*Day {
			again, err := Duration(DurationText(d), 0)
			if again != d || err != nil {
				t.Fatalf("%q printed as %q: got %v (error %v), want %v", text, DurationText(d), again, err, d)
			}
		}
	})
}
