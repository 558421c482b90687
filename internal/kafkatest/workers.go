package kafkatest

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
)

// Workers starts one command as so many workers, which print JSON. A worker's own flags are found by its index.
func (b Binary) Workers(t testing.TB, count int, line string, own map[int][]string) (workers []*Process) {
	t.Helper()
	for index := range count {
		worker := b.Command(t, fmt.Sprintf("%s --format json --workers %d --worker %d", line, count, index), own[index]...)
		Must(t, worker.Start())
		workers = append(workers, worker)
	}
	return workers
}

// Held returns the names of the topics and groups that a cluster has.
func Held(t testing.TB, address string) []string {
	t.Helper()
	admin := kadm.NewClient(Client(t, address))

	topics, err := admin.ListTopics(t.Context())
	Must(t, err)
	groups, err := admin.ListGroups(t.Context())
	Must(t, err)
	return append(topics.Names(), groups.Groups()...)
}
