#!/usr/bin/env bash
# Builds a release into dist/: an archive for each OS/ARCH that is named, and a Debian package for each on Linux.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022

version=${VERSION:-$(git describe --tags --match 'v[0-9]*' 2>/dev/null | sed -E 's/-([0-9]+)-g/+\1.g/' || true)}
version=${version:-v0.0.0+$(git rev-list --count HEAD).g$(git rev-parse --short HEAD)}
if [[ ! $version =~ ^v[0-9]+\.[0-9]+\.[0-9]+[-+.0-9A-Za-z]*$ ]]; then
	echo "The version '$version' is not one such as v1.2.3; set VERSION." >&2
	exit 2
fi
maintainer=${MAINTAINER:-The Skiff authors <skiff@packages.invalid>}
# In Debian's order a tilde comes before everything, as a pre-release must.
debian_version=$(tr - '~' <<<"${version#v}")
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
# The caller's flags come last, and so win.
GOFLAGS="-trimpath $(go env GOFLAGS)"
export SOURCE_DATE_EPOCH GOFLAGS

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
rm -rf dist
mkdir dist

# copy_licenses DIR gathers the terms of Go and of each module in the binary.
copy_licenses() {
	{
		go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/skiff
		echo "go $(go env GOROOT)"
	} | sort -u | while read -r module dir; do
		mkdir -p "$1/$module"
		find "$dir/" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec install -m 0644 {} "$1/$module" \;
	done
}

# package TREE makes the Debian package of an archive's tree.
package() {
	local root=$1.debian
	mkdir -p "$root"/{DEBIAN,etc/skiff,lib/systemd/system,usr/bin,usr/share/doc/skiff,usr/share/lintian/overrides}
	cp "$1/skiff" "$root/usr/bin"
	cp -R "$1"/{README.md,docs,licenses,deploy} deploy/debian/copyright "$root/usr/share/doc/skiff"
	install -m 0644 deploy/debian/skiff.service "$root/lib/systemd/system"
	install -m 0644 deploy/debian/skiff.yaml "$root/etc/skiff"
	install -m 0755 deploy/debian/{postinst,prerm,postrm} "$root/DEBIAN"
	printf 'skiff (%s) stable; urgency=medium\n\n  * Release %s.\n\n -- %s  %s\n' "$debian_version" "$version" "$maintainer" \
		"$(LC_ALL=C perl -MPOSIX -e 'print strftime("%a, %d %b %Y %T +0000", gmtime $ENV{SOURCE_DATE_EPOCH})')" | gzip -9n >"$root/usr/share/doc/skiff/changelog.gz"
	echo 'skiff: statically-linked-binary' >"$root/usr/share/lintian/overrides/skiff"
	echo /etc/skiff/skiff.yaml >"$root/DEBIAN/conffiles"
	(cd "$root" && find lib usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
	cat >"$root/DEBIAN/control" <<-END
		Package: skiff
		Version: $debian_version
		Architecture: $GOARCH
		Maintainer: $maintainer
		Installed-Size: $(du -sk "$root" | cut -f1)
		Depends: adduser
		Recommends: ca-certificates
		Section: web
		Priority: optional
		Description: replicated URL shortener
		 Three or five nodes replicate every link with Raft, and each answers
		 redirects from its own memory and disk. It needs no database beside it.
	END
	dpkg-deb --root-owner-group -Zgzip --build "$root" "dist/skiff_${debian_version}_$GOARCH.deb" >/dev/null
}

for target in "$@"; do
	export GOOS=${target%/*} GOARCH=${target#*/} CGO_ENABLED=0
	name=skiff_${version#v}_${GOOS}_$GOARCH
	mkdir -p "$stage/$name/deploy"
	go build -ldflags "-s -w -X github.com/skifflinks/skiff/internal/version.release=$version" -o "$stage/$name/skiff" ./cmd/skiff
	cp -R README.md LICENSE docs "$stage/$name"
	cp -R deploy/{grafana,prometheus,kubernetes.yaml} "$stage/$name/deploy"
	copy_licenses "$stage/$name/licenses"
	tar -czf "dist/$name.tar.gz" -C "$stage" "$name"
	if [[ $GOOS != linux ]]; then
		continue
	elif command -v dpkg-deb >/dev/null; then
		package "$stage/$name"
	else
		echo "dpkg-deb is not installed, so there is no Debian package for $target." >&2
	fi
done
(cd dist && shasum -a 256 skiff_* | tee SHA256SUMS)
