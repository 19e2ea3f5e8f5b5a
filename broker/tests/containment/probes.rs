//! `PROBE` tells a library that there is no such file, and the kernel never sees the path. Hints lead to it.

use std::ffi::CString;
use std::path::PathBuf;
use std::{fs, io, thread};

use glovebox::sandbox::*;
use glovebox::{Error, Layer};
use serde::{Deserialize, Serialize};

use crate::support::{broker, host_has_layer};

glovebox_worker::worker_program!(Look<STDIO>, Look<PROBE>, Look<PROBE_AND_READ>);

const STDIO: u8 = 0;
const PROBE: u8 = 1;
const PROBE_AND_READ: u8 = 2;

/// Replies with an error number, or 0.
struct Look<const PROMISES: u8>;

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Attempt {
    Read(PathBuf),
    Create(PathBuf),
    Stat(PathBuf),
    ReadLink(PathBuf),
    Access(CString),
    Remove(PathBuf),
    /// A call whose every argument is an address that cannot be read.
    Wild(i64),
    Once,
    /// A futex operation, at an address that the kernel would refuse.
    Futex(i32),
    Thread,
    Map,
}

impl<const PROMISES: u8> Task for Look<PROMISES> {
    type Request = Attempt;
    type Reply = i32;
    const PLEDGE: Pledge = [Pledge::STDIO, Pledge::PROBE, Pledge::PROBE.and(Pledge::READ)][PROMISES as usize];

    fn unveil() -> Unveil {
        Unveil::new().read("/usr")
    }

    fn run(attempt: Attempt, _: &Job) -> Result<i32, Failure> {
        let checked = |result: i64| if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) };
        let result = match attempt {
            Attempt::Read(path) => fs::File::open(path).map(drop),
            Attempt::Create(path) => fs::write(path, "written"),
            Attempt::Stat(path) => fs::metadata(path).map(drop),
            Attempt::ReadLink(path) => fs::read_link(path).map(drop),
            Attempt::Access(path) => checked(unsafe { libc::access(path.as_ptr(), libc::F_OK) }.into()),
            Attempt::Remove(path) => fs::remove_file(path),
            Attempt::Wild(number) => checked(unsafe { libc::syscall(number, 1, 1, 1, 1, 1, 1) }),
            Attempt::Once => {
                extern "C" fn nothing() {}
                checked(unsafe { libc::pthread_once(&mut { libc::PTHREAD_ONCE_INIT }, nothing) }.into())
            }
            Attempt::Futex(operation) => checked(unsafe { libc::syscall(libc::SYS_futex, 1, operation, 1, 0, 0, 0) }),
            Attempt::Thread => thread::Builder::new().spawn(|| ()).map(drop),
            Attempt::Map => {
                let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
                checked(unsafe { libc::mmap(std::ptr::null_mut(), 1 << 20, libc::PROT_READ, flags, -1, 0) } as i64)
            }
        };
        Ok(result.err().and_then(|why| why.raw_os_error()).unwrap_or(0))
    }
}

fn look<const PROMISES: u8>(attempt: Attempt) -> Result<i32, Error> {
    broker().run::<Look<PROMISES>>(attempt, b"").map(|finished| finished.reply)
}

/// `/usr` is unveiled, so no other layer can be what hides it.
pub fn check_probes_find_nothing() {
    let folder = tempfile::tempdir().unwrap();
    fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o777)).unwrap();
    let (kept, new) = (folder.path().join("kept"), folder.path().join("new"));
    fs::write(&kept, "content").unwrap();
    for attempt in [
        Attempt::Read("/usr".into()),
        Attempt::Stat("/usr".into()),
        Attempt::ReadLink("/usr".into()),
        Attempt::Access(c"/usr".into()),
        Attempt::Read(kept.clone()),
        Attempt::Create(kept.clone()),
        Attempt::Create(new.clone()),
    ] {
        assert_eq!(look::<PROBE>(attempt.clone()), Ok(libc::ENOENT), "{attempt:?}");
    }
    assert_eq!(look::<PROBE>(Attempt::Remove(kept.clone())).unwrap_err().kind(), ErrorKind::Violation);
    assert!(fs::read(kept).unwrap() == b"content" && !new.exists());
}

#[test]
fn probes_find_nothing_and_make_nothing() {
    check_probes_find_nothing();
}

/// The kernel would say that the address or the flags are bad.
#[test]
fn kernel_never_sees_a_probes_path() {
    use libc::*;
    let mut calls = vec![SYS_openat, SYS_newfstatat, SYS_statx, SYS_fstat, SYS_getcwd];
    calls.extend([SYS_faccessat, SYS_faccessat2, SYS_readlinkat]);
    #[cfg(target_arch = "x86_64")]
    calls.extend([SYS_open, SYS_stat, SYS_lstat, SYS_access, SYS_readlink]);
    for number in calls {
        assert_eq!(look::<PROBE>(Attempt::Wild(number)), Ok(ENOENT), "call {number}");
    }
}

#[test]
fn library_sets_itself_up_once_and_the_kernel_sees_no_futex() {
    assert_eq!(look::<PROBE>(Attempt::Once), Ok(0));
    assert_eq!(look::<PROBE>(Attempt::Futex(libc::FUTEX_WAKE)), Ok(0));
    for refused in [Attempt::Futex(libc::FUTEX_WAIT), Attempt::Thread] {
        assert!(look::<PROBE>(refused).unwrap_err().message().ends_with("Pledge::THREADS allows"));
    }
}

#[test]
fn with_read_unveiled_paths_open_and_none_can_be_written() {
    if host_has_layer(Layer::Landlock) {
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(look::<PROBE_AND_READ>(Attempt::Read("/usr".into())), Ok(0));
        assert_eq!(look::<PROBE_AND_READ>(Attempt::Stat("/usr".into())), Ok(0));
        assert_eq!(look::<PROBE_AND_READ>(Attempt::ReadLink("/usr".into())), Ok(libc::ENOENT));
        let error = look::<PROBE_AND_READ>(Attempt::Create(folder.path().join("new"))).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Violation);
    }
}

#[test]
fn hint_names_the_path_and_the_narrowest_promise() {
    let probe = r#"which Pledge::PROBE answers with "no such file""#;
    for (attempt, ending) in [
        (Attempt::Stat("/no/zone".into()), format!(r#"on "/no/zone", {probe} and Pledge::READ allows"#)),
        (Attempt::Create("/no/log".into()), format!(r#"on "/no/log", {probe} and Pledge::WRITE allows"#)),
        (Attempt::ReadLink("/no/link".into()), format!(r#"on "/no/link", {probe}"#)),
        (Attempt::Remove("/no/\x1b[2J\"".into()), r#"on "/no/\u{1b}[2J\"", which Pledge::WRITE allows"#.into()),
        (Attempt::Remove("x".repeat(999).into()), format!(r#"on "{}", which Pledge::WRITE allows"#, "x".repeat(256))),
        (Attempt::Once, "`futex`, which Pledge::PROBE allows".into()),
        (Attempt::Thread, "which Pledge::THREADS allows".into()),
        (Attempt::Map, "`mmap`, which Pledge::MEMORY allows".into()),
    ] {
        let error = look::<STDIO>(attempt).unwrap_err();
        assert!(error.kind() == ErrorKind::Violation && error.message().ends_with(&ending), "{error}");
    }
}

#[test]
fn refused_call_with_a_wild_path_still_ends_the_worker() {
    assert_eq!(look::<STDIO>(Attempt::Wild(libc::SYS_openat)).unwrap_err().kind(), ErrorKind::Crash);
}
