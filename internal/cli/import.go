package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/kperf/kperf/internal/files"
	"github.com/kperf/kperf/internal/omb"
	"github.com/kperf/kperf/internal/problem"
)

func (a *app) importWorkload() *cobra.Command {
	command := &cobra.Command{
		Use:   "import WORKLOAD.yaml",
		Short: "Print an OpenMessaging Benchmark workload as a scenario",
		Example: `kperf import workloads/simple-workload.yaml --driver driver-kafka/kafka-throughput.yaml > simple.yaml
kperf run simple.yaml --bootstrap-server localhost:9092`,
		Long: "The scenario's comments say what differs or was left out. The driver's address and secrets are never among its " +
			"settings. This command connects to nothing.",
		Args: between(1, 1),
		RunE: a.printImported,
	}

	command.Flags().String("driver", "", "OpenMessaging's Kafka driver `FILE`, with the client and topic settings")
	return command
}

func (a *app) printImported(command *cobra.Command, arguments []string) error {
	var problems problem.List
	read := func(where, path string) *omb.File {
		data, err := files.Read(path, files.MaxConfigBytes)
		problems.Merge(where, err)
		return &omb.File{Path: path, Data: data}
	}

	workload := read("", arguments[0])
	var driver *omb.File
	if path, ok := changed(command, "driver"); ok {
		driver = read("--driver", path)
	}
	if len(problems) > 0 {
		return problems
	}

	scenario, err := omb.Import(*workload, driver)
	if err != nil {
		return err
	}

	_, err = io.WriteString(a.Out, scenario)
	return err
}
