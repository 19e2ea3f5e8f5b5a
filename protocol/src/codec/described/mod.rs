//! The self-describing encoding: a value is a row of [`Token`]s, each in bincode.
//!
//! CBOR and MessagePack would not do: they turn `Some(None)` and `Some(())` into `None`, and take up
//! to twice the room for a `Vec<u8>`.
//!
//! The shapes are JSON's, which is what serde's `untagged` and `flatten` expect. A struct is a map. A
//! variant is its name, or a map from its name to its content. A lone `()` is no bytes at all.

mod read;
mod write;

use serde::de::value::Error as Fault;
use serde::{Deserialize, Serialize};

pub(super) use self::{read::decode, write::encode};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Token<'a> {
    /// First, so that its tag is [`BYTE_TAG`].
    Byte(u8),
    Unsigned(u128),
    Signed(i128),
    F32(f32),
    F64(f64),
    Bool(bool),
    Text(&'a str),
    Bytes(&'a [u8]),
    Unit,
    None,
    /// A value follows.
    Some,
    /// Values follow, up to `End`.
    List,
    /// Short for a `List` of nothing but `Byte`s, with its `End`.
    ByteList(&'a [u8]),
    /// Keys and values follow in turn, up to `End`.
    Map,
    End,
}

const BYTE_TAG: u8 = 0;
