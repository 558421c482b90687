# `make test` needs only Go. Each other test target names what more it needs, and fails without it.

CACHE      ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/kperf
KAFKA_HOME ?= $(CACHE)/kafka-4.4.0
OLDEST_KAFKA ?= $(CACHE)/kafka-0.11.0.3
JMX_VERSION := 1.0.1
JMX_AGENT  ?= $(CACHE)/jmx-exporter/jmx_prometheus_javaagent-$(JMX_VERSION).jar
KUBERNETES := $(CACHE)/kubernetes
LIBRDKAFKA := $(CACHE)/librdkafka
LINT_VERSION := v2.15.0
LINT       := $(CACHE)/golangci-lint-$(LINT_VERSION)/golangci-lint
VERSION    ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
BUILD      := CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X github.com/kperf/kperf/internal/provenance.Release=$(VERSION)'
TAGS       := kafka,browser,kubernetes,release,truths,refusals,drills,walkthroughs
export KAFKA_HOME OLDEST_KAFKA JMX_AGENT

.PHONY: build test test-race test-refusals test-drills test-kafka test-truths truths-table test-browser test-kubernetes test-release test-walkthroughs walkthroughs lint fuzz bench broker-cpu kafka docs dist clean

build:
	$(BUILD) -o bin/kperf ./cmd/kperf

test: # The slowest package goes first, so that the others run beside it. Many tests wait, so three run at once.
	go test -p 3 ./perf ./...

test-race: # a C compiler
	go test -race -timeout 30m ./perf ./...

test-refusals: # only Go, but its cases wait out timeouts
	go test -count 1 -timeout 20m -parallel 96 -tags refusals ./test/refusals

test-drills: # only Go, but its cases wait out failures
	go test -count 1 -timeout 10m -parallel 32 -tags drills ./test/drills

test-kafka: kafka $(OLDEST_KAFKA)/libs # also keytool, openssl, kcat and MIT Kerberos (krb5-kdc, krb5-admin-server, krb5-user)
	go test -count 1 -timeout 40m -tags kafka ./test/kafka

test-truths: kafka $(JMX_AGENT) # also taskset
	go test -count 1 -timeout 30m -parallel 4 -tags truths ./test/truths $(TRUTHS)

truths-table: # rewrites the table in docs/known-truths.md
	$(MAKE) test-truths TRUTHS='-v -update'

test-walkthroughs: # only Go and bash, but its commands take their time
	go test -count 1 -timeout 15m -parallel 4 -tags walkthroughs ./test/walkthroughs

walkthroughs: kafka # rewrites the output that the walk-throughs quote; about ten minutes on an idle machine
	go test -count 1 -timeout 30m -tags walkthroughs ./test/walkthroughs -update

test-browser: # Chromium
	go test -count 1 -tags browser ./test/browser

test-kubernetes: kafka $(KUBERNETES)/bin/kube-apiserver
	PATH="$(KUBERNETES)/bin:$$PATH" go test -count 1 -tags kubernetes ./test/kubernetes

test-release: dist # git
	go test -count 1 -timeout 20m -tags release ./test/release

lint: $(LINT)
	$(LINT) run --build-tags $(TAGS) ./...
	go vet -tags $(TAGS) ./...

fuzz: # each fuzz test for 20 seconds
	@grep -rEo '^func Fuzz\w+' --include '*_test.go' . | sed -E 's|/[^/]*:func | |' | while read -r folder name; do \
		go test -run '^$$' -fuzz "^$$name$$" -fuzztime 20s "$$folder" || exit 1; done

bench: build kafka $(LIBRDKAFKA)/lib # about half an hour on an idle machine; also a C compiler
	go build -o bin/bench ./tools/bench
	$(CC) -O2 -o bin/librdkafka-produce tools/bench/librdkafka/produce.c -I"$(LIBRDKAFKA)/include" \
		-L"$(LIBRDKAFKA)/lib" -Wl,-rpath,"$(LIBRDKAFKA)/lib" -lrdkafka
	bin/bench $(BENCH)
	go test -run '^$$' -bench . -benchtime 1x ./report ./planner ./internal/planfile ./internal/cluster/embedded

broker-cpu: kafka # about a quarter of an hour on an idle Linux machine; also openssl
	go run ./tools/brokercpu -o internal/cpucost/testdata/samples.jsonl

kafka: $(KAFKA_HOME)/libs # Java 17 and Maven

$(KAFKA_HOME)/libs:
	mvn -q -B -f tools/kafka/pom.xml dependency:copy-dependencies -DoutputDirectory="$@.part"
	mv "$@.part" "$@"

$(OLDEST_KAFKA)/libs:
	mvn -q -B -f tools/kafka/oldest.xml dependency:copy-dependencies -DoutputDirectory="$@.part"
	mv "$@.part" "$@"

$(JMX_AGENT): # Maven
	mvn -q -B -f tools/kafka/pom.xml dependency:copy -Dartifact=io.prometheus.jmx:jmx_prometheus_javaagent:$(JMX_VERSION) \
		-DoutputDirectory="$@.part"
	mv "$@.part"/*.jar "$@"
	rmdir "$@.part"

$(LINT):
	GOBIN="$(dir $@)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

$(KUBERNETES)/bin/kube-apiserver: # micromamba
	micromamba create -q -y -p "$(KUBERNETES)" -c conda-forge kubernetes-server etcd

$(LIBRDKAFKA)/lib: # micromamba
	micromamba create -q -y -p "$(LIBRDKAFKA)" -c conda-forge librdkafka=2.14

docs: # rewrites the generated page, and adds new names to the list that later releases must keep
	go test ./test/contract -update

dist:
	rm -rf dist
	@set -e; for os in linux darwin windows; do for arch in amd64 arm64; do \
		name=kperf-$(VERSION)-$$os-$$arch; echo "$$name"; \
		GOOS=$$os GOARCH=$$arch $(BUILD) -o dist/$$name/ ./cmd/kperf; \
		cp LICENSE README.md dist/$$name/; \
		if [ $$os = windows ]; then (cd dist && zip -qr $$name.zip $$name); else tar -C dist -czf dist/$$name.tar.gz $$name; fi; \
		rm -r dist/$$name; \
	done; done
	cd dist && shasum -a 256 kperf-* > SHA256SUMS

clean:
	rm -rf bin dist
