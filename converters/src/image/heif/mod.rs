//! HEIF (ISO/IEC 23008-12), the container of both AVIF and HEIC. Runs in the decode worker.
//!
//! Opening reads only the boxes that describe the pictures. The format that the operator accepted
//! decides which codec runs, whatever the file goes on to claim.

mod items;
mod layer;
mod overlay;
mod planes;
mod properties;
mod render;
mod track;
mod view;
mod ycbcr;

use glovebox_common::Context;
use glovebox_common::picture::Picture;
use glovebox_media::{Facts, Format, Gamut, Timing, WarningKind};
use glovebox_pipeline::{Decoder, Pipeline};
use glovebox_protocol::Failure;

use self::items::Items;
use self::layer::{Layer, Tiling};
use self::overlay::Overlay;
pub(crate) use self::planes::{Codec, Planes, Shape, Signal};
use self::properties::Properties;
use self::track::Sequence;
use super::partial;
use crate::boxes::{self, Bytes, Kind, damaged};
use crate::exif::Exif;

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

enum Still {
    Coded(Image),
    Overlay(Overlay),
}

impl Still {
    /// Whether some of its coded bytes lie past the end of the file.
    fn is_cut(&self, file_length: u64) -> bool {
        let images: Vec<_> = match self {
            Self::Coded(image) => vec![image],
            Self::Overlay(overlay) => overlay.images().collect(),
        };
        let tiles = images.into_iter().flat_map(|image| image.alpha.iter().chain([&image.colour]));
        tiles.flat_map(|tiling| &tiling.tiles).flat_map(|tile| &tile.extents).any(|extent| extent.end > file_length)
    }
}

struct Heif {
    cx: Context,
    flavour: Flavour,
    first: Still,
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
            (Still::Coded(sequence.image.clone()), Content::Frames(sequence))
        }
        (Some(items), _) => {
            let pages = items.pages();
            (items.still(pages[0])?, Content::Pages(items, pages))
        }
        (None, _) => return Err(damaged("it has no picture")),
    };
    Ok(Box::new(Heif { cx: cx.clone(), flavour, first, content, exif }))
}

impl Decoder for Heif {
    fn facts(&self) -> Facts {
        let (view, alpha) = match &self.first {
            Still::Coded(image) => (image.properties.view(image.colour.size), image.alpha.is_some()),
            Still::Overlay(overlay) => (overlay.properties.view(overlay.size), overlay.has_alpha()),
        };
        // EXIF's orientation only repeats what the container says.
        let exif = Exif { orientation: view.orientation(), ..self.exif.clone() };
        let mut facts = exif.facts(self.flavour.format, view.size[0] as u32, view.size[1] as u32);
        facts.alpha = alpha;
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
        let colour = Layer::new(&self.cx, self.flavour, image.colour.clone(), false)?;
        match image.alpha.clone().map(|tiling| Layer::new(&self.cx, self.flavour, tiling, true)).transpose() {
            Ok(alpha) => Ok((colour, alpha)),
            Err(loss) => partial::accept(&self.cx, loss).map(|()| (colour, None)),
        }
    }

    /// A picture's number and resolution. Its size and colour are known only once it is decoded.
    fn picture(&self, page: u32) -> Picture {
        Picture { dpi: self.exif.dpi(None), ..Picture::new(page, 1, 1) }
    }

    /// A file that has lost part of any picture is damaged whichever is asked for, as in libheif.
    fn decode_pages(&self, items: &Items, ids: &[u32], pages: &[u32], out: &mut Pipeline) -> Result<(), Failure> {
        let length = self.cx.input().len();
        let is_cut = ids.iter().flat_map(|&id| items.still(id)).any(|still| still.is_cut(length));
        let accept_cut = || if is_cut { partial::accept(&self.cx, boxes::cut_short()) } else { Ok(()) };
        let wants_p3 = out.request().targets.iter().any(|target| target.encoding.gamut == Gamut::P3);
        let gamut = if wants_p3 { Gamut::P3 } else { Gamut::Srgb };
        for &page in pages {
            match items.still(ids[page as usize - 1]) {
                Ok(Still::Coded(image)) => match self.layers(&image) {
                    Ok((mut colour, mut alpha)) => {
                        accept_cut()?;
                        render::send(&image, &mut colour, alpha.as_mut(), self.picture(page), out)?;
                    }
                    Err(loss) => return partial::end_before(page, &self.cx, out, loss),
                },
                Ok(Still::Overlay(overlay)) => match overlay.compose(self, gamut) {
                    Ok(canvas) => {
                        accept_cut()?;
                        overlay.send(canvas, gamut, self.picture(page), out)?;
                    }
                    Err(loss) => return partial::end_before(page, &self.cx, out, loss),
                },
                Err(loss) => return partial::end_before(page, &self.cx, out, loss),
            }
        }
        Ok(())
    }

    /// Each frame builds on those before it, so they are decoded whether they are wanted or not.
    fn decode_frames(&self, sequence: &Sequence, pages: &[u32], out: &mut Pipeline) -> Result<(), Failure> {
        let (mut colour, mut alpha) = self.layers(&sequence.image)?;
        for (page, frame) in (1..=pages.last().copied().unwrap_or(0)).zip(&sequence.frames) {
            if page > 1 {
                let outcome = colour.next_frame(frame.colour.clone()).and_then(|()| {
                    alpha.iter_mut().zip(frame.alpha.clone()).try_for_each(|(alpha, data)| alpha.next_frame(data))
                });
                if let Err(loss) = outcome {
                    return partial::end_before(page, &self.cx, out, loss);
                }
            }
            if pages.binary_search(&page).is_ok() {
                let timing = Some(Timing { delay_ms: frame.delay_ms, plays: sequence.plays });
                let picture = Picture { timing: timing.filter(|_| sequence.frames.len() > 1), ..self.picture(page) };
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
        b"iovl" => "an overlay inside another picture",
        _ => &format!("of the kind `{}`", kind.escape_ascii()),
    };
    Failure::unsupported(format_args!("the picture in this {} file is {name}, which is not read there", flavour.format))
}
