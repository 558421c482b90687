package kafka

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/procfs"
)

// Compilers are the JIT compiler threads of the brokers' JVMs. While they are busy, the brokers run slow code.
type Compilers []*compiler

type compiler struct {
	thread procfs.Proc

	mu   sync.Mutex
	used time.Duration // when it was last seen
}

// FindCompilers looks at the brokers that run now in the cluster in dir. It finds none where there is no /proc.
func FindCompilers(dir string) (found Compilers) {
	nodes, _ := os.ReadDir(dir) // Here and below, what cannot be read has no compilers.
	for _, n := range nodes {
		if !strings.HasPrefix(n.Name(), brokerFolder) {
			continue
		}

		text, _ := os.ReadFile(filepath.Join(dir, n.Name(), pidFile))
		pid, _ := strconv.Atoi(string(text))
		threads, _ := procfs.AllThreads(pid)
		for _, thread := range threads {
			if name, _ := thread.Comm(); strings.Contains(name, "Compiler") {
				found = append(found, &compiler{thread: thread})
			}
		}
	}
	return found
}

// CPU returns what they have used so far. It does not fall when a broker goes, which would hide the others' work.
func (c Compilers) CPU() (sum time.Duration) {
	for _, one := range c {
		sum += one.cpu()
	}
	return sum
}

func (c *compiler) cpu() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()

	if stat, err := c.thread.Stat(); err == nil {
		c.used = time.Duration(stat.CPUTime() * float64(time.Second))
	}
	return c.used
}
