//! Nothing of the host's, and nothing of an earlier job's, can be found from inside a worker.

use std::hash::{BuildHasher, RandomState};
use std::io::{Read, Write};
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::sync::OnceLock;
use std::{env, fs, hint::black_box};

use glovebox::sandbox::Broker;
use glovebox_protocol::Failure;
use glovebox_worker::{Job, Task};
use serde::{Deserialize, Serialize};

use crate::support::{config, expect_success, inner_command, is_inner};

glovebox_worker::worker_program!(Search);

static MAPPINGS: OnceLock<Vec<(Range<usize>, bool)>> = OnceLock::new();

/// Reads its input, then searches all its memory and descriptors.
struct Search;

#[derive(Serialize, Deserialize)]
struct Hunt {
    password: String,
    /// With each bit inverted, so that the request itself is no match.
    markers: Vec<Vec<u8>>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Catch {
    found: Vec<bool>,
    descriptors: Vec<i32>,
    variables: usize,
}

impl Task for Search {
    type Request = Hunt;
    type Reply = Catch;

    /// A real attacker would have to guess where memory lies; this one is told.
    fn warm_up() {
        let maps = fs::read_to_string("/proc/self/maps").unwrap();
        let readable = maps.lines().filter(|line| line.contains(" r") && !line.contains("[v"));
        let ranges = readable.map(|line| {
            let (start, end) = line.split(' ').next().unwrap().split_once('-').unwrap();
            let address = |hex| usize::from_str_radix(hex, 16).unwrap();
            (address(start)..address(end), line.ends_with("[heap]"))
        });
        MAPPINGS.set(ranges.collect()).unwrap();
    }

    fn run(hunt: Hunt, job: &Job) -> Result<Catch, Failure> {
        let mut input = Vec::new();
        job.input().read_to_end(&mut input)?;
        let memory = MAPPINGS.get().unwrap().iter().map(|(range, heap)| {
            let end = if *heap { unsafe { libc::sbrk(0) }.addr() } else { range.end };
            unsafe { std::slice::from_raw_parts(range.start as *const u8, end - range.start) }
        });
        let holds = |memory: &[u8], marker: &[u8]| {
            memory.windows(marker.len()).any(|window| window.iter().zip(marker).all(|(byte, wanted)| *byte == !wanted))
        };
        let found = hunt.markers.iter().map(|marker| memory.clone().any(|memory| holds(memory, marker))).collect();
        let nothing = [0_u8; 1].as_mut_ptr().cast();
        let is_open = |fd: &i32| unsafe { libc::read(*fd, nothing, 0) == 0 || libc::write(*fd, nothing, 0) == 0 };
        black_box((input, hunt.password));
        Ok(Catch { found, descriptors: (0..4096).filter(is_open).collect(), variables: env::vars_os().count() })
    }
}

fn marker() -> String {
    format!("marker-{:016x}", RandomState::new().hash_one(0))
}

#[test]
fn worker_cannot_find_the_secrets_of_the_host_or_of_another_job() {
    if !is_inner() {
        return expect_success(inner_command().env("SECRET", marker()).arg(marker()));
    }
    let [heap, in_file, earlier_input, earlier_password, own_input, own_password] = [0; 6].map(|_| marker());
    let (variable, argument) = (env::var("SECRET").unwrap(), env::args().next_back().unwrap());
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(in_file.as_bytes()).unwrap();
    for leaked in [file.as_raw_fd(), 1000] {
        // Some hosts forget close-on-exec.
        assert!(unsafe { libc::fcntl(file.as_raw_fd(), libc::F_DUPFD, leaked) } >= 0);
    }

    let mut small = crate::support::budget();
    small.max_memory = 16 << 20;
    // The search is slow where the processor is emulated.
    small.timeout *= 10;
    // With no warm workers, the second is forked after the first job has ended.
    let broker = Broker::with_config(config().budget(small).warm(0)).unwrap();
    let earlier = Hunt { password: earlier_password.clone(), markers: Vec::new() };
    broker.run::<Search>(earlier, earlier_input.as_bytes()).unwrap();

    let hidden = [&heap, &variable, &argument, &in_file, &earlier_input, &earlier_password];
    let markers = hidden.into_iter().chain([&own_input, &own_password]);
    let markers = markers.map(|marker| marker.bytes().map(|byte| !byte).collect()).collect();
    let catch = broker.run::<Search>(Hunt { password: own_password, markers }, own_input.as_bytes()).unwrap().reply;
    // The job's own two markers are the control: the search can find what is there.
    let found = vec![false, false, false, false, false, false, true, true];
    assert_eq!(catch, Catch { found, descriptors: vec![0, 1, 2, 3], variables: 0 });
}
