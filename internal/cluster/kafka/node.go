package kafka

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/host"
	"github.com/kperf/kperf/internal/wait"
)

// The files in a node's folder.
const (
	propertiesFile = "server.properties"
	logFile        = "log"
	pidFile        = "pid" // lets another process find the JVM
)

// node is a broker or the controller. It keeps its folder, its ports and its command from one JVM to the next.
type node struct {
	id         int
	address    string // where it listens
	advertised string // its relay's address, or its own
	dir        string
	java       []string // the executable, and the arguments that every program of the node gets
	flags      []string // of its server's JVM

	mu      sync.Mutex
	jvm     *jvm // the latest, or nil before the first
	retired bool // the cluster is closed, so no JVM may start
}

// jvm is one life of a node.
type jvm struct {
	*os.Process
	exited chan struct{}
}

func (j *jvm) alive() bool {
	if j == nil {
		return false
	}

	select {
	case <-j.exited:
		return false
	default:
		return true
	}
}

// kill also ends a JVM that is paused.
func (j *jvm) kill() {
	if j != nil {
		_ = j.Kill() // It may have exited already.
		<-j.exited
	}
}

func (n *node) latest() *jvm {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.jvm
}

// format writes the node's settings and prepares its data folder.
func (n *node) format(ctx context.Context, clusterID, properties string) error {
	file := filepath.Join(n.dir, propertiesFile)
	if err := errors.Join(os.MkdirAll(n.dir, 0o700), os.WriteFile(file, []byte(properties), 0o600)); err != nil {
		return err
	}

	tool, log, err := n.command(ctx, "-XX:TieredStopAtLevel=1", "kafka.tools.StorageTool", "format", "-t", clusterID, "-c", file)
	if err != nil {
		return err
	}
	defer log.Close()
	return tool.Run()
}

// command prepares a Java program that adds to the node's log. The caller closes the log.
func (n *node) command(ctx context.Context, args ...string) (*exec.Cmd, *os.File, error) {
	log, err := os.OpenFile(filepath.Join(n.dir, logFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, nil, err
	}

	command := exec.CommandContext(ctx, n.java[0], slices.Concat(n.java[1:], args)...)
	command.Stdout, command.Stderr = log, log
	host.Tether(command)
	return command, log, nil
}

// launch starts a JVM, unless one is running. The JVM outlives ctx.
func (n *node) launch(ctx context.Context) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.retired {
		return errors.New("the cluster is closed")
	}
	if n.jvm.alive() {
		return nil
	}

	args := slices.Concat(n.flags, []string{"kafka.Kafka", filepath.Join(n.dir, propertiesFile)})
	server, log, err := n.command(context.WithoutCancel(ctx), args...)
	if err != nil {
		return err
	}
	defer log.Close()

	started := make(chan error)
	exited := make(chan struct{})
	go func() {
		// The tether is to the thread that starts the JVM, so that thread must last as long as the JVM does.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()

		started <- server.Start()
		_ = server.Wait() // The log says why it ended.
		close(exited)
	}()
	if err := <-started; err != nil {
		return err
	}

	n.jvm = &jvm{Process: server.Process, exited: exited}
	return os.WriteFile(filepath.Join(n.dir, pidFile), []byte(strconv.Itoa(n.jvm.Pid)), 0o600)
}

// retire kills the node for good.
func (n *node) retire() {
	n.mu.Lock()
	defer n.mu.Unlock()

	n.retired = true
	n.jvm.kill()
}

// awaitServing returns once a broker answers, and counts itself among at least so many live ones. It fails if this node exits.
func (n *node) awaitServing(ctx context.Context, broker *node, brokers int) error {
	cl, err := kgo.NewClient(kgo.SeedBrokers(broker.address), kgo.DisableClientMetrics())
	if err != nil {
		return err
	}
	defer cl.Close()

	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{}
	itself := func(b kmsg.MetadataResponseBroker) bool { return int(b.NodeID) == broker.id }

	for wait.For(ctx, 100*time.Millisecond) {
		if !n.latest().alive() {
			return errors.New("it exited")
		}

		attempt, cancel := context.WithTimeout(ctx, 2*time.Second)
		response, err := request.RequestWith(attempt, cl.SeedBrokers()[0])
		cancel()
		if err == nil && len(response.Brokers) >= brokers && slices.ContainsFunc(response.Brokers, itself) {
			return nil
		}
	}
	return ctx.Err()
}

// didNotStart adds the end of the node's log to an error, without the frames of stack traces.
func (n *node) didNotStart(err error) error {
	log, _ := os.ReadFile(filepath.Join(n.dir, logFile)) // A missing log has an empty tail.
	var lines []string
	for line := range strings.Lines(string(log)) {
		if !strings.HasPrefix(line, "\t") {
			lines = append(lines, "  | "+strings.TrimSpace(line[:min(len(line), 400)]))
		}
	}

	name := fmt.Sprint("broker ", n.id)
	if n.id == loneControllerID {
		name = "controller"
	}
	return fmt.Errorf("the Kafka %s did not start: %w\n%s", name, err, strings.Join(lines[max(0, len(lines)-12):], "\n"))
}
