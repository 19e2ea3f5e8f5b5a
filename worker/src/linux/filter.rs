//! Turns a pledge into seccomp filters.
//!
//! The filter is an allow-list, so x32 numbers miss it like any other; seccompiler kills on a
//! foreign architecture. A miss traps, so that the handler in `sys` can name the call.

use std::collections::{BTreeMap, BTreeSet};

use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule, sock_filter,
};

use super::Step;
use super::rules::{self, Rule};
use crate::Pledge;

type Calls = BTreeMap<i64, Vec<SeccompRule>>;

/// A first instruction whose result the second replaces. The kernel tries a new filter on every call
/// number, to cache the verdicts that need no argument, and gives up here: a short life gains more by that.
const LOAD_AN_ARGUMENT: sock_filter = sock_filter {
    code: (libc::BPF_LD | libc::BPF_W | libc::BPF_ABS) as u16,
    jt: 0,
    jf: 0,
    k: std::mem::offset_of!(libc::seccomp_data, args) as u32,
};

/// A pledge, compiled.
pub(super) struct Filter(Vec<BpfProgram>);

impl Filter {
    pub fn new(pledge: Pledge) -> Result<Self, String> {
        let rules: Vec<_> = rules::in_force(pledge).collect();
        let errnos: BTreeSet<_> = rules.iter().filter_map(|rule| rule.errno).collect();
        // One filter has only one action for a match, so each error number takes a filter. The allow-list
        // lets those calls by, and of two filters the kernel obeys the stricter.
        let mut programs = Vec::new();
        for errno in errnos {
            let failing: Vec<_> = rules.iter().copied().filter(|rule| rule.errno == Some(errno)).collect();
            programs.push(compile(&failing, SeccompAction::Errno(errno.cast_unsigned()), SeccompAction::Allow));
        }
        programs.push(compile(&rules, SeccompAction::Allow, SeccompAction::Trap));
        programs.into_iter().collect::<Result<_, _>>().map(Self).step("compile the seccomp filter")
    }

    /// Binds every thread of this process.
    pub fn install(&self) -> Result<(), String> {
        self.0.iter().try_for_each(|program| seccompiler::apply_filter_all_threads(program)).step("turn on seccomp")
    }
}

fn compile(rules: &[&Rule], on_match: SeccompAction, otherwise: SeccompAction) -> Result<BpfProgram, BackendError> {
    let filter = SeccompFilter::new(calls(rules)?, otherwise, on_match, std::env::consts::ARCH.try_into()?)?;
    Ok([LOAD_AN_ARGUMENT].into_iter().chain(BpfProgram::try_from(filter)?).collect())
}

fn calls(rules: &[&Rule]) -> Result<Calls, BackendError> {
    let mut calls = Calls::new();
    for rule in rules.iter().filter(|rule| !rule.only.is_empty()) {
        let conditions = rule.only.iter().map(|only| {
            let masked = SeccompCmpOp::MaskedEq(only.mask.cast_unsigned().into());
            SeccompCondition::new(only.argument, SeccompCmpArgLen::Dword, masked, only.value.cast_unsigned().into())
        });
        calls.entry(rule.call.id().into()).or_default().push(SeccompRule::new(conditions.collect::<Result<_, _>>()?)?);
    }
    // To seccompiler an empty list means any arguments, which outweighs another promise's conditions.
    calls.extend(rules.iter().filter(|rule| rule.only.is_empty()).map(|rule| (rule.call.id().into(), Vec::new())));
    Ok(calls)
}
