//! A store in a folder, which may hold anything that a file system can: FIFOs, loops of links,
//! names that are not text.
//!
//! `object_store` has such a store too, but it blocks on a FIFO, ends a listing at the first odd
//! entry, and hides names such as `a#1`.

use std::ffi::OsString;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use glovebox::{Error, Spooled};
use percent_encoding::percent_decode_str;
use tempfile::NamedTempFile;
use tokio::io::AsyncWriteExt;
use walkdir::{DirEntry, WalkDir};

use super::{Entry, FetchError, Key, Object, copy, not_a_key, parse_key};

const NOT_REGULAR: &str = "it is not a regular file";

#[derive(Clone)]
pub(super) struct Folder {
    /// The folder's real path.
    root: PathBuf,
}

impl Folder {
    /// Opens the folder that the path of a `file://` URL names.
    pub fn open(url_path: &str) -> io::Result<Self> {
        let path = OsString::from_vec(percent_decode_str(url_path).collect());
        Ok(Self { root: fs::canonicalize(path)? })
    }

    /// Fails if a link on the way to `key`, which need not exist, leads out of the folder.
    pub fn check_inside(&self, key: &str) -> Result<(), Error> {
        let deepest_existing = self.root.join(key).ancestors().find_map(|path| path.canonicalize().ok());
        match deepest_existing {
            Some(path) if path.starts_with(&self.root) => Ok(()),
            _ => Err(not_a_key(key, "a link leads out of it")),
        }
    }

    /// A file's size and content.
    pub async fn read(&self, key: &Key) -> Result<(u64, tokio::fs::File), FetchError> {
        let path = self.root.join(key.as_ref());
        let error = |cause: &dyn std::fmt::Display| Error::io(format_args!("read {key}"), cause);
        match blocking(move || open_regular(&path)).await {
            Ok(Some((size, file))) => Ok((size, file.into())),
            Ok(None) => Err(FetchError::NoObject(error(&NOT_REGULAR))),
            Err(cause) if is_absent(&cause) => Err(FetchError::no_such_key(key)),
            Err(cause) if cause.raw_os_error() == Some(libc::ELOOP) => Err(FetchError::NoObject(error(&cause))),
            Err(cause) => Err(FetchError::Other(error(&cause))),
        }
    }

    pub async fn put(&self, key: &Key, output: &Spooled) -> Result<(), Error> {
        let written = self.write(self.root.join(key.as_ref()), output).await;
        written.map_err(|cause| Error::io(format_args!("write {key}"), cause))
    }

    async fn write(&self, path: PathBuf, output: &Spooled) -> io::Result<()> {
        let parent = path.parent().unwrap_or(&self.root).to_owned();
        let (file, staged) = blocking(move || create_staging_file(&parent)).await?.into_parts();
        let mut file = tokio::fs::File::from_std(file);
        copy(output, &mut file).await?;
        file.flush().await?;
        file.sync_all().await?;

        let root = self.root.clone();
        blocking(move || {
            staged.persist(&path)?;
            // All of them: another job may have made one a moment ago, and not synced it yet.
            for folder in path.ancestors().skip(1).take_while(|folder| folder.starts_with(&root)) {
                File::open(folder)?.sync_all()?;
            }
            Ok(())
        })
        .await
    }

    pub async fn list(&self, prefix: &Key) -> Result<Vec<Entry>, Error> {
        let folder = self.clone();
        let start = self.root.join(prefix.as_ref());
        let entries = blocking(move || Ok(folder.walk(&start))).await;
        entries.map_err(|cause| Error::io(format_args!("list {prefix}/"), cause))
    }

    pub async fn look_up(&self, key: &Key) -> Result<Option<Entry>, Error> {
        let object = match tokio::fs::metadata(self.root.join(key.as_ref())).await {
            Ok(metadata) if metadata.is_dir() => return Ok(None),
            Ok(metadata) => describe(&metadata),
            Err(cause) if is_absent(&cause) => return Ok(None),
            Err(cause) => Err(unreadable(cause)),
        };
        Ok(Some(Entry { name: key.to_string(), object }))
    }

    /// Everything below `start` but folders. What cannot be an input gets an entry that says why.
    fn walk(&self, start: &Path) -> Vec<Entry> {
        let mut entries = Vec::new();
        if !start.is_dir() {
            return entries;
        }
        let mut walk = WalkDir::new(start).min_depth(1).follow_links(true).into_iter();
        while let Some(found) = walk.next() {
            let found = match found {
                Ok(found) => found,
                Err(cause) => {
                    let name = self.name_of(cause.path().unwrap_or(start));
                    entries.push(Entry { name, object: Err(walk_error(cause)) });
                    continue;
                }
            };
            let name = self.name_of(found.path());
            let is_folder = found.file_type().is_dir();
            let object = match self.check_name(&name, &found) {
                Ok(()) if is_folder => continue,
                Ok(()) => found.metadata().map_err(walk_error).and_then(|metadata| describe(&metadata)),
                Err(error) => {
                    if is_folder {
                        walk.skip_current_dir();
                    }
                    Err(error)
                }
            };
            entries.push(Entry { name, object });
        }
        entries
    }

    fn name_of(&self, path: &Path) -> String {
        path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy().into_owned()
    }

    /// Fails if a job could not name what the walk has found.
    fn check_name(&self, name: &str, found: &DirEntry) -> Result<(), Error> {
        if found.file_name().to_str().is_none() {
            return Err(not_a_key(name, "it is not UTF-8"));
        }
        parse_key(name)?;
        if found.path_is_symlink() {
            self.check_inside(name)?;
        }
        Ok(())
    }
}

/// A file's size and the open file; `None` if it is not a regular file.
fn open_regular(path: &Path) -> io::Result<Option<(u64, File)>> {
    // Merely opening a FIFO or a device has effects.
    if !fs::metadata(path)?.is_file() {
        return Ok(None);
    }
    // A FIFO may have taken the file's place since, and must not block us.
    let file = File::options().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)?;
    let metadata = file.metadata()?;
    Ok(metadata.is_file().then_some((metadata.len(), file)))
}

/// The name is hidden, so that what a killed consumer leaves behind is never taken for an input.
fn create_staging_file(folder: &Path) -> io::Result<NamedTempFile> {
    fs::create_dir_all(folder)?;
    // The umask narrows the mode, as for any new file.
    tempfile::Builder::new().prefix(".glovebox-").permissions(Permissions::from_mode(0o666)).tempfile_in(folder)
}

fn describe(metadata: &Metadata) -> Result<Object, Error> {
    if !metadata.is_file() {
        return Err(unreadable(NOT_REGULAR));
    }
    let size = metadata.len();
    let modified = metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
    let revision = format!("\"{:x}-{:x}-{size:x}\"", metadata.ino(), modified.as_micros());
    Ok(Object { size, revision })
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename)
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::io("read it", cause)
}

fn walk_error(error: walkdir::Error) -> Error {
    match error.io_error() {
        Some(cause) => unreadable(cause),
        None => unreadable("it is a link to a folder that holds it"),
    }
}

async fn blocking<T: Send + 'static>(call: impl FnOnce() -> io::Result<T> + Send + 'static) -> io::Result<T> {
    tokio::task::spawn_blocking(call).await?
}
