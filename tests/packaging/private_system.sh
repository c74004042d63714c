#!/bin/sh
# Usage: unshare --mount private_system.sh FOLDER
# Covers the system's folders with overlays that only this mount namespace sees, and holds it until its input ends.
set -eu
layers=$1
mount -t tmpfs tmpfs "$layers"
for folder in /etc /usr /var/cache /var/lib /var/log; do
    mkdir -p "$layers/upper$folder" "$layers/work$folder"
    mount -t overlay overlay -o "lowerdir=$folder,upperdir=$layers/upper$folder,workdir=$layers/work$folder" $folder
done
# Indexing the man pages after each change would take most of the test's time.
rm -f /var/lib/man-db/auto-update
echo ready
cat
