//go:build kubernetes

// Package kubernetes gives kperf's manifest to a real kube-apiserver, and runs its command line against real Kafka.
package kubernetes

import (
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kperf/kperf/internal/kafkatest"
	"github.com/kperf/kperf/perf"
)

// startAPIServer returns a function that posts a Job under strict validation.
func startAPIServer(t *testing.T) func(manifest string) (status int, body string) {
	dir, ports := t.TempDir(), kafkatest.FreePorts(t, 3)
	key := filepath.Join(dir, "accounts.key")
	kafkatest.Command(t, "openssl", "genrsa", "-out", key, "2048").Expect(0)
	for _, line := range []string{
		fmt.Sprintf("etcd --data-dir %s/etcd --listen-client-urls http://127.0.0.1:%d --advertise-client-urls "+
			"http://127.0.0.1:%[2]d --listen-peer-urls http://127.0.0.1:%d", dir, ports[0], ports[1]),
		fmt.Sprintf("kube-apiserver --etcd-servers http://127.0.0.1:%d --bind-address 127.0.0.1 --advertise-address 127.0.0.1 "+
			"--secure-port %d --cert-dir %s "+
			"--endpoint-reconciler-type none --service-cluster-ip-range 10.0.0.0/24 --service-account-issuer https://kperf.test "+
			"--service-account-key-file %s "+
			"--service-account-signing-key-file %[4]s --token-auth-file %s", ports[0], ports[2], dir, key,
			kafkatest.WriteFile(t, "tokens", "token,admin,1,system:masters\n")),
	} {
		server := kafkatest.Command(t, strings.Fields(line)[0], strings.Fields(line)[1:]...)
		kafkatest.Must(t, server.Start())
		t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	}

	web := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}} // it signs its own certificate
	send := func(method, path, body string) (int, string) {
		request, _ := http.NewRequestWithContext(t.Context(), method, fmt.Sprint("https://127.0.0.1:", ports[2], path),
			strings.NewReader(body))
		request.Header = http.Header{"Authorization": {"Bearer token"}, "Content-Type": {"application/yaml"}}
		response, err := web.Do(request)
		if err != nil {
			return 0, err.Error()
		}
		defer response.Body.Close()
		answer, _ := io.ReadAll(response.Body)
		return response.StatusCode, string(answer)
	}

	kafkatest.Eventually(t, "the API server is ready", func() bool {
		status, _ := send(http.MethodGet, "/api/v1/namespaces/default", "")
		return status == http.StatusOK
	})

	return func(manifest string) (int, string) {
		return send(http.MethodPost, "/apis/batch/v1/namespaces/default/jobs?fieldValidation=Strict", manifest)
	}
}

type job struct {
	Spec struct {
		Completions int
		Template    struct {
			Spec struct{ Containers []struct{ Args []string } }
		}
	}
}

func TestTheJobIsAcceptedAndItsCommandLineRuns(t *testing.T) {
	kperf, err := kafkatest.Build(t.TempDir())
	kafkatest.Must(t, err)
	post := startAPIServer(t)
	address, _ := kperf.Broker(t, "--cluster kafka --brokers 1")
	config := kafkatest.WriteFile(t, "client.properties", "bootstrap.servers="+address+"\n")
	manifest := kperf.Command(t,
		"e2e --workers 3 --num-records 3001 --timeout 60s --expect lost==0 --format json --emit kubernetes --image example.test/kperf:1 "+
			"--secret kafka-client --command-config "+config, "--run-id", "Night run: #1\n$(HOME) \"é\"").Expect(0)

	if status, body := post(strings.Replace(manifest, "completionMode", "completionMood", 1)); status != http.StatusBadRequest {
		t.Fatalf("validation is not strict: %d %s", status, body)
	}
	status, body := post(manifest)
	if status != http.StatusCreated {
		t.Fatalf("%d %s\n%s", status, body, manifest)
	}
	stored := kafkatest.Decode[job](t, body).Spec
	var pods []*kafkatest.Process
	for index := range stored.Completions {
		pod := kperf.Command(t, "")
		for _, argument := range stored.Template.Spec.Containers[0].Args {
			pod.Args = append(pod.Args, strings.ReplaceAll(argument, "$$", "$")) // as the kubelet does
		}
		pod.Dir, pod.Env = filepath.Dir(config), append(os.Environ(), fmt.Sprint("JOB_COMPLETION_INDEX=", index))
		kafkatest.Must(t, pod.Start())
		pods = append(pods, pod)
	}
	merged := kafkatest.Decode[perf.Result](t, pods[0].Expect(0))
	for _, pod := range pods[1:] {
		pod.Expect(0)
	}
	if merged.Workers.Merged != 3 || merged.Consume.Records != 3001 || len(merged.Expectations) != 1 ||
		merged.Settings["run-id"] != "Night run: #1\n$(HOME) \"é\"" {
		t.Errorf("%+v, %d read, run id %q", merged.Workers, merged.Consume.Records, merged.Settings["run-id"])
	}
}
