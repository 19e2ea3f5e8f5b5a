//! HEIF (ISO/IEC 23008-12), the container of both AVIF and HEIC. Runs in the decode worker.
//!
//! Opening reads only the boxes that describe the pictures. The format that the operator accepted
//! decides which codec runs, whatever the file goes on to claim.

mod items;
mod layer;
mod planes;
mod properties;
mod render;
mod track;
mod view;
mod ycbcr;

use glovebox_protocol::Failure;
use glovebox_protocol::media::{Facts, Format, Timing, WarningKind};

use self::items::Items;
use self::layer::{Layer, Tiling};
pub(crate) use self::planes::{Codec, Planes, Shape, Signal};
use self::properties::Properties;
use self::track::Sequence;
use super::boxes::{self, Bytes, Kind, damaged};
use crate::decoder::{Context, Decoder};
use crate::exif::Exif;
use crate::picture::Picture;
use crate::pipeline::Pipeline;

/// What tells AVIF and HEIC apart.
#[derive(Clone, Copy)]
pub(super) struct Flavour {
    pub format: Format,
    /// The kinds of item and of sample that the codec reads.
    pub kinds: &'static [Kind],
    pub codec: fn(&Context) -> Result<Box<dyn Codec>, Failure>,
}

/// One picture, or the first frame of a sequence.
#[derive(Clone)]
struct Image {
    colour: Tiling,
    alpha: Option<Tiling>,
    premultiplied: bool,
    properties: Properties,
}

struct Heif {
    cx: Context,
    flavour: Flavour,
    first: Image,
    content: Content,
    exif: Exif,
}

enum Content {
    /// The ids of the pictures, the primary one first.
    Pages(Items, Vec<u32>),
    Frames(Sequence),
}

pub(super) fn open(cx: &Context, flavour: Flavour) -> Result<Box<dyn Decoder>, Failure> {
    let mut file = cx.input();
    let (mut brand, mut items, mut movie) = (None, None, None);
    for (kind, body) in boxes::top_level(file.clone()) {
        match &kind {
            b"ftyp" if brand.is_none() => brand = Some(Bytes::new(&boxes::read(&mut file, body)?).kind()?),
            b"meta" if items.is_none() => items = Some(Items::read(file.clone(), body, flavour)?),
            b"moov" if movie.is_none() => movie = Some(body),
            _ => {}
        }
    }
    let exif = items.as_ref().map(Items::exif).unwrap_or_default();
    let items = items.filter(Items::has_primary);
    // Only AV1 is decoded beyond a first frame. A phone's motion photo is a still with a video beside it.
    let animates = flavour.format == Format::Avif;
    let prefers_movie = items.is_none() || (animates && matches!(brand.as_ref(), Some(b"avis" | b"msf1")));
    let (first, content) = match (items, movie) {
        (_, Some(movie)) if prefers_movie => {
            let mut sequence = Sequence::read(Bytes::new(&boxes::read(&mut file, movie)?), flavour, file.len())?;
            if !animates && sequence.frames.len() > 1 {
                cx.warn(WarningKind::NotDrawn, "only the first frame of a HEIC sequence is read");
                sequence.frames.truncate(1);
            }
            (sequence.image.clone(), Content::Frames(sequence))
        }
        (Some(items), _) => {
            let pages = items.pages();
            (items.image(pages[0])?, Content::Pages(items, pages))
        }
        (None, _) => return Err(damaged("it has no picture")),
    };
    Ok(Box::new(Heif { cx: cx.clone(), flavour, first, content, exif }))
}

impl Decoder for Heif {
    fn facts(&self) -> Facts {
        let view = self.first.properties.view(self.first.colour.size);
        // EXIF's orientation only repeats what the container says.
        let exif = Exif { orientation: view.orientation(), ..self.exif.clone() };
        let mut facts = exif.facts(self.flavour.format, view.size[0] as u32, view.size[1] as u32);
        facts.alpha = self.first.alpha.is_some();
        match &self.content {
            Content::Pages(_, pages) => facts.pages = pages.len() as u32,
            Content::Frames(sequence) => facts.frames = sequence.frames.len() as u32,
        }
        facts
    }

    fn decode(self: Box<Self>, pages: &[u32], out: &mut Pipeline) -> Result<(), Failure> {
        match &self.content {
            Content::Pages(items, ids) => self.decode_pages(items, ids, pages, out),
            Content::Frames(sequence) => self.decode_frames(sequence, pages, out),
        }
    }
}

impl Heif {
    fn layers(&self, image: &Image) -> Result<(Layer, Option<Layer>), Failure> {
        let layer = |tiling: &Tiling| Layer::new(&self.cx, self.flavour, tiling.clone());
        Ok((layer(&image.colour)?, image.alpha.as_ref().map(layer).transpose()?))
    }

    /// A file that has lost part of any picture is refused before work starts, as libheif refuses it.
    fn decode_pages(&self, items: &Items, ids: &[u32], pages: &[u32], out: &mut Pipeline) -> Result<(), Failure> {
        let length = self.cx.input().len();
        let tilings =
            ids.iter().flat_map(|&id| items.image(id)).flat_map(|image| image.alpha.into_iter().chain([image.colour]));
        if tilings.flat_map(|tiling| tiling.tiles).flat_map(|tile| tile.extents).any(|extent| extent.end > length) {
            return Err(Failure::corrupt("the file is cut short"));
        }
        pages.iter().try_for_each(|&page| {
            let image = items.image(ids[page as usize - 1])?;
            let (mut colour, mut alpha) = self.layers(&image)?;
            render::send(&image, &mut colour, alpha.as_mut(), Picture::new(page, 1, 1), out)
        })
    }

    /// Each frame builds on those before it, so they are decoded whether they are wanted or not.
    fn decode_frames(&self, sequence: &Sequence, pages: &[u32], out: &mut Pipeline) -> Result<(), Failure> {
        let (mut colour, mut alpha) = self.layers(&sequence.image)?;
        for (page, frame) in (1..=pages.last().copied().unwrap_or(0)).zip(&sequence.frames) {
            if page > 1 {
                colour.next_frame(frame.colour.clone())?;
                alpha.iter_mut().zip(frame.alpha.clone()).try_for_each(|(alpha, data)| alpha.next_frame(data))?;
            }
            if pages.binary_search(&page).is_ok() {
                let timing = Some(Timing { delay_ms: frame.delay_ms, plays: sequence.plays });
                let picture =
                    Picture { timing: timing.filter(|_| sequence.frames.len() > 1), ..Picture::new(page, 1, 1) };
                render::send(&sequence.image, &mut colour, alpha.as_mut(), picture, out)?;
            }
        }
        Ok(())
    }
}

/// Why an item or a track of this kind is not read.
fn foreign(kind: Kind, flavour: Flavour) -> Failure {
    let name = match &kind {
        b"av01" => "AV1",
        b"hvc1" | b"hev1" => "HEVC",
        b"avc1" | b"avc3" => "H.264",
        b"vvc1" => "VVC",
        b"jpeg" => "JPEG",
        b"j2k1" => "JPEG 2000",
        b"unci" => "uncompressed",
        b"iovl" => "an overlay",
        _ => &format!("of the kind `{}`", kind.escape_ascii()),
    };
    Failure::unsupported(format_args!("the picture in this {} file is {name}, which is not read there", flavour.format))
}
