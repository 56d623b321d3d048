#!/bin/bash
# Unpack Debian 13's MediaWiki, which comes with DiscussionTools, into DIR. Nothing outside DIR changes.
# The tests start wikis from it when THREADREC_MEDIAWIKI=DIR. They need these packages:
#   php-cli php-sqlite3 php-mbstring php-xml php-intl php-curl
set -euo pipefail
target=$(realpath -m "${1:?usage: install.sh DIR}")
core=$target/usr/share/mediawiki
[ -d "$core/extensions/DiscussionTools" ] && exit

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
mkdir -p lists/partial cache/archives/partial none "$target"
# Debian 12's own package lacks DiscussionTools, so ask the system's mirror for the next release.
mirror=${DEBIAN_MIRROR:-$(sed -n 's/^URIs: *//p' /etc/apt/sources.list.d/debian.sources | head -1)}
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" > sources.list
apt=(apt-get -qq -o Acquire::Languages=none -o Acquire::Retries=3 -o "APT::Sandbox::User=$(id -un)"
     -o "Dir::Etc::sourcelist=$scratch/sources.list" -o "Dir::Etc::sourceparts=$scratch/none"
     -o "Dir::State::lists=$scratch/lists" -o "Dir::Cache=$scratch/cache")
"${apt[@]}" update
"${apt[@]}" download mediawiki mediawiki-classes
for package in *.deb; do dpkg-deb --extract "$package" "$target"; done

# These are links into /var/lib, where nothing was installed.
rm -f "$core"/{LocalSettings.php,config,extensions,images}
ln -s extensions-core "$core/extensions"
