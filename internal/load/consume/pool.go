package consume

import (
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
)

// recordPool is a kgo.PoolRecords. It spares the client engine an allocation for each batch, and the garbage
// collection that would follow.
type recordPool struct{ slices sync.Pool }

func (p *recordPool) GetRecords(int) []kgo.Record {
	if records, ok := p.slices.Get().(*[]kgo.Record); ok {
		return *records // franz-go grows a slice that is too short.
	}
	return nil
}

func (p *recordPool) PutRecords(records []kgo.Record) { p.slices.Put(&records) }
