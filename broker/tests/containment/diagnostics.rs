//! What a worker prints and logs reaches the host's span if the host asks, capped and escaped.

use std::sync::{Arc, Mutex};

use glovebox::Error;
use glovebox::sandbox::*;

use crate::rogue::{Act, Rogue};
use crate::support::{broker, config, hurried, in_own_process};

glovebox_worker::worker_program!(Talk, BadWarmUp);

/// Says its request in each way, as often as it is told, and then does as a rogue would. It has four calls.
struct Talk;

impl Task for Talk {
    type Request = (String, u32, Act);
    type Reply = ();

    fn run((text, times, act): Self::Request, job: &Job) -> Result<(), Failure> {
        for _ in 0..times {
            println!("out {text}");
            unsafe { libc::puts(c"from C".as_ptr()) };
            eprint!("err {text}");
            tracing::warn!(target: "parser", row = 7, "traced {text}");
            log::debug!(target: "library", "logged {text}");
            log::trace!("too fine");
            tracing::trace!("too fine");
        }
        print!("last");
        Rogue::run(act, job).map(drop)
    }
}

struct BadWarmUp;

impl Task for BadWarmUp {
    type Request = ();
    type Reply = ();

    fn warm_up() {
        panic!("no tables");
    }

    fn run((): (), _: &Job) -> Result<(), Failure> {
        Ok(())
    }
}

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u8>>>);

impl std::io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// The job's result, and the host's log. Call it in a process of its own: `tracing` remembers across threads
/// that nobody listened.
fn talk(config: Config, text: &str, times: u32, act: Act) -> (Result<(), Error>, Vec<String>) {
    let log = Log::default();
    let writer = log.clone();
    let subscriber = tracing_subscriber::fmt().without_time().with_max_level(Level::TRACE);
    let job = || Broker::with_config(config)?.run::<Talk>((text.into(), times, act), b"abc").map(drop);
    let result = tracing::subscriber::with_default(subscriber.with_writer(move || writer.clone()).finish(), job);
    let text = String::from_utf8(log.0.lock().unwrap().clone()).unwrap();
    (result, text.lines().map(|line| line.trim().to_owned()).collect())
}

fn asking() -> Config {
    config().diagnostics(Level::DEBUG)
}

#[test]
fn worker_is_heard_in_the_jobs_span_only_if_the_host_asks() {
    in_own_process(|| {
        let span = r#"glovebox.job{operation="containment::diagnostics::Talk" input_bytes=3"#;
        let done = format!(r#"DEBUG {span} outcome="ok"}}: glovebox::span: done"#);
        let mut expected = Vec::from(
            [
                ("INFO", r"out \u{1b}[2J"),
                ("INFO", "from C"),
                ("INFO", r"err \u{1b}[2J"),
                ("WARN", r"parser: traced \u{1b}[2J row=7"),
                ("DEBUG", r"library: logged \u{1b}[2J"),
                ("INFO", "last"),
            ]
            .map(|(level, line)| format!("{level} {span}}}: glovebox::worker: {line}")),
        );
        expected.push(done.clone());
        assert_eq!(talk(asking(), "\x1b[2J", 1, Act::Behave), (Ok(()), expected));
        assert_eq!(talk(config(), "\x1b[2J", 1, Act::Behave), (Ok(()), vec![done]));
    });
}

#[test]
fn last_words_outlive_any_death() {
    in_own_process(|| {
        for death in [Act::OverflowStack, Act::Abort, Act::Call(libc::SYS_getppid), Act::Spin] {
            let (result, log) = talk(asking().budget(hurried()), "clue", 1, death);
            assert!(result.is_err() && log.iter().any(|line| line.ends_with("logged clue")), "{log:#?}");
        }
        let (_, log) = talk(asking(), "", 0, Act::FailAssertion);
        assert!(log[0].ends_with("Assertion `x' failed."), "{log:#?}");
    });
}

#[test]
fn flood_of_diagnostics_is_cut_and_costs_the_job_nothing() {
    in_own_process(|| {
        let (result, log) = talk(asking(), &"x".repeat(5000), 2000, Act::Behave);
        assert_eq!((result, log.len()), (Ok(()), 1002));
        assert!(log[1000].ends_with("the rest is dropped") && log.iter().all(|line| line.len() < 1200));
    });
}

#[test]
fn panic_in_warm_up_names_its_place() {
    let error = broker().run::<BadWarmUp>((), b"").unwrap_err();
    let wording = "`warm_up` panicked: no tables at broker/tests/containment/diagnostics.rs:";
    assert!(error.kind() == ErrorKind::Sandbox && error.message().contains(wording), "{error}");
}
