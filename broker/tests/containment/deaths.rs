//! However a worker oversteps or dies, it costs one error of the right kind.

use std::net::TcpListener;

use glovebox_protocol::ErrorKind::{Crash, Limit, Violation};

use crate::rogue::{Act, act, costs, costs_within};
use crate::support::{broker, hurried};

#[test]
fn worker_cannot_open_a_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let path = file.path().display().to_string();
    let hint =
        format!(r#"`openat` on "{path}", which Pledge::PROBE answers with "no such file" and Pledge::READ allows"#);
    costs(Act::Open(path), Violation, &hint);
}

#[test]
fn worker_cannot_connect() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    costs(Act::Connect(listener.local_addr().unwrap().port()), Violation, "`socket`, which no promise allows");
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err());
}

#[test]
fn worker_cannot_fork() {
    // Some versions of glibc block signals first, as `abort` does.
    costs(Act::Call(libc::SYS_clone), Violation, "`clone`, which no promise allows with these arguments");
    assert!([Violation, Crash].contains(&act(&broker(), Act::Fork).unwrap_err().kind()));
}

#[test]
fn worker_cannot_exec() {
    costs(Act::Exec, Violation, r#"`execve` on "/bin/true", which no promise allows"#);
}

#[test]
fn worker_cannot_signal() {
    costs(Act::Signal, Violation, "`kill`, which no promise allows");
}

#[test]
fn violation_names_the_promise_that_would_allow_the_call() {
    costs(Act::Call(libc::SYS_getrandom), Violation, "`getrandom`, which Pledge::RANDOM allows");
    costs(Act::Call(libc::SYS_mmap), Violation, "`mmap`, which no promise allows with these arguments");
    costs(Act::Call(libc::SYS_clock_nanosleep), Violation, "`clock_nanosleep`, which Pledge::SLEEP allows");
}

#[test]
fn every_other_call_number_ends_the_worker() {
    let broker = broker();
    let five = [libc::SYS_read, libc::SYS_write, libc::SYS_brk, libc::SYS_exit_group, libc::SYS_clock_gettime];
    // `abort` begins with one of these.
    let aborts = [libc::SYS_rt_sigprocmask, libc::SYS_gettid];
    for number in (0..560).chain([-1, 1 << 20]).filter(|number| !five.contains(number)) {
        let result = act(&broker, Act::Call(number)).map_err(|error| error.kind());
        if cfg!(target_arch = "x86_64") && [335, 336].contains(&number) {
            // Newer kernels keep uretprobe and uprobe from every filter; outside a probe they fail.
            assert!(matches!(result, Err(Violation | Crash) | Ok(u64::MAX)), "{number}: {result:?}");
        } else {
            assert_eq!(result, Err(if aborts.contains(&number) { Crash } else { Violation }), "call {number}");
        }
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn x32_and_i386_entry_points_end_the_worker() {
    for allowed in [libc::SYS_read, libc::SYS_write, libc::SYS_brk, libc::SYS_exit_group] {
        costs(Act::Call(0x4000_0000 | allowed), Violation, "no promise allows");
    }
    // A kernel without the i386 entry point faults instead.
    let error = act(&broker(), Act::CallAsI386).unwrap_err();
    assert!(error.message().contains("forbidden system call") || error.message().contains("SIGSEGV"), "{error}");
}

#[test]
fn spinning_worker_meets_its_deadline() {
    costs_within(hurried(), Act::Spin, Limit, "700ms (raise it with `timeout`)");
}

#[test]
fn hanging_worker_meets_its_deadline() {
    costs_within(hurried(), Act::Hang, Limit, "`timeout`");
}

#[test]
fn endless_allocation_meets_the_memory_limit() {
    costs(Act::Allocate, Limit, "67108864 bytes (raise it with `max_memory`)");
    costs(Act::AllocateInC, Limit, "`max_memory`");
}

#[test]
fn stack_overflow_is_a_crash() {
    costs(Act::OverflowStack, Crash, "SIGSEGV");
}

#[test]
fn panic_is_a_crash_with_its_message() {
    costs(Act::Panic("no such tag".into()), Crash, "no such tag at broker/tests/containment/rogue.rs:");
}

#[test]
fn the_deaths_of_c_code_are_crashes() {
    for death in [Act::Abort, Act::FailAssertion, Act::FreeTwice] {
        costs(death, Crash, "aborted");
    }
    costs(Act::Exit(3), Crash, "code 3");
}

#[test]
fn leaving_without_a_reply_is_a_violation() {
    costs(Act::Exit(0), Violation, "without a reply");
}

#[test]
fn printing_is_harmless() {
    act(&broker(), Act::Print).unwrap();
}
