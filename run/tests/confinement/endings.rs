//! However a run ends, no process and no scratch folder is left of it.

use std::fs;

use glovebox_broker::Cancel;
use glovebox_protocol::ErrorKind;
use glovebox_run::{Ability, Child};

use crate::hosts::{ALL, on};
use crate::site::{Site, eventually, until_ready};

fn start_family(site: &Site, cancel: &Cancel) -> Child {
    let child = until_ready(site.probe("rest-with-children").allow(Ability::Children).cancel_by(cancel), &site.broker);
    assert_eq!(site.probes().len(), 4);
    child
}

fn parent_of(pid: i32) -> i32 {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    stat.rsplit_once(") ").unwrap().1.split(' ').nth(1).unwrap().parse().unwrap()
}

#[test]
fn children_do_not_outlive_the_program() {
    on(ALL, |site| {
        let output = site.run(site.probe("leave-children").allow(Ability::Children));
        assert!(output.status.success() && output.stdout == b"..." && site.is_clean());
    });
}

#[test]
fn cancelling_killing_or_dropping_ends_everything() {
    on(ALL, |site| {
        let cancel = Cancel::default();
        let endings: [&dyn Fn(&Child); 2] = [&Child::kill, &|_| cancel.cancel()];
        for end in endings {
            let child = start_family(site, &cancel);
            end(&child);
            assert_eq!(child.wait().unwrap_err().kind(), ErrorKind::Cancelled);
            assert!(site.is_clean());
        }
        drop(start_family(site, &Cancel::default()));
        eventually("all has gone", || site.is_clean());
        assert_eq!(site.broker.load().running, 0);
    });
}

#[test]
fn killing_the_supervisor_or_init_ends_everything() {
    on(ALL, |site| {
        for victim in 0..2 {
            let child = start_family(site, &Cancel::default());
            let probes = site.probes();
            let init = probes.iter().map(|pid| parent_of(*pid)).find(|parent| !probes.contains(parent)).unwrap();
            let supervisor = parent_of(init);
            assert_eq!(parent_of(supervisor), std::process::id() as i32);
            unsafe { libc::kill([supervisor, init][victim], libc::SIGKILL) };
            assert_eq!(child.wait().unwrap_err().kind(), ErrorKind::Interrupted);
            eventually("all has gone", || site.is_clean());
        }
    });
}
