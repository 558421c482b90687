package payload

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kperf/kperf/internal/load/recordfile"
	"github.com/kperf/kperf/internal/units"
)

// runBytes is how much of one partition's keyless records is replayed together. It is several batches' worth.
const runBytes = units.MiB / 2

// replay is the records of a records file. A source goes round them, so that each is sent as often as any other, and
// none comes again sooner than it must.
type replay struct {
	records []recordfile.Record
	order   []int32 // of the records
	keyed   int     // how many have a key

	// partitions is how many the records' topic had, if they were taken from each in proportion to its traffic. Else it is 0.
	partitions int
}

func readReplay(path string) (values, error) {
	file, err := recordfile.Read(path)
	if err != nil {
		return values{}, err
	}

	r := &replay{records: file.Records, order: interleave(file)}
	if file.Heading != nil {
		r.partitions = file.Heading.Partitions
	}
	for _, record := range r.records {
		if record.Key != nil {
			r.keyed++
		}
	}

	v := values{replay: r}
	if doubt := r.doubt(file); doubt != "" {
		v.Doubt = path + " " + doubt
	}
	return v, nil
}

// interleave returns an order in which the partitions advance side by side, each at its own pace, as they did when they
// were written. Records without a key stay together in runs: a producer fills one batch at a time with those, and
// strangers in a batch would compress worse than neighbours did.
func interleave(file *recordfile.File) []int32 {
	type progress struct {
		records  int
		runAt    float64
		runBytes int // is 0 between runs
	}

	logs := make([]progress, len(file.Logs))
	places := make([]float64, len(file.Records)) // from 0 to 1
	order := make([]int32, len(file.Records))
	for i, record := range file.Records {
		log := &logs[record.Log]
		if record.Key != nil || log.runBytes == 0 || log.runBytes >= runBytes {
			log.runAt = (float64(log.records) + Spread(record.Log+1)) / float64(file.Logs[record.Log].Records)
			log.runBytes = 0
		}
		if record.Key == nil {
			log.runBytes += max(1, len(record.Value))
		}

		log.records++
		places[i], order[i] = log.runAt, int32(i)
	}

	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(places[a], places[b]), cmp.Compare(a, b)) })
	return order
}

// Spread returns the nth of a sequence of fractions, of which any first few lie about evenly between 0 and 1.
func Spread(n int) float64 {
	_, fraction := math.Modf(float64(n) * math.Phi)
	return fraction
}

// start returns where a source begins. The sources of a run are far apart, however many there are.
func (r *replay) start(seed, sequence int64) int {
	return int(Spread(int(uint16(seed))+int(sequence)) * float64(len(r.order)))
}

// Neighbours returns a source of records that could share a batch, to find how well they compress. Real records that a
// partitioner puts together may be more alike than the rest. Made-up ones are not, so all of those will do.
func (p *Pool) Neighbours(place func(key []byte) int) *Source {
	if p.replay == nil {
		return p.Source(0)
	}

	records := p.replay.records
	first := place(records[p.replay.order[0]].Key)
	elsewhere := func(i int32) bool { return place(records[i].Key) != first }

	together := slices.DeleteFunc(slices.Clone(p.replay.order[1:]), elsewhere)
	narrowed := *p
	narrowed.replay = &replay{records: records, order: slices.Insert(together, 0, p.replay.order[0])}
	return narrowed.Source(0)
}

// Round returns how many records a source must draw to have the sizes and keys of a records file. It is 0 for other
// pools, of which any stretch is a fair sample.
func (p *Pool) Round() int {
	if p.replay == nil {
		return 0
	}
	return len(p.replay.order)
}

func (s *Source) nextReplayed() *recordfile.Record {
	replay := s.pool.replay
	record := &replay.records[replay.order[s.next]]
	s.next++
	if s.next == len(replay.order) {
		s.next = 0
	}
	return record
}

// drawReplayed is Draw from a records file.
func (s *Source) drawReplayed(r *Record) {
	record := s.nextReplayed()
	r.Key, r.Value = record.Key, record.Value
	if len(s.pool.Headers) == 0 {
		r.Headers = record.Headers
		return
	}

	r.Headers = append(r.Headers[:0], record.Headers...)
	r.Headers = append(r.Headers, s.pool.Headers...)
}

// measureReplay sets the sizes of the records, and adds their own headers to those that every record has.
func (p *Pool) measureReplay() {
	var bytes, headerBytes, largestHeaders int
	for _, record := range p.replay.records {
		size := len(record.Key) + len(record.Value)
		bytes += size
		p.Largest = max(p.Largest, size)

		plain, encoded := headerSizes(record.Headers)
		headerBytes += plain
		largestHeaders = max(largestHeaders, encoded)
	}

	p.MeanSize = units.Ratio(bytes, p.Entries())
	p.HeaderBytes += units.Ratio(headerBytes, p.Entries())
	p.LargestHeaders += largestHeaders
}

// headerSizes returns the bytes of the headers' keys and values, and those that they take in a batch.
func headerSizes(headers []kgo.RecordHeader) (plain, encoded int) {
	for _, header := range headers {
		plain += len(header.Key) + len(header.Value)
		encoded += kbin.VarintLen(int32(len(header.Key))) + kbin.VarintLen(int32(len(header.Value)))
	}
	return plain, plain + encoded
}

// doubt says how a file probably differs from the topic that it came from, or returns "".
func (r *replay) doubt(file *recordfile.File) string {
	const tolerated = 0.01

	if file.Heading != nil {
		return ""
	}

	mangled := 0
	for _, record := range file.Records {
		if isMangled(record.Key) || isMangled(record.Value) {
			mangled++
		}
	}
	if share := units.Ratio(mangled, len(file.Records)); share > tolerated {
		return fmt.Sprintf("has the replacement character U+FFFD in %s of its records. A tool such as jq puts that in place of "+
			"binary data, which changes its size. Use kcat's own output, or `kperf inspect --capture`.", units.Percent(share))
	}

	if r.keyed > 0 && isLevelled(file.Logs) {
		return "has the same number of records from partitions of different lengths, as `kcat -o -N` gives, so the skew " +
			"between partitions is lost. `kperf inspect --capture` keeps it."
	}
	return ""
}

func isMangled(data []byte) bool {
	return bytes.Contains(data, []byte(string(utf8.RuneError))) && utf8.Valid(data)
}

func isLevelled(logs []recordfile.Log) bool {
	shortest, longest := logs[0].LastOffset, logs[0].LastOffset
	for _, log := range logs {
		if log.Records != logs[0].Records {
			return false
		}
		shortest, longest = min(shortest, log.LastOffset), max(longest, log.LastOffset)
	}
	return float64(longest) > 1.1*float64(shortest+1) && longest >= int64(2*logs[0].Records)
}

// Shortfall says why a records file is too small to load so many partitions as its topic was loaded, or returns "".
// Compressed is how many records are compressed together, or 0.
func (p *Pool) Shortfall(partitions int, compressed float64) string {
	// A count of 400 has a standard error of 5%, so that the largest of several is seldom 10% off.
	const evidence = 400

	r := p.replay
	if r == nil {
		return ""
	}

	// A key sends its record to one partition, so a batch has only that partition's share to draw on.
	spreadOver := 1
	if 2*r.keyed >= len(r.records) {
		spreadOver = partitions
	}

	var lost []string
	var needed float64
	if forRatio := compressed * float64(spreadOver); compressed >= 2 && forRatio > float64(len(r.records)) {
		lost = append(lost, "they repeat within a batch, which flatters the compression ratio")
		needed = forRatio
	}

	forSkew := evidence * spreadOver
	if partitions == r.partitions {
		forSkew = evidence // The capture gave each of these partitions its share.
	}
	if spreadOver > 1 && forSkew > len(r.records) {
		lost = append(lost, "chance decides how their keys load "+units.Plural(partitions, "partition"))
		needed = max(needed, float64(forSkew))
	}

	if lost == nil {
		return ""
	}
	return fmt.Sprintf("%s has only %s, so %s. This run needs at least %s.",
		p.Spec.RecordsFile, units.Plural(len(r.records), "record"), strings.Join(lost, ", and "), units.Grouped(needed, 0))
}
