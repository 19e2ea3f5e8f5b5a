//! Turns an unveil list into a Landlock ruleset, and fails where Landlock would do nothing.

use std::path::Path;

use landlock::{
    ABI, Access, AccessFs, AccessNet, BitFlags, CompatLevel, Compatible, PathBeneath, PathFd, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, RulesetStatus, Scope, make_bitflags,
};

use super::Step;
use crate::Unveil;

/// The newest rights that are asked for. An older kernel enforces those that it knows.
const NEWEST: ABI = ABI::V6;

/// The rights to read a file or a folder.
pub const READ: BitFlags<AccessFs> = make_bitflags!(AccessFs::{ReadFile | ReadDir});
/// The rights to change files and folders, but not to make a link, a device or a socket.
pub const WRITE: BitFlags<AccessFs> =
    make_bitflags!(AccessFs::{WriteFile | Truncate | MakeReg | MakeDir | RemoveFile | RemoveDir | Refer});

/// The rules, with their paths already opened, so that they outlast a change of root.
pub struct Ruleset(RulesetCreated);

/// Why there is no ruleset.
pub(super) enum NoRuleset {
    /// The kernel has no Landlock.
    Unavailable(String),
    /// A path cannot be unveiled.
    BadPath(String),
}

impl Ruleset {
    pub(super) fn new(unveil: &Unveil) -> Result<Self, NoRuleset> {
        let mut ruleset = Self::deny_all().map_err(NoRuleset::Unavailable)?;
        for entry in &unveil.paths {
            let access = if entry.writable { READ | WRITE } else { READ };
            ruleset = ruleset.allow(&entry.path, access).map_err(NoRuleset::BadPath)?;
        }
        Ok(ruleset)
    }

    /// No file, no TCP, and no signal to an outsider.
    pub fn deny_all() -> Result<Self, String> {
        deny_all().map(Self).map_err(|_| "the kernel offers no Landlock".into())
    }

    /// Gives `access` to a file, or to all beneath a folder.
    pub fn allow(self, path: &Path, access: BitFlags<AccessFs>) -> Result<Self, String> {
        let step = format_args!("unveil {}", path.display());
        let opened = PathFd::new(path).step(step)?;
        self.0.add_rule(PathBeneath::new(opened, access)).step(step).map(Self)
    }

    /// Whether this kernel's Landlock keeps signals among the processes that it binds.
    pub fn scopes_signals() -> bool {
        landlock::Ruleset::default().set_compatibility(CompatLevel::HardRequirement).scope(Scope::Signal).is_ok()
    }

    /// Binds the calling thread.
    pub fn enforce(&self) -> Result<(), String> {
        let status = self.0.try_clone().step("copy the ruleset")?.restrict_self().step("turn on Landlock")?;
        if status.ruleset == RulesetStatus::NotEnforced { Err("Landlock enforces nothing".into()) } else { Ok(()) }
    }
}

fn deny_all() -> Result<RulesetCreated, landlock::RulesetError> {
    landlock::Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(ABI::V1))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::from_all(NEWEST))?
        .handle_access(AccessNet::from_all(NEWEST))?
        .scope(Scope::from_all(NEWEST))?
        .create()
}
