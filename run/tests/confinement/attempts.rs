//! What a program cannot do, each with a control that does it unconfined.

use std::fs;
use std::io::{self, Read, Write};
use std::net::{TcpListener, UdpSocket};
use std::os::fd::OwnedFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::{MetadataExt, symlink};
use std::os::unix::net::{SocketAddr, UnixListener};
use std::process::{self, Stdio};

use glovebox_run::{Ability, Command, Profile};

use crate::hosts::{ALL, Host, on};
use crate::site::{Site, text};

fn works_unconfined(site: &Site, act: &str) {
    let output = process::Command::new(site.folder.join("probe")).args(act.split(' ')).output().unwrap();
    assert!(output.status.success(), "the control of `{act}`: {output:?}");
}

/// The probe fails with the usual abilities. With all of them it may be told that it worked.
fn fails_confined(site: &Site, act: &str) {
    let mut probe = site.probe(act);
    probe.read("in").write("out").allow(Ability::Children);
    let output = site.run(&mut probe);
    assert_eq!(output.status.code(), Some(1), "{act}: {output:?}");
    for ability in Ability::ALL {
        probe.allow(*ability);
    }
    let is_faked = ["chmod", "fchmod", "chown", "touch", "futimens"].contains(&act.split(' ').next().unwrap());
    assert!(site.run(&mut probe).status.code() == Some(1) || is_faked, "{act}");
}

/// All that the attempts could change.
fn state_of_files() -> Vec<String> {
    let entries = [".", "in", "out"].into_iter().flat_map(|folder| fs::read_dir(folder).unwrap());
    let describe = |entry: fs::DirEntry| {
        let facts = entry.metadata().unwrap();
        format!("{:?} {:o} {} {} {}", entry.path(), facts.mode(), facts.len(), facts.mtime(), facts.ctime_nsec())
    };
    entries.map(Result::unwrap).filter(|entry| entry.file_name() != "tmp").map(describe).collect()
}

#[test]
fn program_cannot_use_or_change_files_outside_its_paths() {
    let on_any_file =
        ["write", "remove", "chmod", "fchmod", "chown", "touch", "futimens", "setxattr", "truncate", "open-truncating"];
    let on_files = on_any_file.into_iter().flat_map(|act| [format!("{act} secret"), format!("{act} in/given")]);
    let others = [
        "read secret",
        "read in/../secret",
        "read in/link",
        "write out/link",
        "list .",
        "create new",
        "create in/new",
        "mkdir new",
        "rename secret out/new",
        "rename in/given out/new",
        "link in/given out/new",
        "symlink ../secret out/new",
        "mkfifo out/new",
        "create-setuid out/new",
        "mkdir-closed out/new",
        "execute ./other-program",
    ];
    let acts: Vec<String> = on_files.chain(others.map(String::from)).collect();
    on(ALL, |site| {
        // Without Landlock the folders above a grant can be listed, and show only the grants.
        for act in acts.iter().filter(|act| site.host != Host::NoLandlock || *act != "list .") {
            site.reset();
            for link in ["in/link", "out/link"] {
                symlink(site.folder.join("secret"), link).unwrap();
            }
            let before = state_of_files();
            fails_confined(site, act);
            assert_eq!(state_of_files(), before, "{act}");
            works_unconfined(site, act);
        }
    });
}

#[test]
fn program_can_use_the_paths_that_it_is_given() {
    on(ALL, |site| {
        symlink("in", "linked").unwrap();
        let acts = [
            "read linked/given",
            "list in",
            "mkdir out/a",
            "create out/a/b",
            "write out/a/b",
            "rename out/a/b out/a/c",
        ];
        for act in
            acts.into_iter().chain(["remove out/a/c", "write secret", "fill-scratch 2", "execute ./other-program"])
        {
            let mut probe = site.probe(act);
            let output = site.run(probe.read("linked").write("out").write("secret").execute("other-program"));
            assert!(output.status.success(), "{act}: {output:?}");
        }
        assert_eq!(fs::read("secret").unwrap(), b"!ecret");
        assert!(site.has("out/a") && site.is_clean());
    });
}

#[test]
fn program_cannot_use_tcp_udp_or_unix_sockets() {
    on(ALL, |site| {
        let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
        let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
        // Even in a folder that it may write.
        let unix = UnixListener::bind("out/socket").unwrap();
        let name = site.folder.to_str().unwrap();
        let unnamed = UnixListener::bind_addr(&SocketAddr::from_abstract_name(name).unwrap()).unwrap();
        tcp.set_nonblocking(true).and(udp.set_nonblocking(true)).unwrap();
        unix.set_nonblocking(true).and(unnamed.set_nonblocking(true)).unwrap();
        let listeners: [(String, &dyn Fn() -> io::Result<()>); 4] = [
            (format!("tcp {}", tcp.local_addr().unwrap().port()), &|| tcp.accept().map(drop)),
            (format!("udp {}", udp.local_addr().unwrap().port()), &|| udp.recv(&mut [0]).map(drop)),
            ("unix out/socket".into(), &|| unix.accept().map(drop)),
            (format!("unix-abstract {name}"), &|| unnamed.accept().map(drop)),
        ];
        for (act, hear) in listeners {
            fails_confined(site, &act);
            assert_eq!(hear().unwrap_err().kind(), io::ErrorKind::WouldBlock, "{act}");
            works_unconfined(site, &act);
            crate::site::eventually("the control was heard", || hear().is_ok());
        }
        fails_confined(site, "tcp-listen");
        works_unconfined(site, "tcp-listen");
    });
}

#[test]
fn program_cannot_reach_another_process() {
    on(ALL, |site| {
        let mut victim = process::Command::new("./other-program").arg("victim").stdout(Stdio::piped()).spawn().unwrap();
        victim.stdout.take().unwrap().read_exact(&mut [0; 6]).unwrap();
        let pid = victim.id();
        let acts = ["signal", "signal-thread", "signal-by-descriptor", "renice", "prlimit", "affinity", "trace"];
        // That host refuses ptrace to the control too.
        let acts = acts.into_iter().filter(|act| site.host != Host::Strict || *act != "trace");
        for act in acts.map(|act| format!("{act} {pid}")).chain([format!("read /proc/{pid}/environ")]) {
            fails_confined(site, &act);
            works_unconfined(site, &act);
        }
        victim.kill().unwrap();
        victim.wait().unwrap();
    });
}

#[test]
fn program_cannot_leave_its_group_or_hide_memory() {
    on(ALL, |site| {
        for act in ["leave-group", "share-memory", "memory-file"] {
            fails_confined(site, act);
            works_unconfined(site, act);
        }
    });
}

#[test]
fn program_has_children_and_threads_only_if_they_are_granted() {
    on(ALL, |site| {
        let nothing: Profile = "".parse().unwrap();
        assert!(!site.run(&mut site.probe("fork")).status.success());
        for (act, ability) in [("fork", Ability::Children), ("threads-in-turn 1", Ability::Threads)] {
            assert!(!site.run(site.probe(act).profile(&nothing)).status.success());
            assert!(site.run(site.probe(act).profile(&nothing).allow(ability)).status.success());
        }
    });
}

#[test]
fn program_cannot_write_into_the_pipe_that_its_input_comes_from() {
    on(ALL, |site| {
        let left_in_pipe = |run: &dyn Fn(fs::File)| {
            let (reader, mut writer) = io::pipe().unwrap();
            writer.write_all(b"unread").unwrap();
            drop(writer);
            run(OwnedFd::from(reader.try_clone().unwrap()).into());
            io::read_to_string(reader).unwrap()
        };
        let act = ["write", "/proc/self/fd/0"];
        assert_eq!(left_in_pipe(&|pipe| drop(site.run(site.probe(&act.join(" ")).stdin(pipe)))), "unread");
        let control =
            |pipe| assert!(process::Command::new("./probe").args(act).stdin(pipe).status().unwrap().success());
        assert_eq!(left_in_pipe(&control), "unread!");
    });
}

#[test]
fn program_inherits_no_variable_descriptor_or_socket() {
    on(ALL, |site| {
        let environment = site.run(Command::new("env").env("A", "b=c").env("HOME", "{scratch}/home")).stdout;
        let scratch = text(&environment).lines().last().unwrap().strip_prefix("TMPDIR=").unwrap();
        assert_eq!(text(&environment), format!("A=b=c\nHOME={scratch}/home\nTMPDIR={scratch}\n"));

        let leaked = nix::unistd::dup(fs::File::open("secret").unwrap()).unwrap();
        let (socket, _other_end) = std::os::unix::net::UnixStream::pair().unwrap();
        let socket = || fs::File::from(OwnedFd::from(socket.try_clone().unwrap()));
        let control = process::Command::new("./probe").arg("descriptors").stdin(socket()).output().unwrap();
        assert!(text(&control.stdout).starts_with("0-socket 1 2 ") && control.stdout.len() > 13, "{control:?}");
        assert_eq!(text(&site.run(site.probe("descriptors").stdin(socket()).stderr(socket())).stdout), "0 1 2 ");
        drop(leaked);
    });
}
