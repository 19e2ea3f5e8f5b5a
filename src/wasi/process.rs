//! All that a module can reach: its arguments, three streams, the time and random bytes. Runs in the worker.
//!
//! The methods are WASI's calls, and their names, arguments and records are those of its preview 1.

use std::collections::VecDeque;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::time::{Duration, Instant, SystemTime};

use chacha20::ChaCha20Rng;
use chacha20::rand_core::{Rng, SeedableRng};
use glovebox_worker::{Job, Reader};

use super::Args;
use super::memory::{Answer, Errno, Memory};

const STDIN: u32 = 0;
const STDOUT: u32 = 1;
const STDERR: u32 = 2;
const MAX_STDERR: usize = 64 << 10;

const UNKNOWN_FILE: u64 = 0;
const REGULAR_FILE: u64 = 4;
/// `fd_read`, `fd_seek` and `fd_tell`.
const READ_RIGHTS: u64 = 1 << 1 | 1 << 2 | 1 << 5;
const WRITE_RIGHTS: u64 = 1 << 6;

const REAL_TIME: u32 = 0;
/// The monotonic clock, and those of the process's and the thread's CPU time.
const ELAPSED_TIME: std::ops::RangeInclusive<u32> = 1..=3;
const CLOCK_EVENT: u8 = 0;

pub(super) struct Process {
    /// Each ends in a zero byte.
    args: Vec<String>,
    stdin: Reader,
    stdout: Box<dyn Write + Send>,
    stderr: VecDeque<u8>,
    started: Instant,
    random: ChaCha20Rng,
}

impl From<io::Error> for Errno {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::InvalidInput { Self::Invalid } else { Self::Io }
    }
}

impl Process {
    pub fn new(args: Args, job: &Job) -> Self {
        Self {
            args: args.words.into_iter().map(|word| word + "\0").collect(),
            stdin: job.input(),
            stdout: Box::new(job.output()),
            stderr: VecDeque::new(),
            started: Instant::now(),
            random: ChaCha20Rng::from_seed(args.seed),
        }
    }

    /// Sends the rest of the output, and returns standard error.
    pub fn finish(mut self) -> io::Result<String> {
        self.stdout.flush()?;
        Ok(String::from_utf8_lossy(self.stderr.make_contiguous()).into_owned())
    }

    pub fn args_sizes_get(&self, mut memory: Memory, count: u32, size: u32) -> Answer {
        memory.write_size(count, self.args.len())?;
        memory.write_size(size, self.args.iter().map(String::len).sum())
    }

    pub fn args_get(&self, mut memory: Memory, pointers: u32, text: u32) -> Answer {
        memory.write(text, self.args.concat().as_bytes())?;
        let (mut table, mut address) = (Vec::new(), text);
        for word in &self.args {
            table.extend(address.to_le_bytes());
            address = address.wrapping_add(word.len() as u32);
        }
        memory.write(pointers, &table)
    }

    pub fn environ_sizes_get(&self, mut memory: Memory, count: u32, size: u32) -> Answer {
        memory.write_size(count, 0)?;
        memory.write_size(size, 0)
    }

    pub fn fd_read(&mut self, mut memory: Memory, descriptor: u32, vectors: u32, count: u32, result: u32) -> Answer {
        if descriptor != STDIN {
            return Err(Errno::BadDescriptor);
        }
        let mut total = 0;
        for index in 0..count {
            let mut buffer = memory.buffer(vectors, index)?;
            // As from a file, a read is short only at the end.
            total += io::copy(&mut (&mut self.stdin).take(buffer.len() as u64), &mut buffer)? as usize;
        }
        memory.write_size(result, total)
    }

    pub fn fd_write(&mut self, mut memory: Memory, descriptor: u32, vectors: u32, count: u32, result: u32) -> Answer {
        let mut total = 0;
        for index in 0..count {
            let buffer = memory.buffer(vectors, index)?;
            match descriptor {
                STDOUT => self.stdout.write_all(buffer)?,
                STDERR => {
                    self.stderr.extend(&buffer[buffer.len().saturating_sub(MAX_STDERR)..]);
                    self.stderr.drain(..self.stderr.len().saturating_sub(MAX_STDERR));
                }
                _ => return Err(Errno::BadDescriptor),
            }
            total += buffer.len();
        }
        memory.write_size(result, total)
    }

    pub fn fd_seek(&mut self, mut memory: Memory, descriptor: u32, offset: i64, whence: u32, result: u32) -> Answer {
        let target = match (descriptor, whence) {
            (STDIN, 0) => SeekFrom::Start(offset.try_into().map_err(|_| Errno::Invalid)?),
            (STDIN, 1) => SeekFrom::Current(offset),
            (STDIN, 2) => SeekFrom::End(offset),
            (STDIN, _) => return Err(Errno::Invalid),
            (STDOUT | STDERR, _) => return Err(Errno::NotSeekable),
            _ => return Err(Errno::BadDescriptor),
        };
        memory.write_fields(result, &[self.stdin.seek(target)?])
    }

    pub fn fd_tell(&mut self, memory: Memory, descriptor: u32, result: u32) -> Answer {
        self.fd_seek(memory, descriptor, 0, 1, result)
    }

    pub fn fd_fdstat_get(&self, mut memory: Memory, descriptor: u32, result: u32) -> Answer {
        let (kind, rights, _) = self.describe(descriptor)?;
        memory.write_fields(result, &[kind, rights, 0])
    }

    pub fn fd_filestat_get(&self, mut memory: Memory, descriptor: u32, result: u32) -> Answer {
        let (kind, _, size) = self.describe(descriptor)?;
        let (device, inode, links, time) = (0, descriptor.into(), 1, 0);
        memory.write_fields(result, &[device, inode, kind, links, size, time, time, time])
    }

    /// A descriptor's kind, rights and size.
    fn describe(&self, descriptor: u32) -> Answer<(u64, u64, u64)> {
        match descriptor {
            STDIN => Ok((REGULAR_FILE, READ_RIGHTS, self.stdin.len())),
            STDOUT | STDERR => Ok((UNKNOWN_FILE, WRITE_RIGHTS, 0)),
            _ => Err(Errno::BadDescriptor),
        }
    }

    pub fn clock_res_get(&self, mut memory: Memory, clock: u32, result: u32) -> Answer {
        self.time(clock)?;
        memory.write_fields(result, &[1])
    }

    pub fn clock_time_get(&self, mut memory: Memory, clock: u32, _precision: u64, result: u32) -> Answer {
        memory.write_fields(result, &[self.time(clock)?.as_nanos() as u64])
    }

    fn time(&self, clock: u32) -> Answer<Duration> {
        match clock {
            REAL_TIME => SystemTime::UNIX_EPOCH.elapsed().map_err(|_| Errno::Invalid),
            // Some runtimes take a monotonic time of 0 for a broken clock.
            _ if ELAPSED_TIME.contains(&clock) => Ok(self.started.elapsed() + Duration::from_secs(1)),
            _ => Err(Errno::Invalid),
        }
    }

    /// Reports the subscription that is due first. The streams are always ready.
    pub fn poll_oneoff(&self, mut memory: Memory, subscriptions: u32, events: u32, count: u32, result: u32) -> Answer {
        let mut first: Option<Subscription> = None;
        for index in 0..count {
            let subscription = self.subscription(memory.element(subscriptions, index)?)?;
            if first.as_ref().is_none_or(|first| subscription.wait < first.wait) {
                first = Some(subscription);
            }
        }
        let Subscription { tag, kind, wait } = first.ok_or(Errno::Invalid)?;
        // To sleep would take a sixth system call.
        let start = Instant::now();
        while start.elapsed() < wait {
            std::hint::spin_loop();
        }
        // The kind lies behind a 16-bit error number, which is 0.
        memory.write_fields(events, &[tag, u64::from(kind) << 16, 0, 0])?;
        memory.write_size(result, 1)
    }

    fn subscription(&self, record: [u8; 48]) -> Answer<Subscription> {
        let (fields, _) = record.as_chunks();
        let [tag, kind, clock, time, _precision, flags] = std::array::from_fn(|at| u64::from_le_bytes(fields[at]));
        let (kind, time, is_absolute) = (kind as u8, Duration::from_nanos(time), flags & 1 == 1);
        let wait = match kind {
            CLOCK_EVENT if is_absolute => time.saturating_sub(self.time(clock as u32)?),
            CLOCK_EVENT => time,
            _ => Duration::ZERO,
        };
        Ok(Subscription { tag, kind, wait })
    }

    pub fn random_get(&mut self, mut memory: Memory, address: u32, len: u32) -> Answer {
        self.random.fill_bytes(memory.bytes(address, len)?);
        Ok(())
    }
}

/// Something that a module waits for.
struct Subscription {
    /// The module's own number for it.
    tag: u64,
    kind: u8,
    wait: Duration,
}
