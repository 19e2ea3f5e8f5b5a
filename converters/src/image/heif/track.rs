//! The `moov` box: the frames of an image sequence, their delays and their alpha.

use std::ops::Range;

use glovebox_protocol::Failure;

use super::layer::{Tile, Tiling};
use super::properties::Properties;
use super::{Flavour, Image, foreign};
use crate::boxes::{Bytes, Kind, damaged};

pub(super) struct Sequence {
    /// The first frame, and all that the frames share.
    pub image: Image,
    pub frames: Vec<Frame>,
    /// 0 is for ever.
    pub plays: u32,
}

pub(super) struct Frame {
    pub colour: Range<u64>,
    pub alpha: Option<Range<u64>>,
    pub delay_ms: u32,
}

impl Sequence {
    pub fn read(movie: Bytes, flavour: Flavour, file_length: u64) -> Result<Self, Failure> {
        let tracks = movie.boxes().filter(|(kind, _)| kind == b"trak");
        let tracks: Vec<_> = tracks.filter_map(|(_, body)| Track::read(body).ok()).collect();
        let colour = tracks.iter().find(|track| track.referred(b"auxl").or(track.referred(b"thmb")).is_none());
        let colour = colour.ok_or_else(|| damaged("it has no track of pictures"))?;
        let is_alpha =
            |track: &&Track| track.referred(b"auxl") == Some(colour.id) && track.properties.is_alpha != Some(false);
        let alpha = tracks.iter().find(is_alpha);
        if let Some(other) = [colour].into_iter().chain(alpha).find(|track| !flavour.kinds.contains(&track.kind)) {
            return Err(foreign(other.kind, flavour));
        }

        let samples = colour.samples(file_length)?;
        let masks = alpha.map(|track| track.samples(file_length)).transpose()?;
        if samples.is_empty() || masks.as_ref().is_some_and(|masks| masks.len() < samples.len()) {
            return Err(damaged("frames are missing"));
        }
        let image = Image {
            colour: colour.tiling(&samples[0]),
            alpha: alpha.zip(masks.as_ref()).map(|(track, masks)| track.tiling(&masks[0])),
            premultiplied: alpha.is_some() && colour.referred(b"prem").is_some(),
            properties: colour.properties.clone(),
        };
        let (delays, mut masks) = (colour.delays(samples.len())?, masks.into_iter().flatten());
        let frames =
            samples.into_iter().zip(delays).map(|(colour, delay_ms)| Frame { colour, alpha: masks.next(), delay_ms });
        Ok(Self { image, frames: frames.collect(), plays: colour.plays().unwrap_or(0) })
    }
}

/// A track of pictures.
struct Track<'a> {
    body: Bytes<'a>,
    id: u32,
    /// With all its repeats, unless they have no end.
    duration: Option<u64>,
    kind: Kind,
    size: [usize; 2],
    properties: Properties,
}

fn required<'a>(inside: Bytes<'a>, path: &[&Kind]) -> Result<Bytes<'a>, Failure> {
    inside.find(path).ok_or_else(|| damaged("part of a track is missing"))
}

/// Passes over the version and the two dates that begin a track's headers, and gives the width of a time.
fn skip_dates(header: &mut Bytes) -> Result<usize, Failure> {
    let width = if header.version()?.0 == 1 { 8 } else { 4 };
    header.take(2 * width)?;
    Ok(width)
}

impl<'a> Track<'a> {
    fn read(body: Bytes<'a>) -> Result<Self, Failure> {
        let mut handler = required(body, &[b"mdia", b"hdlr"])?;
        handler.take(8)?;
        let mut entries = required(body, &[b"mdia", b"minf", b"stbl", b"stsd"])?;
        entries.take(8)?;
        let (b"pict" | b"vide" | b"auxv", Some((kind, mut entry))) = (&handler.kind()?, entries.boxes().next()) else {
            return Err(damaged("a track has no pictures"));
        };
        entry.take(24)?;
        let size = [entry.u16()?.into(), entry.u16()?.into()];
        entry.take(50)?;

        let mut header = required(body, &[b"tkhd"])?;
        let width = skip_dates(&mut header)?;
        let (id, _reserved) = (header.u32()?, header.u32()?);
        let duration = Some(header.uint(width)?).filter(|&duration| duration != u64::MAX >> (64 - 8 * width));
        Ok(Self { body, id, duration, kind, size, properties: Properties::read(entry.boxes()) })
    }

    fn referred(&self, how: &Kind) -> Option<u32> {
        self.body.find(&[b"tref", how])?.u32().ok()
    }

    fn tiling(&self, sample: &Range<u64>) -> Tiling {
        Tiling::single(Tile { config: self.properties.config.clone(), extents: vec![sample.clone()] }, self.size)
    }

    /// One of the tables that describe the samples, past its version.
    fn table(&self, kind: &Kind) -> Result<Bytes<'a>, Failure> {
        let mut table = required(self.body, &[b"mdia", b"minf", b"stbl", kind])?;
        table.version()?;
        Ok(table)
    }

    /// Where each sample is. They lie in chunks, and the chunks come in runs with as many samples each.
    fn samples(&self, file_length: u64) -> Result<Vec<Range<u64>>, Failure> {
        let (mut chunks, width) =
            self.table(b"stco").map(|table| (table, 4)).or_else(|_| self.table(b"co64").map(|table| (table, 8)))?;
        let (mut runs, mut sizes) = (self.table(b"stsc")?, self.table(b"stsz")?);
        let (common_size, count) = (sizes.u32()?, sizes.u32()? as usize);
        if u64::from(common_size.max(1)) * count as u64 > file_length {
            return Err(damaged("frames are missing"));
        }
        runs.u32()?;
        let (mut samples, mut per_chunk) = (Vec::new(), 0);
        for chunk in 1..=chunks.u32()? {
            if { runs }.u32() == Ok(chunk) {
                (_, per_chunk, _) = (runs.u32()?, runs.u32()? as usize, runs.u32()?);
            }
            let mut at = chunks.uint(width)?;
            for _ in 0..per_chunk.min(count - samples.len()) {
                let end = at.saturating_add(if common_size > 0 { common_size } else { sizes.u32()? }.into());
                samples.push(std::mem::replace(&mut at, end)..end);
            }
        }
        if samples.len() < count { Err(damaged("frames are missing")) } else { Ok(samples) }
    }

    /// The delays of `count` samples, in milliseconds. Their ends are rounded, so that no error adds up.
    fn delays(&self, count: usize) -> Result<Vec<u32>, Failure> {
        let mut header = required(self.body, &[b"mdia", b"mdhd"])?;
        skip_dates(&mut header)?;
        let tick_ms = 1000.0 / f64::from(header.u32()?.max(1));
        let (mut runs, mut delays, mut now) = (self.table(b"stts")?, Vec::new(), 0.0_f64);
        for _ in 0..runs.u32()? {
            let (length, ticks) = (runs.u32()? as usize, runs.u32()?);
            for _ in 0..length.min(count - delays.len()) {
                let end = now + f64::from(ticks) * tick_ms;
                delays.push((end.round() - now.round()) as u32);
                now = end;
            }
        }
        delays.resize(count, delays.last().copied().unwrap_or(0));
        Ok(delays)
    }

    /// How often the track plays; `None` if it says for ever, or nothing.
    fn plays(&self) -> Option<u32> {
        let mut edits = self.body.find(&[b"edts", b"elst"])?;
        let (version, flags) = edits.version().ok()?;
        if flags & 1 == 0 {
            return Some(1);
        }
        edits.u32().ok()?;
        let once = edits.uint(if version == 1 { 8 } else { 4 }).ok().filter(|&once| once > 0)?;
        self.duration?.div_ceil(once).try_into().ok()
    }
}
