//! Puts a job's outputs in place, so that Ctrl-C leaves no temporary file.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use glovebox::{Error, Output};

use crate::interrupt;
use crate::sources::Shown;

/// Writes each output to its path, making the folders above it.
pub fn all(outputs: &[Output], paths: &[PathBuf]) -> Result<(), Error> {
    match (outputs, paths.iter().find(|path| is_special(path))) {
        ([output], Some(path)) => return output.save(path),
        (_, Some(path)) => return Err(Error::io(format_args!("write {}", Shown(path)), "it exists and is not a file")),
        (_, None) => {}
    }
    paths.iter().try_for_each(|path| make_folders(path))?;
    interrupt::deferred(|| glovebox::save_all(outputs.iter().zip(paths)))
}

/// The same for one file that `write` fills.
pub fn one(path: &Path, write: impl FnOnce(&File) -> io::Result<()>) -> Result<(), Error> {
    if is_special(path) {
        return glovebox::save_with(path, write);
    }
    make_folders(path)?;
    interrupt::deferred(|| glovebox::save_with(path, write))
}

/// A pipe or a device may block for good, so Ctrl-C must not wait for it.
fn is_special(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|existing| !existing.is_file())
}

fn make_folders(path: &Path) -> Result<(), Error> {
    let made = path.parent().map_or(Ok(()), fs::create_dir_all);
    made.map_err(|cause| Error::io(format_args!("write {}", Shown(path)), cause))
}
