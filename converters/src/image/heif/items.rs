//! The `meta` box: which items a file has, where their bytes are and how they make up pictures.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::ops::Range;

use flate2::bufread::{DeflateDecoder, ZlibDecoder};
use glovebox_protocol::Failure;
use glovebox_worker::Reader;

use super::layer::{Tile, Tiling, read_extents};
use super::overlay::Overlay;
use super::properties::Properties;
use super::{Flavour, Image, Still, foreign};
use crate::boxes::{self, Bytes, Kind, damaged};
use crate::exif::{self, Exif};
use crate::image::metadata::{MAX_BLOCK, xmp};

/// Far more than any picture needs, and it ends a cycle.
const MAX_DERIVATIONS: u32 = 8;
const MAX_OVERLAY_INPUTS: usize = 1024;

#[derive(Default)]
struct Item {
    kind: Kind,
    hidden: bool,
    is_xmp: bool,
    is_deflated: bool,
    /// Where its bytes are in the file.
    extents: Vec<Range<u64>>,
    properties: Properties,
    /// The items that it refers to, and how.
    references: Vec<(Kind, u32)>,
    /// The items that are auxiliary to it.
    auxiliaries: Vec<u32>,
}

impl Item {
    fn referred(&self, how: &Kind) -> impl Iterator<Item = u32> {
        self.references.iter().filter(move |(kind, _)| kind == how).map(|&(_, id)| id)
    }
}

pub(super) struct Items {
    file: Reader,
    flavour: Flavour,
    items: BTreeMap<u32, Item>,
    primary: Option<u32>,
    /// Items that are other renditions of a picture, of which a reader is to show one.
    alternatives: BTreeSet<u32>,
}

impl Items {
    pub fn read(mut file: Reader, place: Range<u64>, flavour: Flavour) -> Result<Self, Failure> {
        let bytes = boxes::read(&mut file, place.clone())?;
        let mut meta = Bytes::new(&bytes);
        meta.version()?;
        let inline = meta.find(&[b"idat"]).and_then(|data| bytes.element_offset(data.rest().first()?));
        let inline = inline.map(|offset| place.start + offset as u64);
        let mut items = Self { file, flavour, items: BTreeMap::new(), primary: None, alternatives: BTreeSet::new() };
        for (kind, mut body) in meta.boxes() {
            match &kind {
                b"pitm" => items.primary = Some(body.version().and_then(|(version, _)| body.id(version > 0))?),
                b"iinf" => items.read_kinds(body)?,
                b"iloc" => items.read_locations(body, inline)?,
                b"iref" => items.read_references(body)?,
                b"iprp" => items.read_properties(body)?,
                _ => {}
            }
        }
        for (_, group) in meta.find(&[b"grpl"]).into_iter().flat_map(Bytes::boxes).filter(|(kind, _)| kind == b"altr") {
            let members = group.rest().as_chunks().0.iter().skip(3).map(|&id| u32::from_be_bytes(id));
            let has_primary = members.clone().any(|id| Some(id) == items.primary);
            items.alternatives.extend(members.skip(usize::from(!has_primary)));
        }
        Ok(items)
    }

    fn read_kinds(&mut self, mut body: Bytes) -> Result<(), Failure> {
        body.version().and_then(|(version, _)| body.id(version > 0))?;
        for (_, mut entry) in body.boxes() {
            if let (version @ 2.., flags) = entry.version()? {
                let item = self.items.entry(entry.id(version > 2)?).or_default();
                entry.u16()?;
                (item.kind, item.hidden) = (entry.kind()?, flags & 1 == 1);
                // Its name, its media type and its encoding.
                let mut strings = entry.rest().split(|&byte| byte == 0).skip(1);
                item.is_xmp = &item.kind == b"mime" && strings.next() == Some(b"application/rdf+xml");
                item.is_deflated = matches!(strings.next(), Some(b"deflate" | b"compress_zlib"));
            }
        }
        Ok(())
    }

    /// `inline` is where the data inside the `meta` box begins.
    fn read_locations(&mut self, mut body: Bytes, inline: Option<u64>) -> Result<(), Failure> {
        let (version, widths) = (body.version()?.0, body.u16()?);
        let [offset_width, length_width, base_width, index_width] =
            [12, 8, 4, 0].map(|at| usize::from(widths >> at & 15));
        for _ in 0..body.id(version > 1)? {
            let id = body.id(version > 1)?;
            let method = if version > 0 { body.u16()? & 15 } else { 0 };
            // Bytes in another file, or in another item, are not to be had.
            let origin = match (method, body.u16()?) {
                (0, 0) => Some(0),
                (1, _) => inline,
                _ => None,
            };
            let (base, count) = (body.uint(base_width)?, body.u16()?);
            let mut extents = Vec::new();
            for _ in 0..if offset_width + length_width == 0 { count.min(1) } else { count } {
                body.take(if version > 0 { index_width } else { 0 })?;
                let (offset, length) = (body.uint(offset_width)?, body.uint(length_width)?);
                let start = origin.map(|origin| origin.saturating_add(base).saturating_add(offset));
                extents.extend(
                    start.map(|start| start..if length == 0 { self.file.len() } else { start.saturating_add(length) }),
                );
            }
            self.items.entry(id).or_default().extents = extents;
        }
        Ok(())
    }

    fn read_references(&mut self, mut body: Bytes) -> Result<(), Failure> {
        let wide = body.version()?.0 > 0;
        for (kind, mut entry) in body.boxes() {
            let from = entry.id(wide)?;
            for _ in 0..entry.u16()? {
                let to = entry.id(wide)?;
                self.items.entry(from).or_default().references.push((kind, to));
                if &kind == b"auxl" {
                    self.items.entry(to).or_default().auxiliaries.push(from);
                }
            }
        }
        Ok(())
    }

    fn read_properties(&mut self, body: Bytes) -> Result<(), Failure> {
        let all: Vec<_> = body.find(&[b"ipco"]).into_iter().flat_map(Bytes::boxes).collect();
        for (_, mut map) in body.boxes().filter(|(kind, _)| kind == b"ipma") {
            let (version, flags) = map.version()?;
            let (width, mask) = if flags & 1 == 1 { (2, 0x7fff) } else { (1, 0x7f) };
            for _ in 0..map.u32()? {
                let id = map.id(version > 0)?;
                let numbers = (0..map.u8()?).map(|_| map.uint(width)).collect::<Result<Vec<_>, _>>()?;
                let own = numbers.iter().filter_map(|&number| all.get((number as usize & mask).checked_sub(1)?));
                self.items.entry(id).or_default().properties = Properties::read(own.copied());
            }
        }
        Ok(())
    }

    pub fn has_primary(&self) -> bool {
        self.primary.is_some()
    }

    /// The pictures that stand by themselves, the primary one first.
    pub fn pages(&self) -> Vec<u32> {
        let parts: BTreeSet<_> = self.items.values().flat_map(|item| item.referred(b"dimg")).collect();
        let others = self.items.iter().filter(|&(id, item)| {
            (self.flavour.kinds.contains(&item.kind) || matches!(&item.kind, b"grid" | b"iden" | b"iovl"))
                && !(item.hidden || parts.contains(id) || self.alternatives.contains(id) || Some(*id) == self.primary)
                && item.referred(b"thmb").chain(item.referred(b"auxl")).next().is_none()
        });
        self.primary.into_iter().chain(others.map(|(&id, _)| id)).collect()
    }

    /// The primary picture's EXIF, with XMP's copyright if it has none.
    pub fn exif(&self) -> Exif {
        let block = self.metadata(|item| &item.kind == b"Exif");
        let mut exif = block.map(|bytes| exif::read(boxes::exif_block(&bytes))).unwrap_or_default();
        exif.copyright = exif.copyright.or_else(|| xmp::copyright(&self.metadata(|item| item.is_xmp)?));
        exif
    }

    /// The block of some kind that describes the primary picture, or else any.
    fn metadata(&self, is_of_kind: fn(&Item) -> bool) -> Option<Vec<u8>> {
        let blocks = self.items.values().filter(|item| is_of_kind(item));
        let block = blocks.min_by_key(|item| !item.referred(b"cdsc").any(|id| Some(id) == self.primary))?;
        let bytes = read_extents(&mut self.file.clone(), &block.extents).ok()?;
        if !block.is_deflated {
            return Some(bytes);
        }
        // Writers differ on whether `deflate` has zlib's header.
        inflate(ZlibDecoder::new(&bytes[..])).or_else(|| inflate(DeflateDecoder::new(&bytes[..])))
    }

    fn item(&self, id: u32) -> Result<&Item, Failure> {
        self.items.get(&id).filter(|item| item.kind != [0; 4]).ok_or_else(|| damaged("a picture is missing"))
    }

    /// An item that stands by itself. Only such a one may be an overlay, or be derived from one.
    pub fn still(&self, id: u32) -> Result<Still, Failure> {
        let (mut source, mut changes) = (id, Vec::new());
        for _ in 0..MAX_DERIVATIONS {
            let item = self.item(source)?;
            if &item.kind != b"tmap" {
                changes.splice(..0, item.properties.changes.iter().copied());
            }
            match (&item.kind, item.referred(b"dimg").next()) {
                (b"iovl", _) => {
                    let mut overlay = self.overlay(item, Properties { changes, ..item.properties.clone() })?;
                    if let Some(alpha) = self.alpha_of(id).or(self.alpha_of(source)) {
                        overlay.alpha = Some(self.plain_image(alpha, 0)?.colour);
                    }
                    return Ok(Still::Overlay(overlay));
                }
                (b"iden" | b"tmap", Some(next)) => source = next,
                _ => break,
            }
        }
        self.image(id).map(Still::Coded)
    }

    fn overlay(&self, item: &Item, properties: Properties) -> Result<Overlay, Failure> {
        if item.referred(b"dimg").count() > MAX_OVERLAY_INPUTS {
            return Err(Failure::limit(format_args!("the overlay has more than {MAX_OVERLAY_INPUTS} pictures")));
        }
        let mut images = Vec::new();
        for id in item.referred(b"dimg") {
            let mut image = self.image(id)?;
            image.properties.inherit_colour(&properties);
            images.push(image);
        }
        Overlay::read(Bytes::new(&read_extents(&mut self.file.clone(), &item.extents)?), images, properties)
    }

    fn image(&self, id: u32) -> Result<Image, Failure> {
        let mut image = self.plain_image(id, MAX_DERIVATIONS)?;
        self.add_alpha(id, &mut image)?;
        Ok(image)
    }

    /// A picture without the alpha that is attached to the item itself.
    fn plain_image(&self, id: u32, depth: u32) -> Result<Image, Failure> {
        let item = self.item(id)?;
        let mut properties = item.properties.clone();
        let colour = match &item.kind {
            // The first of a tone map's sources is the picture for an ordinary screen.
            b"iden" | b"tmap" => {
                let source = item.referred(b"dimg").next().filter(|_| depth > 0);
                let source = source.ok_or_else(|| damaged("a derived picture has no source"))?;
                let mut image = self.plain_image(source, depth - 1)?;
                self.add_alpha(source, &mut image)?;
                if &item.kind == b"iden" {
                    image.properties.changes.append(&mut properties.changes);
                }
                return Ok(image);
            }
            b"grid" => {
                let grid = self.grid(item)?;
                properties.inherit_colour(&self.item(item.referred(b"dimg").next().unwrap_or(id))?.properties);
                grid
            }
            _ => Tiling::single(self.tile(id)?, properties.size.ok_or_else(|| damaged("a picture has no size"))?),
        };
        Ok(Image { colour, alpha: None, premultiplied: false, properties })
    }

    fn alpha_of(&self, id: u32) -> Option<u32> {
        let is_alpha = |id: &u32| self.item(*id).is_ok_and(|item| item.properties.is_alpha == Some(true));
        self.item(id).ok()?.auxiliaries.iter().copied().find(is_alpha)
    }

    fn add_alpha(&self, id: u32, image: &mut Image) -> Result<(), Failure> {
        let item = self.item(id)?;
        if let Some(alpha) = self.alpha_of(id) {
            image.alpha = Some(self.plain_image(alpha, 0)?.colour);
        } else if let (b"grid", Some(ids)) =
            (&item.kind, item.referred(b"dimg").map(|id| self.alpha_of(id)).collect::<Option<Vec<_>>>())
        {
            let tiles = ids.into_iter().map(|id| self.tile(id)).collect::<Result<_, _>>()?;
            image.alpha = Some(Tiling { tiles, ..image.colour.clone() });
        }
        image.premultiplied |= image.alpha.is_some() && item.referred(b"prem").next().is_some();
        Ok(())
    }

    fn grid(&self, item: &Item) -> Result<Tiling, Failure> {
        let bytes = read_extents(&mut self.file.clone(), &item.extents)?;
        let mut body = Bytes::new(&bytes);
        let wide = body.u16()? & 1 == 1;
        let (rows, columns) = (usize::from(body.u8()?) + 1, usize::from(body.u8()?) + 1);
        let size = [body.id(wide)? as usize, body.id(wide)? as usize];
        let tiles: Vec<_> = item.referred(b"dimg").map(|id| self.tile(id)).collect::<Result<_, _>>()?;
        if tiles.len() != rows * columns {
            return Err(damaged("a grid has the wrong number of tiles"));
        }
        let tile_size = item.referred(b"dimg").find_map(|id| self.item(id).ok()?.properties.size);
        Ok(Tiling { size, columns, tile_size: tile_size.unwrap_or_default(), tiles })
    }

    fn tile(&self, id: u32) -> Result<Tile, Failure> {
        let item = self.item(id)?;
        if !self.flavour.kinds.contains(&item.kind) {
            return Err(foreign(item.kind, self.flavour));
        }
        Ok(Tile { config: item.properties.config.clone(), extents: item.extents.clone() })
    }
}

fn inflate(decoder: impl Read) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    decoder.take(MAX_BLOCK).read_to_end(&mut bytes).ok().map(|_| bytes)
}
