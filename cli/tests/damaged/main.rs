//! Truncated and bit-flipped copies of ordinary files, through the real sandbox from one long-lived host.
//!
//! The suite tries 1,000 copies of the fixtures. `DAMAGED_COPIES` and `DAMAGED_FOLDER` (of more
//! originals) make it the long run of `scripts/pre-release`; the copies are the same every time.

#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs};

use glovebox::{Config, ErrorKind, Format, Glovebox, Limits, Options};

/// Larger files only make the run longer.
const MAX_ORIGINAL: u64 = 200 << 10;

fn originals() -> Vec<PathBuf> {
    let folders = [support::fixture("")].into_iter().chain(env::var_os("DAMAGED_FOLDER").map(PathBuf::from));
    let entries = folders.flat_map(|folder| walkdir::WalkDir::new(folder).sort_by_file_name()).map(Result::unwrap);
    let small = entries.filter(|entry| (1..=MAX_ORIGINAL).contains(&entry.metadata().unwrap().len()));
    let is_readable =
        |path: &PathBuf| path.extension().is_some_and(|end| end.to_string_lossy().parse::<Format>().is_ok());
    small.map(walkdir::DirEntry::into_path).filter(is_readable).collect()
}

fn damage(mut file: Vec<u8>, seed: u64) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    if random.u8(..3) == 0 {
        file.truncate(random.usize(..file.len()));
    } else {
        // Half of the copies are hit where the headers are.
        let reach = if random.bool() { file.len() } else { file.len().min(600) };
        (0..random.u8(1..=8)).for_each(|_| file[random.usize(..reach)] ^= 1 << random.u8(..8));
    }
    file
}

/// This process's resident kilobytes and open descriptors.
fn footprint() -> (u64, usize) {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    (resident.trim().trim_end_matches(" kB").parse().unwrap(), fs::read_dir("/proc/self/fd").unwrap().count())
}

#[test]
fn damaged_files_cost_typed_errors_and_never_a_violation() {
    let copies: usize = env::var("DAMAGED_COPIES").map_or(1000, |count| count.parse().unwrap());
    let limits = Limits::default().max_pixels(20_000_000).timeout(Duration::from_secs(10));
    let config = Config::default().worker_program(support::GLOVEBOX);
    let glovebox = Glovebox::builder().config(config).limits(limits).build().unwrap();
    // The first file that needs a font starts the indexer's fork servers, which are no leak.
    let needs_font = br#"<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><text y="9">a</text></svg>"#;
    glovebox.convert(needs_font, &Options::new(Format::Png)).unwrap();
    let (originals, formats) = (originals(), [Format::Jpeg, Format::Png, Format::Webp, Format::Gif, Format::Pdf]);
    let (mut outcomes, mut settled, mut faults) = (BTreeMap::<_, u32>::new(), footprint(), Vec::new());
    for copy in 0..copies {
        let original = &originals[copy % originals.len()];
        let file = damage(fs::read(original).unwrap(), copy as u64);
        let options = Options::new(formats[copy / originals.len() % formats.len()]).inside(64, 64);
        let error = glovebox.convert(file, &options).err();
        *outcomes.entry(error.as_ref().map_or("converted", |error| error.kind().name())).or_default() += 1;
        match error.as_ref().map(|error| (error.kind(), error)) {
            None | Some((ErrorKind::Corrupt | ErrorKind::Unsupported | ErrorKind::Password | ErrorKind::Limit, _)) => {}
            Some((ErrorKind::Crash, error)) => println!("copy {copy} of {}: {error}", original.display()),
            Some((kind, error)) => faults.push(format!("copy {copy} of {}: {kind}: {error}", original.display())),
        }
        if copy == copies / 4 {
            settled = footprint();
        }
    }
    let last = footprint();
    println!("{copies} copies of {} files: {outcomes:?}", originals.len());
    println!("the host's kB and descriptors: {settled:?} after a quarter, {last:?} at the end");
    assert!(faults.is_empty(), "{faults:#?}");
    assert!(outcomes["converted"] > 0 && outcomes["corrupt"] > 0, "the damage is all harmless or all fatal");
    assert!(last.0 < settled.0 + 4096 && last.1 <= settled.1 + 4);
}
