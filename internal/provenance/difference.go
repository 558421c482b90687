package provenance

import (
	"maps"
	"slices"
)

// Difference is something that is not the same in two results. A side that lacks it is empty.
type Difference struct {
	Name string `json:"name"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

// Differences lists the keys whose values differ, in order.
func Differences(before, after map[string]string, ignored ...string) (found []Difference) {
	all := map[string]string{}
	maps.Copy(all, before)
	maps.Copy(all, after)

	for _, name := range slices.Sorted(maps.Keys(all)) {
		if before[name] != after[name] && !slices.Contains(ignored, name) {
			found = append(found, Difference{name, before[name], after[name]})
		}
	}
	return found
}

// Compare lists the versions, the host and the labels that differ. What one side did not record is no difference.
func Compare(before, after Provenance) []Difference {
	then, now := before.Environment, after.Environment
	found := []Difference{{"Kafka", then.Kafka, now.Kafka}, {"kperf", then.Kperf, now.Kperf}, {"host", then.Host, now.Host}}
	found = slices.DeleteFunc(found, func(d Difference) bool { return d.Old == d.New || d.Old == "" || d.New == "" })

	for _, d := range Differences(before.Labels, after.Labels) {
		d.Name = "label " + d.Name
		found = append(found, d)
	}
	return found
}
