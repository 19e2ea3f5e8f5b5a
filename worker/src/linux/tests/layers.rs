//! Each layer holds alone. A control shows that the same attempt succeeds with no layer.

use std::fs::{self, File, Permissions};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;

use glovebox_protocol::control::Caps;
use nix::unistd::{self, Pid, Uid};
use tempfile::NamedTempFile;

use super::super::{filter::Filter, launch, namespaces, ruleset::Ruleset, worker};
use super::{FILTERED, Fate, expect::host_has, in_child};
use crate::{Pledge, Unveil};

/// What a worker must not reach: a file, a loopback listener and a process.
struct Targets {
    file: NamedTempFile,
    _listener: TcpListener,
    address: SocketAddr,
    process: Pid,
}

type Attempt = fn(&Targets) -> bool;

const READ: Attempt = |targets| File::open(targets.file.path()).is_ok();
const CONNECT: Attempt = |targets| TcpStream::connect(targets.address).is_ok();
const SIGNAL: Attempt = |targets| nix::sys::signal::kill(targets.process, None).is_ok();
const ALLOCATE: Attempt = |_| std::hint::black_box(Vec::<u8>::new()).try_reserve(1 << 30).is_ok();

fn targets() -> Targets {
    let (file, listener) = (NamedTempFile::new().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    Targets { file, address: listener.local_addr().unwrap(), _listener: listener, process: unistd::getpid() }
}

#[track_caller]
fn check_stops(attempts: &[Attempt], fate: Fate, under_layer: impl Fn(&dyn Fn() -> bool) -> bool) {
    let targets = targets();
    for (index, attempt) in attempts.iter().enumerate() {
        assert_eq!(in_child(|| attempt(&targets)), Fate::Succeeded, "control {index}");
        assert_eq!(in_child(|| under_layer(&|| attempt(&targets))), fate, "attempt {index}");
    }
}

#[test]
fn seccomp_holds_alone() {
    let filter = Filter::new(Pledge::STDIO).unwrap();
    check_stops(&[READ, CONNECT, SIGNAL], FILTERED, |attempt| {
        filter.install().unwrap();
        attempt()
    });
}

#[test]
fn landlock_holds_alone() {
    let abi = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0, 0, 1) };
    for (attempt, feature, since) in [(READ, "landlock", 1), (CONNECT, "landlock4", 4), (SIGNAL, "landlock6", 6)] {
        if host_has(feature, abi >= since) {
            check_stops(&[attempt], Fate::Failed, |attempt| {
                Ruleset::new(&Unveil::new()).ok().unwrap().enforce().unwrap();
                attempt()
            });
        }
    }
}

#[test]
fn namespaces_hold_alone() {
    if host_has("namespaces", in_child(|| namespaces::isolate(&Unveil::new()).is_ok()) == Fate::Succeeded) {
        check_stops(&[READ, CONNECT, SIGNAL], Fate::Failed, |attempt| {
            namespaces::isolate(&Unveil::new()).unwrap();
            in_child(attempt) == Fate::Succeeded
        });
    }
}

#[test]
fn rlimits_hold_alone() {
    let limit =
        || worker::set_limits(Pledge::STDIO, Caps { memory: 64 << 20, cpu_seconds: 1 }, <_>::default()).unwrap();
    check_stops(&[READ, CONNECT, ALLOCATE], Fate::Failed, |attempt| {
        limit();
        attempt()
    });
    let spin = || {
        limit();
        std::iter::repeat(true).all(std::hint::black_box)
    };
    assert_eq!(in_child(spin), Fate::Killed(nix::sys::signal::SIGXCPU));
}

#[test]
fn unprivileged_uid_holds_alone() {
    if host_has("root", Uid::effective().is_root()) {
        check_stops(&[READ, SIGNAL], Fate::Failed, |attempt| {
            launch::leave_root().unwrap();
            attempt()
        });
    }
}

#[test]
fn no_new_privs_holds_alone() {
    if !host_has("root", Uid::effective().is_root()) {
        return;
    }
    // A set-uid copy of test(1), with no name, says whether it can read a file that only root can.
    let copy = NamedTempFile::new_in(std::env::current_exe().unwrap().parent().unwrap()).unwrap().into_temp_path();
    assert!(std::process::Command::new("cp").arg("/usr/bin/test").arg(&copy).status().unwrap().success());
    let program = File::open(&copy).unwrap();
    drop(copy);
    program.set_permissions(Permissions::from_mode(0o4755)).unwrap();
    let secret = NamedTempFile::new().unwrap();
    let path =
        std::ffi::CString::new(fs::canonicalize(&secret).unwrap().into_os_string().into_encoded_bytes()).unwrap();
    for (layer_on, fate) in [(false, Fate::Succeeded), (true, Fate::Failed)] {
        let regain_root = || {
            launch::leave_root().unwrap();
            if layer_on {
                launch::drop_privileges().unwrap();
            }
            panic!("{:?}", unistd::fexecve(&program, &[c"test", c"-r", &path], &[c""]))
        };
        assert_eq!(in_child(regain_root), fate);
    }
}
