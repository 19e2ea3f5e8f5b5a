//! WASI modules as tasks, in real workers. `scripts/check-wasm` builds the module and runs these.

use std::time::{Duration, SystemTime};

use glovebox::sandbox::{Broker, Budget, Pledge, Task};
use glovebox::wasi::{Args, Module, Wasi};
use glovebox::{Error, ErrorKind, Limit};

struct Actor<const ANY_STATUS: bool = false>;

impl<const ANY: bool> Module for Actor<ANY> {
    const ANY_STATUS: bool = ANY;

    fn load() -> std::io::Result<Vec<u8>> {
        std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/target/actor.wasm"))
    }
}

struct Unusable<const KIND: u8>;

impl<const KIND: u8> Module for Unusable<KIND> {
    fn load() -> std::io::Result<Vec<u8>> {
        match KIND {
            0 => std::fs::read("/nowhere/module.wasm"),
            1 => Ok(b"#!/bin/sh".into()),
            _ => Ok(b"\0asm\x01\0\0\0".into()),
        }
    }
}

glovebox::worker_program!(Wasi<Actor>, Wasi<Actor<true>>, Wasi<Unusable<0>>, Wasi<Unusable<1>>, Wasi<Unusable<2>>);

static BROKER: std::sync::LazyLock<Broker> = std::sync::LazyLock::new(|| Broker::new().unwrap());

fn args(words: &[&str]) -> Args {
    Args::new([&["actor"], words].concat()).unwrap()
}

fn act_within(budget: Budget, words: &[&str], input: &[u8]) -> Result<Vec<u8>, Error> {
    let mut output = Vec::new();
    BROKER.call::<Wasi<Actor>>(args(words), input).budget(budget).output(&mut output).run()?;
    Ok(output)
}

fn act(words: &[&str], input: &[u8]) -> Result<String, Error> {
    act_within(Budget::default(), words, input).map(|output| String::from_utf8(output).unwrap())
}

#[test]
fn module_has_the_converters_five_calls() {
    assert_eq!(<Wasi<Actor>>::PLEDGE, Pledge::CLOCK);
    assert_eq!(act(&["copy"], b"").unwrap(), "");
}

#[test]
fn input_is_stdin_and_output_is_stdout() {
    let input: Vec<u8> = (0..3_000_000u32).map(|n| (n % 251) as u8).collect();
    assert!(act_within(Budget::default(), &["copy"], &input).unwrap() == input);
    assert_eq!(act(&["tail"], b"0123456789").unwrap(), "10 7 789");
}

#[test]
fn module_gets_its_arguments_and_no_environment() {
    assert_eq!(act(&["echo", "", "zwölf a"], b"").unwrap(), "[actor][echo][][zwölf a]");
}

#[test]
fn module_has_no_files() {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert_eq!(act(&["open", file.path().to_str().unwrap()], b"").unwrap(), "0 52");
}

#[test]
fn call_with_a_bad_address_fails() {
    assert_eq!(act(&["point-outside"], b"input").unwrap(), "21 21 21");
}

#[test]
fn each_job_has_its_own_random_bytes() {
    let random = || act_within(Budget::default(), &["random"], b"").unwrap();
    assert_ne!(random(), random());
}

#[test]
fn module_can_wait_and_tell_the_time() {
    let seconds = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let (before, output, after) = (seconds(), act(&["sleep"], b"").unwrap(), seconds());
    let (has_waited, time) = output.split_once(' ').unwrap();
    assert!(has_waited == "1" && (before..=after).contains(&time.parse().unwrap()), "{output}");
}

#[test]
fn fault_in_a_module_is_a_trap() {
    for (fault, trap) in [
        ("write-wildly", "out of bounds memory access"),
        ("recurse", "call stack exhausted"),
        ("divide", "divide by zero"),
        ("abort", "unreachable"),
    ] {
        let error = act(&[fault], b"").unwrap_err();
        assert!(error.kind() == ErrorKind::Corrupt && error.message().contains(trap), "{fault}: {error}");
    }
}

#[test]
fn failing_status_is_an_error_unless_any_is_taken() {
    let error = act(&["fail"], b"").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Corrupt);
    assert_eq!(
        error.message(),
        format!("the module exited with status 7: {}", glovebox::escape("the \x1b[31mlast straw"))
    );

    let exit = BROKER.run::<Wasi<Actor<true>>>(args(&["fail"]), Vec::new()).unwrap().reply;
    assert_eq!((exit.status, exit.stderr.len()), (7, 64 << 10));
    assert!(exit.stderr.ends_with("a complaint\nthe \x1b[31mlast straw\n"));
}

#[test]
fn budget_holds_for_a_module() {
    let mut budget = Budget::default();
    (budget.max_memory, budget.max_output) = (128 << 20, 1 << 20);
    assert_eq!(act_within(budget, &["allocate", "32"], b"").unwrap(), b"");
    assert_eq!(act_within(budget, &["allocate", "200"], b"").unwrap_err().limit(), Some(Limit::Memory));
    assert_eq!(act_within(budget, &["flood"], b"").unwrap_err().limit(), Some(Limit::Output));
    budget.timeout = Duration::from_millis(300);
    assert_eq!(act_within(budget, &["spin"], b"").unwrap_err().limit(), Some(Limit::Time));
}

#[test]
fn what_is_not_a_command_module_is_named() {
    for (result, cause) in [
        (BROKER.run::<Wasi<Unusable<0>>>(args(&[]), Vec::new()), "cannot read the module"),
        (BROKER.run::<Wasi<Unusable<1>>>(args(&[]), Vec::new()), "magic header"),
        (BROKER.run::<Wasi<Unusable<2>>>(args(&[]), Vec::new()), "exports no `_start`"),
    ] {
        let error = result.unwrap_err();
        assert!(error.kind() == ErrorKind::Usage && error.message().contains(cause), "{error}");
    }
}
