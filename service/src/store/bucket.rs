//! A store in S3, or in a server that speaks its protocol.

use std::fmt::Display;
use std::io;
use std::sync::Arc;

use async_trait::async_trait;
use futures_util::TryStreamExt;
use glovebox::{Error, Spooled};
use object_store::buffered::BufWriter;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpRequest, HttpResponse, HttpService, ReqwestConnector,
};
use object_store::prefix::PrefixStore;
use object_store::{Attribute, Attributes, ClientOptions, ObjectMeta, ObjectStore, ObjectStoreExt};
use tokio::io::{AsyncRead, AsyncWriteExt};
use tokio_util::io::StreamReader;

use super::{Entry, FetchError, Key, Object, aws, copy};
use crate::terms::usage;

const PERMISSIONS: &str = "glovebox needs s3:ListBucket on the bucket, and s3:GetObject, s3:PutObject and s3:AbortMultipartUpload on its keys";

pub(super) struct Bucket(Arc<dyn ObjectStore>);

impl Bucket {
    pub fn open(name: &str, prefix: &str) -> Result<Self, Error> {
        let prefix = Key::parse(prefix).map_err(|why| usage(format_args!("--store: {why}")))?;
        let builder = aws::client_builder()?.with_bucket_name(name).with_http_connector(AsciiHeadersConnector);
        let client = builder.build().map_err(|why| usage(format_args!("--store: {why}")))?;
        Ok(Self(Arc::new(PrefixStore::new(client, prefix))))
    }

    /// An object's size and content.
    pub async fn read(&self, key: &Key) -> Result<(u64, impl AsyncRead), FetchError> {
        match self.0.get(key).await {
            Ok(object) => Ok((object.meta.size, StreamReader::new(object.into_stream().map_err(io::Error::other)))),
            Err(cause) if is_absent(&cause) => Err(FetchError::no_such_key(key)),
            Err(cause) => Err(FetchError::Other(read_error(key, &cause))),
        }
    }

    pub async fn put(&self, key: &Key, output: &Spooled, media_type: &'static str) -> Result<(), Error> {
        let attributes = Attributes::from_iter([(Attribute::ContentType, media_type)]);
        let mut writer = BufWriter::new(Arc::clone(&self.0), key.clone()).with_attributes(attributes);
        let written = match copy(output, &mut writer).await {
            Ok(()) => writer.shutdown().await,
            Err(cause) => {
                // The first error is the one to report. At worst an unfinished upload stays behind.
                let _ = writer.abort().await;
                Err(cause)
            }
        };
        written.map_err(|cause| request_error(format_args!("write {key}"), &cause))
    }

    pub async fn list(&self, prefix: &Key) -> Result<Vec<Entry>, Error> {
        let entries = self.0.list(Some(prefix)).map_ok(entry).try_collect().await;
        entries.map_err(|cause| request_error(format_args!("list {prefix}/"), &cause))
    }

    pub async fn look_up(&self, key: &Key) -> Result<Option<Entry>, Error> {
        match self.0.head(key).await {
            Ok(object) => Ok(Some(entry(object))),
            Err(cause) if is_absent(&cause) => Ok(None),
            Err(cause) => Err(read_error(key, &cause)),
        }
    }
}

fn entry(object: ObjectMeta) -> Entry {
    let ObjectMeta { location, size, e_tag, last_modified, .. } = object;
    let revision = e_tag.unwrap_or_else(|| format!("{size} {}", last_modified.timestamp()));
    Entry { name: location.into(), object: Ok(Object { size, revision }) }
}

/// A missing bucket is a 404 too, but the operator's fault and not the job's.
fn is_absent(error: &object_store::Error) -> bool {
    matches!(error, object_store::Error::NotFound { source, .. } if !source.to_string().contains("NoSuchBucket"))
}

fn read_error(key: &Key, cause: &object_store::Error) -> Error {
    let error = request_error(format_args!("read {key}"), cause);
    if matches!(cause, object_store::Error::PermissionDenied { .. }) {
        let hint = "the key may also be missing, since without s3:ListBucket S3 answers 403 for a missing key";
        return Error::new(error.kind(), format_args!("{error}; {hint}"));
    }
    error
}

fn request_error(action: impl Display, cause: &(dyn std::error::Error + 'static)) -> Error {
    let mut message = cause.to_string();
    // A refused connection or certificate is named only by the root cause.
    let mut root = cause;
    while let Some(source) = root.source() {
        root = source;
    }
    let root = root.to_string();
    if !message.contains(&root) {
        message = format!("{message}: {root}");
    }
    // The errors of a listing and of a write keep the status only in their text.
    if message.contains("403 Forbidden") {
        message = format!("{message}; {PERMISSIONS}");
    }
    Error::io(action, message)
}

/// Makes [`AsciiHeaders`] clients.
#[derive(Debug)]
struct AsciiHeadersConnector;

impl HttpConnector for AsciiHeadersConnector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let client = ReqwestConnector::default().connect(options)?;
        Ok(HttpClient::new(AsciiHeaders(client)))
    }
}

/// Drops each header of a response that is not ASCII. `object_store` would refuse the whole object
/// for one such as `Content-Disposition: attachment; filename="Präsentation.jpg"`, and we need none of them.
#[derive(Debug)]
struct AsciiHeaders(HttpClient);

#[async_trait]
impl HttpService for AsciiHeaders {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let mut response = self.0.execute(request).await?;
        let received = std::mem::take(response.headers_mut());
        for (name, value) in &received {
            if value.to_str().is_ok() {
                response.headers_mut().append(name, value.clone());
            }
        }
        Ok(response)
    }
}
