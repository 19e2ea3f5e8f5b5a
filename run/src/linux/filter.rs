//! Turns rules into one seccomp filter, and tells what that filter answers to a call.
//!
//! seccompiler gives every match of a filter the same action, and these rules need several errors.
//! So this writes the BPF: a binary search on the call's number, and then that call's rules in order.
//! x32 numbers are found nowhere, and a foreign architecture kills.

use std::collections::BTreeMap;
use std::mem::offset_of;

use glovebox_worker::program::steps::Step;
use libc::{BPF_ABS, BPF_ALU, BPF_AND, BPF_JA, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_LD, BPF_RET, BPF_W, seccomp_data};
use nix::unistd::Pid;
use seccompiler::sock_filter;

use super::rules::{self, Answer, Condition, Rule};
use crate::Ability;

/// The kernel's `AUDIT_ARCH_*`. Each is little-endian, so an argument's low word comes first.
const ARCHITECTURE: u32 = cfg_select! {
    target_arch = "x86_64" => 0xc000_003e,
    target_arch = "aarch64" => 0xc000_00b7,
    target_arch = "riscv64" => 0xc000_00f3,
};

/// The rules of one run, by call number.
pub struct Policy {
    calls: BTreeMap<u32, Vec<Rule>>,
    first_process: Pid,
}

/// Holds if a 32-bit word of the arguments, under `mask`, equals `value`.
struct Test {
    word: usize,
    mask: u32,
    value: u32,
}

impl Policy {
    pub fn new(abilities: &[Ability], signals_are_scoped: bool, first_process: Pid) -> Self {
        let granted = rules::ABILITIES.iter().filter(|(ability, _)| abilities.contains(ability));
        let signals = (signals_are_scoped && abilities.contains(&Ability::Children)).then_some(rules::SCOPED_SIGNALS);
        let lists = granted.map(|(_, rules)| *rules).chain(signals).chain([rules::BASE, rules::REFUSED]);
        let mut calls: BTreeMap<u32, Vec<Rule>> = BTreeMap::new();
        for rule in lists.flatten() {
            calls.entry(rule.call.id().cast_unsigned()).or_default().push(*rule);
        }
        Self { calls, first_process }
    }

    /// The names of the calls that can reach the kernel.
    pub fn allowed(&self) -> Vec<&'static str> {
        let allowed = self.calls.values().filter_map(|rules| rules.iter().find(|rule| rule.answer == Answer::Allow));
        allowed.map(|rule| rule.call.name()).collect()
    }

    /// What the filter does with this call.
    pub fn answer(&self, number: u64, arguments: &[u64; 6]) -> Answer {
        let Some(rules) = self.calls.get(&(number as u32)) else { return rules::UNKNOWN };
        let holds = |test: Test| {
            let word = arguments.get(test.word / 2).map(|argument| (argument >> (test.word % 2 * 32)) as u32);
            word.is_some_and(|word| word & test.mask == test.value)
        };
        let matching = rules.iter().find(|rule| self.tests(rule).into_iter().all(holds));
        matching.map_or(rules::WRONG_ARGUMENTS, |rule| rule.answer)
    }

    fn tests(&self, rule: &Rule) -> Vec<Test> {
        let test = |argument: u8, half: usize, mask: i32, value: i32| Test {
            word: usize::from(argument) * 2 + half,
            mask: mask.cast_unsigned(),
            value: value.cast_unsigned(),
        };
        let tests = rule.only.iter().flat_map(|condition| match *condition {
            Condition::Masked { argument, mask, value } => vec![test(argument, 0, mask, value)],
            Condition::FirstProcess(argument) => vec![test(argument, 0, !0, self.first_process.as_raw())],
            Condition::Null(argument) => vec![test(argument, 0, !0, 0), test(argument, 1, !0, 0)],
        });
        tests.collect()
    }

    pub fn compile(&self) -> Filter {
        let calls: Vec<_> = self.calls.iter().map(|(number, rules)| (*number, rules.as_slice())).collect();
        let mut code = vec![
            load(offset_of!(seccomp_data, arch)),
            jump(BPF_JEQ, ARCHITECTURE, 1, 0),
            statement(BPF_RET, libc::SECCOMP_RET_KILL_PROCESS),
            load(offset_of!(seccomp_data, nr)),
        ];
        code.extend(self.search(&calls));
        Filter(code)
    }

    /// Code that starts with the call's number loaded, and always returns.
    fn search(&self, calls: &[(u32, &[Rule])]) -> Vec<sock_filter> {
        let (lower, upper) = calls.split_at(calls.len() / 2);
        match (lower, upper) {
            (_, []) => vec![give(rules::UNKNOWN)],
            ([], [(number, rules), ..]) => {
                [vec![jump(BPF_JEQ, *number, 1, 0), give(rules::UNKNOWN)], self.decide(rules)].concat()
            }
            (_, [(middle, _), ..]) => {
                let lower = self.search(lower);
                let to_upper = match u8::try_from(lower.len()) {
                    Ok(distance) => vec![jump(BPF_JGE, *middle, distance, 0)],
                    Err(_) => vec![jump(BPF_JGE, *middle, 0, 1), statement(BPF_JMP | BPF_JA, lower.len() as u32)],
                };
                [to_upper, lower, self.search(upper)].concat()
            }
        }
    }

    /// Code that tries one call's rules in order.
    fn decide(&self, rules: &[Rule]) -> Vec<sock_filter> {
        let mut code = Vec::new();
        for rule in rules {
            let tests = self.tests(rule);
            for (later, test) in (0..tests.len() as u8).rev().zip(&tests) {
                code.push(load(offset_of!(seccomp_data, args) + 4 * test.word));
                code.push(statement(BPF_ALU | BPF_AND, test.mask));
                // A miss skips the later tests, of three instructions each, and the answer.
                code.push(jump(BPF_JEQ, test.value, 0, 3 * later + 1));
            }
            code.push(give(rule.answer));
            if tests.is_empty() {
                return code;
            }
        }
        code.push(give(rules::WRONG_ARGUMENTS));
        code
    }
}

/// A policy, compiled.
pub struct Filter(Vec<sock_filter>);

impl Filter {
    pub fn install(&self) -> Result<(), String> {
        seccompiler::apply_filter(&self.0).step("turn on seccomp")
    }
}

fn statement(code: u32, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k }
}

fn load(offset: usize) -> sock_filter {
    statement(BPF_LD | BPF_W | BPF_ABS, offset as u32)
}

/// Compares with `k`, and skips `jt` instructions if that holds, or else `jf`.
fn jump(comparison: u32, k: u32, jt: u8, jf: u8) -> sock_filter {
    sock_filter { jt, jf, ..statement(BPF_JMP | comparison, k) }
}

fn give(answer: Answer) -> sock_filter {
    let action = match answer {
        Answer::Allow => libc::SECCOMP_RET_ALLOW,
        Answer::Fake(errno) | Answer::Refuse(errno) => libc::SECCOMP_RET_ERRNO | errno.cast_unsigned(),
    };
    statement(BPF_RET, action)
}

#[cfg(test)]
impl Policy {
    /// The same policy, but that each allowed call except `exit_group` gives `errno`.
    pub fn answering_in_place_of_the_kernel(mut self, errno: i32) -> Self {
        let allowed = self.calls.values_mut().flatten().filter(|rule| rule.answer == Answer::Allow);
        allowed.filter(|rule| rule.call.name() != "exit_group").for_each(|rule| rule.answer = Answer::Fake(errno));
        self
    }
}
