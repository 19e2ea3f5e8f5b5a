//! Explores every state that the monitor can reach under small caps, and holds each step to its promises.
//!
//! At each step the worker may send any frame of [`frames`], whole or cut short, and the host may report
//! any event, in turn or not. A [`Witness`] knows what has really happened, without the monitor's help.
//! `scripts/check-monitor` removes one rule at a time, to show that this then fails.

mod frames;
mod journal;
mod names;
mod witness;

use std::collections::{HashSet, VecDeque};
use std::time::Duration;

use glovebox_protocol::control::{Exit, Status};
use glovebox_protocol::frame::{MAX_BULK, MAX_MESSAGE};
use glovebox_protocol::message::FromWorker;
use glovebox_protocol::monitor::{Action, Event, MAX_RESOURCES, Monitor};
use glovebox_protocol::{Budget, Error, ErrorKind};

use crate::frames::{Frame, framed, prefix};
use crate::witness::{INPUT_LEN, MAX_FILES, MAX_MESSAGES, MAX_OUTPUT, Witness};

fn host_events() -> Vec<Event> {
    let statuses = [
        Status::Exited(0),
        Status::Exited(1),
        Status::Filtered,
        Status::OutOfTime,
        Status::Killed,
        Status::Signalled(11),
        Status::NotForked(11),
    ];
    let exits = statuses.map(|status| Event::Exited(Exit { status, cpu_time: Duration::ZERO, peak_memory: 0 }));
    let abort = Event::Abort(Error::new(ErrorKind::Cancelled, "cancelled"));
    let others = [Event::Continue, Event::Finish, Event::Closed, Event::Opened(None), Event::Opened(Some(5)), abort];
    [&exits[..], &others].concat()
}

/// Gives the monitor `bytes`, at most `step` at a time, for as long as it asks for more.
fn feed(monitor: &mut Monitor, mut bytes: &[u8], step: usize) -> Action {
    let mut action = Action::Receive;
    while action == Action::Receive && !bytes.is_empty() {
        let space = monitor.space();
        assert!((1..=MAX_BULK).contains(&space.len()), "it asks for {} bytes", space.len());
        let count = space.len().min(bytes.len()).min(step);
        space[..count].copy_from_slice(&bytes[..count]);
        bytes = &bytes[count..];
        action = monitor.step(Event::Received(count));
    }
    action
}

/// Every state that one more frame or event leads to. Each step is judged on the way.
fn successors(monitor: &Monitor, witness: &Witness, frames: &[Frame]) -> Vec<(Monitor, Witness)> {
    let mut next = Vec::new();
    let mut events = host_events();
    if witness.last != Action::Receive {
        events.push(Event::Received(1));
    } else if !witness.within_frame {
        for frame in frames {
            let (mut whole, mut trickled) = (monitor.clone(), monitor.clone());
            let action = feed(&mut whole, &frame.bytes, usize::MAX);
            assert_eq!(feed(&mut trickled, &frame.bytes, 1), action, "{frame:?}");
            assert_eq!(trickled, whole, "it matters how {frame:?} is cut up");
            let witness = witness.after_frame(frame, action, &whole);
            next.push((whole, witness));
        }
        // Within the prefix, behind it, within the message, behind it, and within the bulk.
        let piece = framed(&FromWorker::Piece { note: 1 }, &[7, 7]);
        for len in [1, 8, 9, 10, 11] {
            let mut cut = monitor.clone();
            let action = feed(&mut cut, &piece[..len], usize::MAX);
            let witness = witness.after_part_of_a_frame(action, &cut);
            next.push((cut, witness));
        }
    }
    for event in events {
        let mut monitor = monitor.clone();
        let action = monitor.step(event.clone());
        let witness = witness.after_event(&event, action, &monitor);
        next.push((monitor, witness));
    }
    next
}

#[test]
fn every_reachable_state_keeps_the_promises() {
    let budget = Budget::default().max_messages(MAX_MESSAGES).max_output(MAX_OUTPUT).max_files(MAX_FILES);
    let frames = frames::all();
    let mut pending = VecDeque::from([(Monitor::new(&budget, INPUT_LEN), Witness::new())]);
    let (mut seen, mut actions, mut steps) = (HashSet::new(), HashSet::new(), 0);
    while let Some((monitor, witness)) = pending.pop_front() {
        for state in successors(&monitor, &witness, &frames) {
            steps += 1;
            actions.insert(std::mem::discriminant(&state.1.last));
            if seen.insert(format!("{state:?}")) {
                pending.push_back(state);
            }
        }
    }
    println!("{} states, {steps} steps", seen.len());
    assert_eq!(actions.len(), 14, "each kind of action is reached");
}

/// A monitor that waits for a working worker's next message.
fn listening() -> Monitor {
    let mut monitor = Monitor::new(&Budget::default(), 0);
    monitor.step(Event::Continue);
    assert_eq!(feed(&mut monitor, &framed(&FromWorker::Ready, &[]), usize::MAX), Action::Start);
    monitor.step(Event::Continue);
    monitor
}

#[test]
fn lengths_are_taken_up_to_their_caps_and_no_further() {
    let around = |cap: usize| [1, cap - 1, cap, cap + 1, u32::MAX as usize];
    for message in around(MAX_MESSAGE) {
        for bulk in around(MAX_BULK) {
            let action = feed(&mut listening(), &prefix(message, bulk), usize::MAX);
            assert_eq!(action == Action::Receive, message <= MAX_MESSAGE && bulk <= MAX_BULK, "{message}, {bulk}");
        }
    }
    let largest = framed(&FromWorker::Done, &vec![0; MAX_BULK]);
    assert_eq!(feed(&mut listening(), &largest, usize::MAX), Action::Replied);
}

#[test]
fn resources_are_opened_up_to_their_cap_and_no_further() {
    let (mut monitor, open) = (listening(), framed(&FromWorker::Open("a".into()), &[]));
    for source in 1..=MAX_RESOURCES as u32 {
        assert_eq!(feed(&mut monitor, &open, usize::MAX), Action::Open("a".into()));
        assert_eq!(monitor.step(Event::Opened(Some(1))), Action::SendOpened(Some((source, 1))));
        monitor.step(Event::Continue);
    }
    assert!(matches!(feed(&mut monitor, &open, usize::MAX), Action::Fail(_)) && monitor.must_retire());
}
