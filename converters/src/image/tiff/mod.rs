//! Reads TIFF and BigTIFF, a strip or a row of tiles at a time. Runs in the decode worker.
//!
//! A row passes through `compression` (bytes), `samples` (numbers) and `photometric` (pixels). The
//! `tiff` crate is not used, as it lacks Group 3 fax, palettes and YCbCr, which scanners write.

mod compression;
mod directory;
mod fax;
mod lzw;
mod page;
mod photometric;
mod samples;
mod ycbcr;

use std::collections::BTreeSet;

use glovebox_common::Context;
use glovebox_common::picture::{Colour, Picture};
use glovebox_media::{Facts, Format, WarningKind};
use glovebox_pipeline::{Decoder, Pipeline};
use glovebox_protocol::Failure;

use self::directory::{Directory, File, Tag};
use super::metadata::{iptc, xmp};
use super::partial;
use crate::exif::{self, Exif};

/// The bits of `NewSubfileType` that mark a thumbnail or a mask.
const NOT_A_PAGE: u32 = 0b101;

struct Tiff {
    cx: Context,
    file: File,
    /// The offset of each page's directory.
    pages: Vec<u64>,
    facts: Facts,
}

pub(crate) fn open(cx: &Context) -> Result<Box<dyn Decoder>, Failure> {
    let (file, first) = File::open(cx.input())?;
    let head = directory(&file, first, 1)?;
    if is_camera_raw(&head) {
        return Err(Failure::unsupported("this is a camera's raw file, which is not read"));
    }
    let pages = find_pages(&file, first, cx);
    let mut facts = facts(&directory(&file, pages[0], 1)?)?;
    facts.pages = pages.len() as u32;
    Ok(Box::new(Tiff { cx: cx.clone(), file, pages, facts }))
}

impl Decoder for Tiff {
    fn facts(&self) -> Facts {
        self.facts.clone()
    }

    fn decode(self: Box<Self>, pages: &[u32], out: &mut Pipeline) -> Result<(), Failure> {
        for &page in pages {
            let directory = match directory(&self.file, self.pages[page as usize - 1], page) {
                Ok(directory) => directory,
                Err(loss) => return partial::end_before(page, &self.cx, out, loss),
            };
            let mut picture = picture(&directory, page)?;
            picture.colour = directory.bytes(Tag::IccProfile).map_or_else(|| unprofiled(&directory), Colour::Icc);
            page::decode(directory, picture, page == pages[0], &self.cx, out)?;
        }
        Ok(())
    }
}

fn directory(file: &File, at: u64, page: u32) -> Result<Directory, Failure> {
    file.directory(at).ok_or_else(|| Failure::corrupt(format_args!("page {page} of the TIFF is missing")))
}

/// Most raw files are TIFFs whose first picture is a small preview, which must not pass for the photo.
fn is_camera_raw(first: &Directory) -> bool {
    first.has(Tag::DngVersion) || (first.has(Tag::SubIfds) && first.number(Tag::NewSubfileType) == Some(1))
}

/// At least one offset. A directory that is lost counts as a last page, which fails if it is asked for.
fn find_pages(file: &File, first: u64, cx: &Context) -> Vec<u64> {
    let (mut pages, mut seen, mut at) = (Vec::new(), BTreeSet::new(), first);
    while at != 0 && seen.insert(at) {
        let Some(directory) = file.directory(at) else {
            cx.warn(WarningKind::Repaired, "the TIFF's list of pages is broken off");
            pages.push(at);
            break;
        };
        if directory.number(Tag::NewSubfileType).unwrap_or(0) & NOT_A_PAGE == 0 {
            pages.push(at);
        }
        at = directory.next;
    }
    if pages.is_empty() { vec![first] } else { pages }
}

fn facts(directory: &Directory) -> Result<Facts, Failure> {
    let picture = picture(directory, 1)?;
    let [width, height] = picture.size.map(|side| side as u32);
    let (width, height) = if picture.orientation >= 5 { (height, width) } else { (width, height) };
    let mut facts = Facts::new(Format::Tiff, width, height);
    facts.alpha = photometric::alpha(directory).is_some();
    facts.dpi = picture.dpi.map(|dpi| dpi as f32);
    facts.copyright = copyright(directory);
    facts.captured = directory.child(Tag::ExifIfd).and_then(|exif| {
        exif::captured(&exif.text(Tag::DateTimeOriginal)?, exif.text(Tag::OffsetTimeOriginal).as_deref())
    });
    Ok(facts)
}

fn copyright(directory: &Directory) -> Option<String> {
    let in_iptc = |tag| iptc::copyright(&directory.bytes(tag)?);
    directory
        .text(Tag::Copyright)
        .or_else(|| xmp::copyright(&directory.bytes(Tag::Xmp)?))
        .or_else(|| in_iptc(Tag::Iptc))
        .or_else(|| in_iptc(Tag::PhotoshopResources))
}

/// What the samples of a page without a profile mean.
fn unprofiled(directory: &Directory) -> Colour {
    let Some(exif) = directory.child(Tag::ExifIfd) else { return Colour::Srgb };
    let index = exif.child(Tag::InteroperabilityIfd).and_then(|child| child.text(Tag::InteroperabilityIndex));
    if exif::is_adobe_rgb(exif.number(Tag::ColorSpace), index.as_deref()) { Colour::ADOBE_RGB } else { Colour::Srgb }
}

/// A page's shape, without its colour profile.
fn picture(directory: &Directory, page: u32) -> Result<Picture, Failure> {
    let (width, height) = page::size(directory)?;
    let mut picture = Picture::new(page, width, height);
    picture.orientation = directory.number(Tag::Orientation).filter(|turn| (1..=8).contains(turn)).unwrap_or(1) as u8;
    let (Some([across]), Some([down])) = (directory.fractions(Tag::XResolution), directory.fractions(Tag::YResolution))
    else {
        return Ok(picture);
    };
    // A fax has about half as many rows as columns to the inch. In other pictures a difference is
    // more often a slip than a fact, and viewers ignore it.
    let mut finest = across;
    if directory.number(Tag::BitsPerSample).unwrap_or(1) == 1 && (0.2..=5.0).contains(&(across / down)) {
        finest = across.max(down);
        picture.size = [picture.size[0] * finest / across, picture.size[1] * finest / down].map(f64::round);
    }
    let exif = Exif { names_a_camera: directory.has(Tag::Make), ..Exif::default() };
    picture.dpi = exif.dpi(exif::per_inch(finest, directory.number(Tag::ResolutionUnit)));
    Ok(picture)
}
