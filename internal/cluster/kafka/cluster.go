// Package kafka runs real Apache Kafka brokers, in KRaft mode, on loopback.
package kafka

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kperf/kperf/internal/cluster/link"
)

// IDPrefix starts the id of every cluster made here, which marks it even when it is reached by address.
const IDPrefix = "kperfLocal"

const startTimeout = 3 * time.Minute

// Config describes a cluster.
type Config struct {
	Home          string // its libs/ holds the jars
	Brokers       int
	Port          int    // of the first broker, the others following it; 0 for any free ports
	Dir           string // holds configuration, data and logs
	BrokerConfigs map[string]string
	ConfigsOf     func(broker int) map[string]string // laid over BrokerConfigs; nil for none
	Racks         []string                           // of each broker; empty for no zones
	Links         *link.Network                      // to put the brokers behind, with Port as the first relay's; nil for none
	Drilled       bool                               // any broker may go, so the controller has a process of its own
}

// loneControllerID is the node id of a controller that is no broker.
const loneControllerID = 0

// Cluster is a running cluster. Unless it is drilled, broker 1 is also its controller. No link stands before the controller.
type Cluster struct {
	brokers    []*node
	nodes      []*node // the brokers, and a lone controller
	controller *node
	quorum     string // the controller's address
}

// ProcessIDs returns those of the brokers' JVMs.
func (c *Cluster) ProcessIDs() (ids []int) {
	for _, b := range c.brokers {
		ids = append(ids, b.latest().Pid)
	}
	return ids
}

// Java returns the java executable, after checking that home holds Kafka, and that Kafka can run here.
func Java(home string) (string, error) { return javaOn(runtime.GOOS, home) }

func javaOn(system, home string) (string, error) {
	if system == "windows" {
		return "", errors.New("--cluster kafka does not work on Windows, where deleting a topic or a segment shuts a broker down " +
			"(KAFKA-1194); run kperf in WSL, or use --bootstrap-server")
	}
	if home == "" {
		return "", errors.New("--cluster kafka needs Apache Kafka: unpack a download from kafka.apache.org, and name its folder " +
			"with --kafka-home or KAFKA_HOME")
	}
	if _, err := os.Stat(filepath.Join(home, "libs")); err != nil {
		return "", fmt.Errorf("%s has no libs folder; name the folder of an unpacked download from kafka.apache.org", home)
	}

	if java, err := exec.LookPath(filepath.Join(os.Getenv("JAVA_HOME"), "bin", "java")); err == nil {
		return java, nil
	}

	java, err := exec.LookPath("java")
	if err != nil {
		return "", errors.New("--cluster kafka needs Java: install version 17 or later, and put it on PATH or in JAVA_HOME")
	}
	return java, nil
}

// Start formats and starts the brokers, and returns once all of them serve.
func Start(ctx context.Context, config Config) (*Cluster, error) {
	java, err := Java(config.Home)
	if err != nil {
		return nil, err
	}

	c, err := layOut(ctx, config)
	if err != nil {
		return nil, err
	}

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	id := (IDPrefix + config.Links.Mark() + rand.Text())[:21] + "A" // 16 bytes in base64

	starting, ctx := errgroup.WithContext(ctx)
	for _, n := range c.nodes {
		n.java = []string{java, "-cp", filepath.Join(config.Home, "libs", "*"), "-XX:-UsePerfData", "-Djava.io.tmpdir=" + n.dir,
			"-Dorg.apache.logging.log4j.level=INFO"}
		n.flags = config.javaFlags(n)

		starting.Go(func() error {
			if err := c.startNode(ctx, n, config, id); err != nil {
				return n.didNotStart(err)
			}
			return nil
		})
	}

	if err := starting.Wait(); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) startNode(ctx context.Context, n *node, config Config, clusterID string) error {
	if err := n.format(ctx, clusterID, c.serverProperties(config, n)); err != nil {
		return err
	}
	if err := n.launch(ctx); err != nil {
		return err
	}

	// A lone controller serves if a broker does.
	if n.id == loneControllerID {
		return n.awaitServing(ctx, c.brokers[0], config.Brokers)
	}
	return n.awaitServing(ctx, n, config.Brokers)
}

// Addresses returns each broker's host:port.
func (c *Cluster) Addresses() (addresses []string) {
	for _, b := range c.brokers {
		addresses = append(addresses, b.advertised)
	}
	return addresses
}

// Close kills the JVMs, paused or not: their data is about to be deleted, so a clean shutdown would only cost time.
func (c *Cluster) Close() {
	for _, n := range c.nodes {
		n.retire()
	}
}
