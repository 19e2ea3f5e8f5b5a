//! A user's own tasks, written with nothing but `sandbox::*`.

use std::collections::HashMap;
use std::os::fd::OwnedFd;

use glovebox::sandbox::*;
use serde_json::{Value, json};

glovebox_worker::worker_program!(Merge, Spin);

/// Reads a line of JSON, and replies with it beside the request. It copies a resource to both kinds of output.
struct Merge;

fn parse(line: &str) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
    Ok(serde_json::from_str(line)?)
}

impl Task for Merge {
    type Request = Value;
    type Reply = Value;

    fn run(request: Value, job: &Job) -> Result<Value, Failure> {
        let input = parse(&job.input().lines().next().ok_or("the file is empty")??)?;
        if let Some(extra) = job.resource("extra") {
            let extra = extra.into_vec()?;
            job.output().write_all(&extra)?;
            job.file("copy/extra")?.write_all(&extra)?;
        }
        job.emit(&input, &[])?;
        match request.as_str() {
            Some("panic") => panic!("as asked"),
            Some("fail") => job.fail(Failure::password("as asked")),
            _ => Ok(json!({ "request": request, "input": input })),
        }
    }
}

struct Spin;

impl Task for Spin {
    type Request = ();
    type Reply = ();

    fn run((): (), _: &Job) -> Result<(), Failure> {
        loop {
            std::hint::spin_loop();
        }
    }
}

fn extra() -> HashMap<&'static str, Input> {
    HashMap::from([("extra", Input::shared("more"))])
}

/// Holds any way to run `Merge`, with `extra` granted, to the same results.
fn check_merges(run: impl Fn(Value, &[u8]) -> glovebox::Result<Finished<Value>>) {
    let finished = run(json!([1, null]), br#"{"a": -0.5}"#).unwrap();
    assert_eq!(finished.reply, json!({ "request": [1, null], "input": { "a": -0.5 } }));
    assert_eq!(finished.output.to_vec().unwrap(), b"more");
    assert_eq!(finished.files.named("copy/extra").unwrap().to_vec().unwrap(), b"more");
    assert_eq!(format!("{:?}", finished.output), "Spooled { size: 4 }");

    let deep = ["[".repeat(100), "]".repeat(100)].concat();
    for (request, input, kind, wording) in [
        ("", "{", ErrorKind::Corrupt, "EOF while parsing"),
        ("", "", ErrorKind::Corrupt, "the file is empty"),
        ("", &deep, ErrorKind::Limit, "64 levels deep"),
        ("panic", "1", ErrorKind::Crash, "panicked: as asked"),
        ("fail", "1", ErrorKind::Password, "as asked"),
    ] {
        let error = run(request.into(), input.as_bytes()).unwrap_err();
        assert!(error.kind() == kind && error.message().contains(wording), "{error}");
    }
}

#[test]
fn task_takes_any_serde_type_and_any_error() {
    let broker = Broker::new().unwrap();
    check_merges(|request, input| broker.call::<Merge>(request, input).grant(&extra()).run());
}

#[test]
#[cfg(feature = "testing")]
fn task_runs_in_process_as_it_does_in_a_worker() {
    check_merges(|request, input| testing::run_in_process_with::<Merge>(request, input, &extra()));
}

#[test]
#[cfg(feature = "testing")]
fn task_in_process_shares_the_tests_memory_and_warms_up_once() {
    use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
    static WARM_UPS: AtomicU32 = AtomicU32::new(0);
    struct Count;

    impl Task for Count {
        type Request = ();
        type Reply = u32;

        fn warm_up() {
            WARM_UPS.fetch_add(1, Relaxed);
        }

        fn run((): (), _: &Job) -> Result<u32, Failure> {
            Ok(WARM_UPS.load(Relaxed))
        }
    }
    assert_eq!([(); 2].map(|()| testing::run_in_process::<Count>((), b"").unwrap().reply), [1, 1]);
    assert_eq!(WARM_UPS.load(Relaxed), 1);
}

#[test]
fn session_has_its_tasks_types() {
    let permit = Broker::new().unwrap().admit(Budget::default(), 1, &Cancel::default()).unwrap();
    let mut session = permit.start::<Merge>(&json!(5), Input::shared("[true]")).unwrap();
    assert!(matches!(session.next_event(), Ok(Event::Piece(piece)) if piece.note() == Ok(json!([true]))));
    assert!(matches!(session.next_event(), Ok(Event::Done)));
    assert_eq!(session.finish().unwrap().reply["request"], 5);
}

#[test]
fn task_takes_a_path_or_a_pipe() {
    let broker = Broker::new().unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "7").unwrap();
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(b"7").unwrap();
    drop(writer);
    for upload in [Upload::from(file.path()), std::fs::File::from(OwnedFd::from(reader)).into()] {
        assert_eq!(broker.run::<Merge>(Value::Null, upload).unwrap().reply["input"], 7);
    }
}

#[test]
fn tasks_share_the_converters_limits_and_spool_budget() {
    let limits = glovebox::Limits::default().max_input(3);
    let glovebox = glovebox::Glovebox::builder().limits(limits).spool_budget(10).build().unwrap();
    let merge = |input: &[u8]| glovebox.broker().call::<Merge>(Value::Null, input).grant(extra()).run();
    assert_eq!(merge(b"1234").unwrap_err().limit(), Some(Limit::Input));
    let held = merge(b"1").unwrap();
    assert_eq!((glovebox.spooled_bytes(), merge(b"1").unwrap_err().kind()), (8, ErrorKind::Busy));
    drop(held);
    merge(b"1").unwrap();
}

#[cfg(feature = "tokio")]
#[tokio::test]
async fn dropping_a_tasks_future_frees_its_place_for_the_converter_and_spares_other_jobs() {
    use crate::asynchronous::until_load;
    let config = Config::default().concurrency(1).queue(0);
    let glovebox = glovebox::Glovebox::builder().config(config).build().unwrap();
    let inspect = || glovebox.inspect(crate::actors::script(&[]), &glovebox::Options::default());
    let shared = Cancel::default();
    let endless = Budget::default().timeout(std::time::Duration::from_secs(600));
    let spin = || tokio::spawn(glovebox.broker().call::<Spin>((), b"").budget(endless).cancel_by(&shared).run_async());

    let dropped = spin();
    until_load(&glovebox, 1, 0).await;
    assert_eq!(inspect().unwrap_err().kind(), ErrorKind::Busy);
    dropped.abort();
    until_load(&glovebox, 0, 0).await;
    inspect().unwrap();
    assert_eq!(glovebox.broker().run_async::<Merge>(Value::Null, b"7").await.unwrap().reply["input"], 7);

    let cancelled = spin();
    until_load(&glovebox, 1, 0).await;
    shared.cancel();
    assert_eq!(cancelled.await.unwrap().unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(spin().await.unwrap().unwrap_err().kind(), ErrorKind::Cancelled);
}
