//! The client's end of a connection, as a running job sees it.
//!
//! hyper reads from a socket only while its own buffer is empty, so one byte behind a request would
//! keep it from seeing the client leave. A job reads ahead in its place.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll};

use tokio::io::ReadBuf;

use super::socket::Stream;

/// How much of the client's next requests is kept while a job runs.
const MAX_AHEAD: usize = 128 << 10;

pub(super) struct Peer {
    pub stream: Stream,
    address: Option<IpAddr>,
    ahead: Mutex<Ahead>,
}

#[derive(Default)]
struct Ahead {
    bytes: VecDeque<u8>,
    /// Whether there were too many, and some were dropped.
    has_gap: bool,
}

impl Peer {
    pub fn new(stream: Stream, address: Option<IpAddr>) -> Self {
        Self { stream, address, ahead: Mutex::default() }
    }

    /// The address that the client takes turns by. An IPv6 host has a whole /64 to choose from.
    pub fn network(&self) -> IpAddr {
        match self.address.unwrap_or(Ipv4Addr::LOCALHOST.into()).to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        }
    }

    /// Returns once the client has left. Call it only between the end of a request and its response.
    pub async fn left(&self) {
        let mut buffer = vec![0; 4 << 10];
        while let Ok(count @ 1..) = self.stream.read(&mut buffer).await {
            self.keep(&buffer[..count]);
            // A client that never stops sending must not keep the thread.
            tokio::task::yield_now().await;
        }
    }

    fn keep(&self, bytes: &[u8]) {
        let mut ahead = self.ahead();
        ahead.has_gap |= ahead.bytes.len() + bytes.len() > MAX_AHEAD;
        if !ahead.has_gap {
            ahead.bytes.extend(bytes);
        }
    }

    /// Whether the connection must close after this response, since later requests have been lost. A
    /// client that pipelines sends those again.
    pub fn must_close(&self) -> bool {
        self.ahead().has_gap
    }

    /// Reads what came while a job ran, and then what is in the socket.
    pub fn poll_read(&self, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let mut ahead = self.ahead();
        if !ahead.bytes.is_empty() {
            let count = ahead.bytes.read(buffer.initialize_unfilled())?;
            buffer.advance(count);
            return Poll::Ready(Ok(()));
        }
        self.stream.poll_read(cx, buffer)
    }

    fn ahead(&self) -> MutexGuard<'_, Ahead> {
        self.ahead.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
