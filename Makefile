# `make` builds, `make run` runs the main job, `make test` tests. Those need only
# Go, gcc and make. WASMTIME=1 adds the wasmtime runtime.

PREFIX  ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
TAGS    := $(if $(filter 1,$(WASMTIME)),wasmtime)
BUILD    = go build -tags '$(TAGS)' -ldflags '$(NO_SYMBOLS) -X github.com/phost-project/phost/host/internal/core.version=$(VERSION)'

# For every Go command, so that building, testing and linting share one cache.
export GOFLAGS += -trimpath

# go-nvml wraps functions that NVIDIA has deprecated, and gcc would list them all.
export CGO_CFLAGS ?= -O2 -g -Wno-deprecated-declarations

POLICIES := $(patsubst policies/%/main,%,$(wildcard policies/*/main))
WASM     := $(POLICIES:%=bin/%.wasm)
SDKS     := sdk/rust sdk/python sdk/jvm
ENGINES  := storm flink spark kubernetes

# Development tools are pinned, and installed on first use.
TOOLS    := .tools
BUF      := $(TOOLS)/buf@v1.66.0/buf
LINT     := $(TOOLS)/golangci-lint@v2.12.2/golangci-lint
GEN_GO   := $(TOOLS)/protoc-gen-go@v1.36.12/protoc-gen-go
GEN_GRPC := $(TOOLS)/protoc-gen-go-grpc@v1.6.2/protoc-gen-go-grpc
GEN_LITE := $(TOOLS)/protoc-gen-go-lite@v0.17.0/protoc-gen-go-lite
KUBE     := $(TOOLS)/kubernetes

# The linter's cache names files by their full paths. Shared between checkouts, it would report
# findings in another's files, and miss the comments that waive them once that one is deleted.
export GOLANGCI_LINT_CACHE := $(CURDIR)/$(TOOLS)/lint-cache

.PHONY: kubernetes-tools all run install uninstall dist test test-all test-go test-sdks test-engines test-sparks prepare $(ENGINES:%=example-%) example-service test-service test-gpu race race-build soak portable bench bench-all reproduce compare-scaling fuzz lint lint-go lint-others generate reference check-generated check-contracts freeze clean FORCE

all: bin/phost $(WASM)

# Go knows best what is out of date, so these always ask it.
bin/phost: FORCE
	$(BUILD) -o $@ ./cmd/phost

bin/%.wasm: FORCE
	GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -o $@ ./policies/$*/main

# So that a first run starts sooner, it builds with the tag slim, which leaves out Kubernetes, registries and
# Kafka, and the compiler collects no garbage below 1 GiB. If bin/phost is there already, it keeps its tags.
RUN_TAGS = $(if $(wildcard bin/phost),$(shell go version -m bin/phost | sed -n 's/.*-tags=//p' | tr , ' '),slim)

run:
	@GOGC=off GOMEMLIMIT=1GiB $(MAKE) --no-print-directory bin/phost bin/dyno.wasm TAGS='$(subst $() ,$(comma),$(sort $(RUN_TAGS) $(TAGS)))'
	bin/phost run --policy dyno.wasm --baseline all-cpu --baseline all-gpu --workload examples/ads.toml --peak 500000

ROOT  = $(DESTDIR)$(PREFIX)
BASH_COMPLETION = share/bash-completion/completions/phost
ZSH_COMPLETION  = share/zsh/site-functions/_phost
FISH_COMPLETION = share/fish/vendor_completions.d/phost.fish

install: all
	install -d "$(ROOT)/bin" "$(ROOT)/share/phost" $(foreach f,$(BASH_COMPLETION) $(ZSH_COMPLETION) $(FISH_COMPLETION),"$(ROOT)/$(dir $f)")
	install -m 755 bin/phost "$(ROOT)/bin"
	install -m 644 $(WASM) "$(ROOT)/share/phost"
	bin/phost completion bash > "$(ROOT)/$(BASH_COMPLETION)"
	bin/phost completion zsh > "$(ROOT)/$(ZSH_COMPLETION)"
	bin/phost completion fish > "$(ROOT)/$(FISH_COMPLETION)"

uninstall:
	cd "$(ROOT)" && rm -f bin/phost $(POLICIES:%=share/phost/%.wasm) $(BASH_COMPLETION) $(ZSH_COMPLETION) $(FISH_COMPLETION)
	-rmdir "$(ROOT)/share/phost"

ARCHIVE = phost-$(VERSION)-$(shell go env GOOS)-$(shell go env GOARCH)

dist: all
	rm -rf dist/$(ARCHIVE) && mkdir -p dist/$(ARCHIVE)
	cp -R bin/phost $(WASM) README.md CHANGELOG.md LICENSE docs dist/$(ARCHIVE)
	tar -c --exclude .venv --exclude .jars --exclude build --exclude target --exclude '*_cache' --exclude __pycache__ examples deploy/helm | tar -x -C dist/$(ARCHIVE)
	tar -C dist -czf dist/$(ARCHIVE).tar.gz $(ARCHIVE)
	rm -rf dist/$(ARCHIVE)

# An OCI image, with no Docker and no base image. It takes glibc and the CA roots from this machine, where
# Debian or Fedora keeps them. PUSH=REGISTRY/REPOSITORY:TAG also pushes it.
IMAGE           ?= dist/phost-image.tar
CA_ROOTS        ?= $(firstword $(wildcard /etc/pki/tls/certs/ca-bundle.crt) /etc/ssl/certs/ca-certificates.crt)
SYSTEM_LICENCES ?= $(wildcard /usr/share/doc/libc6/copyright /usr/share/doc/ca-certificates/copyright \
  /usr/share/common-licenses/LGPL-2.1 /usr/share/common-licenses/MPL-2.0 /usr/share/licenses/glibc/*)

.PHONY: image
image: NO_SYMBOLS := -s -w
image: $(WASM)
	$(BUILD) -o '$(dir $(IMAGE))image/phost' ./cmd/phost
	@go run ./deploy/image -o '$(IMAGE)' -push '$(PUSH)' -version '$(VERSION)' -program '$(dir $(IMAGE))image/phost' \
	  -roots '$(CA_ROOTS)' -licences '$(SYSTEM_LICENCES)' $(WASM)

# `make lint` runs vet's checks, so the tests do not.
GO_TEST := go test -vet=off

# Without -e, one broken package would empty a list, and the tests would pass with none run.
LIST := go list -e

# Linking takes most of the quick tests' time, and Go's own linker needs half as long as gcc's.
# It is used where it links our C correctly. The other targets link as a release does.
QUICK_LINK = $(if $(filter linux/amd64,$(shell go env GOOS)/$(shell go env GOARCH)$(TAGS)),-ldflags=-linkmode=internal)

# Most of these parts' test programs take longer to link than to run, so they are left to `go test ./...`.
QUICK = $(shell $(LIST) -tags slim ./... | grep -v -E '/host/internal/(adapter/|bench|gpu/|record/|report|server/)')

# The tag slim spares each test from linking Kubernetes' client. Some packages' tests mostly wait, so more run at once than there
# are cores. A linker with one thread takes a fifth less CPU time.
test:
	@$(GO_TEST) -p $$(($$(getconf _NPROCESSORS_ONLN) + 2)) -toolexec 'env GOMAXPROCS=1' -short -tags 'slim,$(TAGS)' $(QUICK_LINK) $(QUICK)

# Every test. It fails if a toolchain is missing.
test-all: all test-go test-sdks test-engines test-service

# Linking wasmtime is slow, and only these packages have tests of it.
WITH_WASMTIME    := ./host/cli ./plugins
WITHOUT_WASMTIME  = $(filter-out $(shell $(LIST) $(WITH_WASMTIME)),$(shell $(LIST) -tags toolchains ./...))

# All of ./... without -short. The toolchains tag adds Rust, Python, C, OpenCL, a browser, promtool, other
# libraries' models, installation and the tutorial.
test-go: kubernetes-tools
	$(GO_TEST) -tags toolchains,wasmtime -timeout 30m $(WITH_WASMTIME)
	@$(GO_TEST) -tags toolchains -timeout 30m $(WITHOUT_WASMTIME)
	$(GO_TEST) -tags gpu -run StandInPassesForHardware ./gpuio

test-sdks: bin/phost
	set -e; for sdk in $(SDKS); do $(MAKE) -C $$sdk test; done

# A short check of each real engine. The comparisons are `make example-*`.
test-engines:
	set -e; for example in harness $(ENGINES); do $(MAKE) -C examples/$$example test; done

# The Spark plug-in's tests on its other versions, in Scala and PySpark. They fetch 3 GB.
test-sparks:
	$(MAKE) -C sdk/jvm test-sparks
	$(MAKE) -C examples/spark test-pysparks

# Fetches what the linters and tests of the other languages need, and builds the jars. Each target
# does that for itself too; this one lets the downloads run beside other work.
prepare: kubernetes-tools
	set -e; for part in $(SDKS) models/peers $(ENGINES:%=examples/%); do $(MAKE) -C $$part ready; done

# Each fetches a real engine, starts it and phost on loopback, prints a comparison, and stops them.
$(ENGINES:%=example-%): example-%:
	@$(MAKE) --no-print-directory -C examples/$* run

# Governs an HTTP service on a stand-in for NVIDIA's library, beside the driver's clocks, and then breaks things.
example-service: bin/phost
	@go run ./examples/service

test-service: bin/phost
	go run ./examples/service -short

# Checks a real card, and changes nothing on it unless PHOST_TEST_CONTROL_CLOCKS=1.
test-gpu:
	go test -tags gpu -count 1 -p 1 ./gpuio/... ./host/internal/bench/batch/linearroad

# The packages and the commands' tests that use more than one goroutine.
RACY = $(shell $(LIST) ./gpuio/... ./host/... ./plugins/... ./sdk/... | grep -v -e /bench/ -e /host/cli)

race:
	@$(GO_TEST) -race -tags slim -short $(RACY)
	$(GO_TEST) -race -tags slim -run 'Namesakes|SIGHUP|ARepeated|AModelOutlasts' ./host/cli

# Compiles for `make race`, and runs nothing.
race-build:
	@go list -race -tags slim -test -export $(RACY) ./host/cli >/dev/null

soak:
	PHOST_SOAK=1 go test -count 1 -timeout 40m -p 1 -run 'MemoryFlat|Kills|WithinAGigabyte|ManualRuns' -v ./host/cli

# Nothing built here is run, so it needs no inlining and no debugging data.
portable:
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go build -tags slim -gcflags='all=-l -dwarf=false' -ldflags=-w ./...
	CGO_ENABLED=0 GOOS=windows GOARCH=amd64 go build -tags slim -gcflags='all=-l -dwarf=false' -ldflags=-w ./...

BESIDE := -p 1 -run '^$$' -bench Beside -benchtime 1x -timeout 30m

# Times phost beside other libraries, and prints the ratios. It needs python3 with venv, git, and 12 GB of memory.
bench: all
	go test $(BESIDE) -tags toolchains ./models ./models/peers ./host/internal/hook/place ./plugins ./host/internal/server ./host/cli > bin/bench.txt || { cat bin/bench.txt; exit 1; }
	$(MAKE) -C plugins/peers bench >> bin/bench.txt || { cat bin/bench.txt; exit 1; }
	@awk -f internal/testutil/benchpair/table.awk bin/bench.txt

bench-all:
	go test -tags '$(TAGS)' -p 1 -run '^$$' -bench . -benchmem -timeout 0 ./...

# Runs each paper's main experiment, and sets its claims beside our figures.
reproduce: all
	@go run ./examples/reproduce $(PAPERS)

# Tunes the scale policies on some public traces, and compares them on others. It needs PHOST_DATA.
compare-scaling: bin/phost
	@go run ./examples/scaling

FUZZTIME ?= 20s
fuzz:
	@set -e; grep -rHo --include='*_test.go' '^func Fuzz[A-Za-z]*' . | sed 's/:func / /' | \
	while read -r file name; do go test -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 10x "$$(dirname $$file)"; done

lint: lint-go lint-others

# The linter opens the files that cgo's output names, by their full paths, and with -trimpath Go's cache gives one
# checkout another's output. -D affects only relative imports; here it gives each checkout its own entry in the cache.
WITH_CGO = $(shell $(LIST) -tags wasmtime -f '{{if .CgoFiles}}{{.ImportPath}}{{end}}' ./...)
CHECKOUT = $(firstword $(shell pwd | cksum))
RUN_LINT = GOFLAGS='$(GOFLAGS) $(WITH_CGO:%=-gcflags=%=-D=$(CHECKOUT))' $(LINT) run

# golangci-lint includes go vet.
lint-go: $(LINT) $(BUF)
	$(RUN_LINT) --build-tags toolchains,gpu
	$(RUN_LINT) --build-tags toolchains,wasmtime ./plugins
	GOOS=wasip1 GOARCH=wasm go vet ./sdk/... ./policies/...
	$(BUF) lint
	$(BUF) format --diff --exit-code
	go mod tidy -diff
	$(MAKE) -C plugins/peers lint LINT=$(abspath $(LINT))

lint-others:
	set -e; for part in $(SDKS) models/peers examples/harness $(ENGINES:%=examples/%); do $(MAKE) -C $$part lint; done

# $(call protoc,PLUGIN,OPTIONS) generates Go beside the .proto files.
protoc = $(BUF) generate --template '{"version":"v2","plugins":[{"local":"$1","out":".","opt":"paths=source_relative$2"}]}'
comma := ,
SERVICES := abi/admin abi/agent abi/engine abi/plugin

generate: $(BUF) $(GEN_GO) $(GEN_GRPC) $(GEN_LITE)
	$(call protoc,$(GEN_LITE),$(comma)features=marshal+unmarshal+size) $(SERVICES:%=--exclude-path %)
	$(call protoc,$(GEN_GO)) $(SERVICES:%=--path %)
	$(call protoc,$(GEN_GRPC)) --path abi/engine --path abi/plugin
	set -e; for sdk in $(SDKS); do $(MAKE) -C $$sdk generate; done
	$(MAKE) reference

DESCRIBE := $(GO_TEST) -count 1 -tags slim ./host/cli

reference:
	$(DESCRIBE) -run TheReferenceIsCurrent -rewrite

GENERATED := '*.pb.go' '*_pb2.py*' sdk/rust/src/abi.rs docs/reference/commands.md docs/reference/settings.md

check-generated: generate
	@test -z "$$(git status --porcelain -- $(GENERATED))" || \
	  { git status --short -- $(GENERATED); echo 'generated code is stale: commit what `make generate` wrote'; exit 1; }

FROZEN := internal/contract/frozen

# Fails if anything that a release promised is removed or changed. See docs/reference/compatibility.md.
check-contracts: $(BUF)
	$(BUF) breaking --against $(FROZEN)/abi.yaml
	go run ./internal/contract/goapi $(FROZEN)/go.txt
	$(DESCRIBE) -run Contract

# Promises all that there is now. It leaves the fixtures alone.
freeze: export PHOST_FREEZE := 1
freeze: $(BUF)
	$(BUF) build --exclude-source-info -o $(FROZEN)/abi.yaml
	$(MAKE) check-contracts

$(BUF):      PACKAGE := github.com/bufbuild/buf/cmd
$(LINT):     PACKAGE := github.com/golangci/golangci-lint/v2/cmd
$(GEN_GO):   PACKAGE := google.golang.org/protobuf/cmd
$(GEN_GRPC): PACKAGE := google.golang.org/grpc/cmd
$(GEN_LITE): PACKAGE := github.com/aperturerobotics/protobuf-go-lite/cmd
GO_INSTALL = GOBIN="$(abspath $(@D))" go install $(PACKAGE)/$(notdir $(@D))

$(GEN_GO) $(GEN_GRPC) $(GEN_LITE):
	$(GO_INSTALL)

# These take minutes to compile, so conda-forge's build of the same version is tried first.
$(BUF) $(LINT):
	rm -rf $(@D)
	command -v micromamba >/dev/null && \
	  micromamba create --yes --quiet --prefix "$(abspath $(@D))/conda" --override-channels --channel conda-forge $(subst @v,=,$(notdir $(@D))) && \
	  ln -s conda/bin/$(@F) $@ || $(GO_INSTALL)

# A real API server, with etcd, kubectl and helm, for the tests and the example. It needs micromamba.
kubernetes-tools: $(KUBE)/bin/kube-apiserver

$(KUBE)/bin/kube-apiserver:
	micromamba create --yes --quiet --prefix "$(abspath $(KUBE))" --override-channels --channel conda-forge \
	  kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16 kubernetes-helm=4.2.0

clean:
	rm -rf bin dist
