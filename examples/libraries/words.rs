//! A parser that uses rayon. It prints a text's commonest words:
//! `cargo run -p glovebox-example-libraries --example words -- FILE.txt`

use std::{cmp::Reverse, path::PathBuf};

use glovebox::sandbox::*;
use rayon::prelude::*;

struct CommonWords;

impl Task for CommonWords {
    type Request = usize;
    type Reply = Vec<(String, usize)>;
    // rayon looks in /proc for a quota of cores, and does without.
    const PLEDGE: Pledge = Pledge::THREADS.and(Pledge::PROBE);

    fn run(how_many: usize, job: &Job) -> Result<Self::Reply, Failure> {
        let text = String::from_utf8(job.input().into_vec()?)?;
        let mut words: Vec<_> = text.par_split_whitespace().map(str::to_lowercase).collect();
        words.par_sort_unstable();
        let mut counts: Vec<_> = words.par_chunk_by(|a, b| a == b).map(|same| (same[0].clone(), same.len())).collect();
        counts.par_sort_by_key(|(_, count)| Reverse(*count));
        counts.truncate(how_many);
        Ok(counts)
    }
}

worker_program!(CommonWords);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = PathBuf::from(std::env::args_os().nth(1).ok_or("name a text file")?);
    for (word, count) in Broker::new()?.run::<CommonWords>(10, path)?.reply {
        println!("{count:7} {}", glovebox::escape(&word));
    }
    Ok(())
}

#[test]
fn words_are_counted_on_rayons_threads() {
    let text = "To be or not to be to\n".repeat(10_000);
    let counts = Broker::new().unwrap().run::<CommonWords>(2, text.into_bytes()).unwrap().reply;
    assert_eq!(counts, [("to".into(), 30_000), ("be".into(), 20_000)]);
}
