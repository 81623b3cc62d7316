# Building and testing need only Go and make. Tools are pinned in tools/ and built on first use.

TOOLS := bin/tools
export CGO_ENABLED := 0

.PHONY: build run test lint lint-web compat proto web-types bench damage faults fuzz dist clean

build:
	go build -o bin/skiff ./cmd/skiff

run: build
	bin/skiff dev

# The race detector needs a C compiler; without one the tests run plain.
RACE := $(if $(shell command -v $$(go env CC)),-race)

WITH_CGO := CGO_ENABLED=$(if $(RACE),1,0)

# The linter needs every test compiled. With the flags of the tests, that is done once for both.
# Its cache holds absolute paths, so one shared with another checkout gives findings that no exclusion by path matches.
LINT = $(WITH_CGO) GOFLAGS="$$(go env GOFLAGS) $(RACE)" GOGC=400 GOLANGCI_LINT_CACHE="$(CURDIR)/bin/lint-cache" \
	$(TOOLS)/golangci-lint run

# needs says what was skipped if none of some programs is installed, since go test does not.
needs = $(foreach program,$(1),command -v $(program) >/dev/null ||) echo "Skipped $(2): install $(firstword $(1))."

GO_TEST := go test -vet=off -timeout 12m
RACE_TEST := $(WITH_CGO) GORACE=atexit_sleep_ms=0 $(GO_TEST) $(RACE)

# These repeat a few steps very often, which the race detector makes many times slower. Other tests take the same steps with it.
REPEATING := TestTheIndexLeavesLittleButWhatMatches TestWhoMayDoWhat \
	TestATakedownHoldsEverywhereAtOnce TestAnEditIsOnEveryNodeWhenItReturns TestGRPCKeepsWithinTheLimitsOfADefaultClient
REPEATING_PATTERN := '^($(subst $() ,|,$(REPEATING)))$$'

# The longest go first, so that the others run beside them.
TEST_PARTS := test-e2e test-node test-faults test-browser test-rest test-plain
.PHONY: $(TEST_PARTS)

# In these two Skiff runs in processes of its own, so the race detector would watch only the tests.
test-e2e: $(TOOLS)/grpcurl
	$(GO_TEST) ./internal/test/e2e $(if $(RACE),-nodes.race=some)

test-faults:
	$(GO_TEST) -p 1 ./scripts/faults ./internal/test/acmetest

test-node:
	$(RACE_TEST) -skip $(REPEATING_PATTERN) ./internal/server/node

test-browser:
	$(RACE_TEST) ./internal/test/browsertest

test-rest:
	$(RACE_TEST) -p 2 -skip $(REPEATING_PATTERN) \
		$$(go list ./... | grep -vE '/(e2e|faults|acmetest|node|browsertest|fsm|drift|boltcheck)$$')

# The tests of these three packages only compute. Those of the node run the same code under the race detector.
test-plain:
	$(GO_TEST) ./fsm ./internal/test/drift ./internal/storage/boltcheck
	$(GO_TEST) -run $(REPEATING_PATTERN) ./internal/search ./internal/server/node

# Two parts at a time, since many tests start clusters of their own. Vetting is left to lint.
test: $(TOOLS)/grpcurl
	$(MAKE) --no-print-directory --keep-going -j 2 $(TEST_PARTS)
	@$(call needs,promtool,the tests of the alert rules)
	@$(call needs,haproxy,the test behind HAProxy)
	@$(call needs,nginx,the test behind nginx)
	@$(call needs,$(SKIFF_TEST_BROWSER) chromium chromium-browser google-chrome,the browser tests)
	@test -d tools/web/node_modules || echo "Skipped single sign-on in the browser: run make lint-web."
	@git cat-file -e $$(cat internal/test/testbed/release.txt) 2>/dev/null || \
		echo "Skipped the tests against the last release: they need a clone with its history."

lint: $(TOOLS)/golangci-lint $(TOOLS)/buf lint-web
	go build ./...
	$(LINT)
	$(LINT) --build-tags faults,nextlevel ./internal/test/fault ./internal/storage/store ./internal/version
	$(TOOLS)/buf lint
	$(TOOLS)/buf format --diff --exit-code

lint-web:
ifeq ($(shell command -v npm),)
	@echo "Skipped the console's type check: install npm."
else
	npm --prefix tools/web ci --no-audit --no-fund
	npm --prefix tools/web run --silent generate -- --check || { echo "Run 'make web-types'."; exit 1; }
	npm --prefix tools/web run --silent check
endif

compat: $(TOOLS)/buf $(TOOLS)/apidiff
	scripts/check-compat.sh $(TOOLS)

web-types:
	npm --prefix tools/web ci --no-audit --no-fund
	npm --prefix tools/web run --silent generate

proto: $(TOOLS)/buf $(TOOLS)/protoc-gen-go $(TOOLS)/protoc-gen-go-grpc
	$(TOOLS)/buf generate

bench: build $(TOOLS)/etcd
	go run ./scripts/bench $(ARGS)

damage:
	go test ./internal/test/e2e -run TestAnyDamage -v -timeout 2h -parallel 3 -damage.cases 0 $(ARGS)

faults:
	go run ./scripts/faults $(ARGS)

fuzz:
	scripts/fuzz.sh $(ARGS)

# The Debian packages also need dpkg-deb.
TARGETS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
dist:
	scripts/dist.sh $(TARGETS)

clean:
	rm -rf bin dist

$(TOOLS)/golangci-lint: tools/lint/go.mod
	cd tools/lint && GOBIN=$(abspath $(TOOLS)) go install tool

$(TOOLS)/buf: tools/proto/go.mod
	cd tools/proto && go build -o $(abspath $@) github.com/bufbuild/buf/cmd/buf

$(TOOLS)/protoc-gen-go-grpc: tools/proto/go.mod
	cd tools/proto && go build -o $(abspath $@) google.golang.org/grpc/cmd/protoc-gen-go-grpc

$(TOOLS)/apidiff: tools/apidiff/go.mod
	cd tools/apidiff && GOBIN=$(abspath $(TOOLS)) go install tool

$(TOOLS)/grpcurl: tools/grpcurl/go.mod
	cd tools/grpcurl && GOBIN=$(abspath $(TOOLS)) go install tool

$(TOOLS)/etcd: tools/etcd/go.mod
	cd tools/etcd && go build -o $(abspath $@) go.etcd.io/etcd/server/v3

# From the main module, so that the generator matches the runtime.
$(TOOLS)/protoc-gen-go: go.mod
	go build -o $@ google.golang.org/protobuf/cmd/protoc-gen-go
