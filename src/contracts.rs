//! The converters' tasks as the host sees them. Their code is in another crate, and often in another program.

use std::ops::Range;

use glovebox_media::{DECODE, DecodeRequest, ENCODE, Encoding, INDEX_FONTS, READ_OCR, Report, Word};

use crate::sandbox::{Codec, Contract};

pub(crate) struct Decode;

impl Contract for Decode {
    type Request = DecodeRequest;
    type Reply = Report;
    const TASK_CODEC: Codec = Codec::Bincode;

    fn task_name() -> &'static str {
        DECODE
    }
}

pub(crate) struct Encode;

impl Contract for Encode {
    type Request = Vec<Vec<Encoding>>;
    type Reply = ();
    const TASK_CODEC: Codec = Codec::Bincode;

    fn task_name() -> &'static str {
        ENCODE
    }
}

pub(crate) struct IndexFonts;

impl Contract for IndexFonts {
    type Request = Range<u32>;
    type Reply = ();
    const TASK_CODEC: Codec = Codec::Bincode;

    fn task_name() -> &'static str {
        INDEX_FONTS
    }
}

pub(crate) struct ReadOcr;

impl Contract for ReadOcr {
    type Request = [f32; 2];
    type Reply = Vec<Word>;
    const TASK_CODEC: Codec = Codec::Bincode;

    fn task_name() -> &'static str {
        READ_OCR
    }
}
