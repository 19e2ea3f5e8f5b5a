//! The kinds of host. A test runs once on each, in a process of its own that has been made into it.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};
use std::{env, thread};

use glovebox_broker::Config;
use glovebox_protocol::{ErrorKind, Layer};
use nix::unistd::{self, Gid, Uid};
use seccompiler::{BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition};
use seccompiler::{SeccompFilter, SeccompRule};

use crate::expect::host_has;
use crate::site::{self, Site};

const HOST: &str = "GLOVEBOX_TEST_HOST";
const USER: u32 = 54321;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Host {
    Root,
    User,
    /// No namespaces, as whoever runs the tests.
    Docker,
    DockerUser,
    /// As gVisor.
    NoLandlock,
    /// No namespaces, and no ptrace either.
    Strict,
    /// No Landlock and no namespaces.
    Bare,
}

pub const USUAL: &[Host] = &[Host::Root, Host::User, Host::Docker];
pub const ALL: &[Host] = &[Host::Root, Host::User, Host::Docker, Host::DockerUser, Host::NoLandlock, Host::Strict];

/// Runs `test` on each host, in a site's folder.
pub fn on(hosts: &[Host], test: impl Fn(&Site)) {
    let name = thread::current().name().unwrap().to_owned();
    if let Ok(wanted) = env::var(HOST) {
        let host = *hosts.iter().find(|host| format!("{host:?}") == wanted).unwrap();
        let probe = std::fs::read(site::PROBE).unwrap();
        if host.enter() {
            test(&Site::new(host, &probe));
        }
        return;
    }
    site::build_probe();
    for host in hosts {
        let mut command = Command::new("/proc/self/exe");
        command.args(["--exact", "--nocapture", &name]).env(HOST, format!("{host:?}")).env("PATH", "/usr/bin:/bin");
        let output = command.stderr(Stdio::inherit()).output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && report.contains(" 1 passed"), "on {host:?}: {}\n{report}", output.status);
    }
}

impl Host {
    /// Returns whether this machine can be such a host.
    fn enter(self) -> bool {
        let is_root = Uid::effective().is_root();
        let layers = glovebox_run::try_host(&Config::default()).map(|(layers, _)| layers).unwrap_or_default();
        let needs = |layer: Layer| host_has(layer.name(), layers.contains(layer));
        let possible = match self {
            Self::Root => host_has("root", is_root),
            Self::Docker | Self::DockerUser | Self::Strict => needs(Layer::Landlock),
            Self::NoLandlock => needs(Layer::Namespaces),
            Self::User | Self::Bare => true,
        };
        if is_root && matches!(self, Self::User | Self::DockerUser) {
            unistd::setgroups(&[]).unwrap();
            unistd::setgid(Gid::from_raw(USER)).unwrap();
            unistd::setuid(Uid::from_raw(USER)).unwrap();
        }
        if !self.has_namespaces() {
            let new_user = libc::CLONE_NEWUSER as u64;
            let flag = SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::MaskedEq(new_user), new_user);
            fail(libc::EPERM, &[libc::SYS_clone], &[SeccompRule::new(vec![flag.unwrap()]).unwrap()]);
            fail(libc::EPERM, &[libc::SYS_unshare, libc::SYS_setns, libc::SYS_mount, libc::SYS_pivot_root], &[]);
            fail(libc::ENOSYS, &[libc::SYS_clone3], &[]);
        }
        if matches!(self, Self::NoLandlock | Self::Bare) {
            fail(libc::ENOSYS, &[libc::SYS_landlock_create_ruleset], &[]);
        }
        if self == Self::Strict {
            fail(libc::EPERM, &[libc::SYS_ptrace], &[]);
        }
        possible
    }

    fn has_namespaces(self) -> bool {
        matches!(self, Self::Root | Self::User | Self::NoLandlock)
    }
}

/// Makes these calls fail for this process and all that it starts.
fn fail(errno: i32, calls: &[i64], when: &[SeccompRule]) {
    let rules: BTreeMap<_, _> = calls.iter().map(|call| (*call, when.to_vec())).collect();
    let architecture = env::consts::ARCH.try_into().unwrap();
    let filter = SeccompFilter::new(rules, SeccompAction::Allow, SeccompAction::Errno(errno as u32), architecture);
    seccompiler::apply_filter_all_threads(&BpfProgram::try_from(filter.unwrap()).unwrap()).unwrap();
}

#[test]
fn program_gets_every_layer_that_the_host_has() {
    on(ALL, |site| {
        let layers = site.run(&mut site.probe("exit 0")).usage.layers;
        for (layer, possible) in
            [(Layer::Namespaces, site.host.has_namespaces()), (Layer::Landlock, site.host != Host::NoLandlock)]
        {
            if possible {
                host_has(layer.name(), layers.contains(layer));
            } else {
                assert!(!layers.contains(layer));
                let broker = glovebox_broker::Broker::with_config(Config::default().require([layer])).unwrap();
                let error = site.probe("create out/new").write("out").output(&broker).unwrap_err();
                assert!(error.kind() == ErrorKind::Sandbox && error.message().contains(layer.remedy()), "{error}");
                assert!(!site.has("out/new"));
            }
        }
        assert_eq!(layers.contains(Layer::Unprivileged), !Uid::effective().is_root());
        let (_, traced) = glovebox_run::try_host(&Config::default()).unwrap();
        assert!(site.host != Host::Strict || traced.unwrap_err().contains("ptrace"));
    });
}

#[test]
fn nothing_runs_without_landlock_or_namespaces() {
    on(&[Host::Bare], |site| {
        let error = site.fails(site.probe("create out/new").write("out"));
        assert!(error.kind() == ErrorKind::Sandbox && error.message().contains("Landlock or namespaces"), "{error}");
        assert!(!site.has("out/new"));
        assert_eq!(glovebox_run::try_host(&Config::default()).unwrap_err(), error);
    });
}

#[test]
fn nothing_runs_without_seccomp() {
    on(USUAL, |site| {
        fail(libc::ENOSYS, &[libc::SYS_seccomp], &[]);
        let error = site.fails(site.probe("create out/new").write("out"));
        assert!(error.kind() == ErrorKind::Sandbox && error.message().contains("seccomp"), "{error}");
        assert!(!site.has("out/new"));
    });
}

/// As Ubuntu 24.04.
#[test]
fn landlock_serves_where_namespaces_are_given_and_mounts_are_not() {
    on(&[Host::User], |site| {
        if host_has("landlock", site.run(&mut site.probe("exit 0")).usage.layers.contains(Layer::Landlock)) {
            fail(libc::EPERM, &[libc::SYS_mount], &[]);
            let output = site.run(site.probe("create out/new").write("out"));
            assert!(output.status.success() && !output.usage.layers.contains(Layer::Namespaces));
            assert!(!site.run(&mut site.probe("read secret")).status.success());
        }
    });
}

#[test]
fn roots_program_has_no_capabilities_and_leaves_root_if_that_is_required() {
    on(&[Host::Root, Host::Docker], |site| {
        if !host_has("root", Uid::effective().is_root()) {
            return;
        }
        for (config, uid) in [(Config::default(), "0"), (Config::default().require([Layer::Unprivileged]), "65534")] {
            let broker = glovebox_broker::Broker::with_config(config).unwrap();
            let _child = site::until_ready(&mut site.probe("rest"), &broker);
            site::eventually("only this program is left", || site.probes().len() == 1);
            let status = std::fs::read_to_string(format!("/proc/{}/status", site.probes()[0])).unwrap();
            for line in [
                &format!("Uid:\t{uid}\t{uid}\t"),
                "CapPrm:\t0000000000000000",
                "CapEff:\t0000000000000000",
                "NoNewPrivs:\t1",
            ] {
                assert!(status.contains(line), "{line}\n{status}");
            }
        }
        unistd::chown("out", Some(Uid::from_raw(USER)), None).unwrap();
        let error = site.fails(site.probe("exit 0").write("out"));
        assert!(error.message().contains("as uid 0 with no capabilities, cannot write out"), "{error}");
    });
}

#[test]
fn works_with_signals_ignored_and_passes_none_of_that_on() {
    on(USUAL, |site| {
        for signal in [libc::SIGCHLD, libc::SIGUSR1] {
            unsafe { libc::signal(signal, libc::SIG_IGN) };
        }
        assert_eq!(site.run(&mut site.probe("exit 3")).status.code(), Some(3));
        assert!(site.run(&mut site.probe("signals")).status.success());
    });
}
