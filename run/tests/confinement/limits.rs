//! Each limit ends a program that goes over it, and lets one that stays under it finish.

use std::fs;
use std::time::Duration;

use glovebox_protocol::{Budget, ErrorKind, Layer};
use glovebox_run::{Ability, Command};

use crate::hosts::{ALL, Host, on};
use crate::site::Site;

const MIB: u64 = 1 << 20;

fn budget(change: impl FnOnce(&mut Budget)) -> Budget {
    let mut budget = Budget::default();
    change(&mut budget);
    budget
}

#[track_caller]
fn is_ended_for(setting: &str, site: &Site, command: &mut Command) {
    let error = site.fails(command.allow(Ability::Children));
    assert!(error.kind() == ErrorKind::Limit && error.message().contains(setting), "{error}");
    assert!(site.is_clean());
}

#[test]
fn time_is_capped_even_for_a_program_that_ignores_signals() {
    on(ALL, |site| {
        let budget = budget(|budget| budget.timeout = Duration::from_millis(400));
        is_ended_for("`timeout`", site, site.probe("rest-with-children").budget(budget));
    });
}

#[test]
fn cpu_time_is_capped_for_all_processes_together() {
    on(ALL, |site| is_ended_for("`max_cpu_time`", site, site.probe("spin 2").max_cpu_time(Duration::from_millis(200))));
}

#[test]
fn memory_is_capped_for_all_processes_together() {
    on(ALL, |site| {
        let budget = budget(|budget| budget.max_memory = 32 * MIB);
        for act in ["hoard 0 48", "hoard 3 12", "hoard-without-first-thread 0 48"] {
            is_ended_for("`max_memory`", site, site.probe(act).budget(budget));
        }
        assert_eq!(site.run(site.probe("allocate 65536").budget(budget)).status.code(), Some(1));
        let output = site.run(site.probe("hoard-briefly 24").budget(budget));
        assert!(output.status.success() && output.usage.peak_memory >= 24 * MIB, "{output:?}");
        assert!(output.usage.cpu_time > Duration::ZERO);
    });
}

#[test]
fn output_is_capped_in_streams_and_in_files() {
    on(ALL, |site| {
        let budget = budget(|budget| budget.max_output = 2 * MIB);
        let output = site.run(site.probe("print 1 1").budget(budget));
        assert!(output.status.success() && output.stdout.len() + output.stderr.len() == 2 << 20);
        is_ended_for("`max_output`", site, site.probe("print 1 2").budget(budget));
        is_ended_for(
            "`max_output`",
            site,
            site.probe("print 9 0").budget(budget).stdout(fs::File::create("new").unwrap()),
        );
        is_ended_for("`max_output`", site, site.probe("fill out/file 3").budget(budget).write("out"));
        assert_eq!(["new", "out/file"].map(|name| fs::metadata(name).unwrap().len()), [2 * MIB; 2]);
        is_ended_for(
            "`max_output`",
            site,
            site.probe("fill-folder out 8").budget(budget).max_scratch(MIB).write("out"),
        );
    });
}

#[test]
fn scratch_folder_is_capped_and_removed() {
    on(ALL, |site| {
        assert!(site.run(site.probe("fill-scratch 3").max_scratch(4 * MIB)).status.success() && site.is_clean());
        for act in ["fill-scratch 8", "fill-scratch-unnamed 8"] {
            match site.probe(act).max_scratch(4 * MIB).output(&site.broker) {
                // With namespaces, the disk is simply full.
                Ok(output) => assert_eq!(output.status.code(), Some(1), "{output:?}"),
                Err(error) => assert!(error.message().contains("`max_scratch`"), "{error}"),
            }
            assert!(site.is_clean());
        }
        // Deeper than a path can be long, and than a process may have descriptors.
        match site.probe("nest 2500").output(&site.broker) {
            Ok(output) => assert!(output.status.success() && output.usage.layers.contains(Layer::Namespaces)),
            Err(error) => assert!(error.message().contains("nested too deeply"), "{error}"),
        }
        assert!(site.is_clean());
    });
}

#[test]
fn processes_and_threads_are_capped() {
    on(ALL, |site| {
        let is_traced = glovebox_run::try_host(&Default::default()).unwrap().1.is_ok();
        assert!(site.host == Host::Strict || is_traced || !crate::expect::host_has("ptrace", false));
        for act in ["threads 40", "children 40", "zombies 40"] {
            let dots = fs::File::create("new").unwrap();
            is_ended_for("`max_processes`", site, site.probe(act).max_processes(8).stdout(dots));
            assert!(!is_traced || fs::read("new").unwrap().len() == 7, "{act}");
        }
        assert!(site.run(site.probe("threads-in-turn 40").max_processes(8)).status.success());
    });
}
