//! The task API, as a parser's author uses it.

use std::collections::HashMap;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::PermissionsExt;

use glovebox::sandbox::{Broker, Cancel, Event, Input};
use glovebox_protocol::{ErrorKind, Failure, Layer, Limit};
use glovebox_worker::{Job, Task};

use crate::support::{MEMORY, broker, budget, config};

glovebox_worker::worker_program!(Splice, Fetch, Double);

/// Streams out the given ranges of its input, and replies with the input's length.
struct Splice;

impl Task for Splice {
    type Request = Vec<(u64, u64)>;
    type Reply = u64;

    fn run(ranges: Self::Request, job: &Job) -> Result<u64, Failure> {
        let (mut input, mut output) = (job.input(), job.output());
        for (start, len) in ranges {
            input.seek(SeekFrom::Start(start))?;
            io::copy(&mut input.by_ref().take(len), &mut output)?;
        }
        Ok(input.len())
    }
}

/// Opens all the named resources, and only then reads them.
struct Fetch;

impl Task for Fetch {
    type Request = Vec<String>;
    type Reply = Vec<Option<Vec<u8>>>;

    fn run(names: Vec<String>, job: &Job) -> Result<Self::Reply, Failure> {
        let opened: Vec<_> = names.iter().map(|name| job.resource(name)).collect();
        opened.into_iter().map(|reader| Ok(reader.map(|reader| reader.into_vec()).transpose()?)).collect()
    }
}

/// Sends back each piece that it is fed, with its note and data doubled, between two announcements.
struct Double;

impl Task for Double {
    type Request = ();
    type Reply = ();

    fn run((): (), job: &Job) -> Result<(), Failure> {
        let mut data = Vec::new();
        job.announce(&100_u32)?;
        while let Some(note) = job.pull::<u32>(&mut data) {
            job.emit(&(2 * note), &data.repeat(2))?;
        }
        job.announce(&200_u32)
    }
}

struct NotListed;

impl Task for NotListed {
    type Request = ();
    type Reply = ();

    fn run((): (), _: &Job) -> Result<(), Failure> {
        Ok(())
    }
}

#[test]
fn input_is_seekable_and_output_streams() {
    let bytes: Vec<u8> = (0..3_000_000_u32).map(|n| (n % 251) as u8).collect();
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(&bytes).unwrap();
    let ranges = vec![(2_999_990, 99), (5, 1_000_000), (0, 3), (u64::MAX, 1)];
    let expected = [&bytes[2_999_990..], &bytes[5..1_000_005], &bytes[..3]].concat();
    for input in [Input::from(bytes.clone()), Input::from(file)] {
        let mut output = Vec::new();
        let finished = broker().call::<Splice>(ranges.clone(), input).output(&mut output).run().unwrap();
        assert_eq!(finished.reply, 3_000_000);
        assert!(output == expected);
    }
}

#[test]
fn result_has_usage_and_layers() {
    let usage = broker().run::<Splice>(vec![(0, 1 << 20)], vec![0; 1 << 20]).unwrap().usage;
    assert!(!usage.cpu_time.is_zero() && (100_000..MEMORY).contains(&usage.peak_memory), "{usage:?}");
    assert!([Layer::Seccomp, Layer::NoNewPrivs, Layer::Rlimits].iter().all(|layer| usage.layers.contains(*layer)));
}

#[test]
fn input_over_the_limit_is_refused() {
    let mut small = budget();
    small.max_input = 9;
    let error = broker().call::<Splice>(vec![], vec![0; 10]).budget(small).run().unwrap_err();
    assert_eq!((error.limit(), error.http_status()), (Some(Limit::Input), 413));
}

#[test]
fn pipe_is_refused_rather_than_read_as_empty() {
    let (reader, _writer) = io::pipe().unwrap();
    let pipe = std::fs::File::from(std::os::fd::OwnedFd::from(reader));
    assert_eq!(broker().run::<Splice>(vec![], Input::from(pipe)).unwrap_err().kind(), ErrorKind::Io);
}

#[test]
fn resources_are_granted_per_job() {
    let broker = broker();
    let granted: HashMap<_, _> = (0..20_u8).map(|n| (n.to_string(), Input::from(vec![n; 3]))).collect();
    let names: Vec<_> = (0..21).map(|n| n.to_string()).collect();
    let got = broker.call::<Fetch>(names.clone(), Input::empty()).grant(&granted).run().unwrap().reply;
    assert_eq!(got, (0..21).map(|n| (n < 20).then(|| vec![n; 3])).collect::<Vec<_>>());
    assert_eq!(broker.run::<Fetch>(names, Input::empty()).unwrap().reply, vec![None; 21]);
}

#[test]
fn session_exchanges_pieces() {
    let permit = broker().admit(budget(), 1, &Cancel::default()).unwrap();
    let mut session = permit.start::<Double>(&(), Input::empty()).unwrap();
    let (mut pieces, mut got) = ([(1_u32, 0), (2, 1 << 20)].into_iter(), Vec::new());
    loop {
        match session.next_event().unwrap() {
            Event::Piece(piece) => got.push((piece.note::<u32>().unwrap(), piece.data().len())),
            Event::Pull => match pieces.next() {
                Some((note, len)) => session.feed(&note, &vec![7; len]).unwrap(),
                None => session.drain().unwrap(),
            },
            Event::Done => break,
            other => panic!("{other:?}"),
        }
    }
    session.finish().unwrap();
    assert_eq!(got, [(100, 0), (2, 0), (4, 2 << 20), (200, 0)]);
}

#[test]
fn task_left_out_of_the_opt_in_gets_a_clear_error() {
    let error = broker().run::<NotListed>((), Input::empty()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Sandbox);
    assert!(error.message().contains("NotListed") && error.message().contains("worker_program!"), "{error}");

    let forced = Broker::with_config(config().worker_program(std::env::current_exe().unwrap())).unwrap();
    assert!(forced.run::<NotListed>((), Input::empty()).unwrap_err().message().contains("has no such task"));
}

#[test]
fn wrong_worker_program_gets_both_ways_to_fix_it() {
    let folder = tempfile::tempdir().unwrap();
    let data = folder.path().join("data");
    std::fs::write(&data, "not a program").unwrap();
    std::fs::set_permissions(&data, PermissionsExt::from_mode(0o644)).unwrap();
    for (program, wording) in [
        ("/bin/true".into(), "not a glovebox worker"),
        (folder.path().join("none"), "cannot open"),
        (data, "cannot run"),
    ] {
        let broker = Broker::with_config(config().worker_program(program)).unwrap();
        let message = broker.prepare(&["glovebox.decode"]).unwrap_err().to_string();
        assert!([wording, "GLOVEBOX_WORKER", "worker_program!"].iter().all(|part| message.contains(part)), "{message}");
    }
}
