//! The index under real workers that fail. These read each "font" as an order, or else as a name.

use std::fs;

use glovebox_media::INDEX_FONTS;
use tempfile::TempDir;

use super::*;
use crate::sandbox::{Broker, Budget, Cancel, Codec, Failure, Job, Task};

glovebox_worker::worker_program!(Obedient, ListFaces);

struct Obedient;

impl Task for Obedient {
    type Request = std::ops::Range<u32>;
    type Reply = ();
    const CODEC: Codec = Codec::Bincode;

    fn name() -> &'static str {
        INDEX_FONTS
    }

    fn run(files: Self::Request, job: &Job) -> Result<(), Failure> {
        for number in files {
            let name = String::from_utf8(job.resource(&FontResource::File(number).to_string()).unwrap().into_vec()?)?;
            if name != "no font" {
                job.emit(&IndexPart::Faces, format!("{name},").as_bytes())?;
            }
            match name.as_str() {
                "panic" => panic!("a bad font"),
                "violate" => drop(std::env::current_dir()),
                "hungry" => drop(std::hint::black_box(vec![1_u8; 128 << 20])),
                _ => {}
            }
        }
        Ok(())
    }
}

/// Replies with its input, which only a worker can read.
struct ListFaces;

impl Task for ListFaces {
    type Request = ();
    type Reply = String;

    fn run((): (), job: &Job) -> Result<String, Failure> {
        Ok(String::from_utf8(job.input().into_vec()?)?)
    }
}

fn fonts(contents: &[&str]) -> (Fonts, TempDir) {
    let folder = TempDir::new().unwrap();
    for (number, content) in contents.iter().enumerate() {
        fs::write(folder.path().join(format!("{number}.ttf")), content).unwrap();
    }
    (Fonts::new(Some(vec![folder.path().into()])).unwrap(), folder)
}

fn permit(max_memory: u64) -> Permit {
    let mut budget = Budget::default();
    budget.max_memory = max_memory;
    Broker::new().unwrap().admit(budget, 1, &Cancel::default()).unwrap()
}

/// Whether the grant has a font of exactly this name.
fn has(grant: &Grant, family: &str) -> bool {
    let faces = grant.open("font-faces").unwrap();
    Broker::new().unwrap().run::<ListFaces>((), faces).unwrap().reply.split(',').any(|name| name == family)
}

#[test]
fn a_font_that_kills_the_worker_loses_no_other() {
    let names = ["first", "panic", "middle", "violate", "last"];
    let ((fonts, _folder), permit) = (fonts(&names), permit(1 << 30));
    let grant = fonts.for_job(&permit);
    assert_eq!(names.map(|name| has(&grant, name)), [true, false, true, false, true]);
}

#[test]
fn one_jobs_low_limit_costs_the_next_job_no_font() {
    let names = ["first", "hungry", "last"];
    let ((fonts, _folder), low, high) = (fonts(&names), permit(64 << 20), permit(1 << 30));
    assert_eq!(names.map(|name| has(&fonts.for_job(&low), name)), [true, false, false]);
    assert_eq!(names.map(|name| has(&fonts.for_job(&high), name)), [true; 3]);
}

#[test]
fn a_decoder_reads_only_files_that_proved_to_be_fonts() {
    let ((fonts, folder), permit) = (fonts(&["sound", "no font"]), permit(1 << 30));
    let grant = fonts.for_job(&permit);
    assert!(has(&grant, "sound") && grant.open("font-file:0").is_some());
    for name in [
        "",
        "font-file:",
        "font:zz",
        "/etc/passwd",
        "font-file:1",
        "font-file:2",
        "font-file:-1",
        "0.ttf",
        folder.path().join("0.ttf").to_str().unwrap(),
    ] {
        assert!(grant.open(name).is_none(), "{name}");
    }
}

#[test]
fn a_font_folder_that_is_not_there_is_a_usage_error() {
    let missing = TempDir::new().unwrap().path().join("fonts");
    assert_eq!(Fonts::new(Some(vec![missing])).err().map(|error| error.kind()), Some(ErrorKind::Usage));
}

#[test]
fn job_waits_for_the_index_only_until_its_deadline() {
    let (fonts, _folder) = fonts(&["Plain"]);
    let mut budget = Budget::default();
    budget.timeout = Duration::from_millis(100);
    let permit = Broker::new().unwrap().admit(budget, 1, &Cancel::default()).unwrap();
    let _another_job_indexes = fonts.draft.lock().unwrap();
    assert!(fonts.for_job(&permit).open("font-faces").is_none());
    assert!(permit.check().is_err());
}
