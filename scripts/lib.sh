# shellcheck shell=bash
# Shared by the scripts, which source it from the repository's root.

target=${CARGO_TARGET_DIR:-$PWD/target}
# Programs that the scripts fetch for themselves.
tools=$target/tools

# Installs those of the named Debian packages that are missing.
apt_install() {
    local package missing=() as_root=()
    for package in "$@"; do
        dpkg-query --show --showformat='${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu. Going on; it needs your system's: ${missing[*]}" >&2
        return 0
    fi
    echo "Installing ${missing[*]}" >&2
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "${missing[@]}" >&2
}

# Installs Python packages in an environment of the scripts' own, and puts it on the PATH.
pip_install() {
    python3 -c 'import ensurepip' 2>/dev/null || apt_install python3 python3-venv
    [ -x "$tools/python/bin/pip" ] || python3 -m venv "$tools/python"
    "$tools/python/bin/pip" install --quiet --disable-pip-version-check "$@"
    PATH=$tools/python/bin:$PATH
}

# Announces a command and runs it.
step() {
    printf '\n== %s (at %d s)\n' "$*" "$SECONDS"
    "$@"
}

# Installs Node and npm if there are none, and fails if they are too old for the package.
need_node() {
    command -v npm >/dev/null || apt_install nodejs npm
    node -e 'process.exit(process.features.require_module ? 0 : 1)' || { echo "This needs Node 20.19, 22.12 or later." >&2; return 1; }
}

# The oldest glibc that a release runs on.
least_glibc=2.28

# The glibc that an executable needs.
newest_glibc_in() {
    readelf --wide --version-info "$1" | grep -oP 'GLIBC_\K2\.\d+' | sort --version-sort | tail -n 1
}

# `cargo build` for the architecture in $1 and the least glibc, with zig as the C compiler and linker.
portable_build() {
    local triple=$1-unknown-linux-gnu
    shift
    pip_install 'ziglang==0.17.*' cargo-zigbuild
    [ -d "$(rustc --print target-libdir --target "$triple")" ] || rustup target add "$triple" >&2
    cargo zigbuild --locked --target "$triple.$least_glibc" "$@"
}
