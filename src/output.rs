//! What a job gives back. None of it exists until both workers have ended cleanly.

use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use glovebox_media::ExpectedFile;
use serde::Serialize;

use crate::spool::Spooled;
use crate::upload::STEP;
use crate::{Error, Facts, Format, Helper, Placeholders, Removed, Result, Usage, Warning};

/// The result of [`Glovebox::inspect`](crate::Glovebox::inspect).
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Inspected {
    /// What the input is. In JSON its fields stand at the top.
    #[serde(flatten)]
    pub facts: Facts,
    /// What is wrong with it, short of failure.
    pub warnings: Vec<Warning>,
    /// The helpers that ran.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub helpers: Vec<Helper>,
    /// What the worker used, and the layers that confined it.
    #[serde(skip)]
    pub usage: Usage,
}

/// The result of [`Glovebox::convert`](crate::Glovebox::convert) or
/// [`sanitize`](crate::Glovebox::sanitize). As JSON it describes the files without their content.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Converted {
    /// At least one file, in order of variant and then of page.
    pub outputs: Vec<Output>,
    /// What the input is.
    pub facts: Facts,
    /// What was wrong with it, short of failure.
    pub warnings: Vec<Warning>,
    /// What the input had and a PDF made from it lacks, each kind once.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub removed: Vec<Removed>,
    /// Present if they were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub placeholders: Option<Placeholders>,
    /// The helpers that ran.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub helpers: Vec<Helper>,
    /// What the workers used, and the layers that confined them.
    #[serde(skip)]
    pub usage: Usage,
}

impl Converted {
    /// The first file, which is the only one unless there are variants or several pages.
    ///
    /// # Panics
    /// If the caller has emptied [`outputs`](Self::outputs).
    pub fn output(&self) -> &Output {
        &self.outputs[0]
    }

    /// The first file of the variant called `name`.
    pub fn variant(&self, name: &str) -> Option<&Output> {
        self.outputs.iter().find(|output| output.variant.as_deref() == Some(name))
    }

    /// A name for one of the outputs that no other has: `STEM[-VARIANT][-PAGE].EXTENSION`.
    pub fn file_name(&self, output: &Output, stem: &str) -> String {
        format!("{stem}{}.{}", self.suffix(output), output.format.extension())
    }

    /// The page is there if pages were named and the output is a picture. It is as wide as the
    /// document's last, so that names sort in page order.
    pub(crate) fn suffix(&self, output: &Output) -> String {
        let digits = self.facts.pages.max(self.facts.frames).to_string().len();
        let page = output.is_numbered.then(|| format!("{:0digits$}", output.page));
        crate::naming::suffix(output.variant.as_deref(), page.as_deref())
    }
}

/// One finished file. A large one is kept in an unlinked temporary file, not in memory.
#[derive(Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Output {
    /// The name of its variant, if the job has variants.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
    /// The page or frame of the input that it starts with, counted from 1.
    pub page: u32,
    /// Its format.
    pub format: Format,
    /// Of its first picture, in pixels.
    pub width: u32,
    /// Of its first picture, in pixels.
    pub height: u32,
    /// How many frames or pages went into it. A GIF holds equal frames in a row as one.
    pub frames: u32,
    /// Its length.
    pub bytes: u64,
    #[serde(skip)]
    is_numbered: bool,
    #[serde(skip)]
    content: Spooled,
}

impl Output {
    /// The files that lie end to end in `spool`.
    pub(crate) fn split(
        mut spool: Spooled,
        files: &[ExpectedFile],
        variant: Option<&String>,
        numbers_pages: bool,
    ) -> Vec<Self> {
        let output = |&ExpectedFile { first, frames, bytes }: &ExpectedFile| Self {
            variant: variant.cloned(),
            page: first.page,
            format: first.format,
            width: first.width,
            height: first.height,
            frames,
            bytes,
            is_numbered: files.len() > 1 || numbers_pages && !first.format.writing().pages,
            content: spool.split_off_start(bytes),
        };
        files.iter().map(output).collect()
    }

    /// The file's bytes, where they are stored.
    pub fn content(&self) -> &Spooled {
        &self.content
    }

    /// Reads the file from its start.
    pub fn reader(&self) -> impl Read + Send + use<> {
        self.content.reader()
    }

    /// The whole file.
    pub fn to_vec(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.content.size() as usize);
        self.write_to(&mut bytes).map(|()| bytes)
    }

    /// Writes the whole file to `writer`.
    pub fn write_to(&self, writer: impl Write) -> Result<()> {
        self.copy(writer).map_err(|why| Error::io("write the output", why))
    }

    pub(crate) fn copy(&self, mut writer: impl Write) -> io::Result<()> {
        match self.content.in_memory() {
            Some(bytes) => writer.write_all(bytes)?,
            None => drop(io::copy(&mut BufReader::with_capacity(STEP, self.reader()), &mut writer)?),
        }
        writer.flush()
    }

    /// Writes the file beside `path` and renames it into place, as [`save_all`](crate::save_all) does.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        crate::save_all([(self, path)])
    }
}

impl std::fmt::Debug for Output {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { variant, page, format, width, height, frames, bytes, .. } = self;
        write!(f, "Output({variant:?}, page {page}, {format} {width}x{height}, {frames} frames, {bytes} bytes)")
    }
}
