package perf

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/kperf/kperf/internal/kafka/client"
	"github.com/kperf/kperf/internal/kafka/topics"
	"github.com/kperf/kperf/internal/problem"
	"github.com/kperf/kperf/internal/wait"
)

// groupNames returns the run's consumer groups, and whether they have members that are not kperf's.
func (s *session) groupNames(ctx context.Context) (names []string, shared bool, err error) {
	c, base := s.config, cmp.Or(s.config.Group, s.name)
	if c.Workers > 1 {
		base = fmt.Sprintf("%s-w%d", base, c.Worker)
	}
	if names = topics.Numbered(base, c.Groups); topics.TemporaryGroup(base) {
		s.temporaryGroups = names
		return names, false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, setupTimeout)
	defer cancel()
	groups, err := kadm.NewClient(s.admin).DescribeGroups(ctx, names...)
	for err != nil && !client.Denied(err) && wait.For(ctx, 200*time.Millisecond) { // a new cluster has no coordinator yet
		groups, err = kadm.NewClient(s.admin).DescribeGroups(ctx, names...)
	}
	if err != nil {
		return nil, false, fmt.Errorf("cannot look at group %s: %w", base, err)
	}
	// A group of the server-side protocol is "not found" above. A broker that lacks that protocol has no such group.
	newer, _ := kadm.NewClient(s.admin).DescribeConsumerGroups(ctx, names...)
	for _, name := range names {
		var clients []string
		for _, member := range groups[name].Members {
			clients = append(clients, member.ClientID)
		}
		for _, member := range newer[name].Members {
			clients = append(clients, member.ClientID)
		}
		foreign := slices.IndexFunc(clients, func(id string) bool { return id != "kperf" && id != "perf-consumer-client" })
		if shared = shared || len(clients) > 0; foreign >= 0 && !c.Force {
			return nil, false, problem.New(c.Where("group"), "group %s has a member that is not kperf's (%q), and joining would take "+
				"its partitions and move its offsets; use another group, or --force", name, clients[foreign])
		}
	}
	return names, shared, nil
}
