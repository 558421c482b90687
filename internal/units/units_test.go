package units

import (
	"math"
	"testing"
	"time"
)

func TestSpellingsOfOneValueAgree(t *testing.T) {
	for _, text := range []string{"1000000", "1_000_000", "1e6", "1M", "1000k", " 1000000.0 ", "+1E+06"} {
		if got, err := Count(text); got != 1e6 || err != nil {
			t.Errorf("Count(%q) = %d, %v", text, got, err)
		}
	}
	for text, want := range map[string]int64{"16KiB": 16384, "16 KB": 16000, "16kb": 16000, "1.5MiB": 1572864, "2GB": 2e9, "100 B": 100} {
		if got, err := Bytes(text); got != want || err != nil {
			t.Errorf("Bytes(%q) = %d, %v", text, got, err)
		}
	}
	for text, want := range map[string]Rate{"100k": {1e5, false}, "0.5": {0.5, false}, "50MB/s": {5e7, true}, "8 Gbit/s": {1e9, true},
		"1MiB/s": {MiB, true}} {
		if got, err := ParseRate(text); got != want || err != nil {
			t.Errorf("ParseRate(%q) = %v, %v", text, got, err)
		}
	}
	for text, want := range map[string]time.Duration{"5": 5 * time.Millisecond, "1m30s": 90 * time.Second, "3 days": 72 * time.Hour} {
		if got, err := Duration(text, time.Millisecond); got != want || err != nil {
			t.Errorf("Duration(%q) = %v, %v", text, got, err)
		}
	}
}

func TestAmbiguousOrAbsurdValuesAreRefused(t *testing.T) {
	for _, text := range []string{"", "NaN", "Inf", "1e999", "1,000", "1.5", "0x10", "1e30", "ten"} {
		if got, err := Count(text); err == nil {
			t.Errorf("Count(%q) = %d", text, got)
		}
	}
	for _, text := range []string{"10Gbps", "50Mb/s", "50 apples"} {
		if got, err := ParseRate(text); err == nil {
			t.Errorf("ParseRate(%q) = %v", text, got)
		}
	}
	if got, err := Duration("30", 0); err == nil {
		t.Errorf("a time with no unit read as %v", got)
	}
}

func TestFigures(t *testing.T) {
	for value, want := range map[float64]string{0: "0", 0.01234: "0.0123", 9.999: "10.0", 18.24: "18.2", 99.96: "100",
		1234567.8: "1,234,568"} {
		if got := Figure(value); got != want {
			t.Errorf("Figure(%v) = %q, want %q", value, got, want)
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
				t.Fatalf("%q printed as %q, which reads as %v, %v", text, rate, again, err)
			}
		}
		if d, err := Duration(text, 0); err == nil && d.Abs() < 100*Day {
			if again, err := Duration(DurationText(d), 0); again != d || err != nil {
				t.Fatalf("%q printed as %q, which reads as %v, %v", text, DurationText(d), again, err)
			}
		}
	})
}
