//! Measures all of a program's processes together, through the host's `/proc`, which only init holds.
//!
//! The program cannot leave init's session, so that is how its processes are told from others.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use glovebox_worker::program::steps::Step;
use nix::dir::Dir;
use nix::fcntl::{AtFlags, OFlag, openat, readlinkat};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::stat::{Mode, fstatat};
use nix::sys::statvfs::statvfs;
use nix::sys::time::TimeValLike;

use super::scratch::{self, Scratch};
use crate::Ability;
use crate::message::{Cap, Caps, Plan};

/// The unit of `/proc/PID/stat`'s times, on every architecture that we run on.
const CLOCK_TICK: Duration = Duration::from_millis(10);
/// Among the flags there.
const PF_EXITING: u32 = 4;
const READING: OFlag = OFlag::O_RDONLY.union(OFlag::O_CLOEXEC);

pub struct Meter<'a> {
    caps: Caps,
    has_children: bool,
    scratch: &'a Scratch,
    proc: File,
    /// Init's own counts of bytes, to which the kernel adds those of each process that it reaps.
    own_io: Option<File>,
    /// What init itself had written before the program started.
    own_writes: u64,
    /// Init's pid as the host knows it, which is also its session's id.
    session: u32,
    /// The program's processes and all others, when `/proc` was last listed.
    members: Vec<u32>,
    strangers: HashSet<u32>,
    /// No fewer than the processes and threads that there are.
    tasks: u64,
    peak_memory: u64,
}

/// From `/proc/PID/stat`.
struct Process {
    pid: u32,
    is_zombie: bool,
    is_exiting: bool,
    session: u32,
    threads: u64,
    /// With that of the children which it has reaped.
    cpu_ticks: u32,
}

impl<'a> Meter<'a> {
    pub fn new(plan: &Plan, scratch: &'a Scratch) -> Result<Self, String> {
        let session = fs::read_link("/proc/self").ok().and_then(|pid| pid.to_str()?.parse().ok());
        let own_io = File::open("/proc/self/io").ok();
        Ok(Self {
            caps: plan.caps,
            has_children: plan.abilities.contains(&Ability::Children),
            scratch,
            proc: File::open("/proc").step("open /proc")?,
            own_writes: own_io.as_ref().map_or(0, written_by),
            own_io,
            session: session.ok_or("cannot find this process in /proc")?,
            members: Vec::new(),
            strangers: HashSet::new(),
            tasks: 1,
            peak_memory: 0,
        })
    }

    /// Notes a new process or thread.
    pub fn count_birth(&mut self) -> Result<(), Cap> {
        self.tasks += 1;
        if self.tasks > self.caps.processes { self.census().map(drop) } else { Ok(()) }
    }

    pub fn measure(&mut self) -> Result<(), Cap> {
        // What has ended is read first, so that a process which ends meanwhile is not counted twice.
        let (mut cpu_time, _) = reaped();
        let mut written = self.own_io.as_ref().map_or(0, written_by).saturating_sub(self.own_writes);
        let processes = self.census()?;
        let (mut memory, mut mapped) = (0, 0);
        for process in &processes {
            let status = self.read(&format!("{}/status", self.live_thread(process)));
            memory += 1024 * ["RssAnon:", "VmPTE:", "VmSwap:"].iter().map(|key| field(&status, key)).sum::<u64>();
            mapped += 1024 * field(&status, "RssShmem:");
            written += bytes_written(&self.read(&format!("{}/io", process.pid)));
            cpu_time += CLOCK_TICK * process.cpu_ticks;
        }
        // Files in memory: the scratch folder's, or those that are mapped, which are mostly the same.
        memory += self.scratch_memory().max(mapped);
        self.peak_memory = self.peak_memory.max(memory);
        // Files in granted folders cannot be told from scratch files here, so the two limits add up.
        let most_written = self.caps.output.saturating_add(self.caps.scratch);
        let overs = [
            (memory > self.caps.memory, Cap::Memory),
            (cpu_time > self.caps.cpu_time, Cap::CpuTime),
            (self.scratch_on_disk(&processes)? > self.caps.scratch, Cap::Scratch),
            (written > most_written, Cap::Output),
        ];
        overs.into_iter().find(|(is_over, _)| *is_over).map_or(Ok(()), |(_, cap)| Err(cap))
    }

    /// Measures what is left when every process has been reaped.
    pub fn measure_remains(&mut self) -> Result<(), Cap> {
        self.session = 0;
        self.measure()
    }

    /// The CPU time and peak memory of a program that has ended.
    pub fn usage(&self) -> (Duration, u64) {
        let (cpu_time, largest_process) = reaped();
        (cpu_time, self.peak_memory.max(largest_process))
    }

    /// Where a link in the `/proc` folder of one of the program's threads leads. `thread` is its id
    /// as init knows it, which in a PID namespace is not the host's.
    pub fn link_of(&self, thread: i32, link: &str) -> Option<PathBuf> {
        let processes = self.numbers_in(".").into_iter().filter(|pid| !self.strangers.contains(pid));
        let mut threads = processes
            .filter(|pid| self.process(*pid).is_some_and(|process| self.is_member(&process)))
            .flat_map(|pid| self.numbers_in(&format!("{pid}/task")));
        let found = threads.find(|id| {
            let status = self.read(&format!("{id}/status"));
            let ids = status.lines().find_map(|line| line.strip_prefix("NSpid:"));
            ids.and_then(|ids| ids.split_whitespace().last()?.parse().ok()) == Some(thread)
        })?;
        readlinkat(&self.proc, format!("{found}/{link}").as_str()).ok().map(PathBuf::from)
    }

    /// The program's processes, zombies too.
    fn census(&mut self) -> Result<Vec<Process>, Cap> {
        let mut candidates = std::mem::take(&mut self.members);
        if self.session == 0 {
            candidates.clear();
        } else if self.has_children || candidates.is_empty() {
            let (strangers, new) = self.numbers_in(".").into_iter().partition(|pid| self.strangers.contains(pid));
            self.strangers = Vec::into_iter(strangers).collect();
            candidates = new;
        }
        let mut processes = Vec::new();
        self.tasks = 0;
        for pid in candidates {
            match self.process(pid) {
                Some(process) if self.is_member(&process) => {
                    self.tasks += process.threads.max(1);
                    self.members.push(pid);
                    processes.push(process);
                }
                Some(_) => _ = self.strangers.insert(pid),
                None => {}
            }
            if self.tasks > self.caps.processes {
                self.tasks = processes.iter().map(|process| self.running_threads(process).max(1)).sum();
            }
            if self.tasks > self.caps.processes {
                return Err(Cap::Processes);
            }
        }
        Ok(processes)
    }

    /// The kernel's count also has those that were joined and have yet to be reaped, by us. On a busy machine they add up.
    fn running_threads(&self, process: &Process) -> u64 {
        let threads = self.numbers_in(&format!("{}/task", process.pid)).into_iter();
        threads.filter(|thread| self.process(*thread).is_some_and(|thread| !thread.is_exiting)).count() as u64
    }

    fn is_member(&self, process: &Process) -> bool {
        process.session == self.session && process.pid != self.session
    }

    fn process(&self, pid: u32) -> Option<Process> {
        let stat = self.read(&format!("{pid}/stat"));
        // The program chooses the name that comes before this.
        let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').collect();
        let number = |index: usize| fields.get(index)?.parse::<u32>().ok();
        Some(Process {
            pid,
            is_zombie: *fields.first()? == "Z",
            is_exiting: number(6)? & PF_EXITING != 0,
            session: number(3)?,
            cpu_ticks: (11..=14).filter_map(number).fold(0, u32::saturating_add),
            threads: number(17)?.into(),
        })
    }

    /// A process whose first thread has ended shows its memory and files only through another.
    fn live_thread(&self, process: &Process) -> u32 {
        let threads = if process.is_zombie { self.numbers_in(&format!("{}/task", process.pid)) } else { Vec::new() };
        threads.into_iter().find(|thread| *thread != process.pid).unwrap_or(process.pid)
    }

    fn scratch_memory(&self) -> u64 {
        let Scratch::Mounted = self.scratch else { return 0 };
        statvfs(self.scratch.path()).map_or(0, |facts| (facts.blocks() - facts.blocks_free()) * facts.fragment_size())
    }

    /// With the files that have lost their name and are still open.
    fn scratch_on_disk(&self, processes: &[Process]) -> Result<u64, Cap> {
        let Scratch::Folder(folder) = self.scratch else { return Ok(0) };
        let mut sizes = scratch::sizes(folder)?;
        for process in processes {
            self.add_open_files(self.live_thread(process), folder, &mut sizes);
        }
        Ok(sizes.values().sum())
    }

    fn add_open_files(&self, thread: u32, folder: &Path, sizes: &mut HashMap<u64, u64>) {
        let device = folder.metadata().map(|facts| facts.dev()).ok();
        for fd in self.numbers_in(&format!("{thread}/fd")) {
            let link = format!("{thread}/fd/{fd}");
            if let Ok(facts) = fstatat(&self.proc, link.as_str(), AtFlags::empty())
                && facts.st_nlink == 0
                && Some(facts.st_dev) == device
                && readlinkat(&self.proc, link.as_str()).is_ok_and(|path| Path::new(&path).starts_with(folder))
            {
                sizes.insert(facts.st_ino, facts.st_blocks.unsigned_abs() * 512);
            }
        }
    }

    /// Empty for a process that has just gone.
    fn read(&self, path: &str) -> String {
        let mut bytes = Vec::with_capacity(2048);
        if let Ok(file) = openat(&self.proc, path, READING, Mode::empty()) {
            let _ = File::from(file).read_to_end(&mut bytes);
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }

    fn numbers_in(&self, folder: &str) -> Vec<u32> {
        let entries = Dir::openat(&self.proc, folder, READING, Mode::empty()).into_iter().flatten();
        entries.map_while(Result::ok).filter_map(|entry| entry.file_name().to_str().ok()?.parse().ok()).collect()
    }
}

/// The CPU time of the processes that init has reaped, and the resident size of the largest.
fn reaped() -> (Duration, u64) {
    let Ok(usage) = getrusage(UsageWho::RUSAGE_CHILDREN) else { return (Duration::ZERO, 0) };
    let micros = (usage.user_time() + usage.system_time()).num_microseconds();
    (Duration::from_micros(micros.unsigned_abs()), usage.max_rss().unsigned_abs() * 1024)
}

fn written_by(io: &File) -> u64 {
    let mut bytes = [0; 512];
    let _ = io.read_at(&mut bytes, 0);
    bytes_written(&String::from_utf8_lossy(&bytes))
}

/// By calls, or to a disk through a mapping.
fn bytes_written(io: &str) -> u64 {
    field(io, "wchar:").max(field(io, "write_bytes:"))
}

/// The number on the line that starts with `key`.
fn field(text: &str, key: &str) -> u64 {
    let value = text.lines().find_map(|line| line.strip_prefix(key)?.split_whitespace().next()?.parse().ok());
    value.unwrap_or(0)
}
