//! The layers of confinement, by name.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{Error, ErrorKind};

/// One layer of a worker's confinement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Layer {
    /// An allow-list of system calls.
    Seccomp,
    /// No way to gain privileges, and no capabilities.
    NoNewPrivs,
    /// Caps on memory, CPU time, descriptors and processes.
    Rlimits,
    /// No file is in reach but those unveiled.
    Landlock,
    /// Own user, PID, mount, network, IPC and UTS namespaces, with an empty read-only root.
    Namespaces,
    /// The uid is not root's.
    Unprivileged,
    /// The caps of a delegated cgroup v2.
    Cgroup,
}

impl Layer {
    /// Every layer.
    pub const ALL: &[Self] = &[
        Self::Seccomp,
        Self::NoNewPrivs,
        Self::Rlimits,
        Self::Landlock,
        Self::Namespaces,
        Self::Unprivileged,
        Self::Cgroup,
    ];

    /// The name used in flags and JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Seccomp => "seccomp",
            Self::NoNewPrivs => "no_new_privs",
            Self::Rlimits => "rlimits",
            Self::Landlock => "landlock",
            Self::Namespaces => "namespaces",
            Self::Unprivileged => "unprivileged",
            Self::Cgroup => "cgroup",
        }
    }

    /// How to get this layer on a host that lacks it.
    pub fn remedy(self) -> &'static str {
        match self {
            Self::Seccomp | Self::NoNewPrivs | Self::Rlimits => {
                "use Linux 5.9 or later with CONFIG_SECCOMP_FILTER, and let any outer filter allow seccomp, prctl and prlimit64"
            }
            Self::Landlock => {
                "use Linux 5.13 or later with `landlock` in the lsm= boot option, and let any outer filter allow the landlock calls"
            }
            Self::Namespaces => {
                "allow unprivileged user namespaces: a seccomp profile that permits unshare, mount and pivot_root in a container, or on Ubuntu 24.04 an AppArmor profile with `userns,`, such as deploy/apparmor/glovebox (gVisor has given them to workers since 2024, but not to `run`)"
            }
            Self::Unprivileged => "run as an ordinary user, or as a root that has CAP_SETUID and CAP_SETGID",
            Self::Cgroup => "give `cgroup` a writable cgroup v2 folder that has the memory, cpu and pids controllers",
        }
    }
}

impl fmt::Display for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Layer {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let known = Self::ALL.iter().copied();
        let found = known.clone().find(|layer| layer.name().eq_ignore_ascii_case(name.trim()));
        found.ok_or_else(|| {
            let known: Layers = known.collect();
            Error::new(ErrorKind::Usage, format_args!("no layer is called `{name}`; there are {known}"))
        })
    }
}

/// A set of layers. In JSON it is a list of names.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<Layer>", into = "Vec<Layer>")]
pub struct Layers(u32);

impl Layers {
    /// The layers without which no worker runs.
    pub const MANDATORY: Self = Self(0).with(Layer::Seccomp).with(Layer::NoNewPrivs).with(Layer::Rlimits);

    /// This set and `layer`.
    #[must_use]
    pub const fn with(self, layer: Layer) -> Self {
        Self(self.0 | 1 << layer as u32)
    }

    /// Whether `layer` is in the set.
    pub fn contains(self, layer: Layer) -> bool {
        self.with(layer) == self
    }

    /// The members, in the order of [`Layer::ALL`].
    pub fn iter(self) -> impl Iterator<Item = Layer> {
        Layer::ALL.iter().copied().filter(move |layer| self.contains(*layer))
    }
}

impl FromIterator<Layer> for Layers {
    fn from_iter<I: IntoIterator<Item = Layer>>(layers: I) -> Self {
        layers.into_iter().fold(Self(0), Self::with)
    }
}

impl IntoIterator for Layers {
    type Item = Layer;
    type IntoIter = std::vec::IntoIter<Layer>;

    fn into_iter(self) -> Self::IntoIter {
        Vec::from(self).into_iter()
    }
}

impl From<Vec<Layer>> for Layers {
    fn from(layers: Vec<Layer>) -> Self {
        layers.into_iter().collect()
    }
}

impl From<Layers> for Vec<Layer> {
    fn from(layers: Layers) -> Self {
        layers.iter().collect()
    }
}

impl fmt::Display for Layers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.iter().map(Layer::name).collect::<Vec<_>>().join(", "))
    }
}

impl fmt::Debug for Layers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
