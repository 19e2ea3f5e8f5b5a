//! Each wider promise gives what it names, and no more.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::Duration;
use std::{fs, ptr, thread};

use glovebox::sandbox::Input;
use glovebox_protocol::{Error, ErrorKind, Failure, Layer, Limit};
use glovebox_worker::{Job, Pledge, Task, Unveil};
use serde::{Deserialize, Serialize};

use crate::support::{broker, host_has_layer};

glovebox_worker::worker_program!(Wide, Files);

/// Has every promise that opens no file.
struct Wide;

#[derive(Serialize, Deserialize)]
enum Use {
    Everything,
    Map { protection: i32, flags: i32 },
    MakeExecutable,
    Fork,
    Allocate,
    HoardReadOnly,
    Abort,
}

fn map(protection: i32, flags: i32) -> *mut libc::c_void {
    unsafe { libc::mmap(ptr::null_mut(), 1 << 20, protection, flags, -1, 0) }
}

const DATA: i32 = libc::PROT_READ | libc::PROT_WRITE;
const PRIVATE: i32 = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;

impl Task for Wide {
    type Request = Use;
    type Reply = u64;
    const PLEDGE: Pledge = Pledge::THREADS.and(Pledge::CLOCK).and(Pledge::SLEEP).and(Pledge::RANDOM);

    fn run(what: Use, job: &Job) -> Result<u64, Failure> {
        Ok(match what {
            Use::Everything => thread::scope(|scope| {
                let work = || {
                    thread::sleep(Duration::from_millis(1));
                    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
                    assert_eq!(unsafe { libc::syscall(libc::SYS_clock_gettime, libc::CLOCK_REALTIME, &mut time) }, 0);
                    assert_eq!(unsafe { libc::getrandom([0_u8; 4].as_mut_ptr().cast(), 4, 0) }, 4);
                    std::collections::HashSet::<u8>::from_iter(job.input().into_vec().unwrap()).len() as u64
                };
                let threads =
                    [0; 4].map(|_| thread::Builder::new().name("w".into()).spawn_scoped(scope, work).unwrap());
                threads.into_iter().map(|thread| thread.join().unwrap()).sum()
            }),
            Use::Map { protection, flags } => (map(protection, flags) != libc::MAP_FAILED).into(),
            Use::MakeExecutable => (unsafe { libc::mprotect(map(DATA, PRIVATE), 4096, libc::PROT_EXEC) }) as u64,
            Use::Fork => (unsafe { libc::syscall(libc::SYS_clone, libc::SIGCHLD, 0, 0, 0, 0) }) as u64,
            Use::Allocate => std::hint::black_box(vec![1_u8; 1 << 30]).len() as u64,
            Use::HoardReadOnly => {
                let blocks = (0..1000).map(|_| map(DATA, PRIVATE)).take_while(|block| *block != libc::MAP_FAILED);
                blocks.filter(|block| unsafe { libc::mprotect(*block, 1 << 20, libc::PROT_READ) } == 0).count() as u64
            }
            Use::Abort => std::process::abort(),
        })
    }
}

fn wide(what: Use) -> Result<u64, Error> {
    broker().run::<Wide>(what, vec![1, 2, 3]).map(|finished| finished.reply)
}

#[test]
fn threads_clock_sleep_and_random_work() {
    assert_eq!(wide(Use::Everything), Ok(12));
}

#[test]
fn no_promise_gives_executable_or_shared_memory_or_a_process() {
    assert_eq!(wide(Use::Map { protection: DATA, flags: PRIVATE }), Ok(1));
    for refused in [
        Use::Map { protection: libc::PROT_READ | libc::PROT_EXEC, flags: PRIVATE },
        Use::Map { protection: DATA, flags: libc::MAP_SHARED | libc::MAP_ANONYMOUS },
        Use::Map { protection: DATA, flags: PRIVATE | libc::MAP_GROWSDOWN },
        Use::Map { protection: DATA, flags: libc::MAP_PRIVATE },
        Use::MakeExecutable,
        Use::Fork,
    ] {
        assert_eq!(wide(refused).unwrap_err().kind(), ErrorKind::Violation);
    }
}

#[test]
fn wider_promises_keep_the_memory_limit_and_the_verdicts() {
    assert_eq!(wide(Use::Allocate).unwrap_err().limit(), Some(Limit::Memory));
    assert!((32..80).contains(&wide(Use::HoardReadOnly).unwrap()));
    assert_eq!(wide(Use::Abort).unwrap_err().message(), "the worker aborted");
}

/// May read `in` and write `out`, in a folder that it finds by its parent's pid.
pub struct Files;

#[derive(Serialize, Deserialize)]
pub enum FileUse {
    Read(PathBuf),
    Write(PathBuf),
    TruncateAsReader(PathBuf),
}

fn folder_of(host: u32) -> PathBuf {
    format!("/tmp/glovebox-unveil-{host}").into()
}

impl Task for Files {
    type Request = FileUse;
    type Reply = Option<String>;
    const PLEDGE: Pledge = Pledge::WRITE;

    fn unveil() -> Unveil {
        let folder = folder_of(std::os::unix::process::parent_id());
        Unveil::new().read(folder.join("in")).write(folder.join("out"))
    }

    fn run(what: FileUse, _: &Job) -> Result<Option<String>, Failure> {
        use std::os::unix::fs::OpenOptionsExt;
        Ok(match what {
            FileUse::Read(path) => fs::read_to_string(path).ok(),
            FileUse::Write(path) => fs::write(path, "written").ok().map(|()| String::new()),
            FileUse::TruncateAsReader(path) => {
                fs::File::options().read(true).custom_flags(libc::O_TRUNC).open(path).ok().map(|_| String::new())
            }
        })
    }
}

/// The folder of [`Files`], open to every uid so that only the sandbox can be what refuses.
pub fn unveiled_folder() -> tempfile::TempDir {
    let name = folder_of(std::process::id());
    let folder = tempfile::Builder::new().prefix(name.file_name().unwrap()).rand_bytes(0).tempdir_in("/tmp").unwrap();
    for part in ["", "in", "out", "hidden"] {
        let part = folder.path().join(part);
        fs::create_dir_all(&part).unwrap();
        fs::write(part.join("file"), "content").unwrap();
        fs::set_permissions(part.join("file"), PermissionsExt::from_mode(0o666)).unwrap();
        fs::set_permissions(part, PermissionsExt::from_mode(0o777)).unwrap();
    }
    folder
}

pub fn check_only_unveiled_paths_are_in_reach() {
    let (folder, broker) = (unveiled_folder(), broker());
    let at = |path: &str| folder.path().join(path);
    let run = |what| broker.run::<Files>(what, Input::empty()).map(|finished| finished.reply);
    assert_eq!(run(FileUse::Read(at("in/file"))), Ok(Some("content".into())));
    assert_eq!(run(FileUse::Write(at("out/new"))), Ok(Some(String::new())));
    assert_eq!(fs::read_to_string(at("out/new")).unwrap(), "written");
    for hidden in ["file", "hidden/file", "in/../hidden/file"] {
        assert_eq!(run(FileUse::Read(at(hidden))), Ok(None), "{hidden}");
    }
    for fixed in ["in/file", "in/new", "hidden/new", "new"] {
        assert_eq!(run(FileUse::Write(at(fixed))), Ok(None), "{fixed}");
    }
    assert_eq!(run(FileUse::TruncateAsReader(at("in/file"))).unwrap_err().kind(), ErrorKind::Violation);
    assert_eq!(fs::read_to_string(at("in/file")).unwrap(), "content");
}

#[test]
fn only_unveiled_paths_are_in_reach() {
    if host_has_layer(Layer::Landlock) {
        check_only_unveiled_paths_are_in_reach();
    }
}
