//! Finds a date and a copyright in a PNG's text and EXIF chunks, which may also follow its pixels.
//!
//! The `png` crate reaches those only by decoding the picture.

use std::io::{Read, Seek};

use flate2::bufread::ZlibDecoder;
use glovebox_worker::Reader;

use crate::exif::{self, Exif};
use crate::image::metadata::{MAX_BLOCK, iptc, xmp};

/// Far more than files have that can hold a notice. Each may have to be inflated.
const MAX_BLOCKS: usize = 32;

/// What the chunks have said so far.
#[derive(Default)]
pub(super) struct Notes {
    exif: Exif,
    xmp: Option<String>,
    iptc: Option<String>,
    /// Under PNG's own keyword.
    text: Option<String>,
    blocks: usize,
}

/// How far into the file to look.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    Headers,
    WholeFile,
}

impl Notes {
    pub fn read(mut input: Reader, reach: Reach) -> Self {
        let mut notes = Self::default();
        let _ends_anywhere = notes.read_chunks(&mut input, reach);
        notes
    }

    pub fn captured(&self) -> Option<String> {
        self.exif.captured.clone()
    }

    pub fn copyright(self) -> Option<String> {
        self.exif.copyright.or(self.xmp).or(self.iptc).or(self.text)
    }

    fn read_chunks(&mut self, input: &mut Reader, reach: Reach) -> std::io::Result<()> {
        input.seek_relative(8)?;
        while self.blocks < MAX_BLOCKS {
            let mut header = [[0; 4]; 2];
            input.read_exact(header.as_flattened_mut())?;
            let (length, name) = (u32::from_be_bytes(header[0]), &header[1]);
            let mut body = Vec::new();
            match name {
                b"IEND" => break,
                b"IDAT" if reach == Reach::Headers => break,
                b"eXIf" | b"tEXt" | b"zTXt" | b"iTXt" => {
                    input.by_ref().take(MAX_BLOCK.min(length.into())).read_to_end(&mut body)?;
                    self.note(name, &body);
                }
                _ => {}
            }
            // The checksum follows.
            input.seek_relative(i64::from(length) - body.len() as i64 + 4)?;
        }
        Ok(())
    }

    fn note(&mut self, name: &[u8; 4], body: &[u8]) {
        if name == b"eXIf" {
            return self.note_exif(body);
        }
        let Some((keyword, rest)) = split_at_zero(body) else { return };
        let note: fn(&mut Self, &[u8]) = match keyword.to_ascii_lowercase().as_slice() {
            b"copyright" | b"exif:copyright" => |notes, text| keep_first(&mut notes.text, exif::text(text)),
            b"xml:com.adobe.xmp" => |notes, text| keep_first(&mut notes.xmp, xmp::copyright(text)),
            b"raw profile type xmp" => |notes, text| keep_first(&mut notes.xmp, xmp::copyright(&raw_profile(text))),
            b"raw profile type exif" | b"raw profile type app1" => |notes, text| notes.note_exif(&raw_profile(text)),
            b"raw profile type iptc" | b"raw profile type 8bim" => {
                |notes, text| keep_first(&mut notes.iptc, iptc::copyright(&raw_profile(text)))
            }
            _ => return,
        };
        self.blocks += 1;
        note(self, &text(name, rest).unwrap_or_default());
    }

    fn note_exif(&mut self, block: &[u8]) {
        let Exif { captured, copyright, .. } = exif::read(block);
        keep_first(&mut self.exif.captured, captured);
        keep_first(&mut self.exif.copyright, copyright);
    }
}

fn keep_first(kept: &mut Option<String>, found: Option<String>) {
    *kept = kept.take().or(found);
}

/// The text of a chunk, from what follows its keyword.
fn text(name: &[u8; 4], rest: &[u8]) -> Option<Vec<u8>> {
    let (is_deflated, data) = match (name, rest) {
        (b"zTXt", [_method, data @ ..]) => (true, data),
        (b"iTXt", [flag, _method, rest @ ..]) => {
            let (_language, rest) = split_at_zero(rest)?;
            let (_translated_keyword, data) = split_at_zero(rest)?;
            (*flag != 0, data)
        }
        _ => (false, rest),
    };
    if !is_deflated {
        return Some(data.to_vec());
    }
    let mut text = Vec::new();
    ZlibDecoder::new(data).take(MAX_BLOCK).read_to_end(&mut text).ok()?;
    Some(text)
}

fn split_at_zero(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let at = memchr::memchr(0, bytes)?;
    Some((&bytes[..at], &bytes[at + 1..]))
}

/// A block as ImageMagick and ExifTool store it: an empty line, a name, a length, and lines of hex.
fn raw_profile(text: &[u8]) -> Vec<u8> {
    let hex = text.trim_ascii_start().splitn(3, |&byte| byte == b'\n').nth(2).unwrap_or_default();
    let digits: Vec<u8> = hex.iter().filter_map(|&byte| Some(char::from(byte).to_digit(16)? as u8)).collect();
    digits.as_chunks().0.iter().map(|[high, low]| high << 4 | low).collect()
}
