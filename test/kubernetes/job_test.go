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
	"github.com/kperf/kperf/sweep"
)

// startAPIServer returns a function that posts one object of a manifest under strict validation.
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
		path := "/apis/batch/v1/namespaces/default/jobs"
		if strings.Contains(manifest, "\nkind: ConfigMap\n") {
			path = "/api/v1/namespaces/default/configmaps"
		}
		return send(http.MethodPost, path+"?fieldValidation=Strict", manifest)
	}
}

// object is a Job or a ConfigMap, as the API server has stored it.
type object struct {
	Metadata struct{ Name string }
	Data     map[string]string
	Spec     struct {
		Completions int
		Template    struct{ Spec podSpec }
	}
}

type podSpec struct {
	ActiveDeadlineSeconds int
	Containers            []struct {
		Args         []string
		WorkingDir   string
		VolumeMounts []struct{ Name, MountPath string }
	}
	Volumes []struct {
		Name      string
		ConfigMap struct{ Name string }
		Secret    struct{ SecretName string }
	}
}

// stage stands in for a cluster's nodes.
type stage struct {
	kperf  kafkatest.Binary
	post   func(manifest string) (status int, body string)
	secret string // the folder with its files
}

func (s stage) emit(t *testing.T, line string, more ...string) string {
	const flags = " --workers 3 --timeout 60s --format json --emit kubernetes --image example.test/kperf:1 --secret kafka-client"
	return s.kperf.Command(t, line+flags+" --command-config "+filepath.Join(s.secret, "client.properties"), more...).Expect(0)
}

// apply stores a manifest, runs its Job's pods as processes, and returns what worker 0 printed.
func (s stage) apply(t *testing.T, manifest string) string {
	t.Helper()

	var job *object
	configMaps := map[string]map[string]string{}
	for document := range strings.SplitSeq(manifest, "\n---\n") {
		status, body := s.post(document + "\n")
		if status != http.StatusCreated {
			t.Fatalf("got status %d, want %d: %s\n%s", status, http.StatusCreated, body, manifest)
		}

		job = kafkatest.Decode[object](t, body)
		if job.Data != nil {
			configMaps[job.Metadata.Name] = job.Data
		}
	}

	var pods []*kafkatest.Process
	for index := range job.Spec.Completions {
		pods = append(pods, s.startPod(t, job.Spec.Template.Spec, configMaps, index))
	}

	printed := pods[0].Expect(0)
	for _, pod := range pods[1:] {
		pod.Expect(0)
	}
	return printed
}

// startPod does as the kubelet would, with a folder in place of each mount.
func (s stage) startPod(t *testing.T, spec podSpec, configMaps map[string]map[string]string, index int) *kafkatest.Process {
	folders := map[string]string{}
	for _, volume := range spec.Volumes {
		folders[volume.Name] = t.TempDir()
		if volume.Secret.SecretName == "kafka-client" {
			folders[volume.Name] = s.secret
		}
		for name, text := range configMaps[volume.ConfigMap.Name] {
			kafkatest.Must(t, os.WriteFile(filepath.Join(folders[volume.Name], name), []byte(text), 0o600))
		}
	}

	container := spec.Containers[0]
	replacements := []string{"$$", "$"}
	for _, mount := range container.VolumeMounts {
		replacements = append(replacements, mount.MountPath, folders[mount.Name])
	}
	local := strings.NewReplacer(replacements...)

	pod := s.kperf.Command(t, "")
	for _, argument := range container.Args {
		pod.Args = append(pod.Args, local.Replace(argument))
	}
	pod.Dir = local.Replace(container.WorkingDir)
	pod.Env = append(os.Environ(), fmt.Sprint("JOB_COMPLETION_INDEX=", index))
	kafkatest.Must(t, pod.Start())
	return pod
}

const (
	oddText = "Night run: #1 $(HOME) ${name} \"é\" ---"
	shop    = "\ufeffname: '" + oddText + "'\r\n" + `settings: {record-size: 100}
workloads:
  - name: orders
    settings: &paced {throughput: 300, num-records: 301, payload-file: values.txt}
  - name: clicks
    mode: produce
    settings: {<<: *paced, num-records: 100}
`
)

func TestJobsAreAcceptedAndTheirCommandLinesRun(t *testing.T) {
	kperf, err := kafkatest.Build(t.TempDir())
	kafkatest.Must(t, err)
	address, _ := kperf.Broker(t, "--cluster kafka --brokers 1")

	secret := filepath.Dir(kafkatest.WriteFile(t, "client.properties", "bootstrap.servers="+address+"\n"))
	kafkatest.Must(t, os.WriteFile(filepath.Join(secret, "values.txt"), []byte("one\ntwo\n"), 0o600))
	s := stage{kperf: kperf, post: startAPIServer(t), secret: secret}
	file := kafkatest.WriteFile(t, "my shop.yaml", shop)

	t.Run("e2e", func(t *testing.T) {
		t.Parallel()
		manifest := s.emit(t, "e2e --num-records 3001 --expect lost==0", "--run-id", oddText+"\n2")
		if status, body := s.post(strings.Replace(manifest, "completionMode", "completionMood", 1)); status != http.StatusBadRequest {
			t.Fatalf("validation is not strict: %d %s", status, body)
		}

		r := kafkatest.Decode[perf.Result](t, s.apply(t, manifest))
		if r.Workers.Merged != 3 || r.Consume.Records != 3001 || len(r.Expectations) != 1 || r.Settings["run-id"] != oddText+"\n2" {
			t.Errorf("got %+v, %d read and the run id %q, want 3, 3001 and the id given", r.Workers, r.Consume.Records, r.Settings["run-id"])
		}
	})

	t.Run("run", func(t *testing.T) {
		t.Parallel()
		mix := kafkatest.Decode[perf.MixResult](t, s.apply(t, s.emit(t, "run", file)))
		if got := mix.Total().Produce; mix.Name != oddText || got.Records != 401 || got.Bytes != 3*401 {
			t.Errorf("got %q with %d records of %d bytes, want %q with 401 of 3 bytes each", mix.Name, got.Records, got.Bytes, oddText)
		}
	})

	t.Run("sweep", func(t *testing.T) {
		t.Parallel()
		manifest := s.emit(t, "sweep --vary clicks.acks=1,all --runs 1", file)
		if got := kafkatest.Decode[sweep.Result](t, s.apply(t, manifest)).Count(); got.Done != 2 || got.Failed != 0 {
			t.Errorf("got %+v, want two good runs", got)
		}
	})

	t.Run("limit", func(t *testing.T) {
		t.Parallel()
		manifest := s.emit(t, "limit --max-throughput 300 --duration 2s --confirm 3s")
		if got := kafkatest.Decode[sweep.Limit](t, s.apply(t, manifest)); got.Answer().Workers.Merged != 3 {
			t.Errorf("got %q from %+v, want an answer from 3 workers", got.Conclusion, got.Answer().Workers)
		}
	})
}
