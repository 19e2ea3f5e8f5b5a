//! The sandbox works, or refuses to, on the kinds of host that people have.

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs};

use glovebox::sandbox::{Broker, Input};
use glovebox_protocol::control::Confinement;
use glovebox_protocol::{ErrorKind, Layer};
use glovebox_worker::Task;
use libc::{ENOSYS, EPERM};
use nix::mount::{MsFlags, mount};
use nix::sched::{CloneFlags, unshare};
use nix::unistd::{self, Gid, Uid};
use seccompiler::{BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition};
use seccompiler::{SeccompFilter, SeccompRule};

use crate::promises::{FileUse, Files, check_only_unveiled_paths_are_in_reach, unveiled_folder};
use crate::rogue::{Act, Rogue, act};
use crate::support::*;

/// Makes these calls fail for this process and all that it starts.
fn refuse_when(calls: &[i64], rules: &[SeccompRule], errno: i32) {
    let calls: BTreeMap<_, _> = calls.iter().map(|call| (*call, rules.to_vec())).collect();
    let (refuse, arch) = (SeccompAction::Errno(errno as u32), env::consts::ARCH.try_into().unwrap());
    let program: BpfProgram =
        SeccompFilter::new(calls, SeccompAction::Allow, refuse, arch).unwrap().try_into().unwrap();
    seccompiler::apply_filter_all_threads(&program).unwrap();
}

pub fn like_docker() {
    let calls = [libc::SYS_unshare, libc::SYS_setns, libc::SYS_mount, libc::SYS_umount2, libc::SYS_pivot_root];
    refuse_when(&calls, &[], EPERM);
    refuse_when(&[libc::SYS_sethostname, libc::SYS_keyctl, libc::SYS_bpf, libc::SYS_userfaultfd], &[], EPERM);
    refuse_when(&[libc::SYS_clone3], &[], ENOSYS);
}

fn without_landlock() {
    refuse_when(&[libc::SYS_landlock_create_ruleset], &[], ENOSYS);
}

/// Checks that jobs run and are contained here, and returns how.
fn check_works() -> Confinement {
    let broker = broker();
    let kind = |what| act(&broker, what).err().map(|error| error.kind());
    assert_eq!(kind(Act::Behave), None);
    assert_eq!(kind(Act::Open("/".into())), Some(ErrorKind::Violation));
    assert!(act(&broker, Act::Call(libc::SYS_unshare)).unwrap_err().message().contains("`unshare`"));
    assert_eq!(kind(Act::Allocate), Some(ErrorKind::Limit));
    assert_eq!(kind(Act::OverflowStack), Some(ErrorKind::Crash));
    assert_eq!(kind(Act::Behave), None);
    broker.prepare(&[Rogue::name()]).unwrap()
}

fn check_lacks(layer: Layer, reason: &str) {
    let confinement = check_works();
    assert!(!confinement.layers.contains(layer) && confinement.gap(layer).unwrap().contains(reason), "{confinement:?}");
    let error = act(&Broker::with_config(config().require([layer])).unwrap(), Act::Behave).unwrap_err();
    assert!(error.kind() == ErrorKind::Sandbox && error.message().contains(layer.remedy()), "{error}");
}

#[test]
fn worker_of_a_root_host_has_no_privileges() {
    in_own_process(|| {
        if !host_has("root", Uid::effective().is_root()) {
            return;
        }
        check_works();
        let broker = broker();
        broker.prepare(&[Rogue::name()]).unwrap();
        eventually("only this broker's workers wait", || workers().len() == 2);
        let worker = workers()[0];
        assert_eq!(status_line(worker, "Uid"), "65534\t65534\t65534\t65534");
        assert_eq!(status_line(worker, "Groups"), "");
        assert_eq!(status_line(worker, "NoNewPrivs"), "1");
        for set in ["CapInh", "CapPrm", "CapEff", "CapAmb"] {
            assert_eq!(status_line(worker, set), "0000000000000000");
        }
        if host_has_layer(Layer::Namespaces) {
            for kind in ["user", "pid", "mnt", "net", "ipc", "uts"] {
                let namespace = |pid: &str| fs::read_link(format!("/proc/{pid}/ns/{kind}")).unwrap();
                assert_ne!(namespace(&worker.to_string()), namespace("self"));
            }
            assert_eq!(fs::read_dir(format!("/proc/{worker}/root")).unwrap().count(), 0);
            let mounts = fs::read_to_string(format!("/proc/{worker}/mounts")).unwrap();
            assert!(mounts.starts_with("tmpfs / tmpfs ro,nosuid,nodev,noexec") && mounts.lines().count() == 1);
        }
    });
}

#[test]
fn works_as_an_ordinary_user() {
    in_own_process(|| {
        let layers = check_works().layers;
        if Uid::effective().is_root() {
            unistd::setgid(Gid::from_raw(54321)).unwrap();
            unistd::setuid(Uid::from_raw(54321)).unwrap();
        }
        assert_eq!(check_works().layers, layers);
    });
}

#[test]
fn keeps_its_layers_where_no_process_can_adopt_another() {
    in_own_process(|| {
        let layers = check_works().layers;
        let adopt = libc::PR_SET_CHILD_SUBREAPER as u64;
        let is_adopting = SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Eq, adopt).unwrap();
        refuse_when(&[libc::SYS_prctl], &[SeccompRule::new(vec![is_adopting]).unwrap()], libc::EINVAL);
        assert_eq!(check_works().layers, layers);
    });
}

#[test]
fn works_under_a_filter_like_dockers() {
    in_own_process(|| {
        like_docker();
        check_lacks(Layer::Namespaces, "Operation not permitted");
        if host_has_layer(Layer::Landlock) {
            check_only_unveiled_paths_are_in_reach();
        }
    });
}

#[test]
fn works_where_unshare_succeeds_and_uid_map_fails() {
    in_own_process(|| {
        if host_has_layer(Layer::Namespaces) {
            let uid = if Uid::effective().is_root() { 65534 } else { Uid::effective().as_raw() };
            let is = |argument, op, value| SeccompCondition::new(argument, SeccompCmpArgLen::Dword, op, value).unwrap();
            let map_len = format!("{uid} {uid} 1").len() as u64;
            // No other write to a descriptor past the channel has the length of the map.
            let write_of_map = SeccompRule::new(vec![is(0, SeccompCmpOp::Gt, 3), is(2, SeccompCmpOp::Eq, map_len)]);
            refuse_when(&[libc::SYS_write], &[write_of_map.unwrap()], EPERM);
            check_lacks(Layer::Namespaces, "uid_map");
        }
    });
}

#[test]
fn works_without_landlock() {
    in_own_process(|| {
        without_landlock();
        check_lacks(Layer::Landlock, "no Landlock");
        if host_has_layer(Layer::Namespaces) {
            check_only_unveiled_paths_are_in_reach();
        }
    });
}

#[test]
fn task_that_opens_files_refuses_to_run_with_seccomp_alone() {
    in_own_process(|| {
        like_docker();
        without_landlock();
        check_works();
        let folder = unveiled_folder();
        let error = broker().run::<Files>(FileUse::Read(folder.path().join("file")), Input::empty()).unwrap_err();
        assert!(error.kind() == ErrorKind::Sandbox && error.message().contains("Landlock or namespaces"), "{error}");
    });
}

#[test]
fn probes_find_nothing_with_seccomp_alone() {
    in_own_process(|| {
        like_docker();
        without_landlock();
        crate::probes::check_probes_find_nothing();
    });
}

#[test]
fn works_with_a_read_only_root_and_no_tmp() {
    in_own_process(|| {
        if !host_has("root", Uid::effective().is_root()) || !host_has_layer(Layer::Namespaces) {
            return;
        }
        let (layers, none) = (check_works().layers, None::<&str>);
        unshare(CloneFlags::CLONE_NEWNS).unwrap();
        mount(none, "/", none, MsFlags::MS_REC | MsFlags::MS_PRIVATE, none).unwrap();
        mount(Some("tmpfs"), "/tmp", Some("tmpfs"), MsFlags::empty(), none).unwrap();
        for kept in ["usr", "lib", "lib64", "proc", "dev"].into_iter().filter(|name| Path::new("/").join(name).exists())
        {
            let (outside, inside) = (Path::new("/").join(kept), Path::new("/tmp").join(kept));
            fs::create_dir(&inside).unwrap();
            mount(Some(&outside), &inside, none, MsFlags::MS_BIND | MsFlags::MS_REC, none).unwrap();
        }
        unistd::chdir("/tmp").unwrap();
        unistd::pivot_root(".", ".").unwrap();
        nix::mount::umount2(".", nix::mount::MntFlags::MNT_DETACH).unwrap();
        mount(none, "/", none, MsFlags::MS_REMOUNT | MsFlags::MS_BIND | MsFlags::MS_RDONLY, none).unwrap();
        assert!(fs::create_dir("/tmp").is_err() && !Path::new("/tmp").exists());
        assert_eq!(check_works().layers, layers);
    });
}

#[test]
fn works_with_sigchld_ignored() {
    in_own_process(|| {
        let layers = check_works().layers;
        unsafe { libc::signal(libc::SIGCHLD, libc::SIG_IGN) };
        assert_eq!(check_works().layers, layers);
    });
}

#[test]
fn works_without_close_range() {
    in_own_process(|| {
        nix::sys::resource::setrlimit(nix::sys::resource::Resource::RLIMIT_NOFILE, 256, 256).unwrap();
        refuse_when(&[libc::SYS_close_range], &[], ENOSYS);
        check_works();
    });
}

#[test]
fn refuses_to_run_without_seccomp() {
    in_own_process(|| {
        refuse_when(&[libc::SYS_seccomp], &[], ENOSYS);
        let error = act(&broker(), Act::Behave).unwrap_err();
        assert!(error.kind() == ErrorKind::Sandbox && error.message().contains("seccomp"), "{error}");
    });
}

#[test]
fn folder_that_is_no_cgroup_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let error = act(&Broker::with_config(config().cgroup(folder.path())).unwrap(), Act::Behave).unwrap_err();
    assert!(error.kind() == ErrorKind::Sandbox && error.message().contains("not a cgroup v2 folder"), "{error}");
}

/// `GLOVEBOX_TEST_CGROUP` names a delegated cgroup that this test may change; `scripts/test-in-vm` gives one.
#[test]
fn workers_run_under_the_caps_of_a_delegated_cgroup() {
    let Some(folder) = env::var_os("GLOVEBOX_TEST_CGROUP").map(std::path::PathBuf::from) else {
        host_has("cgroup", false);
        return;
    };
    let set = |file: &str, value: &str| fs::write(folder.join(file), value).unwrap();
    let count = |file: &str, key: &str| {
        let text = fs::read_to_string(folder.join(file)).unwrap();
        text.lines().find_map(|line| line.strip_prefix(key)?.trim().parse::<u64>().ok()).unwrap()
    };
    let broker = Broker::with_config(config().cgroup(&folder).warm(0)).unwrap();
    assert!(broker.run::<Rogue>(Act::Behave, Input::empty()).unwrap().usage.layers.contains(Layer::Cgroup));

    set("memory.max", "24M");
    let error = act(&broker, Act::Allocate).unwrap_err();
    assert!(error.kind() == ErrorKind::Interrupted && error.message().contains("memory.max"), "{error}");
    assert!(count("memory.events", "oom_kill ") > 0);

    set("cpu.max", "10000 100000");
    broker.call::<Rogue>(Act::Spin, Input::empty()).budget(hurried()).run().unwrap_err();
    assert!(count("cpu.stat", "nr_throttled ") > 0);
    set("cpu.max", "max");

    set("pids.max", "1");
    assert_eq!(act(&broker, Act::Behave).unwrap_err().kind(), ErrorKind::Sandbox);
    set("pids.max", "max");
    act(&broker, Act::Behave).unwrap();
}
