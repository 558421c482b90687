package client

import (
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
)

// lastProduceByName is the last version of Produce that gives topics by name.
const lastProduceByName = 12

// ProduceByName holds Produce to the last version that names its topics. Some services offer later versions, which need
// a topic's id, and yet give out no ids.
func ProduceByName() kgo.Opt {
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.Produce.Int16(), lastProduceByName)
	return kgo.MaxVersions(versions)
}
