//! `glovebox run`, as a shell sees it. The box itself is tested in `run/tests`.

#[path = "../support/mod.rs"]
mod support;

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;
use std::time::{Duration, Instant};

use support::{GLOVEBOX, Scratch};

#[test]
fn program_uses_the_files_that_it_is_given_and_no_others() {
    let scratch = Scratch::new();
    scratch.write("in.txt", "b\na\n");
    assert_eq!(scratch.shell("glovebox run --read in.txt -- wc -l in.txt").ok().text(), "2 in.txt\n");
    scratch.shell("glovebox run -- wc -l in.txt").exits(1);
    scratch.shell("glovebox run --read in.txt --write out/ sort in.txt -o out/sorted").ok();
    assert_eq!(scratch.read("out/sorted"), b"a\nb\n");
    scratch.shell("ffmpeg -f lavfi -i testsrc=d=1 in.mp4").ok();
    scratch
        .shell(
            "glovebox run --profile ffmpeg --read in.mp4 --write out/ -- ffmpeg -i in.mp4 -frames:v 1 out/poster.png",
        )
        .ok();
    assert!(scratch.read("out/poster.png").starts_with(b"\x89PNG"));
}

#[test]
fn exit_code_is_the_programs_or_as_timeout_and_env_give() {
    let scratch = Scratch::new();
    scratch.write("plain", "");
    scratch.write("typo.toml", "[alow]\n");
    for (arguments, code, words) in [
        ("-- sh -c 'exit 2'", 2, ""),
        ("-- sh -c 'kill -TERM $$'", 143, ""),
        ("--timeout 200ms -- sleep 60", 124, "(raise it with --timeout)"),
        ("--max-cpu-time 100ms -- sh -c 'while :; do :; done'", 124, "(raise it with --max-cpu-time)"),
        ("--max-output 1k -- yes", 124, "(raise it with --max-output)"),
        (
            "--max-memory 8M -- sh -c 'a=x; while [ ${#a} -lt 9000000 ]; do a=$a$a; done; while :; do :; done'",
            124,
            "--max-memory",
        ),
        (
            "--allow children --execute /bin/sleep --max-processes 2 -- sh -c 'sleep 9 | sleep 9'",
            124,
            "--max-processes",
        ),
        ("", 125, "<PROGRAM>"),
        ("--reed a -- true", 125, "--read"),
        ("--timeout 0 -- true", 125, "more than zero"),
        ("--read missing -- true", 125, "cannot grant missing"),
        ("--profile typo.toml -- true", 125, "typo.toml, line 1 ([alow]): unknown field `alow`"),
        ("--profile plain -- true", 125, "no profile is called `plain`"),
        ("--config missing -- true", 125, "cannot read missing"),
        ("--require cgroup -- true", 125, "--cgroup"),
        ("-- ./plain", 126, "not executable"),
        ("-- no-such-program", 127, "cannot find the program"),
    ] {
        let run = scratch.shell(&format!("glovebox run {arguments}")).exits(code);
        assert!(run.stderr.contains(words), "{arguments}: {}", run.stderr);
    }
}

#[test]
fn pipes_work() {
    let scratch = Scratch::new();
    assert_eq!(scratch.shell("seq 100000 | glovebox run -- sort -rn | glovebox run -- tail -1").ok().text(), "1\n");
    assert_eq!(scratch.shell("glovebox run -- yes | head -1").exits(141).text(), "y\n");
    assert_eq!(scratch.shell("glovebox run -- sh -c 'echo 1; echo 2 >&2; echo 3' 2>&1").ok().text(), "1\n2\n3\n");
    assert_eq!(scratch.shell("seq 2 | while read n; do glovebox run -- echo $n; done").ok().text(), "1\n2\n");
}

#[test]
fn variables_are_passed_only_by_name_and_limits_come_from_the_config_file() {
    let scratch = Scratch::new();
    let run = scratch.shell("A=1 B=2 glovebox run --env A --env C=3 --env UNSET -- env").ok();
    assert!(run.text().starts_with("A=1\nC=3\nTMPDIR=/") && run.text().lines().count() == 3, "{run:?}");
    scratch.write("glovebox.toml", "max-output = 4\nmax-pixels = 9\n");
    assert_eq!(scratch.shell("glovebox run --config glovebox.toml -- yes").exits(124).text(), "y\ny\n");
}

#[test]
fn explain_names_the_flag_even_when_a_limit_ends_the_program() {
    let scratch = Scratch::new();
    let path = scratch.write("in.txt", "a").canonicalize().unwrap();
    let run = scratch.shell("glovebox run --explain --max-output 1k -- cat in.txt /dev/zero").exits(124);
    let line = format!("glovebox: refused openat {0}: allow it with --read {0}\n", path.display());
    assert!(run.stderr.contains(&line), "{}", run.stderr);
    assert_eq!(scratch.shell("glovebox run --explain -- true").ok().stderr, "glovebox: nothing was refused\n");
}

#[test]
fn program_has_no_terminal_and_cannot_steer_ours() {
    let terminal = nix::pty::openpty(None, None).unwrap();
    let script = r"for fd in 0 1 2; do test -t $fd && echo terminal; done; printf 'a\033[2Jb'";
    let stream = || terminal.slave.try_clone().unwrap();
    let mut command = Scratch::new().command(&["run", "--", "sh", "-c", script]);
    assert!(command.current_dir("/").stdin(stream()).stdout(stream()).stderr(stream()).status().unwrap().success());
    drop((command, terminal.slave));
    let mut shown = Vec::new();
    // A terminal's end is an error.
    File::from(terminal.master).read_to_end(&mut shown).unwrap_err();
    assert_eq!(String::from_utf8(shown).unwrap(), r"a\u{1b}[2Jb");
}

#[test]
fn killing_the_command_ends_the_program() {
    let scratch = Scratch::new();
    let mark = format!("60.{}", std::process::id());
    let script = format!("sleep {mark} & echo started; sleep {mark}");
    let mut command =
        scratch.command(&["run", "--allow", "children", "--execute", "/bin/sleep", "--", "sh", "-c", &script]);
    let mut child = command.env("TMPDIR", scratch.path("")).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let is_running = || {
        let lines =
            fs::read_dir("/proc").unwrap().filter_map(|entry| fs::read(entry.ok()?.path().join("cmdline")).ok());
        lines.into_iter().any(|line| String::from_utf8_lossy(&line).contains(&mark))
    };
    assert!(is_running());
    child.kill().unwrap();
    child.wait().unwrap();
    let start = Instant::now();
    while is_running() {
        assert!(start.elapsed() < Duration::from_secs(20));
    }
    assert_eq!(fs::read_dir(scratch.path("")).unwrap().count(), 0);
}

#[test]
fn doctor_says_whether_run_works() {
    let scratch = Scratch::new();
    let found = &scratch.run(&["doctor", "--json"]).ok().json()["run"];
    assert!(found["works"] == true && found["layers"].as_array().unwrap().contains(&"seccomp".into()), "{found}");
    assert!(scratch.run(&["doctor"]).ok().text().contains("glovebox run  works"));
    assert!(scratch.run(&["doctor", "--require", "cgroup"]).exits(5).text().contains("glovebox run  FAILS"));
}

/// This test program is no worker program, so the command is its supervisor.
#[test]
fn library_runs_a_program_through_the_installed_command() {
    let broker = glovebox::sandbox::Broker::with_config(glovebox::Config::default().worker_program(GLOVEBOX)).unwrap();
    assert_eq!(glovebox::run::Command::new("wc").arg("-c").input("abc").output(&broker).unwrap().stdout, b"3\n");
}
