//! Messages on a stream socket: a length, and then that many bytes of the codec.

use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;

use glovebox_protocol::{codec, frame::MAX_BULK};
use nix::errno::Errno;
use nix::sys::socket::{self, MsgFlags};
use serde::{Serialize, de::DeserializeOwned};

pub fn send(socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let body = codec::encode(message).map_err(io::Error::other)?;
    let frame = [&(body.len() as u32).to_le_bytes()[..], &body].concat();
    let mut rest = frame.as_slice();
    while !rest.is_empty() {
        // A plain write would raise SIGPIPE in the host.
        match socket::send(socket.as_raw_fd(), rest, MsgFlags::MSG_NOSIGNAL) {
            Ok(sent) => rest = rest.get(sent..).unwrap_or_default(),
            Err(Errno::EINTR) => {}
            Err(why) => return Err(why.into()),
        }
    }
    Ok(())
}

pub fn receive<T: DeserializeOwned>(mut socket: &UnixStream) -> io::Result<T> {
    let mut length = [0; 4];
    socket.read_exact(&mut length)?;
    let length = u32::from_le_bytes(length) as usize;
    if length > MAX_BULK {
        return Err(io::Error::other("a message is too long"));
    }
    let mut body = vec![0; length];
    socket.read_exact(&mut body)?;
    codec::decode(&body).map_err(io::Error::other)
}
