version: v2
modules:
  - path: proto
    lint:
      use: [STANDARD]
    breaking:
      use: [FILE]
  - path: .
    includes: [internal/pb]
    lint:
      use: [BASIC]
      except: [PACKAGE_DIRECTORY_MATCH]
    # Stricter than WIRE, which lets two fields of one type swap their numbers, and a call between nodes disappear.
    breaking:
      use: [PACKAGE]
