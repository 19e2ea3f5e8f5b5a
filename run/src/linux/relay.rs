//! Carries a program's streams. It gets pipes, so it holds no terminal or socket, and its output is counted.

use std::fs::File;
use std::io::{self, IsTerminal, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc::Sender};
use std::thread;

use glovebox_protocol::Error;
use nix::fcntl::{FcntlArg, OFlag, SpliceFFlags, fcntl, tee};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::supervisor::Event;
use crate::Screen;
use crate::message::{Cap, End};

const PIECE: usize = 64 << 10;

pub struct Streams {
    /// The program's descriptors 0 to 2.
    pub inside: [OwnedFd; 3],
    input: Option<(File, PipeWriter)>,
    outputs: Vec<(PipeReader, File)>,
}

impl Streams {
    pub fn new([stdin, stdout, stderr]: [File; 3]) -> io::Result<Self> {
        let (inner_stdin, input) = if can_be_given(&stdin)? {
            (stdin.into(), None)
        } else {
            let (reader, writer) = io::pipe()?;
            (reader.into(), Some((stdin, writer)))
        };
        let identity = |file: &File| file.metadata().map(|facts| (facts.dev(), facts.ino()));
        let go_together = identity(&stdout)? == identity(&stderr)?;
        let (reader, inner_stdout) = io::pipe()?;
        let mut outputs = vec![(reader, stdout)];
        // Two streams to one place keep their order only in one pipe.
        let inner_stderr = if go_together {
            inner_stdout.try_clone()?
        } else {
            let (reader, writer) = io::pipe()?;
            outputs.push((reader, stderr));
            writer
        };
        Ok(Self { inside: [inner_stdin, inner_stdout.into(), inner_stderr.into()], input, outputs })
    }

    /// Starts a thread for each stream. Returns how many will send [`Event::Relayed`].
    pub fn relay(
        self,
        max_output: u64,
        events: &Sender<Event>,
        stop: Arc<impl Fn() + Send + Sync + 'static>,
    ) -> io::Result<usize> {
        if let Some((source, pipe)) = self.input {
            // Any failure is the end of the input.
            in_background(move || drop(copy_input(Patient(source), pipe)))?;
        }
        let count = self.outputs.len();
        let room = Arc::new(AtomicU64::new(max_output));
        for (pipe, destination) in self.outputs {
            let (room, events, stop) = (room.clone(), events.clone(), stop.clone());
            in_background(move || {
                let trouble = match copy_output(&pipe, destination, &room) {
                    Ok(true) => None,
                    Ok(false) => Some(End::Over(Cap::Output)),
                    // The program learns of it when this pipe closes, as it would without us.
                    Err(why) if why.kind() == io::ErrorKind::BrokenPipe => None,
                    Err(why) => Some(End::Failed(Error::io("write the program's output", why).into())),
                };
                if trouble.is_some() {
                    stop();
                }
                let _ = events.send(Event::Relayed(trouble));
            })?;
        }
        Ok(count)
    }
}

pub fn in_background(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    thread::Builder::new().stack_size(128 << 10).spawn(work).map(drop)
}

/// Whether holding this descriptor lets a program do no more than read from it. Landlock does not guard
/// a pipe or a memory file, so either could be opened anew for writing, through `/proc/self/fd`.
fn can_be_given(stdin: &File) -> io::Result<bool> {
    let facts = stdin.metadata()?;
    let is_null = facts.file_type().is_char_device() && facts.rdev() == libc::makedev(1, 3);
    let is_read_only = OFlag::from_bits_retain(fcntl(stdin, FcntlArg::F_GETFL)?) & OFlag::O_ACCMODE == OFlag::O_RDONLY;
    Ok(is_null || is_read_only && facts.is_file() && facts.nlink() > 0)
}

/// A pipe keeps its bytes until the program has read the first of them, so that a program which wants
/// no input does not empty the `while read` loop around it.
fn copy_input(mut source: Patient, mut pipe: PipeWriter) -> io::Result<u64> {
    if source.0.metadata()?.file_type().is_fifo() {
        // A pipe of one page has room again only when that page has been read.
        fcntl(&pipe, FcntlArg::F_SETPIPE_SZ(1))?;
        let shown = source.when(PollFlags::POLLIN, |file| Ok(tee(file, &pipe, PIECE, SpliceFFlags::empty())?))?;
        let mut room = [PollFd::new(pipe.as_fd(), PollFlags::POLLOUT)];
        poll(&mut room, PollTimeout::NONE)?;
        if !room.iter().all(|pipe| pipe.revents().is_some_and(|events| events.contains(PollFlags::POLLOUT))) {
            return Ok(0);
        }
        source.read_exact(&mut vec![0; shown])?;
        // A user who has too many pipes is left with the small one.
        let _ = fcntl(&pipe, FcntlArg::F_SETPIPE_SZ(PIECE as i32));
    }
    io::copy(&mut io::BufReader::with_capacity(PIECE, source), &mut pipe)
}

/// Returns whether all of it fitted in `room`.
fn copy_output(mut pipe: &PipeReader, destination: File, room: &AtomicU64) -> io::Result<bool> {
    let mut screen = destination.is_terminal().then(Screen::default);
    let mut destination = Patient(destination);
    let mut buffer = vec![0; PIECE];
    loop {
        let length = pipe.read(&mut buffer)?;
        let had = room.update(Ordering::Relaxed, Ordering::Relaxed, |room| room.saturating_sub(length as u64));
        let fitting = buffer.get(..had.min(length as u64) as usize).unwrap_or_default();
        match &mut screen {
            Some(screen) => destination.write_all(screen.show(fitting).as_bytes())?,
            None => destination.write_all(fitting)?,
        }
        if length == 0 || fitting.len() < length {
            return Ok(length == 0);
        }
    }
}

/// A stream that blocks, even if the host has set it not to.
struct Patient(File);

impl Patient {
    fn when<T>(&self, ready: PollFlags, mut call: impl FnMut(&File) -> io::Result<T>) -> io::Result<T> {
        loop {
            match call(&self.0) {
                Err(why) if why.kind() == io::ErrorKind::WouldBlock => {}
                done => return done,
            }
            poll(&mut [PollFd::new(self.0.as_fd(), ready)], PollTimeout::NONE)?;
        }
    }
}

impl Read for Patient {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.when(PollFlags::POLLIN, |mut file| file.read(buffer))
    }
}

impl Write for Patient {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.when(PollFlags::POLLOUT, |mut file| file.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
