#!/bin/sh
# Runs each fuzz test in turn, for as long as the first argument says.
set -eu
cd "$(dirname "$0")/.."
grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z]*' . | while IFS=: read -r file match; do
	go test "$(dirname "$file")" -run '^$' -fuzz "^${match#func }\$" -fuzzminimizetime 1x -fuzztime "${1:-30s}"
done
