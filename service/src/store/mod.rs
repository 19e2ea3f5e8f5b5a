//! The operator's bucket or folder. A job names keys inside it, and no key leads out of it.

mod aws;
mod bucket;
mod folder;

use std::io::{self, Read};

use glovebox::{Error, Glovebox, Limit, Spooled, Upload};
pub(crate) use object_store::path::Path as Key;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};

use self::bucket::Bucket;
use self::folder::Folder;
use crate::terms::usage;

/// S3's own limit.
const MAX_KEY_BYTES: usize = 1024;
/// Bytes of an output that are read at a time.
const CHUNK_BYTES: u64 = 1 << 20;

/// Where inputs and outputs are kept.
pub struct Store {
    backend: Backend,
    /// As the operator gave it, with a slash at the end.
    url: String,
}

enum Backend {
    Bucket(Bucket),
    Folder(Folder),
}

/// What a listing says of an object.
pub(crate) struct Object {
    pub size: u64,
    /// Changes when the content does. It goes into the ids of jobs, so its form must not change.
    pub revision: String,
}

/// A name in a listing.
pub(crate) struct Entry {
    /// The key; or the nearest text, if the name cannot be a key.
    pub name: String,
    /// The object, or why the thing of that name cannot be an input.
    pub object: Result<Object, Error>,
}

/// Why an input could not be fetched.
pub(crate) enum FetchError {
    /// The key names nothing that could be read, so another attempt would not help.
    NoObject(Error),
    Other(Error),
}

impl FetchError {
    fn no_such_key(key: &Key) -> Self {
        Self::NoObject(Error::io(format_args!("read {key}"), "there is no such key"))
    }
}

impl Store {
    /// Opens `s3://bucket`, `s3://bucket/prefix` or `file:///folder`.
    pub fn open(url: &str) -> Result<Self, Error> {
        let backend = match url.split_once("://") {
            Some(("s3", place)) if !place.is_empty() && !place.starts_with('/') => {
                let (name, prefix) = place.split_once('/').unwrap_or((place, ""));
                Backend::Bucket(Bucket::open(name, prefix)?)
            }
            Some(("file", path)) if path.starts_with('/') => {
                let folder = Folder::open(path);
                let folder = folder.map_err(|cause| Error::io(format_args!("open the store {url}"), cause))?;
                Backend::Folder(folder)
            }
            _ => return Err(usage("--store takes s3://BUCKET, s3://BUCKET/PREFIX or file:///FOLDER")),
        };
        Ok(Self { backend, url: format!("{}/", url.trim_end_matches('/')) })
    }

    /// The key that `source` names: a key, `local:///KEY`, or the store's own URL and a key.
    pub(crate) fn key_of_source(&self, source: &str) -> Result<Key, Error> {
        match source.strip_prefix(&self.url).or_else(|| source.strip_prefix("local://")) {
            None if source.contains("://") => Err(usage(
                "the source is a key in the operator's store, as in local:///photos/a.jpg; no URL is fetched",
            )),
            key => self.key(key.unwrap_or(source).trim_start_matches('/')),
        }
    }

    /// Checks that `text` names one object inside the store.
    pub(crate) fn key(&self, text: &str) -> Result<Key, Error> {
        let key = parse_key(text)?;
        if let Backend::Folder(folder) = &self.backend {
            folder.check_inside(text)?;
        }
        Ok(key)
    }

    /// Spools an object for a worker.
    pub(crate) async fn fetch(&self, key: &Key, glovebox: &Glovebox) -> Result<Upload, FetchError> {
        let upload = match &self.backend {
            Backend::Bucket(bucket) => {
                let (size, reader) = bucket.read(key).await?;
                spool(size, reader, glovebox).await
            }
            Backend::Folder(folder) => {
                let (size, reader) = folder.read(key).await?;
                spool(size, reader, glovebox).await
            }
        };
        upload.map_err(FetchError::Other)
    }

    /// Stores an output. It appears whole or not at all, and once this returns it outlives a power cut.
    pub(crate) async fn put(&self, key: Key, output: &Spooled, media_type: &'static str) -> Result<(), Error> {
        match &self.backend {
            Backend::Bucket(bucket) => bucket.put(&key, output, media_type).await,
            Backend::Folder(folder) => folder.put(&key, output).await,
        }
    }

    /// Everything below `prefix`, at any depth.
    pub(crate) async fn list(&self, prefix: &Key) -> Result<Vec<Entry>, Error> {
        match &self.backend {
            Backend::Bucket(bucket) => bucket.list(prefix).await,
            Backend::Folder(folder) => folder.list(prefix).await,
        }
    }

    /// What has this very key, if anything.
    pub(crate) async fn look_up(&self, key: &Key) -> Result<Option<Entry>, Error> {
        match &self.backend {
            Backend::Bucket(bucket) => bucket.look_up(key).await,
            Backend::Folder(folder) => folder.look_up(key).await,
        }
    }
}

fn parse_key(text: &str) -> Result<Key, Error> {
    if text.len() > MAX_KEY_BYTES {
        return Err(usage(format_args!("a key may have at most {MAX_KEY_BYTES} bytes")));
    }
    match Key::parse(text) {
        // Parsing drops a slash at either end.
        Ok(key) if !text.is_empty() && key.as_ref() == text => Ok(key),
        _ => Err(not_a_key(text, "it has a control character, or a part that is empty, `.` or `..`")),
    }
}

fn not_a_key(text: &str, why: &str) -> Error {
    usage(format_args!("`{text}` is not a key inside the store: {why}"))
}

async fn spool(size: u64, reader: impl AsyncRead, glovebox: &Glovebox) -> Result<Upload, Error> {
    let limit = glovebox.limits().max_input;
    if size > limit {
        return Err(Error::over(Limit::Input, format_args!("the input has {size} bytes, over the limit of {limit}")));
    }
    glovebox.spool_async(reader).await
}

async fn copy(output: &Spooled, writer: &mut (impl AsyncWrite + Unpin)) -> io::Result<()> {
    let mut reader = output.reader();
    let mut chunk = Vec::new();
    while reader.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk)? > 0 {
        writer.write_all(&chunk).await?;
        chunk.clear();
    }
    Ok(())
}
