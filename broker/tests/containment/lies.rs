//! Whatever a worker writes on its channel costs the broker one error, in bounded time and memory.

use std::collections::HashMap;
use std::marker::PhantomData;

use glovebox::sandbox::{Cancel, Codec, Contract, Event, Input};
use glovebox_protocol::ErrorKind::{self, Corrupt, Crash, Limit, Violation};
use glovebox_protocol::message::FromWorker;
use glovebox_protocol::{Error, codec, frame};
use glovebox_worker::Task;
use serde::{Deserialize, de::DeserializeOwned};

use crate::rogue::{Act, Rogue, act, costs, costs_within};
use crate::support::{broker, budget, hurried, in_own_process, status_line};

/// bincode's spelling of the largest length.
const HUGE: [u8; 9] = [253, 255, 255, 255, 255, 255, 255, 255, 255];

pub fn framed(message: &FromWorker, bulk: &[u8]) -> Vec<u8> {
    [&frame::head(message, bulk.len()).unwrap(), bulk].concat()
}

fn raw_frame(message: &[u8]) -> Vec<u8> {
    [&(message.len() as u64).to_le_bytes(), message].concat()
}

pub fn says(bytes: Vec<u8>) -> Act {
    Act::Send(bytes, Box::new(Act::Exit(0)))
}

/// The rogue, for a host that expects an `R` of it.
struct RogueOf<R>(PhantomData<R>);

impl<R: DeserializeOwned> Contract for RogueOf<R> {
    type Request = Act;
    type Reply = R;
    const TASK_CODEC: Codec = Rogue::CODEC;

    fn task_name() -> &'static str {
        Rogue::name()
    }
}

/// The result when a worker replies with `bytes` to a host that expects an `R`.
fn reply_as<R: DeserializeOwned>(bytes: &[u8]) -> Result<R, Error> {
    reply_in_session(&says(framed(&FromWorker::Done, bytes)))
}

/// A reply that is refused must retire the address layout, and no other may.
fn reply_in_session<R: DeserializeOwned>(deed: &Act) -> Result<R, Error> {
    let broker = broker();
    let layout = act(&broker, Act::Behave)?;
    let permit = broker.admit(budget(), 1, &Cancel::default())?;
    let mut session = permit.start::<RogueOf<R>>(deed, Input::empty())?;
    assert!(matches!(session.next_event()?, Event::Done));
    let reply = session.finish().map(|finished| finished.reply);
    drop(permit);
    assert_eq!(act(&broker, Act::Behave)? != layout, reply.is_err());
    reply
}

#[track_caller]
fn refused_as<R: DeserializeOwned>(bytes: &[u8], wording: &str) {
    let error = reply_as::<R>(bytes).map(drop).unwrap_err();
    assert!(error.kind() == Violation && error.message().contains(wording), "{error}");
}

#[test]
fn garbage_is_a_violation() {
    costs(says(b"this is not a frame".to_vec()), Violation, "too long");
    costs(says(raw_frame(&[200, 1, 2])), Violation, "broke the protocol");
    costs(says(raw_frame(&[])), Violation, "broke the protocol");
}

#[test]
fn half_a_frame_is_a_violation() {
    let whole = framed(&FromWorker::Done, &[1; 100]);
    for len in [3, 8, 9, 50] {
        costs(says(whole[..len].to_vec()), Violation, "middle of a message");
    }
    costs_within(hurried(), Act::Send(whole[..50].to_vec(), Box::new(Act::Hang)), Limit, "`timeout`");
}

#[test]
fn message_out_of_turn_is_a_violation() {
    costs(says(framed(&FromWorker::Ready, &[])), Violation, "out of turn");
    // It would otherwise pass for a fault of the host's.
    costs(says(framed(&FromWorker::Unconfined("no seccomp".into()), &[])), Violation, "out of turn");
    costs(says(framed(&FromWorker::Pull, &[0])), Violation, "wrong amount");
    costs(says(framed(&FromWorker::Piece { note: 9 }, &[0])), Violation, "wrong amount");
    costs(says(framed(&FromWorker::Read { source: 7, offset: 0, len: 1 }, &[])), Violation, "no such source");
}

#[test]
fn reply_counts_only_after_a_clean_exit() {
    let reply = framed(&FromWorker::Done, &[5]);
    assert_eq!(act(&broker(), says(reply.clone())), Ok(5));
    let then = |next| Act::Send(reply.clone(), Box::new(next));
    costs(then(Act::Behave), Violation, "after its reply");
    costs(then(Act::Exec), Violation, "forbidden system call");
    costs(then(Act::OverflowStack), Crash, "SIGSEGV");
    costs_within(hurried(), then(Act::Spin), Limit, "`timeout`");
}

#[test]
fn session_too_refuses_a_worker_that_goes_on_after_its_reply() {
    let misdeed = Act::Send(framed(&FromWorker::Done, &[5]), Box::new(Act::Behave));
    let error = reply_in_session::<u64>(&misdeed).unwrap_err();
    assert_eq!(error.kind(), Violation);
    assert!(error.message().contains("after its reply"), "{error}");
}

#[test]
fn one_byte_a_second_meets_the_deadline() {
    costs_within(hurried(), Act::Trickle(framed(&FromWorker::Done, &[1; 999])), Limit, "`timeout`");
}

#[test]
fn flood_meets_a_cap() {
    let mut small = budget();
    (small.max_messages, small.max_output) = (10_000, 1 << 20);
    costs_within(small, Act::Flood(framed(&FromWorker::Piece { note: 0 }, &[])), Limit, "10000 messages");
    costs_within(small, Act::Flood(framed(&FromWorker::Piece { note: 0 }, &[0; 999])), Limit, "`max_output`");
    // It never reads the answers, so the broker's writes stall.
    let read = FromWorker::Read { source: 0, offset: u64::MAX, len: u32::MAX };
    costs_within(hurried(), Act::Flood(framed(&read, &[])), Limit, "`timeout`");
}

#[test]
fn escape_codes_in_messages_become_text() {
    let hostile = "\x1b]0;owned\x07\r\nX-Header: \u{202e}";
    let shown = r"\u{1b}]0;owned\u{7}\r\nX-Header: \u{202e}";
    costs(Act::Fail(hostile.into()), Corrupt, shown);
    costs(Act::Panic(hostile.into()), Crash, shown);
    assert!(costs(Act::Fail("x".repeat(1 << 20)), Corrupt, "xxx").message().len() <= 1024);
    let open = codec::encode(&FromWorker::Open(String::new())).unwrap();
    costs(says(raw_frame(&[open[0], 2, 0xff, 0xfe])), Violation, "Utf8");
}

#[test]
fn hostile_replies_cost_bounded_memory() {
    #[derive(Deserialize)]
    #[allow(dead_code)]
    enum Tree {
        Leaf,
        Branch(Box<Tree>),
    }

    in_own_process(|| {
        refused_as::<String>(&HUGE, "End");
        refused_as::<Vec<u64>>(&HUGE, "End");
        refused_as::<HashMap<String, Vec<String>>>(&HUGE, "End");
        refused_as::<Vec<()>>(&HUGE, "too many elements");
        refused_as::<Vec<[u8; 0]>>(&HUGE, "too many elements");
        refused_as::<Vec<Option<[[u64; 32]; 32]>>>(&[&HUGE[..], &[0; 1 << 20]].concat(), "too much memory");
        refused_as::<Tree>(&[1; 1 << 20], "nested too deeply");
        refused_as::<u8>(&[1, 2], "bytes follow");
        assert!(reply_as::<Tree>(&[&[1; 50][..], &[0]].concat()).is_ok());

        let error = act(&broker(), says([1, 0, 0, 0, 255, 255, 255, 255].to_vec())).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Violation);
        let peak: u64 = status_line(std::process::id() as i32, "VmHWM").trim_end_matches(" kB").parse().unwrap();
        assert!(peak < 200 << 10, "the host grew to {peak} kB");
    });
}
