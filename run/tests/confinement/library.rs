//! The API: streams, statuses, errors, the queue, and programs that are started ahead of need.

use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::{ffi::OsStrExt, fs::PermissionsExt, process::ExitStatusExt};
use std::thread;
use std::time::Duration;

use glovebox_broker::{Broker, Cancel, Config};
use glovebox_protocol::{Budget, ErrorKind, Limit};
use glovebox_run::{Ability, Command, Profile, Stdio};

use crate::hosts::{Host, USUAL, on};
use crate::site::{eventually, text, until_ready};

#[test]
fn streams_and_status_are_the_programs() {
    on(USUAL, |site| {
        let bytes: Vec<u8> = (0..3_000_000_u32).map(|count| (count % 251) as u8).collect();
        assert!(site.run(Command::new("cat").input(bytes.clone())).stdout == bytes);
        assert!(site.run(site.probe("exit 0").input(bytes)).status.success());
        assert_eq!(site.run(site.probe("seek 2").stdin(File::open("secret").unwrap())).stdout, b"c");
        assert_eq!(site.probe("exit 7").status(&site.broker).unwrap().code(), Some(7));
        assert_eq!(site.run(&mut site.probe("abort")).status.signal(), Some(libc::SIGABRT));

        let mut child = site.probe("print 9 0").stdout(Stdio::piped()).spawn(&site.broker).unwrap();
        drop(child.stdout.take());
        assert_eq!(child.wait().unwrap().status.signal(), Some(libc::SIGPIPE));
        let full = File::options().write(true).open("/dev/full").unwrap();
        assert_eq!(site.fails(site.probe("print 1 0").stdout(full)).kind(), ErrorKind::Io);
    });
}

#[test]
fn input_that_is_open_for_writing_is_only_read() {
    on(USUAL, |site| {
        let file = File::options().read(true).write(true).open("secret").unwrap();
        let output = site.run(Command::new("sh").args(["-c", "read word; echo $word; echo changed >&0"]).stdin(file));
        assert_eq!((text(&output.stdout), &*fs::read_to_string("secret").unwrap()), ("secret\n", "secret"));
    });
}

#[test]
fn scripts_pipelines_and_odd_names_work() {
    on(USUAL, |site| {
        let name = OsStr::from_bytes(b"a \xff,b");
        fs::write(site.folder.join("in").join(name), "b\na\n").unwrap();
        fs::write("script", "#!/usr/bin/env bash\ncat \"$1\" | sort > $TMPDIR/sorted & wait; cat $TMPDIR/sorted")
            .unwrap();
        fs::set_permissions("script", Permissions::from_mode(0o755)).unwrap();
        let mut script = Command::new("../script");
        script
            .current_dir("in")
            .arg(name)
            .read(name)
            .execute("/bin/cat")
            .execute("/usr/bin/sort")
            .allow(Ability::Children);
        let output = site.run(&mut script);
        assert_eq!((text(&output.stdout), text(&output.stderr)), ("a\nb\n", ""));
    });
}

#[test]
fn bad_request_is_a_usage_error_that_says_what_is_wrong() {
    on(USUAL, |site| {
        fs::write("garbage", "garbage")
            .and_then(|()| fs::set_permissions("garbage", Permissions::from_mode(0o755)))
            .unwrap();
        std::os::unix::fs::symlink("loop", "loop").unwrap();
        let probe = || site.probe("exit 0");
        for (command, words) in [
            (&mut Command::new("no-such-program"), "cannot find the program no-such-program"),
            (&mut Command::new("./secret"), "secret is not executable"),
            (&mut Command::new("./garbage"), "Exec format error"),
            (probe().read("missing"), "cannot grant missing: No such file"),
            (probe().read(""), "the path is empty"),
            (probe().read("loop"), "Too many levels"),
            (probe().read("/dev/stdin"), "use standard input"),
            (probe().write("out/new"), "grant its folder"),
            (probe().current_dir("missing"), "cannot work in"),
            (probe().current_dir("secret"), "cannot work in"),
            (probe().arg("a\0b"), "NUL"),
            (probe().env("a=b", "c"), "name of a variable"),
            (probe().max_scratch(0), "`max_scratch`"),
        ] {
            let error = site.fails(command);
            assert!(error.kind() == ErrorKind::Usage && error.message().contains(words), "{words}: {error}");
            eventually("nothing is left", || site.is_clean());
        }
        let other = Broker::with_config(Config::default().worker_program("probe")).unwrap();
        assert!(probe().output(&other).unwrap_err().message().contains("the worker program is not glovebox"));
    });
}

#[test]
fn runs_share_the_brokers_queue_and_memory_budget() {
    on(&[Host::User], |site| {
        let broker = Broker::with_config(Config::default().concurrency(1).queue(1).memory_budget(1 << 30)).unwrap();
        let running = until_ready(&mut site.probe("rest"), &broker);
        let second = site.probe("create out/new").write("out").clone();
        thread::scope(|scope| {
            let queued = scope.spawn(|| second.output(&broker));
            eventually("it waits", || broker.load().queued == 1);
            assert_eq!(site.probe("exit 0").output(&broker).unwrap_err().kind(), ErrorKind::Busy);
            assert!(!site.has("out/new"));
            drop(running);
            assert!(queued.join().unwrap().unwrap().status.success());
        });
        let mut budget = Budget::default();
        budget.max_memory = 2 << 30;
        assert_eq!(site.probe("exit 0").budget(budget).output(&broker).unwrap_err().kind(), ErrorKind::Limit);
    });
}

#[test]
fn standby_waits_outside_the_queue_and_then_takes_a_jobs_time() {
    on(USUAL, |site| {
        let mut short = Budget::default();
        short.timeout = Duration::from_millis(300);
        let mut reader = Command::new("sh");
        reader.args(["-c", "read name; read word < in/$name; echo $word"]).read("in").budget(short);
        let standby = || reader.clone().stdin(Stdio::piped()).stdout(Stdio::piped()).standby(&site.broker).unwrap();
        let (first, second) = (standby(), standby());
        thread::sleep(2 * short.timeout);
        assert_eq!(site.broker.load().running, 0);

        fs::write("in/later", "upload\n").unwrap();
        let mut child = first.assign(&site.broker.admit(Budget::default(), 1, &Cancel::default()).unwrap());
        child.stdin.take().unwrap().write_all(b"later\n").unwrap();
        assert_eq!(child.wait().unwrap().stdout, b"upload\n");

        let mut child = second.assign(&site.broker.admit(short, 1, &Cancel::default()).unwrap());
        let _silent = child.stdin.take();
        assert_eq!(child.wait().unwrap_err().limit(), Some(Limit::Time));
    });
}

#[test]
fn reader_that_stalls_does_not_hold_a_run_past_its_time() {
    on(USUAL, |site| {
        let mut budget = Budget::default();
        budget.timeout = Duration::from_millis(500);
        // The second fits in the two pipes, so that program ends by itself.
        for bytes in ["9000000", "100000"] {
            let mut head = Command::new("head");
            head.args(["-c", bytes, "/dev/zero"]).budget(budget).stdout(Stdio::piped());
            let mut child = head.spawn(&site.broker).unwrap();
            let _unread = child.stdout.take();
            assert_eq!(child.wait().unwrap_err().limit(), Some(Limit::Time));
        }
    });
}

#[test]
fn dropping_a_future_ends_its_program_and_no_other() {
    on(USUAL, |site| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        let shared = Cancel::default();
        let rest = site.probe("rest").cancel_by(&shared).clone();
        let started = || {
            let mut future = Box::pin(rest.output_async(&site.broker));
            while site.probes().is_empty() {
                runtime
                    .block_on(async { tokio::time::timeout(Duration::from_millis(10), &mut future).await })
                    .unwrap_err();
            }
            future
        };
        drop(started());
        eventually("it has gone", || site.is_clean() && site.broker.load().running == 0);
        assert!(!shared.is_cancelled());
        let future = started();
        shared.cancel();
        assert_eq!(runtime.block_on(future).unwrap_err().kind(), ErrorKind::Cancelled);
        assert_eq!(runtime.block_on(site.probe("exit 5").status_async(&site.broker)).unwrap().code(), Some(5));
    });
}

#[test]
fn mistake_in_a_profile_names_its_line_and_key() {
    for (text, words) in [
        ("[reed]\n\"/a\" = \"why\"", "line 1 ([reed]): unknown field `reed`"),
        ("[allow]\n\nthread = \"why\"", "line 3 (thread = \"why\"): no ability is called `thread`"),
        ("[allow]\nchildren = false", "line 2 (children = false): invalid type"),
        ("[read]\n\"usr/share\" = \"why\"", "line 2 (\"usr/share\" = \"why\"): a path in a profile starts with /"),
        ("[env]\nLANG = \"C\"", "line 2 (LANG = \"C\"): a variable is"),
        ("read = [\"/a\"]", "line 1 (read = [\"/a\"]): invalid type"),
    ] {
        for text in [text.to_owned(), text.replace('\n', "\r\n")] {
            let error = text.parse::<Profile>().unwrap_err();
            assert!(error.kind() == ErrorKind::Usage && error.message().starts_with(words), "{error}");
        }
    }
    assert!(Profile::named("ffmepg").unwrap_err().message().contains("there are ffmpeg, ffprobe"));
}

#[test]
#[cfg(target_arch = "x86_64")]
fn docs_give_each_profiles_number_of_calls() {
    let docs = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/run.md")).unwrap();
    let named = Profile::names().map(|name| (format!("`{name}`"), Profile::named(name).unwrap()));
    for (name, profile) in named.chain([("none".into(), Profile::default())]) {
        let cells = docs.lines().map(|line| line.split(" | ").collect::<Vec<_>>());
        let row = cells.into_iter().find(|cells| cells[0].starts_with('|') && cells[0].contains(&name)).unwrap();
        assert_eq!(row[1], profile.calls().len().to_string(), "{name}");
    }
}
