//! Accepts connections, caps their number and their time, and lets them finish at a stop.

use std::io::{self, IoSlice};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::Router;
use axum::http::header::CONNECTION;
use axum::http::{HeaderValue, Request};
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::sync::Semaphore;
use tokio::time::{Sleep, sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::Settings;
use super::peer::Peer;
use super::socket::{Listener, Stream};

/// Caps a request's head, and what a connection holds of a body.
const BUFFER: usize = 128 << 10;

/// Time to send the answers of jobs that a stop has cancelled.
const LAST_WORDS: Duration = Duration::from_secs(1);

/// Serves `routes` until `stop` is cancelled, and then until every connection has ended or `give_up` is.
pub(crate) async fn listen(
    listener: Listener,
    routes: Router,
    settings: Settings,
    stop: CancellationToken,
    give_up: CancellationToken,
) {
    let slots = Arc::new(Semaphore::new(settings.max_connections as usize));
    let settings = Arc::new(settings);
    let accept = async || (slots.clone().acquire_owned().await, listener.accept().await);
    while let Some((slot, accepted)) = stop.run_until_cancelled(accept()).await {
        match accepted {
            Ok((stream, address)) => {
                let connection =
                    converse(Peer::new(stream, address), routes.clone(), settings.clone(), stop.child_token());
                tokio::spawn(async move {
                    connection.await;
                    drop(slot);
                });
            }
            Err(why) => {
                // Out of descriptors, most likely; trying again at once would spin.
                tracing::warn!("cannot accept a connection: {why}");
                sleep(Duration::from_millis(100)).await;
            }
        }
    }
    drop(listener);
    let mut all_closed = pin!(slots.acquire_many(settings.max_connections));
    if give_up.run_until_cancelled(all_closed.as_mut()).await.is_none() {
        timeout(LAST_WORDS, all_closed).await.ok();
    }
}

async fn converse(peer: Peer, routes: Router, settings: Arc<Settings>, stop: CancellationToken) {
    let peer = Arc::new(peer);
    let new_request = &AtomicBool::new(false);
    let may_be_sending = Arc::new(AtomicBool::new(false));
    let routes = TowerToHyperService::new(routes);
    let service = service_fn(|mut request: Request<_>| {
        new_request.store(true, Relaxed);
        request.extensions_mut().insert(peer.clone());
        let response = routes.call(request);
        let peer = peer.clone();
        let may_be_sending = may_be_sending.clone();
        async move {
            response.await.map(|mut response| {
                may_be_sending.store(!response.status().is_success() || peer.must_close(), Relaxed);
                if peer.must_close() || response.status() == super::observe::LEFT {
                    response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
                }
                response
            })
        }
    });
    let result = {
        let io = TokioIo::new(Timed { peer: &peer, limit: settings.write_timeout, new_request, clock: None });
        let mut builder = hyper::server::conn::http1::Builder::new();
        builder.timer(TokioTimer::new()).header_read_timeout(settings.header_timeout).max_buf_size(BUFFER);
        let mut connection = pin!(builder.serve_connection(io, service));
        match stop.run_until_cancelled(connection.as_mut()).await {
            Some(result) => result,
            None => {
                connection.as_mut().graceful_shutdown();
                connection.await
            }
        }
    };
    let must_linger = match result {
        Ok(()) => may_be_sending.load(Relaxed),
        Err(why) => why.is_parse(),
    };
    if must_linger && let Some(peer) = Arc::into_inner(peer) {
        timeout(Duration::from_secs(5), linger(peer.stream)).await.ok();
    }
}

/// Closing on a client that is still sending resets the connection, and it would never read why it
/// was refused. So what it sends is discarded for a moment.
async fn linger(mut stream: Stream) {
    stream.shutdown().await.ok();
    let mut discard = vec![0; BUFFER];
    while let Ok(Ok(1..)) = timeout(Duration::from_millis(500), stream.read(&mut discard)).await {
        tokio::task::yield_now().await;
    }
}

/// A stream whose writes fail `limit` after the client first kept a response waiting.
struct Timed<'a> {
    peer: &'a Peer,
    limit: Duration,
    new_request: &'a AtomicBool,
    clock: Option<Pin<Box<Sleep>>>,
}

impl AsyncRead for Timed<'_> {
    fn poll_read(self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        self.peer.poll_read(cx, buffer)
    }
}

impl AsyncWrite for Timed<'_> {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context<'_>, data: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(data)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        data: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        if self.new_request.swap(false, Relaxed) {
            self.clock = None;
        }
        if let written @ Poll::Ready(_) = self.peer.stream.poll_write(cx, data) {
            return written;
        }
        let limit = self.limit;
        ready!(self.clock.get_or_insert_with(|| Box::pin(sleep(limit))).as_mut().poll(cx));
        Poll::Ready(Err(io::ErrorKind::TimedOut.into()))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    /// The socket is shut down or closed as soon as hyper has done with it.
    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
