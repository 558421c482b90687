package kafkatest

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Binary is the path of a kperf executable.
type Binary string

// Build compiles kperf into a folder.
func Build(dir string) (Binary, error) {
	path := filepath.Join(dir, "kperf")
	out, err := exec.CommandContext(context.Background(), "go", "build", "-o", path, "github.com/kperf/kperf/cmd/kperf").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return Binary(path), nil
}

// Process is a program that a test started. It is killed when the test ends.
type Process struct {
	*exec.Cmd
	Out, Err bytes.Buffer

	t testing.TB
}

// Command prepares a program in a folder of its own.
func Command(t testing.TB, program string, arguments ...string) *Process {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	t.Cleanup(cancel)
	p := &Process{Cmd: exec.CommandContext(ctx, program, arguments...), t: t}
	p.Dir = t.TempDir()
	p.Stdout = &p.Out
	p.Stderr = &p.Err
	return p
}

// Expect runs the program, or waits for it, and ends the test unless it exits with the code. It returns its output.
func (p *Process) Expect(code int) string {
	p.t.Helper()
	if p.Process == nil {
		Must(p.t, p.Start())
	}
	if err := p.Wait(); p.ProcessState.ExitCode() != code {
		p.t.Fatalf("%s: %v, want exit code %d\n%s\n%s", p, err, code, &p.Out, &p.Err)
	}
	return p.Out.String()
}

// Command prepares kperf with arguments that are separated by spaces, and then others that may hold some.
func (b Binary) Command(t testing.TB, line string, more ...string) *Process {
	return Command(t, string(b), append(strings.Fields(line), more...)...)
}

// Decode reads what a command printed as JSON.
func Decode[T any](t testing.TB, text string) *T {
	t.Helper()
	value := new(T)
	if err := json.Unmarshal([]byte(text), value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

// Broker runs `kperf broker` until the test ends, and returns its address.
func (b Binary) Broker(t testing.TB, flags string) (address string, process *Process) {
	t.Helper()
	process = b.Command(t, "broker "+flags)
	process.Stdout = nil
	out, err := process.StdoutPipe()
	Must(t, err)
	Must(t, process.Start())
	t.Cleanup(func() {
		_ = process.Process.Signal(os.Interrupt) // The test may have ended it.
		_ = process.Wait()
	})

	address, err = bufio.NewReader(out).ReadString('\n')
	Must(t, err)
	return strings.TrimSpace(address), process
}

// FreePorts returns loopback ports that nothing listens on.
func FreePorts(t testing.TB, count int) (ports []int) {
	t.Helper()
	for range count {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		Must(t, err)
		defer listener.Close()
		address, _ := listener.Addr().(*net.TCPAddr)
		ports = append(ports, address.Port)
	}
	return ports
}

// WriteFile makes a file for one test, and returns its path.
func WriteFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Settings reads "name=value name=value".
func Settings(pairs string) map[string]string {
	settings := map[string]string{}
	for _, pair := range strings.Fields(pairs) {
		name, value, _ := strings.Cut(pair, "=")
		if strings.Contains(name, ".") && !strings.Contains(name, "-config.") {
			name = "command-property." + name
		}
		settings[name] = value
	}
	return settings
}
