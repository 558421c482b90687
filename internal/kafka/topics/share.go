package topics

import (
	"context"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/kafka/refusal"
)

// SetShareIsolation gives a share group an isolation level, which for such a group is no setting of its clients.
// An empty level takes the setting away again.
func SetShareIsolation(ctx context.Context, cl *kgo.Client, group, level string) error {
	config := kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: "share.isolation.level", Op: kmsg.IncrementalAlterConfigOpDelete}
	if level != "" {
		config.Op = kmsg.IncrementalAlterConfigOpSet
		config.Value = &level
	}

	request := kmsg.NewPtrIncrementalAlterConfigsRequest()
	request.Resources = []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeGroupConfig,
		ResourceName: group,
		Configs:      []kmsg.IncrementalAlterConfigsRequestResourceConfig{config},
	}}

	response, err := request.RequestWith(ctx, cl)
	if err == nil && len(response.Resources) > 0 {
		err = kerr.ErrorForCode(response.Resources[0].ErrorCode)
	}
	return refusal.In(kmsg.IncrementalAlterConfigs, err)
}

// DeleteLeftoverGroups is DeleteGroups for the groups of a run that crashed. Kafka keeps a group's settings when it deletes
// the group, so this first takes back the one that a run may have given a share group.
func DeleteLeftoverGroups(ctx context.Context, cl *kgo.Client, names []string) error {
	if len(names) == 0 {
		return nil
	}

	listed, _ := kadm.NewClient(cl).ListGroups(ctx)
	for _, name := range names {
		if listed[name].ProtocolType == "share" {
			_ = SetShareIsolation(ctx, cl, name, "") // An account that may not do this could not have set it.
		}
	}
	return DeleteGroups(ctx, cl, names)
}
