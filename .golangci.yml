version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - gocritic
    - gosec
    - intrange
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    misspell:
      ignore-rules: [cancelled, marshalled]
    nolintlint:
      require-explanation: true
      require-specific: true
    gosec:
      excludes:
        - G115 # Integer conversions are how the formats are packed.
        - G304 # Operators name the files that Skiff opens.
        - G703 # The same, by a taint analysis whose findings come and go with unrelated changes.
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^(time\.(Now|Since|Until)|rand\..*|os\..*)$
          msg: the state machine must give the same result on every node
        - pattern: ^link\.(Max|Min).*$
          msg: a limit on input may change with any release, and must not decide what is stored
    # Imports point down the table in docs/architecture.md, never up.
    depguard:
      rules:
        engines:
          files: ["$all", "!**/internal/storage/store/*.go"]
          deny:
            - pkg: github.com/cockroachdb/pebble
              desc: only internal/storage/store knows the storage engine
        consensus:
          files: ["$all", "!**/cluster/*.go"]
          deny:
            - pkg: github.com/hashicorp/raft
              desc: only cluster knows the Raft library
        link:
          list-mode: lax
          files: ["**/link/*.go", "!$test"]
          deny: [{pkg: github.com/skifflinks/skiff/, desc: see docs/architecture.md}]
        pb:
          list-mode: lax
          files: ["**/internal/pb/*.go", "!$test"]
          deny: [{pkg: github.com/skifflinks/skiff/, desc: see docs/architecture.md}]
          allow:
            - github.com/skifflinks/skiff/link
        rangealloc:
          list-mode: lax
          files: ["**/rangealloc/*.go", "!$test"]
          deny: [{pkg: github.com/skifflinks/skiff/, desc: see docs/architecture.md}]
          allow:
            - github.com/skifflinks/skiff/link
        client:
          list-mode: lax
          files: ["**/client/*.go", "!$test"]
          deny: [{pkg: github.com/skifflinks/skiff/, desc: see docs/architecture.md}]
          allow:
            - github.com/skifflinks/skiff/link
        redirect:
          list-mode: lax
          files: ["**/redirect/*.go", "!$test"]
          deny: [{pkg: github.com/skifflinks/skiff/, desc: see docs/architecture.md}]
          allow:
            - github.com/skifflinks/skiff/link
        store:
          list-mode: lax
          files: ["**/internal/storage/store/*.go", "!$test"]
          deny: [{pkg: github.com/skifflinks/skiff/, desc: see docs/architecture.md}]
          allow:
            - github.com/skifflinks/skiff/internal/analytics/clickrows
            - github.com/skifflinks/skiff/internal/storage/datadir
            - github.com/skifflinks/skiff/internal/test/fault
            - github.com/skifflinks/skiff/internal/observe/logging
            - github.com/skifflinks/skiff/internal/pb
            - github.com/skifflinks/skiff/link
        format:
          list-mode: lax
          files: ["**/internal/storage/format/*.go", "!$test"]
          deny: [{pkg: github.com/skifflinks/skiff/, desc: see docs/architecture.md}]
          allow:
            - github.com/skifflinks/skiff/internal/analytics/clickrows
            - github.com/skifflinks/skiff/internal/pb
            - github.com/skifflinks/skiff/link
        fsm:
          list-mode: lax
          files: ["**/fsm/*.go", "!$test"]
          deny: [{pkg: github.com/skifflinks/skiff/, desc: see docs/architecture.md}]
          allow:
            - github.com/skifflinks/skiff/internal/analytics/clickrows
            - github.com/skifflinks/skiff/internal/blocklist
            - github.com/skifflinks/skiff/internal/pb
            - github.com/skifflinks/skiff/internal/storage/format
            - github.com/skifflinks/skiff/internal/storage/store
            - github.com/skifflinks/skiff/internal/version
            - github.com/skifflinks/skiff/link
        network:
          list-mode: lax
          files: ["**/internal/peer/gossip/*.go", "**/internal/peer/transport/*.go", "!$test"]
          deny: [{pkg: github.com/skifflinks/skiff/, desc: see docs/architecture.md}]
          allow:
            - github.com/skifflinks/skiff/internal/test/fault
            - github.com/skifflinks/skiff/internal/observe/logging
            - github.com/skifflinks/skiff/internal/pb
            - github.com/skifflinks/skiff/internal/auth/
            - github.com/skifflinks/skiff/internal/server/socket
            - github.com/skifflinks/skiff/link
        cluster:
          list-mode: lax
          files: ["**/cluster/*.go", "!$test"]
          deny: [{pkg: github.com/skifflinks/skiff/, desc: see docs/architecture.md}]
          allow:
            - github.com/skifflinks/skiff/fsm
            - github.com/skifflinks/skiff/internal/peer/batchqueue
            - github.com/skifflinks/skiff/internal/storage/datadir
            - github.com/skifflinks/skiff/internal/test/fault
            - github.com/skifflinks/skiff/internal/peer/gossip
            - github.com/skifflinks/skiff/internal/observe/logging
            - github.com/skifflinks/skiff/internal/pb
            - github.com/skifflinks/skiff/internal/auth/
            - github.com/skifflinks/skiff/internal/storage/format
            - github.com/skifflinks/skiff/internal/storage/store
            - github.com/skifflinks/skiff/internal/peer/transport
            - github.com/skifflinks/skiff/internal/version
            - github.com/skifflinks/skiff/link
        resolve:
          list-mode: lax
          files: ["**/internal/visit/resolve/*.go", "!$test"]
          deny: [{pkg: github.com/skifflinks/skiff/, desc: see docs/architecture.md}]
          allow:
            - github.com/skifflinks/skiff/internal/analytics/clickrows
            - github.com/skifflinks/skiff/internal/pb
            - github.com/skifflinks/skiff/internal/storage/store
            - github.com/skifflinks/skiff/link
        service:
          list-mode: lax
          files: ["**/internal/service/*.go", "!$test"]
          deny: [{pkg: github.com/skifflinks/skiff/, desc: see docs/architecture.md}]
          allow:
            - github.com/skifflinks/skiff/internal/analytics/stats
            - github.com/skifflinks/skiff/internal/analytics/clickrows
            - github.com/skifflinks/skiff/internal/blocklist
            - github.com/skifflinks/skiff/internal/service/qr
            - github.com/skifflinks/skiff/internal/pb
            - github.com/skifflinks/skiff/internal/auth/
            - github.com/skifflinks/skiff/internal/storage/format
            - github.com/skifflinks/skiff/internal/storage/store
            - github.com/skifflinks/skiff/link
            - github.com/skifflinks/skiff/rangealloc
        visits:
          list-mode: lax
          files: ["**/internal/analytics/clicks/*.go", "**/internal/visit/guard/*.go", "**/internal/analytics/stats/*.go", "!$test"]
          deny: [{pkg: github.com/skifflinks/skiff/, desc: see docs/architecture.md}]
          allow:
            - github.com/skifflinks/skiff/internal/visit/limiter
            - github.com/skifflinks/skiff/internal/observe/logging
            - github.com/skifflinks/skiff/internal/pb
            - github.com/skifflinks/skiff/internal/auth/
            - github.com/skifflinks/skiff/internal/analytics/clickrows
            - github.com/skifflinks/skiff/internal/visit/visitor
            - github.com/skifflinks/skiff/link
        leaves:
          list-mode: lax
          files: ["**/internal/analytics/clickrows/*.go", "**/internal/visit/visitor/*.go", "**/internal/transfer/exporter/*.go", "!$test"]
          deny: [{pkg: github.com/skifflinks/skiff/, desc: see docs/architecture.md}]
          allow:
            - github.com/skifflinks/skiff/link
        importer:
          list-mode: lax
          files: ["**/internal/transfer/importer/*.go", "!$test"]
          deny: [{pkg: github.com/skifflinks/skiff/, desc: see docs/architecture.md}]
          allow:
            - github.com/skifflinks/skiff/internal/transfer/exporter
            - github.com/skifflinks/skiff/link
        fronts:
          list-mode: lax
          files: ["**/internal/api/rest/*.go", "**/internal/api/console/*.go", "**/internal/api/grpcapi/*.go", "!$test"]
          deny: [{pkg: github.com/skifflinks/skiff/, desc: see docs/architecture.md}]
          allow:
            - github.com/skifflinks/skiff/internal/admission
            - github.com/skifflinks/skiff/internal/transfer/exporter
            - github.com/skifflinks/skiff/internal/transfer/importer
            - github.com/skifflinks/skiff/internal/api/rest
            - github.com/skifflinks/skiff/internal/observe/logging
            - github.com/skifflinks/skiff/internal/service
            - github.com/skifflinks/skiff/link
            - github.com/skifflinks/skiff/proto
  exclusions:
    rules:
      - linters: [forbidigo]
        path-except: ^(fsm|internal/analytics/clickrows)/
      - linters: [forbidigo]
        path: _test\.go$
      # Tests and scripts start programs, call loopback URLs and draw from seeded generators.
      - linters: [gosec]
        path: (_test\.go$|^scripts/|^internal/test/testbed/)

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/skifflinks/skiff]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
