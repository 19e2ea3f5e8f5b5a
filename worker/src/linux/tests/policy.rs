//! The compiled filters against the policy table, on the real kernel; and the table against the docs.

use std::collections::BTreeMap;

use seccompiler::{BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition};
use seccompiler::{SeccompFilter, SeccompRule};

use super::super::filter::Filter;
use super::super::rules::{self, POLICY, Rule};
use super::{FILTERED, Fate, in_child};
use crate::Pledge;

/// As a call's last argument, this makes an outer filter fail the call rather than run it.
const DRY_RUN: u64 = 0xd8_0000;

/// Whether `filter` lets the call through. The call is never really made.
fn passes(filter: &Filter, number: i64, [a, b, c, d]: [i32; 4]) -> bool {
    let marked = SeccompCondition::new(5, SeccompCmpArgLen::Qword, SeccompCmpOp::Eq, DRY_RUN).unwrap();
    let calls = BTreeMap::from([(number, vec![SeccompRule::new(vec![marked]).unwrap()])]);
    let (fail, arch) = (SeccompAction::Errno(libc::EDOM as u32), std::env::consts::ARCH.try_into().unwrap());
    let dry: BpfProgram = SeccompFilter::new(calls, SeccompAction::Allow, fail, arch).unwrap().try_into().unwrap();
    let fate = in_child(|| {
        seccompiler::apply_filter(&dry).unwrap();
        filter.install().unwrap();
        let result = unsafe { libc::syscall(number, a, b, c, d, 0, DRY_RUN) };
        // `PROBE` pretends that a wake has worked. A real one at address 0 would be refused by the outer filter.
        let failed = result == -1 || (number, result) == (libc::SYS_futex, 0);
        // `_exit` would leave the mark in its register.
        unsafe { libc::syscall(libc::SYS_exit_group, i32::from(!failed), 0, 0, 0, 0, 0_u64) == 0 }
    });
    assert!(fate == Fate::Succeeded || fate == FILTERED, "call {number}: {fate:?}");
    fate == Fate::Succeeded
}

fn allows(pledge: Pledge, number: i64, arguments: [i32; 4]) -> bool {
    let matches = |rule: &Rule| rule.only.iter().all(|is| arguments[is.argument as usize] & is.mask == is.value);
    rules::in_force(pledge).any(|rule| i64::from(rule.call.id()) == number && matches(rule))
}

fn everything() -> Pledge {
    POLICY.iter().fold(Pledge::STDIO, |all, (promise, _)| all | *promise)
}

#[test]
fn every_number_outside_a_promise_ends_the_process() {
    // Newer kernels keep uretprobe and uprobe from every filter; the containment tests try them.
    let filtered = |number: &i64| !(cfg!(target_arch = "x86_64") && [335, 336].contains(number));
    for pledge in POLICY.iter().map(|(promise, _)| *promise).chain([everything()]) {
        let filter = Filter::new(pledge).unwrap();
        for number in (0..560).filter(filtered) {
            assert_eq!(passes(&filter, number, [0; 4]), allows(pledge, number, [0; 4]), "{pledge:?}, call {number}");
        }
    }
}

#[test]
fn rules_with_conditions_pass_right_arguments_and_stop_wrong_ones() {
    for (pledge, rules) in POLICY {
        let filter = Filter::new(*pledge).unwrap();
        for rule in rules.iter().filter(|rule| !rule.only.is_empty()) {
            let (number, mut right) = (rule.call.id().into(), [0; 4]);
            rule.only.iter().for_each(|is| right[is.argument as usize] = is.value);
            assert!(passes(&filter, number, right), "{}", rule.reason);
            for (is, bit) in rule.only.iter().flat_map(|is| (0..32).map(move |bit| (is, bit))) {
                let mut near = right;
                near[is.argument as usize] ^= 1 << bit;
                assert_eq!(passes(&filter, number, near), allows(*pledge, number, near), "{}: {near:x?}", rule.reason);
            }
        }
    }
}

#[test]
fn no_promise_gives_exec_the_network_or_signals() {
    let forbidden =
        ["exec", "fork", "socket", "connect", "bind", "send", "kill", "sigqueue", "sigreturn", "ptrace", "uring"];
    for rule in rules::of(everything()) {
        assert!(!forbidden.iter().any(|word| rule.call.name().contains(word)), "{}", rule.call.name());
    }
    assert_eq!(rules::of(Pledge::STDIO).count(), 4);
    assert_eq!(rules::of(Pledge::CLOCK).count(), 5);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn docs_table_is_the_policy() {
    use std::fmt::Write;

    let mut table = String::from("| Promise | Call | For |\n|---|---|---|\n");
    for (index, (_, rules)) in POLICY.iter().enumerate() {
        let mut promise = Pledge::NAMED.get(index).map_or("`pledge()` itself".into(), |(_, name)| format!("`{name}`"));
        for same_call in rules.chunk_by(|a, b| a.call == b.call) {
            let (call, star) = (same_call[0].call.name(), if same_call[0].only.is_empty() { "" } else { "*" });
            let reasons: Vec<_> = same_call.iter().map(|rule| rule.reason).collect();
            writeln!(table, "| {} | `{call}`{star} | {} |", std::mem::take(&mut promise), reasons.join("; ")).unwrap();
        }
    }
    let docs = include_str!("../../../../docs/framework.md");
    assert!(docs.contains(&format!("\n\n{table}\n")), "docs/framework.md should have this table:\n{table}");
    assert!(Pledge::NAMED.iter().zip(POLICY).all(|(named, listed)| named.0 == listed.0));
}
