//! Walks a JPEG's segments and keeps what they say about the picture.

use std::io::{self, BufRead};

use glovebox_protocol::Failure;

use crate::exif::{self, Exif};
use crate::image::metadata::{MAX_BLOCK, iptc, xmp};

pub(super) const START_OF_SCAN: u8 = 0xda;
pub(super) const END_OF_IMAGE: u8 = 0xd9;
const XMP: &[u8] = b"http://ns.adobe.com/xap/1.0/\0";
const EXTENDED_XMP: &[u8] = b"http://ns.adobe.com/xmp/extension/\0";
/// Each part of extended XMP begins with a digest, the whole length and its own offset.
const EXTENDED_XMP_HEADER: usize = 40;

/// What comes before the first scan.
#[derive(Default)]
pub(super) struct Headers {
    pub width: u32,
    pub height: u32,
    pub exif: Option<Exif>,
    /// The parts of the ICC profile, each after its number and the count of parts.
    profile_parts: Vec<Vec<u8>>,
    jfif_dpi: Option<f64>,
    xmp: Vec<u8>,
    extended_xmp: Vec<u8>,
    /// Photoshop's image resources, which hold IPTC.
    resources: Vec<u8>,
    /// The marker and body of each segment that bears on the coding, and the first scan's header.
    pub coding: Vec<(u8, Vec<u8>)>,
    pub first_scan: Vec<u8>,
}

impl Headers {
    pub fn read(input: &mut impl BufRead) -> Result<Self, Failure> {
        let (mut headers, mut body) = (Self::default(), Vec::new());
        loop {
            match next_segment(input, &mut body).map_err(|_| Failure::corrupt("the JPEG ends within its headers"))? {
                START_OF_SCAN => return Ok(Self { first_scan: body, ..headers }),
                END_OF_IMAGE => return Err(Failure::corrupt("the JPEG ends before its pixels begin")),
                marker => headers.note(marker, &body),
            }
        }
    }

    fn note(&mut self, marker: u8, body: &[u8]) {
        let number = |high: &u8, low: &u8| u16::from_be_bytes([*high, *low]);
        if matches!(marker, ..0xe0 | 0xee) {
            self.coding.push((marker, body.to_vec()));
        }
        match (marker, body) {
            (0xc4 | 0xc8 | 0xcc, _) => {}
            (0xc0..=0xcf, [_, h1, h0, w1, w0, ..]) => {
                (self.width, self.height) = (number(w1, w0).into(), number(h1, h0).into());
            }
            (0xe0, [b'J', b'F', b'I', b'F', 0, _, _, unit @ (1 | 2), x1, x0, ..]) => {
                self.jfif_dpi = Some(f64::from(number(x1, x0)) * if *unit == 2 { 2.54 } else { 1.0 });
            }
            (0xe1, _) if body.starts_with(b"Exif\0") && self.exif.is_none() => self.exif = Some(exif::read(body)),
            (0xe1, _) if body.starts_with(XMP) => append(&mut self.xmp, body.get(XMP.len()..)),
            (0xe1, _) if body.starts_with(EXTENDED_XMP) => {
                append(&mut self.extended_xmp, body.get(EXTENDED_XMP.len() + EXTENDED_XMP_HEADER..));
            }
            (0xed, _) => append(&mut self.resources, body.strip_prefix(iptc::PHOTOSHOP)),
            (0xe2, _) if self.profile_parts.len() < 255 => {
                self.profile_parts.extend(body.strip_prefix(b"ICC_PROFILE\0").map(<[u8]>::to_vec));
            }
            _ => {}
        }
    }

    pub fn dpi(&self) -> Option<f64> {
        self.exif.clone().unwrap_or_default().dpi(self.jfif_dpi)
    }

    /// The copyright notice that is not in EXIF.
    pub fn other_copyright(&self) -> Option<String> {
        let in_xmp = xmp::copyright(&self.xmp).or_else(|| xmp::copyright(&self.extended_xmp));
        in_xmp.or_else(|| iptc::copyright(&self.resources))
    }

    /// The ICC profile, if there is one. Its parts may come in any order.
    pub fn take_profile(&mut self) -> Option<Vec<u8>> {
        let mut parts = std::mem::take(&mut self.profile_parts);
        parts.sort_by_key(|part| part.first().copied());
        let bodies: Vec<_> = parts.iter().filter_map(|part| part.get(2..)).collect();
        (!bodies.is_empty()).then(|| bodies.concat())
    }
}

/// Adds one segment's part to a block that may span several.
fn append(block: &mut Vec<u8>, part: Option<&[u8]>) {
    if (block.len() as u64) < MAX_BLOCK {
        block.extend_from_slice(part.unwrap_or_default());
    }
}

/// Skips to the next marker that has a body or ends the file, reads the body, and gives the marker.
pub(super) fn next_segment(input: &mut impl BufRead, body: &mut Vec<u8>) -> io::Result<u8> {
    let marker = loop {
        input.skip_until(0xff)?;
        let mut marker = [0xff];
        while marker == [0xff] {
            input.read_exact(&mut marker)?;
        }
        match marker {
            [0x00 | 0x01 | 0xd0..=0xd8] => {}
            [END_OF_IMAGE] => return Ok(END_OF_IMAGE),
            [marker] => break marker,
        }
    };
    let mut len = [0; 2];
    input.read_exact(&mut len)?;
    body.resize(usize::from(u16::from_be_bytes(len)).saturating_sub(2), 0);
    input.read_exact(body)?;
    Ok(marker)
}
