# shellcheck shell=bash
# Makes Debian systems and boots them under qemu, with no network and no KVM. Source it after scripts/lib.sh.

apt_install mmdebstrap debian-archive-keyring cpio
guests=${target:?}/guests
mkdir -p "$guests"

# debian FILE.tar SUITE [MMDEBSTRAP OPTION...] makes a system, unless it has been made before.
debian() {
    local archive=$guests/$1 suite=$2
    shift 2
    [ -e "$archive" ] && return
    mmdebstrap --quiet --format tar --dpkgopt 'path-exclude=/usr/share/doc/*' "$@" "$suite" "$archive.part"
    mv "$archive.part" "$archive"
}

# boot ARCH LOG [QEMU OPTION...] fails unless the guest prints "the guest passed".
boot() {
    local arch=$1 log=$2 machine=(-cpu max)
    shift 2
    [ "$arch" = x86_64 ] || machine=(-machine virt -cpu neoverse-n1)
    if [ "$arch" = x86_64 ]; then apt_install qemu-system-x86; else apt_install qemu-system-arm; fi
    timeout 1h "qemu-system-$arch" -accel tcg "${machine[@]}" -smp 2 -m 4G -nic none -display none -serial stdio -no-reboot \
        "$@" </dev/null | tee "$log"
    grep -q '^the guest passed' "$log"
}
