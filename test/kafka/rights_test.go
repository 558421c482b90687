//go:build kafka

package kafka

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kperf/kperf/internal/cluster/kafka"
	"github.com/kperf/kperf/internal/kafkatest"
)

// right is one ACL, in the manual's words.
type right struct{ operation, kind, name string }

var (
	rightsRow = regexp.MustCompile("(?m)^\\| `([a-z0-9]+[^`]*)` \\| ([A-Z][A-Za-z, ]+ on .*) \\|$")
	grant     = regexp.MustCompile("([A-Za-z, ]+) on (topic|group|transactional id|cluster)(?: `([^`]+)`)?")
)

// documentedRights returns the rights that the manual gives for each command.
func documentedRights(t *testing.T) map[string][]right {
	page, err := os.ReadFile("../../docs/production.md")
	kafkatest.Must(t, err)

	rights := map[string][]right{}
	for _, row := range rightsRow.FindAllStringSubmatch(string(page), -1) {
		for _, parts := range grant.FindAllStringSubmatch(row[2], -1) {
			for operation := range strings.SplitSeq(parts[1], ",") {
				rights[row[1]] = append(rights[row[1]], right{strings.TrimSpace(operation), parts[2], parts[3]})
			}
		}
	}

	if len(rights) < 10 {
		t.Fatalf("got rights for %d commands in the manual, want at least 10", len(rights))
	}
	return rights
}

func (r right) allow(t *testing.T, root *kadm.Client, user string) {
	operation, err := kmsg.ParseACLOperation(r.operation)
	kafkatest.Must(t, err)
	acl := kadm.NewACLs().Allow("User:" + user).AllowHosts("*").Operations(operation).ResourcePatternType(kadm.ACLPatternLiteral)

	name := r.name
	if prefix, prefixed := strings.CutSuffix(name, "*"); prefixed && prefix != "" {
		name = prefix
		acl.ResourcePatternType(kadm.ACLPatternPrefixed)
	}

	switch r.kind {
	case "topic":
		acl.Topics(name)
	case "group":
		acl.Groups(name)
	case "transactional id":
		acl.TransactionalIDs(name)
	default:
		acl.Clusters()
	}

	created, err := root.CreateACLs(t.Context(), acl)
	kafkatest.Must(t, err)
	kafkatest.Must(t, created[0].Err)

	// The broker's authorizer learns of an ACL a moment after the controller.
	kafkatest.Eventually(t, "the ACL is in force", func() bool {
		described, err := root.DescribeACLs(t.Context(), acl)
		return err == nil && len(described) == 1 && len(described[0].Described) > 0
	})
}

// account has all the documented rights for a command, or all but one.
type account struct {
	user, command string
	lacks         *right
}

// startAuthorizing starts a broker whose first address is open to all, and whose second needs a login and rights.
func startAuthorizing(t *testing.T, accounts []account) (open, guarded string) {
	ports := kafkatest.FreePorts(t, 2)
	open, guarded = fmt.Sprint("127.0.0.1:", ports[0]), fmt.Sprint("127.0.0.1:", ports[1])

	var users strings.Builder
	for _, a := range accounts {
		fmt.Fprintf(&users, ` user_%s="%s"`, a.user, secret)
	}

	broker, err := kafka.Start(t.Context(), kafka.Config{Home: home, Brokers: 1, Port: ports[0], Dir: t.TempDir(), BrokerConfigs: map[string]string{
		"listeners":                      "LOGIN://" + guarded,
		"listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,LOGIN:SASL_PLAINTEXT",
		"authorizer.class.name":          "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
		"super.users":                    "User:ANONYMOUS",

		"listener.name.login.sasl.enabled.mechanisms": "PLAIN",
		"listener.name.login.plain.sasl.jaas.config":  "org.apache.kafka.common.security.plain.PlainLoginModule required" + users.String() + ";",
	}})
	kafkatest.Must(t, err)
	t.Cleanup(broker.Close)
	return open, guarded
}

// try runs the account's command, and returns all that it printed and whether it met no trouble.
func (a account) try(t *testing.T, address string) (output string, untroubled bool) {
	line := strings.NewReplacer("ID", a.user, "--group perf", "--group perf-"+a.user).Replace(a.command)
	line += " --bootstrap-server " + address + " --format json"
	switch {
	case a.command == "inspect":
		line += " --window 10ms"
	case a.command != "probe":
		line += " --num-records 20"
	}

	lines := []string{line}
	if strings.Contains(line, "--workers") {
		lines = []string{line + " --worker 0 --worker-timeout 20s", line + " --worker 1 --worker-timeout 20s"}
	}

	login := fmt.Sprintf("security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.username=%s\nsasl.password=%s\n", a.user, secret)
	var processes []*kafkatest.Process
	for _, line := range lines {
		process := kperf.Command(t, line, "--command-config", kafkatest.WriteFile(t, "client.properties", login))
		kafkatest.Must(t, process.Start())
		processes = append(processes, process)
	}

	untroubled = true
	for _, process := range processes {
		untroubled = process.Wait() == nil && untroubled
		output += process.Out.String() + process.Err.String()
	}

	warned := regexp.MustCompile(`cleanup-failed|Only round trips|"lacks"`).MatchString(output)
	return output, untroubled && !warned
}

// namesLack reports whether a command's output tells what the account lacks.
func (a account) namesLack(output string) bool {
	switch a.command {
	case "probe":
		return strings.Contains(output, "create, write and delete topics")
	case "inspect":
		return strings.Contains(output, "may not read")
	}
	return strings.Contains(output, a.lacks.operation+" on the "+a.lacks.kind)
}

func TestTheDocumentedRightsAreEnoughAndNeeded(t *testing.T) {
	t.Parallel()
	rights := documentedRights(t)

	var accounts []account
	for command, needed := range rights {
		accounts = append(accounts, account{user: fmt.Sprint("u", len(accounts)), command: command})
		for _, r := range needed {
			// A cluster hides the topics and groups that an account may not describe, so inspect cannot miss them.
			if command != "inspect" || r.operation != "Describe" || r.kind == "cluster" {
				accounts = append(accounts, account{user: fmt.Sprint("u", len(accounts)), command: command, lacks: &r})
			}
		}
	}

	open, guarded := startAuthorizing(t, accounts)
	root := admin(t, open)
	measure(t, "e2e --topic orders --partitions 2 --num-records 100 --bootstrap-server %s", open)

	for _, a := range accounts {
		for _, r := range slices.DeleteFunc(slices.Clone(rights[a.command]), func(r right) bool { return a.lacks != nil && r == *a.lacks }) {
			r.allow(t, root, a.user)
		}

		output, untroubled := a.try(t, guarded)
		switch {
		case a.lacks == nil && !untroubled:
			t.Errorf("%s: got trouble with the documented rights, want none: %s", a.command, output)
		case a.lacks != nil && (untroubled || !a.namesLack(output)):
			t.Errorf("%s without %v: got %.600s, want trouble that names the right", a.command, *a.lacks, output)
		}
	}

	// Those that might not delete have left topics, whose runs could take no lease.
	left := kperf.Command(t, "cleanup --bootstrap-server "+open)
	left.Expect(0)
	if !strings.Contains(left.Err.String(), "its run may be alive") {
		t.Errorf("got %s, want topics in doubt", &left.Err)
	}

	janitor := accounts[0].user
	for _, kind := range []string{"topic", "group"} {
		right{"Delete", kind, "kperf-*"}.allow(t, root, janitor)
	}
	kperf.Command(t, "cleanup --yes --force --bootstrap-server "+guarded,
		"--command-property=security.protocol=SASL_PLAINTEXT", "--command-property=sasl.mechanism=PLAIN",
		"--command-property=sasl.username="+janitor, "--command-property=sasl.password="+secret).Expect(0)
	if listed := kperf.Command(t, "cleanup --force --bootstrap-server "+open).Expect(0); listed != "" {
		t.Errorf("got %q left after the clean-up, want nothing", listed)
	}
}
