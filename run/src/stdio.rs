//! Where a program's three streams come from and go.

use std::fs::{File, OpenOptions};
use std::io::{self, PipeReader, PipeWriter};
use std::sync::Arc;

use glovebox_protocol::Error;

use crate::os;

/// One of a program's streams, as [`std::process::Stdio`].
///
/// The program holds only pipes to its supervisor, with one exception: a named file that is open only
/// for reading is given as standard input itself, so that it can be sought.
#[derive(Clone, Debug)]
pub struct Stdio(Kind);

#[derive(Clone, Debug)]
enum Kind {
    Null,
    Inherit,
    Piped,
    File(Arc<File>),
}

impl Stdio {
    /// `/dev/null`.
    pub fn null() -> Self {
        Self(Kind::Null)
    }

    /// The host's own stream.
    pub fn inherit() -> Self {
        Self(Kind::Inherit)
    }

    /// A new pipe, whose other end is in the [`Child`](crate::Child).
    pub fn piped() -> Self {
        Self(Kind::Piped)
    }

    /// The supervisor's end of standard input, and the host's.
    pub(crate) fn open_input(&self) -> Result<(File, Option<PipeWriter>), Error> {
        self.open(0, io::pipe)
    }

    /// The supervisor's end of stream 1 or 2, and the host's.
    pub(crate) fn open_output(&self, number: usize) -> Result<(File, Option<PipeReader>), Error> {
        self.open(number, || io::pipe().map(|(reader, writer)| (writer, reader)))
    }

    fn open<Theirs: os::Descriptor, Ours>(
        &self,
        number: usize,
        pipe: impl FnOnce() -> io::Result<(Theirs, Ours)>,
    ) -> Result<(File, Option<Ours>), Error> {
        let opened = match &self.0 {
            Kind::Null => OpenOptions::new().read(true).write(number > 0).open("/dev/null").map(|file| (file, None)),
            Kind::Inherit => os::standard_stream(number).map(|file| (file, None)),
            Kind::File(file) => file.try_clone().map(|file| (file, None)),
            Kind::Piped => pipe().and_then(|(theirs, ours)| Ok((theirs.into_file()?, Some(ours)))),
        };
        opened.map_err(|why| Error::io("open the program's streams", why))
    }
}

impl From<File> for Stdio {
    fn from(file: File) -> Self {
        Self(Kind::File(Arc::new(file)))
    }
}
