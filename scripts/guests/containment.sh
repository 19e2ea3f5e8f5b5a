#!/bin/busybox sh
# shellcheck shell=dash
# A guest's first process: runs the test programs and, if there is an executable, the cases.
/bin/busybox mkdir /busybox
/bin/busybox --install -s /busybox
export PATH=/usr/bin:/bin:/busybox
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
mount -t cgroup2 cgroup2 /sys/fs/cgroup
chmod 1777 /tmp
ip link set lo up
echo '+memory +cpu +pids' >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/delegated
uname -srm

verdict=passed
echo "Leaving out the test of ten thousand jobs, which takes too long in emulation."
for program in /tests/*; do
    GLOVEBOX_TEST_CGROUP=/sys/fs/cgroup/delegated GLOVEBOX_EXPECT=root,namespaces,landlock,cgroup \
        "$program" --test-threads=1 --skip ten_thousand || verdict=failed
done
if [ -e /usr/bin/glovebox ]; then
    glovebox doctor --require namespaces,landlock || verdict=failed
    glovebox run --read /init -- wc -l /init || verdict=failed
    for format in jpeg png webp gif avif pdf; do
        glovebox convert /cases/jpeg_display_p3.jpg -o /tmp/small.$format --width 96 || verdict=failed
        glovebox convert /tmp/small.$format -o /tmp/back.png || verdict=failed
    done
    for cases in /cases /reports; do
        PYTHONPATH=/python python3 /tools/check /usr/bin/glovebox $cases/cases.json || verdict=failed
    done
fi
echo "the guest $verdict"
/bin/busybox poweroff -f
