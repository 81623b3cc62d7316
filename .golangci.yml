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
    # Imports point down the table in docs/architecture.md. A package must pass every rule whose files match it.
    depguard:
      rules:
        # The node may import all that lies below it. So its list also names the packages: *name repeats &name.
        node:
          <<: &layer
            list-mode: lax
            deny: [{pkg: github.com/skifflinks/skiff/, desc: "imports point down; see docs/architecture.md"}]
          files: ["**/internal/server/node/**", "!$test"]
          allow:
            - github.com/skifflinks/skiff/internal/api/
            - &service github.com/skifflinks/skiff/internal/service
            - &search github.com/skifflinks/skiff/internal/search
            - &transfer github.com/skifflinks/skiff/internal/transfer/
            - github.com/skifflinks/skiff/internal/server/
            - &visit github.com/skifflinks/skiff/internal/visit/
            - &clicks github.com/skifflinks/skiff/internal/analytics/clicks
            - &events github.com/skifflinks/skiff/internal/events
            - &stats github.com/skifflinks/skiff/internal/analytics/stats
            - github.com/skifflinks/skiff/cluster
            - &peer github.com/skifflinks/skiff/internal/peer/
            - &fsm github.com/skifflinks/skiff/fsm
            - &backup github.com/skifflinks/skiff/internal/storage/backup
            - &store github.com/skifflinks/skiff/internal/storage/store
            - &format github.com/skifflinks/skiff/internal/storage/format
            - &datadir github.com/skifflinks/skiff/internal/storage/datadir
            - &blocklist github.com/skifflinks/skiff/internal/blocklist
            - &auth github.com/skifflinks/skiff/internal/auth/
            - github.com/skifflinks/skiff/internal/observe/accesslog
            - &linelog github.com/skifflinks/skiff/internal/observe/linelog
            - github.com/skifflinks/skiff/internal/observe/metrics
            - &logging github.com/skifflinks/skiff/internal/observe/logging
            - &clickrows github.com/skifflinks/skiff/internal/analytics/clickrows
            - &admission github.com/skifflinks/skiff/internal/admission
            - &pb github.com/skifflinks/skiff/internal/pb
            - &version github.com/skifflinks/skiff/internal/version
            - &fault github.com/skifflinks/skiff/internal/test/fault
            - &client github.com/skifflinks/skiff/client
            - &proto github.com/skifflinks/skiff/proto/
            - &rangealloc github.com/skifflinks/skiff/rangealloc
            - &redirect github.com/skifflinks/skiff/redirect
            - &link github.com/skifflinks/skiff/link
        cmd:
          <<: *layer
          files: ["**/cmd/skiff/**", "!$test"]
          allow: [github.com/skifflinks/skiff/internal/server/node, github.com/skifflinks/skiff/internal/test/load,
            *transfer, *backup, *datadir, *blocklist, *auth, *logging, *version, *client, *link]
        test-tools: # They meet a cluster from outside, as its users do.
          <<: *layer
          files: ["**/scripts/{bench,faults}/**", "**/internal/test/**", "!$test"]
          allow: [github.com/skifflinks/skiff/internal/test/, *client, *proto, *link]
        api:
          <<: *layer
          files: ["**/internal/api/**", "!$test"]
          allow: [*service, *transfer, *logging, *admission, *proto, *link,
            *redirect, # Exception: the console shows samples of the visitors' pages.
            github.com/skifflinks/skiff/internal/api/rest, # The console serves it behind its cookie, and it admits the other APIs' calls.
            github.com/skifflinks/skiff/internal/server/httpserver] # Exception: REST reads bodies through it.
        service:
          <<: *layer
          files: ["**/internal/service/**", "!$test"]
          allow: [*service, *search, *stats, *store, *format, *blocklist, *auth, *clickrows, *admission, *pb, *rangealloc, *link,
            &colors github.com/skifflinks/skiff/internal/colors,
            &routing github.com/skifflinks/skiff/internal/visit/routing, # Exceptions: resolve decides as a redirect does.
            github.com/skifflinks/skiff/internal/visit/visitor]
        search:
          <<: *layer
          files: ["**/internal/search/**", "!$test"]
          allow: [*store, *format, *admission, *pb, *link]
        jobs:
          <<: *layer
          files: ["**/internal/server/jobs/**", "!$test"]
          allow: [*fsm, *store, *logging, *pb, *link]
        events:
          <<: *layer
          files: ["**/internal/events/**", "!$test"]
          allow: [*events, *clicks, *fsm, *store, *datadir, *linelog, *logging, *clickrows, *pb, *link,
            github.com/skifflinks/skiff/internal/visit/visitor] # Exception: an event describes its visitor.
        autocert:
          <<: *layer
          files: ["**/internal/server/autocert/**", "!$test"]
          allow: [*fsm, *store, *format, *auth, *pb, *version, *link]
        backups:
          <<: *layer
          files: ["**/internal/server/backups/**", "!$test"]
          allow: [*backup, *admission, *link] # As a prefix, the first covers backupstore too.
        httpserver:
          <<: *layer
          files: ["**/internal/server/httpserver/**", "!$test"]
          allow: [github.com/skifflinks/skiff/internal/server/socket]
        visit:
          <<: *layer
          files: ["**/internal/visit/**", "!$test"]
          allow: [*visit, *store, *format, *auth, *clickrows, *pb, *redirect, *link]
        analytics:
          <<: *layer
          files: ["**/internal/analytics/**", "!$test"]
          allow: [*format, *logging, *clickrows, *pb, *link,
            github.com/skifflinks/skiff/internal/visit/visitor] # Exception: clicks are counted by kind of visitor.
        cluster:
          <<: *layer
          files: ["**/cluster/*.go", "!$test"]
          allow: [*peer, *fsm, *store, *format, *datadir, *auth, *logging, *admission, *pb, *version, *fault, *link,
            github.com/skifflinks/skiff/internal/storage/boltcheck]
        peer:
          <<: *layer
          files: ["**/internal/peer/**", "!$test"]
          allow: [*auth, *logging, *pb, *fault, *link,
            github.com/skifflinks/skiff/internal/server/socket] # Exception: every port has these connections.
        fsm:
          <<: *layer
          files: ["**/fsm/*.go", "!$test"]
          allow: [*store, *format, *blocklist, *clickrows, *pb, *version, *link]
        storage:
          <<: *layer
          files: ["**/internal/storage/**", "!$test"]
          allow: [*store, *datadir, *logging, *clickrows, *admission, *pb, *version, *fault, *rangealloc, *link]
        format:
          <<: *layer
          files: ["**/internal/storage/format/**", "!$test"]
          allow: [*clickrows, *pb, *link]
        operator-files: # Exception: blocklists and certificates are read like any other text file.
          <<: *layer
          files: ["**/internal/{transfer,blocklist,server/certs}/**", "!$test"]
          allow: [github.com/skifflinks/skiff/internal/transfer/textfile, github.com/skifflinks/skiff/internal/transfer/shlinkrules, *link]
        auth: {<<: *layer, files: ["**/internal/auth/**", "!$test"], allow: [*auth]}
        observe: {<<: *layer, files: ["**/internal/observe/**", "!$test"], allow: [*linelog, *logging]}
        qr: {<<: *layer, files: ["**/internal/service/qr/**", "!$test"], allow: [*colors, *link]}
        redirect: {<<: *layer, files: ["**/redirect/*.go", "!$test"], allow: [*routing, *colors, *link]}
        leaves: # These import link at most, whichever subject they lie in.
          <<: *layer
          files: ["**/{client,link,proto/skiff/v1,rangealloc}/*.go", "**/internal/{admission,pb,version}/**",
            "**/internal/{analytics/clickrows,peer/batchqueue,server/socket,test/fault}/**",
            "**/internal/{transfer/textfile,visit/limiter,visit/routing,visit/visitor}/**", "!$test"]
          allow: [*link]
        unplaced: # A package that no rule above covers imports nothing of Skiff until it is given a place.
          <<: *layer
          files: ["$all", "!$test", "!**/{client,cluster,fsm,link,proto/skiff/v1,rangealloc,redirect}/*.go",
            "!**/{cmd/skiff,scripts/bench,scripts/faults}/**",
            "!**/internal/server/{autocert,backups,certs,httpserver,jobs,node,socket}/**",
            "!**/internal/{admission,analytics,api,auth,blocklist,events,observe,pb,peer,search,service,storage}/**",
            "!**/internal/{test,transfer,version,visit}/**"]
        pebble:
          files: ["$all", "!**/internal/storage/store/*.go"]
          deny: [{pkg: github.com/cockroachdb/pebble, desc: only internal/storage/store knows the storage engine}]
        s3:
          files: ["$all", "!**/internal/storage/backupstore/*.go"]
          deny: [{pkg: github.com/minio/minio-go, desc: only internal/storage/backupstore knows the S3 client}]
        oidc:
          files: ["$all", "!$test", "!**/internal/auth/provider/*.go"]
          deny: [{pkg: github.com/coreos/go-oidc, desc: &provider only internal/auth/provider knows the protocol},
            {pkg: golang.org/x/oauth2, desc: *provider}]
        raft:
          files: ["$all", "!**/cluster/*.go"]
          deny: [{pkg: github.com/hashicorp/raft, desc: only cluster knows the Raft library}]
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
