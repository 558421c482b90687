//go:build kafka

package kafka

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/internal/settings"
	"github.com/kperf/kperf/internal/warning"
)

const listProperties = `
import java.util.List;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;

public class Names {
    public static void main(String[] arguments) {
        for (var names : List.of(ProducerConfig.configNames(), ConsumerConfig.configNames(), AdminClientConfig.configNames())) {
            names.forEach(name -> System.out.println("property " + name));
        }
    }
}`

// wantKnown checks that kperf knows each property that a pattern's first group finds in a listing.
func wantKnown(t *testing.T, listing, pattern string) {
	t.Helper()
	found := regexp.MustCompile(pattern).FindAllStringSubmatch(listing, -1)
	if len(found) < 100 {
		t.Fatalf("got %d properties, want at least 100, in %s", len(found), listing)
	}

	for _, match := range found {
		given, err := settings.FromMap(map[string]string{settings.CommandProperty + "." + match[1]: "1"})
		kafkatest.Must(t, err)

		config, _ := settings.ResolveClient(given) // The value may be wrong, which does not matter here.
		for _, note := range config.Notes {
			if note.Code == warning.PropertyUnknown {
				t.Errorf("%s: got the warning %q, want the property known", match[1], note.Message)
			}
		}
	}
}

func TestEveryPropertyOfKafkasClientsIsKnown(t *testing.T) {
	source := kafkatest.WriteFile(t, "Names.java", listProperties)
	listing := kafkatest.Command(t, "java", "-cp", filepath.Join(home, "libs", "*"), source).Expect(0)
	wantKnown(t, listing, `(?m)^property (\S+)$`)
}

func TestEveryPropertyOfLibrdkafkaIsKnown(t *testing.T) {
	// Callbacks and pointers can be set only from C, and are the names with no dot.
	listing := kafkatest.Command(t, "kcat", "-X", "list").Expect(0)
	wantKnown(t, listing, `(?m)^([a-z\d]+(?:\.[a-z\d]+)+) +\|`)
}

// placesOfKeys returns the partition of each key in a topic of so many records.
func placesOfKeys(t *testing.T, topic string, count int) map[string]int32 {
	t.Helper()
	places := map[string]int32{}
	for _, record := range kafkatest.ReadAll(t, shared, topic, count) {
		places[string(record.Key)] = record.Partition
	}
	return places
}

func TestLibrdkafkasPartitionersPlaceKeysAsKcatDoes(t *testing.T) {
	const keys = 50
	var lines strings.Builder
	for key := range keys {
		fmt.Fprintf(&lines, "%d:value\n", key)
	}
	keyed := kafkatest.WriteFile(t, "keyed.txt", lines.String())
	keyless := kafkatest.WriteFile(t, "keyless.txt", "value\n")

	for _, name := range []string{"consistent", "murmur2", "fnv1a"} {
		ours, theirs := "by-kperf-"+name, "by-kcat-"+name
		line := "produce --partitions 7 --topic " + ours + " --command-property partitioner=" + name + on
		measure(t, "%s --num-records %d --key-distribution range --record-key-range %[2]d", line, keys)
		measure(t, "%s --num-records 1", line)

		_, err := admin(t, shared).CreateTopic(t.Context(), 7, 1, nil, theirs)
		kafkatest.Must(t, err)
		for _, file := range []string{keyed, keyless} {
			kafkatest.Command(t, "kcat", "-b", shared, "-P", "-t", theirs, "-K:", "-X", "partitioner="+name, "-l", file).Expect(0)
		}

		got, want := placesOfKeys(t, ours, keys+1), placesOfKeys(t, theirs, keys+1)
		if !maps.Equal(got, want) {
			t.Errorf("%s: got partitions %v, want %v", name, got, want)
		}
	}
}
