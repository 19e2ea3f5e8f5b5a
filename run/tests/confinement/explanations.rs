//! An explanation names what was refused, and following it makes the program work.

use glovebox_run::{Command, Remedy};

use crate::expect::host_has;
use crate::hosts::{ALL, Host, on};
use crate::site::Site;

fn explained(site: &Site, command: &mut Command) -> Vec<String> {
    let explanation = site.run(command.explain(true)).explanation.unwrap();
    let site_folder = site.folder.to_str().unwrap();
    explanation.denials.iter().map(|denial| denial.to_string().replace(site_folder, "SITE")).collect()
}

fn can_explain(site: &Site) -> bool {
    let gaps = site.run(site.probe("exit 0").explain(true)).explanation.unwrap().gaps;
    if site.host == Host::Strict {
        assert!(gaps[0].contains("no refusal can be shown") && gaps[0].contains("ptrace"), "{gaps:?}");
        return false;
    }
    host_has("ptrace", gaps.is_empty())
}

#[test]
fn each_refusal_comes_with_the_grant_that_makes_it_work() {
    let cases = [
        ("read secret", "openat SITE/secret: allow it with --read SITE/secret"),
        ("write in/given", "openat SITE/in/given: allow it with --write SITE/in/given"),
        ("create out/new", "openat SITE/out/new: allow it with --write SITE/out"),
        ("execute ./other-program", "execve SITE/other-program: allow it with --execute SITE/other-program"),
        ("fork", "clone: allow it with --allow children"),
        ("futimens in/given", "utimensat: allow it with --allow fake-attributes"),
    ];
    on(ALL, |site| {
        if !can_explain(site) {
            return;
        }
        for (act, line) in cases {
            let mut probe = site.probe(act);
            assert_eq!(explained(site, probe.read("in")), [line]);
            let output = site.run(&mut probe);
            assert!(!output.status.success());
            match output.explanation.unwrap().denials[0].remedy.clone().unwrap() {
                Remedy::Read(path) => probe.read(path),
                Remedy::Write(path) => probe.write(path),
                Remedy::Execute(path) => probe.execute(path),
                Remedy::Allow(ability) => probe.allow(ability),
                other => panic!("{other:?}"),
            };
            let output = site.run(&mut probe);
            assert!(output.status.success() && output.explanation.unwrap().denials.is_empty(), "{act}");
        }
    });
}

#[test]
fn only_what_the_box_refused_is_listed_and_names_stay_text() {
    on(ALL, |site| {
        if !can_explain(site) {
            return;
        }
        assert_eq!(explained(site, &mut site.probe("read missing")), [""; 0]);
        assert_eq!(explained(site, &mut site.probe("memory-file")), ["memfd_create: no flag allows it"]);
        std::fs::write("a'$(b)\x1b", "c").unwrap();
        let shown = r"'SITE/a'\''$(b)\u{1b}'";
        assert_eq!(
            explained(site, &mut site.probe("read a'$(b)\x1b")),
            [format!("openat {shown}: allow it with --read {shown}")]
        );
    });
}
