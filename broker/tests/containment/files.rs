//! Named outputs arrive whole, and no name leaves the folder that they are saved to.

use std::fs;
use std::os::unix::fs::symlink;

use glovebox::Error;
use glovebox::sandbox::*;
use glovebox_protocol::message::FromWorker;

use crate::lies::{framed, says};
use crate::rogue::{Act, costs, costs_within};
use crate::support::{broker, budget};

glovebox_worker::worker_program!(Deal);

/// Deals its input out to the named files, 200,000 bytes at a time.
struct Deal;

impl Task for Deal {
    type Request = Vec<String>;
    type Reply = ();

    fn run(names: Vec<String>, job: &Job) -> Result<(), Failure> {
        let mut files = names.iter().map(|name| job.file(name)).collect::<Result<Vec<_>, _>>()?;
        for (turn, share) in job.input().into_vec()?.chunks(200_000).enumerate() {
            files[turn % names.len()].write_all(share)?;
        }
        Ok(())
    }
}

fn deal(names: &[&str], input: &[u8]) -> Result<Files, Error> {
    Ok(broker().run::<Deal>(names.iter().map(|name| name.to_string()).collect(), input)?.files)
}

#[test]
fn files_that_are_written_in_turns_arrive_whole() {
    // The second is too large to stay in memory.
    for len in [500_000, 6_000_000_u32] {
        let input: Vec<u8> = (0..len).map(|n| (n % 251) as u8).collect();
        let share = |turn| input.chunks(200_000).skip(turn).step_by(2).collect::<Vec<_>>().concat();
        let files = deal(&["./a", "deep/er/b"], &input).unwrap();
        assert!(files.named("a").unwrap().to_vec().unwrap() == share(0));
        assert_eq!((files[1].name(), files[1].size()), ("deep/er/b", share(1).len() as u64));

        let folder = tempfile::tempdir().unwrap();
        files.save(folder.path().join("new")).unwrap();
        assert!(fs::read(folder.path().join("new/deep/er/b")).unwrap() == share(1));
    }
    assert_eq!(deal(&["empty"], b"").unwrap()[0].to_vec(), Ok(vec![]));
}

#[test]
fn bad_name_is_the_files_fault_from_an_honest_task_and_a_lie_from_a_rogue() {
    let lists = [&["../a"][..], &["/a"], &["a/../../b"], &[""], &["a\\b"], &["a", "a"], &["a", "a/b"], &["a/b", "a"]];
    for names in lists {
        assert_eq!(deal(names, b"").unwrap_err().kind(), ErrorKind::Corrupt, "{names:?}");
        let frames = names.iter().flat_map(|name| framed(&FromWorker::Create(name.to_string()), &[]));
        costs(says(frames.collect()), ErrorKind::Violation, "the file name");
    }
    costs(says(framed(&FromWorker::Append { file: 0 }, b"x")), ErrorKind::Violation, "no such file");
}

#[test]
fn files_and_their_bytes_meet_the_caps() {
    let create = |name: &str| framed(&FromWorker::Create(name.into()), &[]);
    costs_within(budget().max_files(3), says(create("a/b/c/d")), ErrorKind::Limit, "`max_files`");
    let flood = Act::Flood(framed(&FromWorker::Append { file: 0 }, &[0; 999]));
    costs_within(budget().max_output(1 << 20), Act::Send(create("a"), flood.into()), ErrorKind::Limit, "`max_output`");
}

#[test]
fn saving_follows_no_link_replaces_nothing_and_leaves_nothing_when_it_fails() {
    let (folder, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    symlink(&outside, folder.path().join("to-folder")).unwrap();
    symlink(outside.path().join("new"), folder.path().join("to-file")).unwrap();
    fs::write(folder.path().join("old"), "old").unwrap();
    for name in ["to-folder/new", "to-file", "old"] {
        let error = deal(&["first/a", name], b"new").unwrap().save(&folder).unwrap_err();
        assert!(error.kind() == ErrorKind::Io && error.message().contains(name), "{error}");
        assert_eq!([&folder, &outside].map(|place| fs::read_dir(place).unwrap().count()), [3, 0]);
        assert_eq!(fs::read(folder.path().join("old")).unwrap(), b"old");
    }
}
