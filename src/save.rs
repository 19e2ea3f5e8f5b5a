//! Puts outputs in place: each whole or not at all, and none before all are written.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::{Error, Output, Result};

/// Writes each output beside its path, and then renames them all into place. Their folders must exist.
///
/// A file that replaces another keeps that one's permissions, and is synced first, so that a power cut
/// leaves one or the other. A link stays a link. A device or a pipe is written to.
///
/// The first file appears last, so that where it exists the others do too.
pub fn save_all<'a>(files: impl IntoIterator<Item = (&'a Output, impl AsRef<Path>)>) -> Result<()> {
    let mut staged = Vec::new();
    for (output, path) in files {
        let path = path.as_ref();
        staged.extend(stage(path, |file| output.copy(file)).map_err(|why| failed(path, why))?);
    }
    staged.into_iter().rev().try_for_each(Staged::persist)
}

/// Puts what `write` writes at `path`, in the same way.
pub fn save_with(path: impl AsRef<Path>, write: impl FnOnce(&File) -> io::Result<()>) -> Result<()> {
    let path = path.as_ref();
    stage(path, write).map_err(|why| failed(path, why))?.map_or(Ok(()), Staged::persist)
}

fn failed(path: &Path, why: io::Error) -> Error {
    Error::io(format_args!("write {}", path.display()), why)
}

/// A finished file under a temporary name. Dropping this removes it.
struct Staged {
    file: TempPath,
    place: PathBuf,
}

impl Staged {
    fn persist(self) -> Result<()> {
        self.file.persist(&self.place).map_err(|why| failed(&self.place, why.error))
    }
}

fn stage(path: &Path, write: impl FnOnce(&File) -> io::Result<()>) -> io::Result<Option<Staged>> {
    let old = fs::metadata(path).ok();
    let place = match &old {
        Some(old) if old.is_file() => fs::canonicalize(path)?,
        Some(_) => return write(&File::options().write(true).open(path)?).map(|()| None),
        None => std::path::absolute(path)?,
    };
    let folder = place.parent().unwrap_or(&place);
    let file = tempfile::Builder::new().prefix(".glovebox-").make_in(folder, |path| create(path, old.as_ref()))?;
    write(file.as_file())?;
    if old.is_some() {
        file.as_file().sync_all()?;
    }
    Ok(Some(Staged { file: file.into_temp_path(), place }))
}

/// A new file gets what the umask allows. One that replaces `old` is never open to more readers than that.
fn create(path: &Path, old: Option<&Metadata>) -> io::Result<File> {
    let mut options = File::options();
    options.write(true).create_new(true);
    let Some(old) = old else { return options.open(path) };
    let mut permissions = old.permissions();
    #[cfg(unix)]
    {
        use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
        permissions.set_mode(permissions.mode() & 0o777);
        options.mode(permissions.mode());
    }
    let file = options.open(path)?;
    // The umask may have taken some away. Some file systems have no permissions to set.
    let _ = file.set_permissions(permissions);
    Ok(file)
}
