package kafka

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"
)

// pidFile, in a broker's folder, lets another process find its JVM.
const pidFile = "pid"

// Compilers are the JIT compiler threads of a cluster's JVMs. While they are busy, the brokers run slow code.
type Compilers []procfs.Proc

// FindCompilers looks at the cluster in dir. It finds none where there is no /proc.
func FindCompilers(dir string) (found Compilers) {
	brokers, _ := os.ReadDir(dir) // Here and below, what cannot be read has no compilers.
	for _, b := range brokers {
		text, _ := os.ReadFile(filepath.Join(dir, b.Name(), pidFile))
		pid, _ := strconv.Atoi(string(text))
		threads, _ := procfs.AllThreads(pid)
		for _, thread := range threads {
			if name, _ := thread.Comm(); strings.Contains(name, "Compiler") {
				found = append(found, thread)
			}
		}
	}
	return found
}

// CPU returns what they have used so far.
func (c Compilers) CPU() (sum time.Duration) {
	for _, thread := range c {
		if stat, err := thread.Stat(); err == nil {
			sum += time.Duration(stat.CPUTime() * float64(time.Second))
		}
	}
	return sum
}
