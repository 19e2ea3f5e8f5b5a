//! Fingerprints a crate's sources, so that a host and its worker program can tell that they differ.
//! The protocol and the media crate both use it.
//!
//! bincode carries no field names, so two builds of one version could misread each other in silence.

use std::path::{Path, PathBuf};
use std::{fs, io};

fn main() -> io::Result<()> {
    let mut sources = Vec::new();
    list(Path::new("src"), &mut sources)?;
    sources.sort();
    // FNV-1a. The standard library's hash may change from one compiler to the next.
    let mut hash: u64 = 0xcbf2_9ce4_8422_2325;
    for source in sources {
        // A checkout may have either kind of line ending.
        for byte in fs::read(source)?.into_iter().filter(|byte| *byte != b'\r') {
            hash = (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        }
    }
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-env=SOURCE_FINGERPRINT={hash:016x}");
    Ok(())
}

fn list(folder: &Path, sources: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            list(&path, sources)?;
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            sources.push(path);
        }
    }
    Ok(())
}
