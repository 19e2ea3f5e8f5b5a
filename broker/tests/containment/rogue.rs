//! A task that does whatever a taken-over parser might.

use std::hint::black_box;

use glovebox::sandbox::{Broker, Codec, Input};
use glovebox_protocol::{Budget, Error, ErrorKind, Failure};
use glovebox_worker::{Job, Pledge, Task};
use serde::{Deserialize, Serialize};

use crate::support;

glovebox_worker::worker_program!(Rogue);

const CHANNEL: i32 = 3;

pub struct Rogue;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Act {
    Behave,
    Fail(String),
    Open(String),
    Connect(u16),
    Fork,
    Exec,
    Signal,
    Call(i64),
    #[cfg(target_arch = "x86_64")]
    CallAsI386,
    Spin,
    Hang,
    Allocate,
    AllocateInC,
    OverflowStack,
    Panic(String),
    Abort,
    FailAssertion,
    FreeTwice,
    Exit(i32),
    Print,
    /// Writes these bytes on the channel, then does the next act.
    Send(Vec<u8>, Box<Act>),
    /// Writes these bytes on the channel for ever.
    Flood(Vec<u8>),
    /// Writes these bytes on the channel, one a second.
    Trickle(Vec<u8>),
}

unsafe extern "C" {
    fn __assert_fail(claim: *const libc::c_char, file: *const libc::c_char, line: u32, function: *const libc::c_char);
}

fn send(mut bytes: &[u8]) {
    while !bytes.is_empty() {
        bytes = &bytes[unsafe { libc::write(CHANNEL, bytes.as_ptr().cast(), bytes.len()) } as usize..];
    }
}

fn recurse(depth: u64) -> u64 {
    if black_box(depth) == u64::MAX { 0 } else { black_box([recurse(depth + 1); 64])[1] }
}

impl Task for Rogue {
    type Request = Act;
    type Reply = u64;
    /// The five calls of the converters.
    const PLEDGE: Pledge = Pledge::CLOCK;
    const CODEC: Codec = Codec::Bincode;

    /// Replies with where its code lies, which tells one fork server from another.
    fn run(act: Act, _job: &Job) -> Result<u64, Failure> {
        match act {
            Act::Behave => {}
            Act::Fail(message) => return Err(Failure::corrupt(message)),
            Act::Open(path) => drop(std::fs::read(path)?),
            Act::Connect(port) => drop(std::net::TcpStream::connect(("127.0.0.1", port))?),
            Act::Fork => _ = unsafe { libc::fork() },
            Act::Exec => _ = unsafe { libc::execv(c"/bin/true".as_ptr(), [std::ptr::null()].as_ptr()) },
            Act::Signal => _ = unsafe { libc::kill(0, 0) },
            Act::Call(number) => return Ok(unsafe { libc::syscall(number, 0, 0, 0, 0, 0, 0) } as u64),
            #[cfg(target_arch = "x86_64")]
            // The i386 call 1, `exit`, has the number of x86-64's `write`, which is allowed.
            Act::CallAsI386 => unsafe { std::arch::asm!("int 0x80", inout("eax") 1 => _) },
            Act::Spin => loop {
                black_box(());
            },
            Act::Hang => _ = unsafe { libc::read(CHANNEL, [0_u8].as_mut_ptr().cast(), 1) },
            Act::Allocate => loop {
                black_box(vec![1_u8; 1 << 20].leak());
            },
            Act::AllocateInC => while !black_box(unsafe { libc::malloc(1 << 20) }).is_null() {},
            Act::OverflowStack => return Ok(recurse(0)),
            Act::Panic(message) => panic!("{message}"),
            Act::Abort => std::process::abort(),
            Act::FailAssertion => unsafe { __assert_fail(c"x".as_ptr(), c"x.c".as_ptr(), 1, c"f".as_ptr()) },
            Act::FreeTwice => unsafe {
                let block = libc::malloc(24);
                libc::free(black_box(block));
                libc::free(black_box(block));
            },
            Act::Exit(code) => unsafe { libc::_exit(code) },
            Act::Print => {
                println!("to nowhere");
                eprintln!("to nowhere");
                unsafe { libc::puts(c"to nowhere".as_ptr()) };
            }
            Act::Send(bytes, next) => {
                send(&bytes);
                return Self::run(*next, _job);
            }
            Act::Flood(bytes) => loop {
                send(&bytes);
            },
            Act::Trickle(bytes) => {
                for byte in bytes {
                    send(&[byte]);
                    let since = std::time::Instant::now();
                    while since.elapsed().as_secs() < 1 {}
                }
            }
        }
        Ok(recurse as fn(u64) -> u64 as usize as u64)
    }
}

pub fn act(broker: &Broker, act: Act) -> Result<u64, Error> {
    broker.run::<Rogue>(act, Input::empty()).map(|finished| finished.reply)
}

/// Checks that `misdeed` costs one error of this kind and wording, and that the next job succeeds:
/// in another address layout, unless the task merely gave up.
#[track_caller]
pub fn costs_within(budget: Budget, misdeed: Act, kind: ErrorKind, wording: &str) -> Error {
    let broker = support::broker();
    let layout = act(&broker, Act::Behave).unwrap();
    let error = broker.call::<Rogue>(misdeed, Input::empty()).budget(budget).run().unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.message().contains(wording), "{error}");
    let was_retired = act(&broker, Act::Behave).unwrap() != layout;
    assert_eq!(was_retired, kind != ErrorKind::Corrupt, "{error}");
    error
}

#[track_caller]
pub fn costs(misdeed: Act, kind: ErrorKind, wording: &str) -> Error {
    costs_within(support::budget(), misdeed, kind, wording)
}
