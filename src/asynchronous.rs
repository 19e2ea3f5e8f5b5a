//! The async API: the blocking one on tokio's blocking pool, cancelled when its future is dropped.

use tokio::io::{AsyncRead, AsyncReadExt};

use crate::upload::{STEP, check_length, store, unreadable};
use crate::{
    Answer, Cancel, Converted, Error, ErrorKind, Glovebox, Inspected, JobBuilder, Operation, Options, Result, Text,
    Upload,
};

/// With the `tokio` feature. Dropping one of these futures kills its workers, or takes the job out
/// of the queue.
impl Glovebox {
    /// As [`convert`](Self::convert).
    ///
    /// ```
    /// # use glovebox::{Format, Glovebox, Options};
    /// # glovebox::worker_program!();
    /// # fn main() -> glovebox::Result<()> { tokio::runtime::Builder::new_current_thread().build()?.block_on(async {
    /// # let (glovebox, stream) = (Glovebox::new()?, &include_bytes!("../tests/fixtures/library/photo.jpg")[..]);
    /// let upload = glovebox.spool_async(stream).await?;
    /// let thumb = glovebox.convert_async(upload, &Options::new(Format::Webp).inside(64, 64)).await?;
    /// assert_eq!(thumb.output().height, 48);
    /// # Ok(()) }) }
    /// ```
    pub async fn convert_async(&self, upload: impl Into<Upload>, options: &Options) -> Result<Converted> {
        self.in_thread(upload.into(), options, |job, upload, options| job.convert(upload, options)).await
    }

    /// As [`inspect`](Self::inspect).
    pub async fn inspect_async(&self, upload: impl Into<Upload>, options: &Options) -> Result<Inspected> {
        self.in_thread(upload.into(), options, |job, upload, options| job.inspect(upload, options)).await
    }

    /// As [`text`](Self::text).
    pub async fn text_async(&self, upload: impl Into<Upload>, options: &Options) -> Result<Text> {
        self.in_thread(upload.into(), options, |job, upload, options| job.text(upload, options)).await
    }

    /// As [`sanitize`](Self::sanitize).
    pub async fn sanitize_async(&self, upload: impl Into<Upload>, options: &Options) -> Result<Converted> {
        self.in_thread(upload.into(), options, |job, upload, options| job.sanitize(upload, options)).await
    }

    /// As [`run`](Self::run).
    pub async fn run_async(
        &self,
        operation: Operation,
        upload: impl Into<Upload>,
        options: &Options,
    ) -> Result<Answer> {
        self.in_thread(upload.into(), options, move |job, upload, options| job.run(operation, upload, options)).await
    }

    /// As [`spool`](Self::spool). No thread and no worker waits for a slow stream.
    pub async fn spool_async(&self, reader: impl AsyncRead) -> Result<Upload> {
        let max_input = self.limits().max_input;
        let mut reader = std::pin::pin!(reader.take(max_input.saturating_add(1)));
        let mut spool = self.new_spool();
        let mut bytes = Vec::with_capacity(STEP);
        let mut length = 0;
        while reader.read_buf(&mut bytes).await.map_err(unreadable)? > 0 {
            length += bytes.len() as u64;
            check_length(length, max_input)?;
            if spool.has_memory_for(bytes.len() as u64) {
                store(&mut spool, &bytes)?;
            } else {
                (spool, bytes) = blocking(move || store(&mut spool, &bytes).map(|()| (spool, bytes))).await?;
            }
            bytes.clear();
        }
        Ok(spool.finish().into())
    }

    async fn in_thread<T: Send + 'static>(
        &self,
        upload: Upload,
        options: &Options,
        call: impl FnOnce(JobBuilder, Upload, &Options) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let glovebox = self.clone();
        let options = options.clone();
        let cancel = Cancel::default();
        until_dropped(cancel.clone(), move || call(glovebox.job().cancel(&cancel), upload, &options)).await
    }
}

/// Does a job on the blocking pool, in the caller's span. Dropping the future cancels `cancel`.
pub(crate) async fn until_dropped<T: Send + 'static>(
    cancel: Cancel,
    job: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let _guard = CancelOnDrop(cancel);
    let subscriber = tracing::dispatcher::get_default(tracing::Dispatch::clone);
    let caller = tracing::Span::current();
    blocking(move || tracing::dispatcher::with_default(&subscriber, || caller.in_scope(job))).await
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|failure| match failure.try_into_panic() {
        Ok(panic) => std::panic::resume_unwind(panic),
        Err(_) => Err(Error::new(ErrorKind::Cancelled, "the runtime is shutting down")),
    })
}

struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
