//! The compiled filter, on the real kernel, answers as the rules say.

#![allow(unsafe_code, clippy::undocumented_unsafe_blocks)]

use nix::errno::Errno;
use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::Pid;

use super::filter::Policy;
use super::rules::{self, Answer, Condition};
use super::sys;
use crate::Ability;

/// Stands for "allowed", so that no call is executed.
const WOULD_RUN: i32 = 4000;
const FIRST_PROCESS: i32 = 77;

/// For each number, all zeros and all ones. For each rule, arguments that match, and each with one bit changed.
fn calls() -> Vec<(u64, [u64; 6])> {
    let numbers = (0..1024).flat_map(|number| [number, number | 0x4000_0000]);
    let mut calls: Vec<_> = numbers.flat_map(|number| [(number, [0; 6]), (number, [!0; 6])]).collect();
    for rule in rules::BASE.iter().chain(rules::ABILITIES.iter().flat_map(|(_, rules)| *rules)) {
        let mut matching = [0; 6];
        for condition in rule.only {
            match *condition {
                Condition::Masked { argument, value, .. } => matching[usize::from(argument)] = value as u64,
                Condition::FirstProcess(argument) => matching[usize::from(argument)] = FIRST_PROCESS as u64,
                Condition::Null(_) => {}
            }
        }
        calls.push((rule.call.id() as u64, matching));
        for bit in 0..6 * 64 {
            let mut changed = matching;
            changed[bit / 64] ^= 1 << (bit % 64);
            calls.push((rule.call.id() as u64, changed));
        }
    }
    // The child needs the first. No filter sees the others on x86-64.
    calls.retain(|(number, _)| ![libc::SYS_exit_group as u64, 335, 336].contains(number));
    calls
}

#[test]
fn kernel_answers_every_call_as_the_rules_say() {
    for abilities in [&[], Ability::ALL] {
        let policy = Policy::new(abilities, false, Pid::from_raw(FIRST_PROCESS));
        let expected = |(number, arguments)| match policy.answer(number, &arguments) {
            Answer::Allow => (number, arguments, WOULD_RUN),
            Answer::Fake(errno) | Answer::Refuse(errno) => (number, arguments, errno),
        };
        let cases: Vec<_> = calls().into_iter().map(expected).collect();
        assert!(
            [0, WOULD_RUN, libc::EPERM, libc::ENOSYS].iter().all(|errno| cases.iter().any(|case| case.2 == *errno))
        );
        let filter = policy.answering_in_place_of_the_kernel(WOULD_RUN).compile();
        let Some(child) = sys::fork().unwrap() else {
            let is_right = |&(number, [a, b, c, d, e, f], errno): &(u64, [u64; 6], i32)| {
                let result = unsafe { libc::syscall(number as i64, a, b, c, d, e, f) };
                if errno == 0 { result == 0 } else { result == -1 && Errno::last_raw() == errno }
            };
            let passed = filter.install().is_ok() && cases.iter().all(is_right);
            unsafe { libc::_exit((!passed).into()) }
        };
        assert_eq!(waitpid(child, None), Ok(WaitStatus::Exited(child, 0)));
    }
}
