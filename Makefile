# Everything here needs only Go and make. Tools are pinned in tools/ and built on first use.

TOOLS := bin/tools
export CGO_ENABLED := 0

.PHONY: build run test lint proto bench faults fuzz clean

build:
	go build -o bin/skiff ./cmd/skiff

run: build
	bin/skiff dev

# The race detector needs a C compiler; without one the tests run plain.
RACE := $(if $(shell command -v $$(go env CC)),-race)

# Two packages at a time, since many tests start clusters of their own.
test: $(TOOLS)/grpcurl
	CGO_ENABLED=$(if $(RACE),1,0) go test $(RACE) -p 2 -timeout 12m ./...

lint: $(TOOLS)/golangci-lint $(TOOLS)/buf
	go build ./...
	go vet ./...
	go vet -tags faults,nextlevel ./internal/fault ./internal/store ./internal/version
	$(TOOLS)/golangci-lint run
	$(TOOLS)/golangci-lint run --build-tags faults,nextlevel ./internal/fault ./internal/store ./internal/version
	$(TOOLS)/buf lint
	$(TOOLS)/buf format --diff --exit-code

proto: $(TOOLS)/buf $(TOOLS)/protoc-gen-go
	$(TOOLS)/buf generate

bench: build
	go run ./scripts/bench $(ARGS)

faults:
	go run ./scripts/faults $(ARGS)

fuzz:
	scripts/fuzz.sh $(ARGS)

clean:
	rm -rf bin

$(TOOLS)/golangci-lint: tools/lint/go.mod
	cd tools/lint && GOBIN=$(abspath $(TOOLS)) go install tool

$(TOOLS)/buf: tools/proto/go.mod
	cd tools/proto && GOBIN=$(abspath $(TOOLS)) go install tool

$(TOOLS)/grpcurl: tools/grpcurl/go.mod
	cd tools/grpcurl && GOBIN=$(abspath $(TOOLS)) go install tool

# From the main module, so that the generator matches the runtime.
$(TOOLS)/protoc-gen-go: go.mod
	go build -o $@ google.golang.org/protobuf/cmd/protoc-gen-go
