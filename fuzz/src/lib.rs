//! What the fuzz targets share. `scripts/fuzz` builds and runs them.

#[cfg(all(fuzzing, feature = "parsers"))]
pub mod decoder;

use std::collections::BTreeMap;

use glovebox_media::{Choice, Chunk, DecodeRequest, Encoding, Fit, Format, Opening, PageRange, Piece, Report, Target};
use serde::{Deserialize, Serialize};

/// A reply with each shape that serde has, as a user's task might declare.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "only the shapes matter")]
pub enum Shapes {
    Unit,
    Text(String, char),
    List(Vec<Shapes>),
    Map(BTreeMap<i128, Option<Shapes>>),
    Fields { flag: bool, boxed: Box<Shapes>, pair: (u64, [i16; 3]) },
}

/// All that two workers say in one job: each piece and chunk with the length of its data.
pub type Transcript = (Vec<(Piece, u32)>, Report, Vec<(Chunk, u32)>);

/// One of a few jobs, by the bits of `choice`, with small limits.
pub fn job(choice: u8, accept: &[Format]) -> DecodeRequest {
    let bit = |index: u8| choice >> index & 1 == 1;
    let encoding = |format| Encoding { format, ..Encoding::default() };
    let (width, height) = (Some(9), Some(7));
    let thumbnail = Target { width, height, ..Target::default() };
    let cover = Target { width, height, fit: Fit::Cover, rotate: 90, ..Target::default() };
    let outputs = match choice % 4 {
        0 => vec![(Target { animate: true, ..Target::default() }, encoding(Format::Gif))],
        1 => vec![(thumbnail, encoding(Format::Jpeg))],
        2 => vec![(cover, encoding(Format::Pdf)), (Target::default(), encoding(Format::Png))],
        _ => Vec::new(),
    };
    let with_choice = |(target, encoding)| Target { choices: vec![Choice { encoding, weight: 1.0 }], ..target };
    let targets: Vec<_> = outputs.into_iter().map(with_choice).collect();
    DecodeRequest {
        documents: true,
        keep_links: true,
        keep_copyright: true,
        opening: Opening {
            accept: accept.to_vec(),
            password: None,
            allow_partial: false,
            max_pixels: 1 << 18,
            max_frames: 4,
            max_memory: 1 << 30,
        },
        pages: bit(2).then(|| vec![PageRange { first: 1, last: None }]),
        whole_pages: false,
        dpi: Some(24.0),
        words: bit(3),
        ocr: false,
        made_by: None,
        placeholders: bit(4) && !targets.is_empty(),
        targets,
    }
}

/// Asserts that a string from a worker can do nothing in a terminal or a log.
pub fn assert_inert(text: &str) {
    assert!(glovebox::escape(text) == text && text.len() < 1 << 16, "{text:?}");
}
