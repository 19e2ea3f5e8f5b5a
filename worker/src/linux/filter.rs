//! Turns a pledge into seccomp filters.
//!
//! The filter is an allow-list, so x32 numbers miss it like any other; seccompiler kills on a
//! foreign architecture. A miss traps, so that the handler in `sys` can name the call.

use std::collections::BTreeMap;

use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule, sock_filter,
};

use super::{Step, rules};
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
        let mut programs = Vec::new();
        if pledge.includes(Pledge::THREADS) {
            // A filter cannot see clone3's flags, and one filter has only one action for a match.
            let clone3 = Calls::from([(libc::SYS_clone3, Vec::new())]);
            programs.push(compile(clone3, SeccompAction::Errno(libc::ENOSYS as u32), SeccompAction::Allow));
        }
        programs.push(allowed(pledge).and_then(|calls| compile(calls, SeccompAction::Allow, SeccompAction::Trap)));
        programs.into_iter().collect::<Result<_, _>>().map(Self).step("compile the seccomp filter")
    }

    /// Binds every thread of this process.
    pub fn install(&self) -> Result<(), String> {
        self.0.iter().try_for_each(|program| seccompiler::apply_filter_all_threads(program)).step("turn on seccomp")
    }
}

fn compile(calls: Calls, on_match: SeccompAction, otherwise: SeccompAction) -> Result<BpfProgram, BackendError> {
    let filter = SeccompFilter::new(calls, otherwise, on_match, std::env::consts::ARCH.try_into()?)?;
    Ok([LOAD_AN_ARGUMENT].into_iter().chain(BpfProgram::try_from(filter)?).collect())
}

fn allowed(pledge: Pledge) -> Result<Calls, BackendError> {
    let mut calls = Calls::new();
    for rule in rules::of(pledge).filter(|rule| !rule.only.is_empty()) {
        let conditions = rule.only.iter().map(|only| {
            let masked = SeccompCmpOp::MaskedEq(only.mask.cast_unsigned().into());
            SeccompCondition::new(only.argument, SeccompCmpArgLen::Dword, masked, only.value.cast_unsigned().into())
        });
        calls.entry(rule.call.id().into()).or_default().push(SeccompRule::new(conditions.collect::<Result<_, _>>()?)?);
    }
    // To seccompiler an empty list means any arguments, which outweighs another promise's conditions.
    calls.extend(rules::of(pledge).filter(|rule| rule.only.is_empty()).map(|rule| (rule.call.id().into(), Vec::new())));
    Ok(calls)
}
