//! The handle that a program keeps, and how it is set up.

use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use glovebox_media::{DECODE, ENCODE};

use crate::fonts::Fonts;
use crate::helpers::Helpers;
use crate::sandbox::Broker;
use crate::spool::Spool;
use crate::watermarks::{self, Watermarks};
use crate::{
    Answer, Config, Converted, Format, Helper, Inspected, JobBuilder, Layers, Limits, Load, Operation, Options,
    Presets, Result, Text, Upload,
};

/// Converts untrusted files in the sandbox. Make one and share it: clones use the same workers.
///
/// A call blocks until its job has ended. Calls beyond the configured concurrency wait in a
/// bounded queue, and those beyond that fail with `busy`.
#[derive(Clone)]
pub struct Glovebox {
    pub(crate) broker: Broker,
    pub(crate) shared: Arc<Shared>,
}

pub(crate) struct Shared {
    pub limits: Limits,
    pub fonts: Fonts,
    pub helpers: Helpers,
    pub presets: Presets,
    pub watermarks: Watermarks,
    started: AtomicBool,
}

/// Sets up a [`Glovebox`].
///
/// ```
/// use glovebox::{Config, Format, Glovebox, Limits};
/// # glovebox::worker_program!();
/// # fn main() -> glovebox::Result<()> {
///
/// let avatars = Glovebox::builder()
///     .config(Config::default().concurrency(4))
///     .limits(Limits::default().accept([Format::Jpeg, Format::Png]).max_input(10 << 20))
///     .build()?;
/// # Ok(()) }
/// ```
#[derive(Default)]
#[must_use]
pub struct Builder {
    config: Config,
    limits: Limits,
    font_folders: Option<Vec<PathBuf>>,
    spool_budget: Option<u64>,
    helpers: Vec<Helper>,
    waiting_helpers: Option<usize>,
    presets: Presets,
    watermarks: Vec<(String, Upload)>,
    lazy: bool,
}

impl Builder {
    /// The worker program, the pool and the required layers. Its budget gives way to the limits.
    pub fn config(self, config: Config) -> Self {
        Self { config, ..self }
    }

    /// The most that any job may use.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// The folders whose fonts decoders may read, in place of the system's. Each must exist.
    pub fn font_folders(self, folders: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { font_folders: Some(folders.into_iter().map(Into::into).collect()), ..self }
    }

    /// The most bytes of spooled uploads and of outputs that may be held at once, in memory or on disk.
    /// Past it, jobs fail with `busy` until some are dropped. By default there is no cap.
    pub fn spool_budget(self, bytes: u64) -> Self {
        Self { spool_budget: Some(bytes), ..self }
    }

    /// Turns on these helpers, which must be installed. Their box is wider than a worker's, so by default none is on.
    pub fn helpers(self, helpers: impl IntoIterator<Item = Helper>) -> Self {
        Self { helpers: helpers.into_iter().collect(), ..self }
    }

    /// How many LibreOffices wait ready for a file, if that helper is on. Each spares a job a second, and holds
    /// about 200 MB. By default one does, unless the builder is [`lazy`](Self::lazy).
    pub fn waiting_helpers(self, count: usize) -> Self {
        Self { waiting_helpers: Some(count), ..self }
    }

    /// The sets of options that [`Options::preset`] can name.
    pub fn presets(self, presets: Presets) -> Self {
        Self { presets, ..self }
    }

    /// Adds a picture that [`Options::watermark`] can name, in any format that needs no helper. It is decoded by
    /// the worker that decodes the upload, so it must be your own file, and no secret from those who upload.
    pub fn watermark(mut self, name: &str, file: impl Into<Upload>) -> Self {
        self.watermarks.push((name.to_owned(), file.into()));
        self
    }

    /// Whether to start nothing until a job needs it, which suits a program that runs one job. A
    /// broken sandbox then shows in that job's error.
    pub fn lazy(self, lazy: bool) -> Self {
        Self { lazy, ..self }
    }

    /// Starts the fork servers. Fails with `sandbox` if the worker program is missing or of another
    /// build, or if this host lacks a required layer or a helper that is on. Fails with `usage` if a
    /// watermark cannot be decoded.
    pub fn build(self) -> Result<Glovebox> {
        let config = self.config.budget(self.limits.budget());
        let broker = Broker::with_spool_budget(config, self.spool_budget.unwrap_or(u64::MAX))?;
        let fonts = Fonts::new(self.font_folders)?;
        let helpers = Helpers::new(self.helpers, self.waiting_helpers.unwrap_or((!self.lazy).into()));
        let mut watermarks = Watermarks::default();
        self.watermarks.into_iter().try_for_each(|(name, file)| watermarks.add(name, file, broker.new_spool()))?;
        let shared = Shared {
            limits: self.limits,
            fonts,
            helpers,
            presets: self.presets,
            watermarks,
            started: AtomicBool::new(false),
        };
        let glovebox = Glovebox { broker, shared: Arc::new(shared) };
        if !self.lazy {
            glovebox.start()?;
            glovebox.shared.helpers.prepare(&glovebox.broker)?;
            glovebox.try_watermarks()?;
        }
        Ok(glovebox)
    }
}

impl Glovebox {
    /// A converter with the default settings. See [`Builder::build`] for how this can fail.
    pub fn new() -> Result<Self> {
        Self::builder().build()
    }

    /// The way to other settings.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// Converts an image, pages of a document or a frame of a video, to one output or to several variants.
    ///
    /// ```
    /// # use glovebox::{Format, Glovebox, Options};
    /// # glovebox::worker_program!();
    /// # fn main() -> glovebox::Result<()> {
    /// # let (glovebox, upload) = (Glovebox::new()?, include_bytes!("../tests/fixtures/library/photo.jpg"));
    /// let options = Options::new(Format::Webp)
    ///     .variant("small", Options::default().cover(32, 32))
    ///     .variant("large", Options::new(Format::Jpeg).inside(160, 160))
    ///     .placeholders(true);
    /// let converted = glovebox.convert(upload, &options)?;
    ///
    /// let sizes: Vec<_> = converted.outputs.iter().map(|file| (file.width, file.height)).collect();
    /// assert_eq!(sizes, [(32, 32), (160, 120)]);
    /// assert!(converted.placeholders.is_some_and(|found| found.dominant.starts_with('#')));
    /// # Ok(()) }
    /// ```
    pub fn convert(&self, upload: impl Into<Upload>, options: &Options) -> Result<Converted> {
        self.job().convert(upload, options)
    }

    /// Reads a file's headers. Of the options, only the password and the limits count.
    ///
    /// ```
    /// # use glovebox::{ErrorKind, Format, Glovebox, Options};
    /// # glovebox::worker_program!();
    /// # fn main() -> glovebox::Result<()> {
    /// # let (glovebox, upload) = (Glovebox::new()?, include_bytes!("../tests/fixtures/library/photo.jpg"));
    /// let facts = glovebox.inspect(upload, &Options::default())?.facts;
    /// assert_eq!((facts.format, facts.width, facts.height), (Format::Jpeg, 320, 240));
    ///
    /// let error = glovebox.inspect(b"#!/bin/sh", &Options::default()).unwrap_err();
    /// assert_eq!((error.kind(), error.http_status()), (ErrorKind::Unsupported, 415));
    /// # Ok(()) }
    /// ```
    pub fn inspect(&self, upload: impl Into<Upload>, options: &Options) -> Result<Inspected> {
        self.job().inspect(upload, options)
    }

    /// Reads the words of a document: of all pages, unless the options name some. A picture takes `ocr`.
    ///
    /// ```
    /// # use glovebox::{Glovebox, Options};
    /// # glovebox::worker_program!();
    /// # fn main() -> glovebox::Result<()> {
    /// # let (glovebox, upload) = (Glovebox::new()?, include_bytes!("../tests/fixtures/library/report.pdf"));
    /// let text = glovebox.text(upload, &Options::default().pages("2"))?;
    /// assert_eq!(text.plain()?, "Page 2\n");
    /// # Ok(()) }
    /// ```
    pub fn text(&self, upload: impl Into<Upload>, options: &Options) -> Result<Text> {
        self.job().text(upload, options)
    }

    /// Rebuilds a document as a PDF of pixels, with an invisible layer of its words. Of the
    /// options, `pages`, `dpi`, `quality`, `no-text`, the password and the limits count.
    ///
    /// ```
    /// # use glovebox::{Glovebox, Options};
    /// # glovebox::worker_program!();
    /// # fn main() -> glovebox::Result<()> {
    /// # let (glovebox, upload) = (Glovebox::new()?, include_bytes!("../tests/fixtures/library/report.pdf"));
    /// let safe = glovebox.sanitize(upload, &Options::default())?;
    /// assert_eq!(safe.output().frames, 3);
    /// assert!(safe.output().to_vec()?.starts_with(b"%PDF-"));
    /// # Ok(()) }
    /// ```
    pub fn sanitize(&self, upload: impl Into<Upload>, options: &Options) -> Result<Converted> {
        self.job().sanitize(upload, options)
    }

    /// Runs an operation that is chosen at run time.
    pub fn run(&self, operation: Operation, upload: impl Into<Upload>, options: &Options) -> Result<Answer> {
        self.job().run(operation, upload, options)
    }

    /// A job that can be watched or cancelled.
    pub fn job(&self) -> JobBuilder<'_> {
        JobBuilder::new(self)
    }

    /// A clone whose jobs count as those of the client called `name`: a user, a token or an address.
    /// Clients take turns, so that one with many jobs does not keep the others waiting.
    #[must_use]
    pub fn for_client(&self, name: &str) -> Self {
        Self { broker: self.broker.for_client(name), shared: self.shared.clone() }
    }

    /// Its broker, for tasks of your own. They share the converter's queue, concurrency, memory budget and spool
    /// budget, and have its limits unless they set a budget.
    pub fn broker(&self) -> &Broker {
        &self.broker
    }

    /// Reads a stream to its end, within the input limit, into memory or an unlinked file.
    pub fn spool(&self, reader: impl Read) -> Result<Upload> {
        crate::upload::read_to_end(reader, self.new_spool(), self.limits().max_input).map(Upload::from)
    }

    /// An empty spool, for bytes of the caller's own that are to count towards the spool budget.
    pub fn new_spool(&self) -> Spool {
        self.broker.new_spool()
    }

    /// The bytes that all spools hold now.
    pub fn spooled_bytes(&self) -> u64 {
        self.broker.ledger.held()
    }

    /// The most that they may hold.
    pub fn spool_budget(&self) -> u64 {
        self.broker.ledger.budget
    }

    /// The operator's limits.
    pub fn limits(&self) -> &Limits {
        &self.shared.limits
    }

    /// The operator's presets.
    pub fn presets(&self) -> &Presets {
        &self.shared.presets
    }

    /// The name and the file of each of the operator's watermarks.
    pub fn watermarks(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.shared.watermarks.0.iter().map(|(name, bytes)| (name.as_str(), &**bytes))
    }

    /// Has a worker decode each watermark, so that a bad one shows at the start and not in a client's job.
    fn try_watermarks(&self) -> Result<()> {
        for (name, _) in self.watermarks() {
            let (file, small) = (self.shared.watermarks.find(name)?, Options::new(Format::Png).inside(16, 16));
            let tried = self.job().within(&Limits::default()).convert(file, &small);
            tried.map_err(|why| watermarks::unusable(name, &why))?;
        }
        Ok(())
    }

    /// How many jobs run and wait now.
    pub fn load(&self) -> Load {
        self.broker.load()
    }

    /// The layers that confine a worker here. Fails if no worker can be had.
    pub fn layers(&self) -> Result<Layers> {
        Ok(self.broker.prepare(&[DECODE, ENCODE])?.layers)
    }

    /// Starts both fork servers side by side, which is quicker than each on its first use.
    pub(crate) fn start(&self) -> Result<()> {
        if !self.shared.started.load(Relaxed) {
            self.broker.prepare(&[DECODE, ENCODE])?;
            self.shared.started.store(true, Relaxed);
        }
        Ok(())
    }
}

impl std::fmt::Debug for Glovebox {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Glovebox").field("limits", self.limits()).finish_non_exhaustive()
    }
}
