//! Puts a job's outputs in place, so that Ctrl-C leaves no temporary file.

use std::fs;
use std::path::PathBuf;

use glovebox::{Error, Output};

use crate::interrupt;
use crate::sources::Shown;

/// Writes each output to its path, making the folders above it.
pub fn all(outputs: &[Output], paths: &[PathBuf]) -> Result<(), Error> {
    let is_special = |path: &&PathBuf| fs::metadata(path).is_ok_and(|existing| !existing.is_file());
    match (outputs, paths.iter().find(is_special)) {
        // A pipe or a device may block for good, so Ctrl-C must not wait for it.
        ([output], Some(path)) => return output.save(path),
        (_, Some(path)) => return Err(Error::io(format_args!("write {}", Shown(path)), "it exists and is not a file")),
        (_, None) => {}
    }
    for path in paths {
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder).map_err(|cause| Error::io(format_args!("write {}", Shown(path)), cause))?;
        }
    }
    interrupt::deferred(|| glovebox::save_all(outputs.iter().zip(paths)))
}
