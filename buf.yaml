version: v2
modules:
  - path: proto
    lint:
      use: [STANDARD]
  - path: .
    includes: [internal/pb]
    lint:
      use: [BASIC]
      except: [PACKAGE_DIRECTORY_MATCH]
