# shellcheck shell=bash
# Installing and building, for the `run` scripts to source. Sets $root to the checkout.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
    local output status=0
    output=$("$@" 2>&1) || status=$?
    if ((status != 0)); then
        printf '%s\n' "$output" >&2
    fi
    return "$status"
}

# Runs as root. Debian starts a daemon when its package is installed, and at every boot after that.
# The tests start their own, so policy-rc.d holds back the first and we undo the second.
apt_install() {
    set -eu
    local policy=/usr/sbin/policy-rc.d units_before unit
    export DEBIAN_FRONTEND=noninteractive
    if [[ ! -e $policy ]]; then
        trap 'rm -f /usr/sbin/policy-rc.d' EXIT
        printf '#!/bin/sh\nexit 101\n' >"$policy"
        chmod 755 "$policy"
    fi
    shopt -s nullglob
    units_before=$(printf '%s\n' /etc/systemd/system/multi-user.target.wants/*)
    apt-get update
    apt-get install --yes --no-install-recommends -o DPkg::Lock::Timeout=300 "$@"
    for unit in /etc/systemd/system/multi-user.target.wants/*; do
        grep -qxF "$unit" <<<"$units_before" || rm "$unit"
    done
}

# install_packages LIST...: installs what is missing of these files under deploy/.
install_packages() {
    local wanted package missing=() as_root=()
    wanted=$(cd "$root/deploy" && sed 's/#.*//' "$@" | xargs)
    if [[ ! -e /etc/debian_version ]]; then
        echo "This is not Debian, so nothing is installed. You need its equivalents of: $wanted" >&2
        echo 'See "From source" in docs/installing.md for the versions.' >&2
        return
    fi
    for package in $wanted; do
        [[ $(dpkg-query --show --showformat '${db:Status-Status} ' "$package" 2>/dev/null) =~ \
            (^| )installed ]] || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0

    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "Packages are missing. As root, run:" >&2
            echo "apt-get update && apt-get install --no-install-recommends ${missing[*]}" >&2
            return 1
        fi
        as_root=(sudo)
    fi
    echo "Installing ${missing[*]}" >&2
    quietly "${as_root[@]}" bash -c "$(declare -f apt_install); apt_install \"\$@\"" apt_install \
        "${missing[@]}"
}

# Installs what tests/package-lock.json lists, unless that was done since it last changed.
install_node_packages() {
    command -v npm >/dev/null || install_packages packages-node.txt
    local folder=$root/tests
    cmp --silent "$folder/package-lock.json" "$folder/node_modules/.installed" && return
    echo "Installing the packages of tests/package.json" >&2
    quietly npm ci --prefix "$folder" --ignore-scripts --no-audit --no-fund
    cp "$folder/package-lock.json" "$folder/node_modules/.installed"
}

# build DIRECTORY TARGET [CMAKE_OPTION...]: DIRECTORY is relative to the checkout.
build() {
    local directory=$root/$1 target=$2
    shift 2
    [[ -e $directory/shortwire ]] || echo "Building in $directory" >&2
    quietly cmake -S "$root" -B "$directory" -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF "$@"
    quietly cmake --build "$directory" --target "$target" --parallel "$(nproc)"
}
