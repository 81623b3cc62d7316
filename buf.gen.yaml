version: v2
plugins:
  - local: bin/tools/protoc-gen-go
    out: .
    opt: module=github.com/skifflinks/skiff
  - local: bin/tools/protoc-gen-go-grpc
    out: .
    opt: module=github.com/skifflinks/skiff
