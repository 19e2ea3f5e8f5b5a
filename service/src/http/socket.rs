//! The two kinds of socket that the service speaks on.

use std::io::{self, IoSlice};
use std::net::IpAddr;
use std::task::{Context, Poll};

use tokio::io::{AsyncWriteExt, ReadBuf};
use tokio::net::{TcpListener, TcpStream, UnixListener, UnixStream};

/// Where the service takes its connections.
#[derive(Debug)]
pub enum Listener {
    /// A port.
    Tcp(TcpListener),
    /// A socket in the file system, whose folder decides who may connect.
    Unix(UnixListener),
}

impl From<TcpListener> for Listener {
    fn from(listener: TcpListener) -> Self {
        Self::Tcp(listener)
    }
}

impl From<UnixListener> for Listener {
    fn from(listener: UnixListener) -> Self {
        Self::Unix(listener)
    }
}

impl Listener {
    /// The next connection and, over TCP, where it comes from.
    pub(super) async fn accept(&self) -> io::Result<(Stream, Option<IpAddr>)> {
        match self {
            Self::Tcp(listener) => {
                let (stream, address) = listener.accept().await?;
                stream.set_nodelay(true).ok();
                Ok((Stream::Tcp(stream), Some(address.ip())))
            }
            Self::Unix(listener) => Ok((Stream::Unix(listener.accept().await?.0), None)),
        }
    }
}

/// A connection. Its methods are those that both of tokio's streams have, though in no common trait.
pub(super) enum Stream {
    Tcp(TcpStream),
    Unix(UnixStream),
}

macro_rules! either {
    ($self:ident.$($call:tt)*) => {
        match $self {
            Stream::Tcp(stream) => stream.$($call)*,
            Stream::Unix(stream) => stream.$($call)*,
        }
    };
}

impl Stream {
    /// Waits for bytes, or for the end.
    pub async fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            either!(self.readable().await)?;
            match either!(self.try_read(buffer)) {
                Err(why) if why.kind() == io::ErrorKind::WouldBlock => {}
                result => return result,
            }
        }
    }

    pub fn poll_read(&self, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        while either!(self.poll_read_ready(cx))?.is_ready() {
            match either!(self.try_read_buf(buffer)) {
                Err(why) if why.kind() == io::ErrorKind::WouldBlock => {}
                result => return Poll::Ready(result.map(drop)),
            }
        }
        Poll::Pending
    }

    pub fn poll_write(&self, cx: &mut Context<'_>, data: &[IoSlice<'_>]) -> Poll<io::Result<usize>> {
        while either!(self.poll_write_ready(cx))?.is_ready() {
            match either!(self.try_write_vectored(data)) {
                Err(why) if why.kind() == io::ErrorKind::WouldBlock => {}
                written => return Poll::Ready(written),
            }
        }
        Poll::Pending
    }

    pub async fn shutdown(&mut self) -> io::Result<()> {
        either!(self.shutdown().await)
    }
}
