//! `glovebox run -- MODULE.wasm`. `scripts/check-wasm` builds the module and runs these.

#[path = "support/mod.rs"]
mod support;

use std::fs::{self, File};
use std::io::Read;

use support::{Run, Scratch};

fn scratch_with_module() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("actor.wasm", fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../target/actor.wasm")).unwrap());
    scratch
}

fn shell(line: &str) -> Run {
    scratch_with_module().shell(line)
}

#[test]
fn module_runs_from_stdin_to_stdout() {
    assert_eq!(shell("seq 100000 | glovebox run -- actor.wasm copy | tail -1").ok().text(), "100000\n");
    assert_eq!(shell("glovebox run -- actor.wasm echo --read 'a b'").ok().text(), "[actor.wasm][echo][--read][a b]");
    assert_eq!(shell("seq 3 >in; { read -r; glovebox run -- actor.wasm copy; } <in").ok().text(), "2\n3\n");
    assert_eq!(shell("glovebox run -- actor.wasm flood | head -c 1").exits(141).text(), "\0");
    assert_eq!(shell("echo a >in; glovebox run -- actor.wasm open in").ok().text(), "0 52");
}

#[test]
fn exit_code_is_the_modules_or_as_for_a_program() {
    for (line, code, words) in [
        ("glovebox run -- actor.wasm fail", 7, "last straw"),
        ("glovebox run --timeout 200ms -- actor.wasm spin", 124, "--timeout"),
        ("glovebox run --max-cpu-time 200ms -- actor.wasm spin", 124, "--max-cpu-time"),
        ("glovebox run --max-memory 64M -- actor.wasm allocate 100", 124, "--max-memory"),
        ("glovebox run --max-output 1k -- actor.wasm flood", 124, "--max-output"),
        ("seq 1000 | glovebox run --max-scratch 1k -- actor.wasm copy", 124, "--max-scratch"),
        ("glovebox run --read . -- actor.wasm copy", 125, "--read is not for a module"),
        ("echo text >text.wasm; glovebox run -- text.wasm", 126, "cannot run the module"),
        ("glovebox run -- missing.wasm", 127, "cannot find the module"),
        ("glovebox run -- actor.wasm write-wildly", 134, "out of bounds memory access"),
    ] {
        let run = shell(line).exits(code);
        assert!(run.stderr.contains(words), "{line}: {}", run.stderr);
    }
}

#[test]
fn module_cannot_steer_a_terminal_and_does_not_wait_for_one() {
    let scratch = scratch_with_module();
    let terminal = nix::pty::openpty(None, None).unwrap();
    let stream = || terminal.slave.try_clone().unwrap();
    let mut command = scratch.command(&["run", "--", "actor.wasm", "echo", "\x1b[2J"]);
    assert!(command.stdin(stream()).stdout(stream()).status().unwrap().success());
    drop((command, terminal.slave));
    let mut shown = Vec::new();
    // A terminal's end is an error.
    File::from(terminal.master).read_to_end(&mut shown).unwrap_err();
    assert_eq!(String::from_utf8(shown).unwrap(), r"[actor.wasm][echo][\u{1b}[2J]");
}
