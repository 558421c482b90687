package scenarios_test

import (
	"fmt"
	"log"

	"github.com/kperf/kperf/scenarios"
	"github.com/kperf/kperf/sweep"
)

func ExampleRead() {
	data, err := scenarios.Read("quickstart")
	if err != nil {
		log.Fatal(err)
	}
	scenario, err := sweep.Parse("quickstart.yaml", data)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(scenario.Experiments[0].Vary)
	// Output: [{replication-factor [1 3]} {acks [1 all]}]
}
