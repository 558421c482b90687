package kubernetes_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kubernetes"
)

func TestASecretTakesOnlyFilesThatItCanHold(t *testing.T) {
	write := func(name string, size int) string {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, make([]byte, size), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	orders := write("orders.jsonl", 1<<20-10)

	var job kubernetes.Job
	for _, step := range []struct{ path, want string }{
		{orders, "<nil>"},
		{orders, "<nil>"},
		{"absent.jsonl", "<nil>"},
		{write("orders.jsonl", 1), "also called orders.jsonl"},
		{write("clicks.jsonl", 11), "with clicks.jsonl it would have 1,048,577 bytes"},
		{write("clicks.jsonl", 10), "<nil>"},
	} {
		if got := fmt.Sprint(job.NeedFile(step.path)); !strings.Contains(got, step.want) {
			t.Errorf("%s: got %s, want %s", step.path, got, step.want)
		}
	}
}
