#!/bin/bash
# In a guest: starts the unit, without the AppArmor profile and with it.
set -euxo pipefail
cd /check
trap 'journalctl --no-pager --lines 20 --unit glovebox; journalctl --no-pager --grep DENIED --lines 40 --output cat' ERR

install context/glovebox /usr/local/bin
cp glovebox.service /etc/systemd/system
url=http://127.0.0.1:8080

# Restarts the service, converts a photo, and prints the layers that confined it.
layers() {
    systemctl restart glovebox
    curl -fsS --retry 60 --retry-all-errors --retry-delay 1 -o /dev/null $url/readyz
    curl -fsS --data-binary @files/photo.jpg -D head -o thumb.webp "$url/v1/convert?format=webp&width=64"
    grep -qi 'glovebox-height: 48' head && grep -i '^glovebox-layers' head
}
reads_a_scan() {
    glovebox convert files/report.pdf -o scan.png --dpi 100
    curl -sS --fail-with-body --data-binary @scan.png "$url/v1/text?ocr=true" | tee read
    grep -F "$(glovebox text files/report.pdf --pages 1 | head -n 1)" read
}
label() { cat "/proc/$(systemctl show --value --property MainPID glovebox)/attr/current"; }

printf 'GLOVEBOX_HELPERS=tesseract\nGLOVEBOX_TIMEOUT=10m\n' >/etc/default/glovebox
layers | grep namespaces | grep landlock
reads_a_scan
[ "$(label)" = unconfined ]
systemctl reload glovebox

apparmor_parser --replace apparmor/glovebox
layers | grep namespaces | grep landlock
reads_a_scan
[ "$(label)" = 'glovebox (enforce)' ]
aa-exec --profile glovebox cat /check/glovebox.service 2>&1 | tee refusal || true
grep 'Permission denied' refusal

# Without the one rule, the kernel refuses the namespaces, as Ubuntu 24.04's does for a program with no profile.
grep -v '^ *userns,' apparmor/glovebox | apparmor_parser --replace
layers | grep -v namespaces | grep landlock

systemctl stop glovebox
[ "$(systemctl show --value --property Result glovebox)" = success ]
