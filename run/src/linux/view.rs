//! What a program sees of the file system. The supervisor works it out, outside the box.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use nix::errno::Errno;
use nix::unistd::{AccessFlags, access};

use crate::message::{Access, Fault, Plan};
use crate::usage;

/// The kernel executes one of these to start a program.
pub const LOADERS: &[&str] = cfg_select! {
    target_arch = "x86_64" => &["/lib64/ld-linux-x86-64.so.2", "/lib/ld-musl-x86_64.so.1"],
    target_arch = "aarch64" => &["/lib/ld-linux-aarch64.so.1", "/lib/ld-musl-aarch64.so.1"],
    _ => &["/lib/ld-linux-riscv64-lp64d.so.1"],
};

/// What every program may use, where the system has it.
const SYSTEM: &[(&str, Access)] = &[
    // Libraries are often loaded later and by name, so their folders are granted whole.
    ("/lib", Access::Read),
    ("/lib64", Access::Read),
    ("/usr/lib", Access::Read),
    ("/usr/lib64", Access::Read),
    ("/usr/local/lib", Access::Read),
    ("/etc/ld.so.cache", Access::Read),
    // Only links, through which Debian finds libraries such as BLAS.
    ("/etc/alternatives", Access::Read),
    ("/dev/null", Access::Write),
    ("/dev/zero", Access::Read),
    ("/dev/urandom", Access::Read),
];

/// As the kernel's limit.
const MAX_LINKS: usize = 40;
/// What `execvp` searches when there is no `PATH`.
const DEFAULT_PATH: &str = "/bin:/usr/bin";

/// All paths here are absolute, and but for `program` they pass through no link.
#[derive(Default)]
pub struct View {
    /// The path to execute.
    pub program: PathBuf,
    /// The file that then runs, unless that is a script.
    pub executable: Option<PathBuf>,
    pub folder: PathBuf,
    /// Outer paths come first.
    pub grants: BTreeSet<(PathBuf, Access)>,
    /// The links and folders on the way to each, which a new root must have too.
    pub links: BTreeMap<PathBuf, PathBuf>,
    pub folders: BTreeSet<PathBuf>,
}

impl View {
    pub fn new(plan: &Plan) -> Result<Self, Fault> {
        let mut view = Self::default();
        let folder = Path::new(&plan.folder);
        view.folder =
            view.resolve(folder).map_err(|why| usage(format_args!("cannot work in {}: {why}", folder.display())))?;
        if !view.folders.contains(&view.folder) {
            return Err(usage(format_args!("cannot work in {}: it is not a folder", folder.display())).into());
        }
        view.add_program(plan)?;
        let loaders = LOADERS.iter().map(|loader| (*loader, Access::Execute));
        for (path, access) in SYSTEM.iter().copied().chain(loaders) {
            let _ = view.add(Path::new(path), access);
        }
        for grant in &plan.grants {
            let path = Path::new(&grant.path);
            if let Err(why) = view.add(path, grant.access)
                && !grant.optional
            {
                let is_new = grant.access == Access::Write && why.kind() == io::ErrorKind::NotFound;
                let hint = if is_new { "; to let the program make a file, grant its folder" } else { "" };
                return Err(usage(format_args!("cannot grant {}: {why}{hint}", path.display())).into());
            }
        }
        Ok(view)
    }

    /// Whether a grant gives `access` to this path, which passes through no link.
    pub fn allows(&self, path: &Path, access: Access) -> bool {
        let mut covering = self.grants.iter().filter(|(granted, _)| path.starts_with(granted));
        covering.any(|(_, granted)| *granted == access || access == Access::Read)
    }

    fn add(&mut self, path: &Path, access: Access) -> io::Result<PathBuf> {
        // Joined to the working folder, an empty path would grant all of that.
        if path.as_os_str().is_empty() {
            return Err(io::Error::other("the path is empty"));
        }
        let real = self.resolve(&self.folder.join(path))?;
        if is_of_a_process(&real) {
            return Err(io::Error::other("it belongs to a process outside the box; use standard input or a file"));
        }
        self.grants.insert((real.clone(), access));
        Ok(real)
    }

    fn add_program(&mut self, plan: &Plan) -> Result<(), Fault> {
        self.program = self.find(&plan.program, plan.search_path.as_deref())?;
        let program = self.program.clone();
        let failed = |path: &Path, why| Fault::cannot_execute(format_args!("cannot execute {}: {why}", path.display()));
        let real = self.add(&program, Access::Execute).map_err(|why| failed(&program, why))?;
        let interpreters = interpreters(&real);
        self.executable = interpreters.is_empty().then_some(real);
        // `#!/usr/bin/env NAME` looks on the program's own PATH.
        let search_path = plan.env.iter().rfind(|(name, _)| name == "PATH").map(|(_, value)| value.as_os_str());
        for name in interpreters {
            let interpreter = self.find(&name, search_path)?;
            self.add(&interpreter, Access::Execute).map_err(|why| failed(&interpreter, why))?;
        }
        Ok(())
    }

    /// Looks for a program as `execvp` does.
    fn find(&self, name: &OsStr, search_path: Option<&OsStr>) -> Result<PathBuf, Fault> {
        let candidates: Vec<PathBuf> = if name.as_bytes().contains(&b'/') {
            vec![self.folder.join(name)]
        } else {
            let folders = std::env::split_paths(search_path.unwrap_or(OsStr::new(DEFAULT_PATH)));
            folders.map(|folder| self.folder.join(folder).join(name)).filter(|path| !path.is_dir()).collect()
        };
        let can_run = |path: &&PathBuf| path.is_file() && access(*path, AccessFlags::X_OK).is_ok();
        match (candidates.iter().find(can_run), candidates.iter().find(|path| path.exists())) {
            (Some(program), _) => Ok(program.clone()),
            (None, Some(path)) => Err(Fault::cannot_execute(format_args!("{} is not executable", path.display()))),
            (None, None) => Err(Fault::not_found(format_args!("cannot find the program {}", name.display()))),
        }
    }

    /// As `realpath`, and notes what it passed through if the path exists.
    fn resolve(&mut self, path: &Path) -> io::Result<PathBuf> {
        let (mut links, mut folders) = (Vec::new(), Vec::new());
        let mut real = PathBuf::new();
        let mut rest = path.to_owned();
        loop {
            let mut components = rest.components();
            let Some(component) = components.next() else { break };
            let mut after = components.as_path().to_owned();
            match component {
                Component::CurDir => {}
                Component::ParentDir => _ = real.pop(),
                _ => real.push(component),
            }
            if !self.folders.contains(&real) {
                let facts = fs::symlink_metadata(&real)?;
                if facts.is_symlink() {
                    if links.len() == MAX_LINKS {
                        return Err(Errno::ELOOP.into());
                    }
                    let target = fs::read_link(&real)?;
                    after = target.join(after);
                    links.push((real.clone(), target));
                    real.pop();
                } else if facts.is_dir() {
                    folders.push(real.clone());
                }
            }
            rest = after;
            if is_of_a_process(&real) {
                return Ok(real);
            }
        }
        self.links.extend(links);
        self.folders.extend(folders);
        Ok(real)
    }
}

/// Whether this is in `/proc/PID`, where `/dev/stdin` and `/dev/fd` lead too.
pub fn is_of_a_process(path: &Path) -> bool {
    let name = path.strip_prefix("/proc").ok().and_then(|rest| rest.iter().next()?.to_str());
    name.is_some_and(|name| matches!(name, "self" | "thread-self") || name.parse::<u32>().is_ok())
}

/// The programs that a script's first line names: its interpreter, and the one that `env` finds on the PATH.
fn interpreters(program: &Path) -> Vec<OsString> {
    let mut start = Vec::new();
    // A program that cannot be read is no script.
    let _ = File::open(program).and_then(|file| file.take(256).read_to_end(&mut start));
    let line = start.strip_prefix(b"#!").and_then(|rest| rest.split(|byte| *byte == b'\n').next());
    let words = line.unwrap_or_default().split(|byte| b" \t".contains(byte)).filter(|word| !word.is_empty());
    let mut words = words.map(|word| OsStr::from_bytes(word).to_owned());
    let Some(interpreter) = words.next() else { return Vec::new() };
    let is_env = Path::new(&interpreter).ends_with("env");
    let started = words.find(|word| {
        is_env && !word.as_bytes().starts_with(b"-") && !word.as_bytes().iter().any(|byte| b"=/".contains(byte))
    });
    [interpreter].into_iter().chain(started).collect()
}
