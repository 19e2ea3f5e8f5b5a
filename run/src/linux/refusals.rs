//! Init's half of an explanation: it sees each call of a traced program, and picks those that failed.
//!
//! It only watches. The filter and Landlock decide as they always do.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::io::IoSliceMut;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use libc::{AT_FDCWD, EACCES, ENOENT, EROFS, EXDEV, O_ACCMODE, O_CREAT, O_RDONLY};
use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use nix::unistd::Pid;
use syscalls::Sysno;

use super::filter::Policy;
use super::meter::Meter;
use super::program::Program;
use super::rules::Answer;
use super::sys::{self, CallStop};
use crate::Ability;
use crate::message::{Access, Refused};

/// The most distinct failures that are sent to the supervisor.
pub const MAX_FAILURES: usize = 10_000;

pub struct Refusals {
    policy: Policy,
    /// The policy as it would be with each further ability.
    wider: Vec<(Ability, Policy)>,
    /// The call that each thread is in.
    entered: HashMap<Pid, (u64, [u64; 6])>,
    seen: BTreeSet<Refused>,
    /// The errors with which this box refuses a path.
    errors: &'static [i32],
}

/// What a call does with its path.
#[derive(Clone, Copy)]
enum Use {
    Look,
    Execute,
    /// Opens it with the flags that follow the path.
    Open,
    /// Adds or removes its name.
    Name,
    /// Adds its name, and removes that of the path which follows.
    Rename,
}

/// Whether a call's path follows a folder's descriptor, and what the call does with it.
fn path_use(call: &str) -> Option<(bool, Use)> {
    Some(match call {
        "open" => (false, Use::Open),
        "openat" => (true, Use::Open),
        "execve" => (false, Use::Execute),
        "stat" | "lstat" | "statfs" | "access" | "readlink" | "chdir" => (false, Use::Look),
        "chmod" | "chown" | "truncate" => (false, Use::Look),
        "newfstatat" | "fstatat" | "statx" | "faccessat" | "faccessat2" | "readlinkat" => (true, Use::Look),
        "fchmodat" | "fchownat" | "utimensat" => (true, Use::Look),
        "creat" | "mkdir" | "rmdir" | "unlink" => (false, Use::Name),
        "mkdirat" | "unlinkat" => (true, Use::Name),
        "rename" => (false, Use::Rename),
        "renameat" | "renameat2" => (true, Use::Rename),
        _ => return None,
    })
}

impl Refusals {
    pub fn new(abilities: &[Ability], program: &Program) -> Self {
        let errors: &[i32] = if program.has_new_root { &[EACCES, EXDEV, ENOENT, EROFS] } else { &[EACCES, EXDEV] };
        let policy =
            |more: &[Ability]| Policy::new(&[abilities, more].concat(), program.signals_are_scoped, program.pid);
        let wider = Ability::ALL.iter().map(|ability| (*ability, policy(&[*ability]))).collect();
        Self { policy: policy(&[]), wider, entered: HashMap::new(), seen: BTreeSet::new(), errors }
    }

    pub fn forget(&mut self, thread: Pid) {
        self.entered.remove(&thread);
    }

    /// For a thread that has stopped at the start or the end of a call. Returns each failure once.
    pub fn observe(&mut self, thread: Pid, meter: &Meter) -> Vec<Refused> {
        let mut failures = match sys::call_stop(thread) {
            Some(CallStop::Entry(number, arguments)) => {
                self.entered.insert(thread, (number, arguments));
                Vec::new()
            }
            Some(CallStop::Failure(errno)) if self.seen.len() < MAX_FAILURES => {
                let call = self.entered.remove(&thread);
                call.map(|(number, arguments)| self.judge(thread, number, &arguments, errno, meter)).unwrap_or_default()
            }
            _ => Vec::new(),
        };
        failures.retain(|failure| self.seen.insert(failure.clone()));
        failures
    }

    fn judge(&self, thread: Pid, number: u64, arguments: &[u64; 6], errno: i32, meter: &Meter) -> Vec<Refused> {
        let call = usize::try_from(number).ok().and_then(Sysno::new);
        let name = call.map_or_else(|| format!("system call {number}"), |call| call.name().to_owned());
        let usage = path_use(&name);
        let argument = |index: usize| arguments.get(index).copied().unwrap_or(0);
        let path_at = |index: usize, after_folder: bool| {
            let folder = if after_folder { argument(index) as i32 } else { AT_FDCWD };
            full_path(thread, folder, argument(index + usize::from(after_folder)), meter)
        };
        match (self.policy.answer(number, arguments), usage) {
            (Answer::Refuse(_), _) => {
                let allows = |policy: &Policy| !matches!(policy.answer(number, arguments), Answer::Refuse(_));
                let allowed_by = self.wider.iter().find(|(_, policy)| allows(policy)).map(|(ability, _)| *ability);
                let path = usage.and_then(|(after_folder, _)| path_at(0, after_folder));
                vec![Refused::Call { name: with_detail(name, arguments), path, allowed_by }]
            }
            (Answer::Allow, Some((after_folder, usage))) if self.errors.contains(&errno) => {
                let next = 1 + usize::from(after_folder);
                let flags = argument(next) as i32;
                let (access, in_folder) = match usage {
                    Use::Look => (Access::Read, false),
                    Use::Execute => (Access::Execute, false),
                    Use::Open if flags & (O_ACCMODE | O_CREAT) == O_RDONLY => (Access::Read, false),
                    Use::Open => (Access::Write, flags & O_CREAT != 0),
                    Use::Name | Use::Rename => (Access::Write, true),
                };
                let second = matches!(usage, Use::Rename).then(|| path_at(next, after_folder)).flatten();
                let paths = path_at(0, after_folder).into_iter().chain(second);
                paths.map(|path| Refused::Path { name: name.clone(), path, access, in_folder }).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// Adds the argument that says what a call of many uses was for.
fn with_detail(name: String, [first, second, ..]: &[u64; 6]) -> String {
    match (name.as_str(), *first as i32) {
        ("socket", libc::AF_UNIX) => "socket(AF_UNIX)".into(),
        ("socket", libc::AF_INET) => "socket(AF_INET)".into(),
        ("socket", libc::AF_INET6) => "socket(AF_INET6)".into(),
        ("socket" | "prctl", number) => format!("{name}({number})"),
        ("ioctl" | "fcntl", _) => format!("{name}({:#x})", *second as u32),
        _ => name,
    }
}

/// The path at `address` in a thread's memory, made absolute.
fn full_path(thread: Pid, folder: i32, address: u64, meter: &Meter) -> Option<OsString> {
    const PAGE: usize = 4096;
    let mut bytes = vec![0; PAGE];
    // In two parts, since the next page may not be mapped.
    let base = usize::try_from(address).ok()?;
    let first = PAGE - base % PAGE;
    let parts = [RemoteIoVec { base, len: first }, RemoteIoVec { base: base.checked_add(first)?, len: PAGE - first }];
    process_vm_readv(thread, &mut [IoSliceMut::new(&mut bytes)], &parts).ok()?;
    bytes.truncate(bytes.iter().position(|byte| *byte == 0).filter(|length| *length > 0)?);
    let path = PathBuf::from(OsString::from_vec(bytes));
    if path.is_absolute() {
        return Some(path.into());
    }
    let link = if folder == AT_FDCWD { "cwd".to_owned() } else { format!("fd/{folder}") };
    Some(meter.link_of(thread.as_raw(), &link)?.join(path).components().collect::<PathBuf>().into())
}
