# shellcheck shell=bash disable=SC2034
# Sourced by each check-* script, whose argument is a build tree. Outside the guest it runs the script again inside;
# there it defines the helpers. CHECKS, a regular expression, selects checks by name.
here=$(dirname "$(realpath "$0")")
build=$(realpath "${1:?usage: $0 BUILD}")
[[ -n ${IN_GUEST-} ]] || exec "$here/in-guest" env IN_GUEST=1 CHECKS="${CHECKS-}" "$(realpath "$0")" "$build"

cd /tmp || exit
echo "booted in $(cut -d. -f1 /proc/uptime) s"
failures=0
programs=$build/tests/guest
mpiexec=$build/stage/bin/mpiexec
on_two_hosts=("$mpiexec" --launch-agent "$here/../cluster/this-host")
as_user=(setpriv --reuid 65534 --regid 65534 --clear-groups env HOME=/tmp)
printf '%s\n' '10.9.0.1 a' '10.9.0.2 b' >>/etc/hosts
for folder in "$build" "$here"; do # The guest's changes are not kept.
    while [[ $folder != / ]]; do
        chmod o+x "$folder"
        folder=$(dirname "$folder")
    done
done

run() {
    timeout -k 5 300 "$@"
}

# check NAME COMMAND...
check() {
    local name=$1 start=$SECONDS verdict=ok
    [[ $name =~ ${CHECKS:-.} ]] || return 0
    "${@:2}" || { verdict=FAILED && ((++failures)); }
    echo "$verdict: $name ($((SECONDS - start)) s)"
}
