//! The last words of a process whose filter has refused a call.
//!
//! A kill would tell nobody which call it was, so the filter traps. The call is never executed,
//! and the handler cannot return, since no promise allows `rt_sigreturn`. It reports, without
//! allocating, and makes another forbidden call; with SIGSYS blocked, the kernel then kills.

use std::ffi::{c_int, c_long, c_void};
use std::io::{Cursor, Write};

use glovebox_protocol::frame;
use glovebox_protocol::message::{FromWorker, MAX_PATH, Refusal, SystemCall};
use nix::errno::Errno;
use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, sigaction};

use super::{CHANNEL, exit, page_size};
use crate::linux::Step;
use crate::linux::hint::{describe_call, path_argument};

type Handler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

unsafe extern "C" {
    static stdout: *mut libc::FILE;
    static stderr: *mut libc::FILE;
    fn fwide(stream: *mut libc::FILE, mode: c_int) -> c_int;
}

/// C's first buffered `printf` would call `fstat`.
pub fn unbuffer_c_stdout() {
    // SAFETY: glibc allows this on a stream at any time, and flushes it first.
    unsafe { libc::setvbuf(stdout, std::ptr::null_mut(), libc::_IONBF, 0) };
}

pub fn name_refusals_on_channel() -> Result<(), String> {
    extern "C" fn handler(_: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
        // SAFETY: the kernel passes both to a SA_SIGINFO handler.
        let (refusal, path) = unsafe { interpret(info, context) };
        let mut head = [0; 64];
        let head = frame::head_into(&FromWorker::Refused(refusal), path.len(), &mut head).unwrap_or_default();
        let mut frame = Cursor::new([0; 64 + MAX_PATH]);
        let _ = frame.write_all(head).and_then(|()| frame.write_all(path.as_bytes()));
        die(CHANNEL, &frame.get_ref()[..frame.position() as usize])
    }
    install(handler)
}

pub fn name_refusals_on_stderr() -> Result<(), String> {
    extern "C" fn handler(_: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
        let mut line = Cursor::new([0; 256 + MAX_PATH]);
        // SAFETY: the kernel passes both to a SA_SIGINFO handler.
        let (refusal, path) = unsafe { interpret(info, context) };
        let _ = match refusal {
            Refusal::Call(call) => writeln!(line, "pledge: refused {}", describe_call(call, path)),
            Refusal::OutOfMemory => writeln!(line, "pledge: out of memory"),
            Refusal::Abort => writeln!(line, "pledge: aborted"),
        };
        die(libc::STDERR_FILENO, &line.get_ref()[..line.position() as usize])
    }
    install(handler)
}

fn install(handler: Handler) -> Result<(), String> {
    let action = SigAction::new(SigHandler::SigAction(handler), SaFlags::empty(), SigSet::empty());
    // SAFETY: both handlers are async-signal-safe.
    unsafe { sigaction(Signal::SIGSYS, &action) }.map(drop).step("handle SIGSYS")
}

fn die(fd: c_int, last_words: &[u8]) -> ! {
    // SAFETY: the pointer and length are a slice's, and getppid touches nothing.
    unsafe {
        libc::write(fd, last_words.as_ptr().cast(), last_words.len());
        libc::syscall(libc::SYS_getppid);
    }
    exit(1)
}

/// Tells the ordinary deaths, which glibc begins with a forbidden call, from real attempts.
/// An attempt comes with its path, if it has one.
unsafe fn interpret(info: *mut libc::siginfo_t, context: *mut c_void) -> (Refusal, &'static str) {
    // SAFETY: for SIGSYS the call's number follows the three ints and the address that start
    // `siginfo_t`; `fwide` with mode 0 only reads a flag.
    let (number, arguments @ [first, second, third, _], printed) =
        unsafe { (info.byte_add(24).cast::<c_int>().read(), arguments(context), fwide(stderr, 0) != 0) };
    let starved = Errno::last() == Errno::ENOMEM;
    let aborting = match c_long::from(number) {
        // When `brk` fails, malloc tries this next.
        libc::SYS_mmap if starved => return (Refusal::OutOfMemory, ""),
        // A failed `assert` prints, then maps a page for its message.
        libc::SYS_mmap => printed && second == page_size() as u64,
        // glibc reports a damaged heap or stack this way.
        libc::SYS_writev => first == libc::STDERR_FILENO as u64,
        // `abort` starts with one of these, by glibc's version and the pledge.
        libc::SYS_rt_sigprocmask | libc::SYS_gettid => true,
        libc::SYS_tgkill => third == libc::SIGABRT as u64,
        _ => false,
    };
    match (aborting, starved) {
        (true, true) => (Refusal::OutOfMemory, ""),
        (true, false) => (Refusal::Abort, ""),
        (false, _) => {
            // SAFETY: the caller gave this argument as a C string.
            let path = path_argument(number).map_or("", |index| unsafe { path_at(arguments[index]) });
            (Refusal::Call(SystemCall { number, arguments: arguments.map(|argument| argument as i32) }), path)
        }
    }
}

/// The start of a C string, as far as it is UTF-8. A wild address ends the process, which was ending anyway.
unsafe fn path_at(address: u64) -> &'static str {
    let start = std::ptr::with_exposed_provenance::<u8>(address as usize);
    if start.is_null() {
        return "";
    }
    // SAFETY: strnlen has just read these bytes, and the handler never returns to their owner.
    let bytes = unsafe { std::slice::from_raw_parts(start, libc::strnlen(start.cast(), MAX_PATH)) };
    bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid())
}

/// The refused call's first four arguments.
unsafe fn arguments(context: *mut c_void) -> [u64; 4] {
    // SAFETY: a handler's third argument is a `ucontext_t`.
    let machine = unsafe { &(*context.cast::<libc::ucontext_t>()).uc_mcontext };
    cfg_select! {
        target_arch = "x86_64" => {
            [libc::REG_RDI, libc::REG_RSI, libc::REG_RDX, libc::REG_R10].map(|register| machine.gregs[register as usize] as u64)
        }
        target_arch = "aarch64" => { [machine.regs[0], machine.regs[1], machine.regs[2], machine.regs[3]] }
    }
}
