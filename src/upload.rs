//! The file that a job works on. The host stores and serves its bytes, and never looks at them.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::spool::{Spool, Spooled};
use crate::units::show_bytes;
use crate::{Error, Input, Limit, Result};

/// Bytes moved at a time, between a stream and a spool.
pub(crate) const STEP: usize = 128 << 10;

/// An untrusted file: bytes, an open file or pipe, or a path. Clones share the content, but
/// a pipe can be read only once.
///
/// For any other stream, see [`Glovebox::spool`](crate::Glovebox::spool).
#[derive(Clone)]
pub struct Upload(Source);

#[derive(Clone)]
enum Source {
    Ready(Input),
    Spooled(Spooled),
    File(Arc<File>),
    Path(PathBuf),
    Several(Vec<Upload>),
}

impl Upload {
    /// Uses bytes that something else owns, such as a web framework's `Bytes`, without a copy.
    pub fn shared(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        Input::shared(bytes).into()
    }

    /// Files that become one PDF, in this order. Each has a decoder of its own. An error or a warning about one of
    /// them starts with its number: "file 2: ". The result has the facts of the first.
    ///
    /// ```
    /// # use glovebox::{Format, Glovebox, Options, Paper, Upload};
    /// # glovebox::worker_program!();
    /// # fn main() -> glovebox::Result<()> {
    /// # let glovebox = Glovebox::new()?;
    /// # let photo = &include_bytes!("../tests/fixtures/library/photo.jpg")[..];
    /// # let report = &include_bytes!("../tests/fixtures/library/report.pdf")[..];
    /// let claim = glovebox.convert(Upload::several([photo, report]), &Options::new(Format::Pdf).paper(Paper::A4))?;
    /// assert_eq!(claim.output().frames, 4);
    /// # Ok(()) }
    /// ```
    pub fn several(files: impl IntoIterator<Item = impl Into<Upload>>) -> Self {
        let mut files: Vec<_> = files.into_iter().flat_map(|file| file.into().into_files()).collect();
        if files.len() == 1 { files.remove(0) } else { Self(Source::Several(files)) }
    }

    /// Its length in bytes, unless that takes opening or reading it.
    pub fn size(&self) -> Option<u64> {
        match &self.0 {
            Source::Ready(input) => input.size().ok(),
            Source::Spooled(spooled) => Some(spooled.size()),
            Source::File(_) | Source::Path(_) => None,
            Source::Several(files) => files.iter().map(Self::size).sum(),
        }
    }

    pub(crate) fn into_files(self) -> Vec<Self> {
        match self.0 {
            Source::Several(files) => files,
            _ => vec![self],
        }
    }

    /// Opens the file. A stream is read to its end here, into `spool`, so that a slow one holds no worker.
    /// The upload must be kept for as long as the input is in use: it holds a share of the spool budget.
    pub(crate) fn open(&mut self, spool: Spool, max_input: u64) -> Result<Input> {
        let file = match &self.0 {
            Source::Ready(input) => return Ok(input.clone()),
            Source::Spooled(spooled) => return spooled.input().map_err(unreadable),
            Source::Several(_) => return Err(crate::setting::usage("several files can only become one PDF")),
            Source::File(file) => file.try_clone().map_err(unreadable)?,
            Source::Path(path) => {
                File::open(path).map_err(|why| Error::io(format_args!("open {}", path.display()), why))?
            }
        };
        let metadata = file.metadata().map_err(unreadable)?;
        if metadata.is_file() && metadata.len() > 0 {
            return Ok(file.into());
        }
        let spooled = read_to_end(file, spool, max_input)?;
        *self = spooled.clone().into();
        spooled.input().map_err(unreadable)
    }
}

pub(crate) fn read_to_end(reader: impl Read, mut spool: Spool, max_input: u64) -> Result<Spooled> {
    let mut reader = BufReader::with_capacity(STEP, reader.take(max_input.saturating_add(1)));
    let mut length = 0;
    loop {
        let bytes = match reader.fill_buf() {
            Ok([]) => return Ok(spool.finish()),
            Ok(bytes) => bytes,
            Err(why) if why.kind() == io::ErrorKind::Interrupted => continue,
            Err(why) => return Err(unreadable(why)),
        };
        let count = bytes.len();
        length += count as u64;
        check_length(length, max_input)?;
        store(&mut spool, bytes)?;
        reader.consume(count);
    }
}

pub(crate) fn store(spool: &mut Spool, bytes: &[u8]) -> Result<()> {
    spool.write_all(bytes).map_err(|why| Error::from_io("store the input", why))
}

pub(crate) fn check_length(length: u64, max_input: u64) -> Result<()> {
    if length > max_input {
        return Err(Error::over(
            Limit::Input,
            format_args!("the input is over the limit of {}", show_bytes(max_input)),
        ));
    }
    Ok(())
}

pub(crate) fn unreadable(why: io::Error) -> Error {
    Error::io("read the input", why)
}

impl std::fmt::Debug for Upload {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Upload").finish_non_exhaustive()
    }
}

impl From<Input> for Upload {
    fn from(input: Input) -> Self {
        Self(Source::Ready(input))
    }
}

impl From<Spooled> for Upload {
    fn from(spooled: Spooled) -> Self {
        Self(Source::Spooled(spooled))
    }
}

impl From<Vec<u8>> for Upload {
    fn from(bytes: Vec<u8>) -> Self {
        Input::from(bytes).into()
    }
}

impl From<&[u8]> for Upload {
    fn from(bytes: &[u8]) -> Self {
        bytes.to_vec().into()
    }
}

impl<const N: usize> From<&[u8; N]> for Upload {
    fn from(bytes: &[u8; N]) -> Self {
        bytes.to_vec().into()
    }
}

impl From<&Vec<u8>> for Upload {
    fn from(bytes: &Vec<u8>) -> Self {
        bytes.clone().into()
    }
}

impl From<File> for Upload {
    fn from(file: File) -> Self {
        Self(Source::File(file.into()))
    }
}

impl From<PathBuf> for Upload {
    fn from(path: PathBuf) -> Self {
        Self(Source::Path(path))
    }
}

impl From<&PathBuf> for Upload {
    fn from(path: &PathBuf) -> Self {
        path.clone().into()
    }
}

impl From<&Path> for Upload {
    fn from(path: &Path) -> Self {
        path.to_owned().into()
    }
}
