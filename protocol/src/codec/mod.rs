//! The one door between values and bytes, and the only module that knows bincode.
//!
//! bincode's own limit bounds neither heap nor depth, and it accepts trailing bytes. Decoding here
//! closes all three gaps, in both of the encodings that a task can have.

mod described;
mod metered;

use std::fmt::Display;

use serde::{Serialize, de::DeserializeOwned};

use crate::{Error, ErrorKind, clip};

/// How a task's request, reply and notes are encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Codec {
    /// With field names and kinds of value, so that any serde type can be read back.
    SelfDescribing,
    /// Smaller and quicker, for plain structs and enums: no `flatten`, `tag`, `untagged`,
    /// `skip_serializing_if` or `serde_json::Value`.
    Bincode,
}

impl Codec {
    /// Encodes a value for the other side.
    pub fn encode<T: Serialize + ?Sized>(self, value: &T) -> Result<Vec<u8>, Error> {
        match self {
            Self::SelfDescribing => described::encode(value),
            Self::Bincode => encode(value),
        }
    }

    /// Decodes exactly `bytes`, which may be hostile, within the meter's bounds.
    pub fn decode<T: DeserializeOwned>(self, bytes: &[u8]) -> Result<T, Error> {
        match self {
            Self::SelfDescribing => exactly(bytes, described::decode(bytes)),
            Self::Bincode => decode(bytes),
        }
    }
}

/// Encodes one of glovebox's own values for the other side.
pub fn encode<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>, Error> {
    bincode::serde::encode_to_vec(value, bincode::config::standard()).map_err(unencodable)
}

/// Encodes a value without allocating, and returns its length if it fits.
pub fn encode_into<T: Serialize>(value: &T, buffer: &mut [u8]) -> Option<usize> {
    bincode::serde::encode_into_slice(value, buffer, bincode::config::standard()).ok()
}

/// Decodes exactly `bytes`, which may be hostile, in bounded time, stack and heap.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    let decoded = bincode::serde::borrow_decode_from_slice(bytes, bincode::config::standard());
    exactly(bytes, decoded).map(|metered::Bounded(value)| value)
}

fn exactly<T>(bytes: &[u8], decoded: Result<(T, usize), impl Display>) -> Result<T, Error> {
    match decoded {
        Ok((value, used)) if used == bytes.len() => Ok(value),
        Ok(_) => Err(Error::broken_protocol("bytes follow a message")),
        // A type's own error can quote the worker's text, at any length.
        Err(why) => Err(Error::broken_protocol(clip(&why.to_string(), 200))),
    }
}

fn unencodable(why: impl Display) -> Error {
    Error::new(ErrorKind::Usage, format_args!("cannot encode a message: {why}"))
}
