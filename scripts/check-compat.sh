#!/usr/bin/env bash
# Fails on a change that would break a user of the last release: in the gRPC API, in what nodes store and send each
# other, or in a Go package outside internal/. It takes the directory that holds buf and apidiff.
set -euo pipefail
tools=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."

release=$(<internal/test/testbed/release.txt)
if ! git cat-file -e "$release^{commit}" 2>/dev/null; then
	echo "Skipped the comparison with the last release: it needs a clone with the commit $release."
	exit 0
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/release"
git archive "$release" | tar -x -C "$work/release"

status=0
"$tools/buf" breaking --against "$work/release" || status=1

module=$(go list -m)
(cd "$work/release" && "$tools/apidiff" -m -w "$work/release.api" "$module")
"$tools/apidiff" -m -incompatible "$work/release.api" "$module" >"$work/changes" 2>"$work/log" || {
	cat "$work/log" >&2
	exit 1
}

# Two kinds of change break nobody. A command cannot be imported. Nor can an internal package, so a signature that
# names one is the same wherever under internal/ that package lies. The package of Ring was also
# renamed when it moved.
awk -v module="$module" '
	$0 ~ "^- (\\./|package " module "/)(cmd|scripts)/" { next }
	{
		change = $0
		gsub(module "/internal/([a-z0-9]+/)*", "internal/", change)
		sub(/internal\/secret\.Ring/, "internal/clustersecret.Ring", change)
		if (sub(/^[^:]*: changed from /, "", change) && split(change, types, " to ") == 2 && types[1] == types[2]) next
		print
		broken = 1
	}
	END { exit broken }
' "$work/changes" || status=1

if ((status)); then
	echo "The changes above break users of the last release. Add to an API or a format, and take nothing from it." >&2
fi
exit "$status"
