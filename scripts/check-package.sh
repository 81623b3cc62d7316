#!/usr/bin/env bash
# Unpacks a Debian package outside the checkout, starts and reloads it as its unit does, and makes and follows a link.
set -euo pipefail
root=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; wait; rm -rf "$root"' EXIT
dpkg-deb --extract "$1" "$root"
cd "$root"

read -ra command < <(sed -n 's/^ExecStart=//p' lib/systemd/system/skiff.service | sed "s| /| $root/|g")
export SKIFF_DATA_DIR=$root/data SKIFF_{HTTP,GRPC,CLUSTER,GOSSIP}_ADDR=127.0.0.1:0
"$root${command[0]}" "${command[@]:1}" &
until [[ -s data/admin.key ]]; do
	kill -0 $!
	sleep 0.1
done
usr/bin/skiff cluster wait --voters 1 --timeout 1m
MAINPID=$! sh -c "$(sed -n 's/^ExecReload=//p' lib/systemd/system/skiff.service)"
short=$(usr/bin/skiff shorten https://example.com/menu)
[[ $(curl --silent --noproxy '*' --output /dev/null --write-out '%{http_code} %{redirect_url}' "$short") == '302 https://example.com/menu' ]]
kill $!
wait $!
echo "$(usr/bin/skiff version) made and followed $short"
