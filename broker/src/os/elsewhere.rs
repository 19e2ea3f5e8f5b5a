//! On systems other than Linux with glibc the broker compiles, and refuses to start.

use std::{fs::File, io, time::Duration};

use glovebox_protocol::Error;

pub fn check() -> Result<(), Error> {
    Err(crate::sandbox_error("glovebox's sandbox needs Linux with glibc; run it in a container or a virtual machine"))
}

fn unsupported<T>() -> io::Result<T> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn read_at(_: &File, _: &mut [u8], _: u64) -> io::Result<usize> {
    unsupported()
}

pub fn signal_name(_: i32) -> &'static str {
    "a signal"
}

pub struct Socket;

impl Socket {
    pub fn stream_pair() -> io::Result<(Self, Self)> {
        unsupported()
    }

    pub fn packet_pair() -> io::Result<(Self, Self)> {
        unsupported()
    }

    pub fn receive(&self, _: &mut [u8], _: &dyn Fn() -> Duration) -> io::Result<usize> {
        unsupported()
    }

    pub fn has_bytes(&self, _: &dyn Fn() -> Duration) -> io::Result<bool> {
        unsupported()
    }

    pub fn send(&self, _: [&[u8]; 2], _: &dyn Fn() -> Duration) -> io::Result<()> {
        unsupported()
    }

    pub fn send_sockets(&self, _: &[u8], _: Vec<Self>) -> io::Result<()> {
        unsupported()
    }

    pub fn shut_down(&self) {}
}

pub struct Process {
    pub control: Socket,
}

impl Process {
    pub fn spawn(_: &File, _: &str) -> io::Result<Self> {
        unsupported()
    }

    pub fn id(&self) -> u32 {
        0
    }

    pub fn kill(self) {}

    pub fn wake(&self) {}
}
