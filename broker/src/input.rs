//! What a worker may read: its input, and the resources granted to its job. The broker hands out
//! ranges of these and never looks inside.

use std::borrow::Borrow;
use std::collections::HashMap;
use std::fs::File;
use std::hash::{BuildHasher, Hash};
use std::io::{self, Seek, Write};
use std::sync::Arc;

use glovebox_protocol::Error;

use crate::os;

/// Bytes that a worker may read, in memory or in a seekable file. Clones share them.
#[derive(Clone)]
pub struct Input(Source);

#[derive(Clone)]
enum Source {
    Memory(Arc<dyn AsRef<[u8]> + Send + Sync>),
    File(Arc<File>),
}

impl Input {
    /// Bytes that are not copied: a `Bytes`, an `Arc<[u8]>`, a static slice.
    pub fn shared(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        Self(Source::Memory(Arc::new(bytes)))
    }

    /// No bytes.
    pub fn empty() -> Self {
        Self::shared([])
    }

    /// How many bytes there are.
    ///
    /// # Errors
    ///
    /// `io` for a file that cannot seek, such as a pipe.
    pub fn size(&self) -> Result<u64, Error> {
        match &self.0 {
            Source::Memory(bytes) => Ok((**bytes).as_ref().len() as u64),
            Source::File(file) => {
                let metadata = (&**file).stream_position().and_then(|_| file.metadata());
                metadata.map(|metadata| metadata.len()).map_err(|why| Error::io("seek in the input", why))
            }
        }
    }

    /// Writes all the bytes to `writer`.
    ///
    /// # Errors
    ///
    /// The writer's, or one with an `io` [`Error`] inside if the input cannot be read.
    pub fn copy_to(&self, writer: &mut impl Write) -> io::Result<()> {
        let mut scratch = Vec::new();
        let mut offset = 0;
        loop {
            let bytes = self.range(offset, 128 << 10, &mut scratch).map_err(io::Error::other)?;
            if bytes.is_empty() {
                return Ok(());
            }
            writer.write_all(bytes)?;
            offset += bytes.len() as u64;
        }
    }

    /// Up to `len` bytes from `offset`, by way of `scratch` if they are in a file.
    pub(crate) fn range<'a>(&'a self, offset: u64, len: usize, scratch: &'a mut Vec<u8>) -> Result<&'a [u8], Error> {
        let rest = match &self.0 {
            Source::Memory(bytes) => usize::try_from(offset).ok().and_then(|offset| (**bytes).as_ref().get(offset..)),
            Source::File(file) => {
                scratch.resize(len, 0);
                let got = os::read_at(file, scratch, offset).map_err(|why| Error::io("read the input", why))?;
                scratch.get(..got)
            }
        };
        Ok(rest.map(|rest| rest.get(..len).unwrap_or(rest)).unwrap_or_default())
    }
}

impl From<Vec<u8>> for Input {
    fn from(bytes: Vec<u8>) -> Self {
        Self::shared(bytes)
    }
}

impl From<&[u8]> for Input {
    fn from(bytes: &[u8]) -> Self {
        Self::shared(bytes.to_vec())
    }
}

impl From<File> for Input {
    /// The whole file, wherever its position is.
    fn from(file: File) -> Self {
        Self(Source::File(Arc::new(file)))
    }
}

impl std::fmt::Debug for Input {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Input").field("size", &self.size().ok()).finish()
    }
}

/// The named resources that a job's worker may ask for. A `HashMap` from name to [`Input`] is one.
pub trait Resources {
    /// The resource called `name`, if it is granted. The worker chose `name`: never use it as a path.
    fn open(&self, name: &str) -> Option<Input>;
}

impl<R: Resources + ?Sized> Resources for &R {
    fn open(&self, name: &str) -> Option<Input> {
        (**self).open(name)
    }
}

impl<R: Resources + ?Sized> Resources for Arc<R> {
    fn open(&self, name: &str) -> Option<Input> {
        (**self).open(name)
    }
}

/// Grants nothing.
impl Resources for () {
    fn open(&self, _: &str) -> Option<Input> {
        None
    }
}

impl<K: Borrow<str> + Eq + Hash, S: BuildHasher> Resources for HashMap<K, Input, S> {
    fn open(&self, name: &str) -> Option<Input> {
        self.get(name).cloned()
    }
}
