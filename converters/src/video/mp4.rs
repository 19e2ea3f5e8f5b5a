//! The size and the length of an MP4 or QuickTime video.

use glovebox_protocol::Failure;
use glovebox_worker::Reader;

use super::{Track, in_square_pixels};
use crate::boxes::{self, Bytes, damaged};

pub(super) fn track(mut file: Reader) -> Result<Option<Track>, Failure> {
    let top: Vec<_> = boxes::top_level(file.clone()).collect();
    if top.iter().any(|(kind, body)| kind == b"mdat" && body.end > file.len()) {
        return Err(boxes::cut_short());
    }
    let (_, movie) =
        top.iter().find(|(kind, _)| kind == b"moov").ok_or_else(|| damaged("it has no index of its frames"))?;
    let movie = boxes::read(&mut file, movie.clone())?;
    let movie = Bytes::new(&movie);
    let is_video =
        |track: &Bytes| track.find(&[b"mdia", b"hdlr"]).and_then(|handler| handler.rest().get(8..12)) == Some(b"vide");
    let Some(track) = movie.boxes().filter(|(kind, _)| kind == b"trak").map(|(_, track)| track).find(is_video) else {
        return Ok(None);
    };
    let header = TrackHeader::read(required(track, &[b"tkhd"])?)?;
    let [width, height] = size(required(track, &[b"mdia", b"minf", b"stbl", b"stsd"])?)?;

    let (ticks_a_second, ticks) = clock(required(movie, &[b"mvhd"])?)?;
    let mut seconds = ticks as f64 / ticks_a_second;
    // A recording that was written as it went has its length only in its last fragment.
    if let Some((_, fragment)) = top.iter().rfind(|(kind, _)| kind == b"moof") {
        let (ticks_a_second, _) = clock(required(track, &[b"mdia", b"mdhd"])?)?;
        let end = fragment_end(Bytes::new(&boxes::read(&mut file, fragment.clone())?), header.id, movie)?;
        seconds = seconds.max(end as f64 / ticks_a_second);
    }
    Ok(Some(Track { size: if header.is_sideways { [height, width] } else { [width, height] }, seconds: Some(seconds) }))
}

fn required<'a>(inside: Bytes<'a>, path: &[&boxes::Kind]) -> Result<Bytes<'a>, Failure> {
    inside.find(path).ok_or_else(|| damaged("a box of its video track is missing"))
}

/// Passes the version and the two dates, and gives the length of a time.
fn skip_dates(header: &mut Bytes) -> Result<usize, Failure> {
    let time_bytes = if header.version()?.0 == 1 { 8 } else { 4 };
    header.take(2 * time_bytes)?;
    Ok(time_bytes)
}

/// The ticks in a second, and how many the movie or the track lasts.
fn clock(mut header: Bytes) -> Result<(f64, u64), Failure> {
    let time_bytes = skip_dates(&mut header)?;
    let ticks_a_second = f64::from(header.u32()?);
    let ticks = header.uint(time_bytes)?;
    Ok((ticks_a_second, if ticks == u64::MAX >> (64 - 8 * time_bytes) { 0 } else { ticks }))
}

struct TrackHeader {
    id: u32,
    is_sideways: bool,
}

impl TrackHeader {
    fn read(mut header: Bytes) -> Result<Self, Failure> {
        let time_bytes = skip_dates(&mut header)?;
        let id = header.u32()?;
        // Its length, layer, group and volume come before its matrix.
        header.take(4 + time_bytes + 16)?;
        let (along, across) = (header.u32()?.cast_signed(), header.u32()?.cast_signed());
        Ok(Self { id, is_sideways: across.unsigned_abs() > along.unsigned_abs() })
    }
}

/// From the first description of the track's samples.
fn size(mut descriptions: Bytes) -> Result<[u32; 2], Failure> {
    descriptions.take(8)?;
    let (_, mut description) = descriptions.boxes().next().ok_or_else(|| damaged("its video has no codec"))?;
    description.take(24)?;
    let size = [description.u16()?.into(), description.u16()?.into()];
    description.take(50)?;
    let aspect = description
        .find(&[b"pasp"])
        .and_then(|mut sides| Some(f64::from(sides.u32().ok()?) / f64::from(sides.u32().ok()?)));
    Ok(in_square_pixels(size, aspect))
}

/// The tick at which the track's samples in this fragment end.
fn fragment_end(fragment: Bytes, track: u32, movie: Bytes) -> Result<u64, Failure> {
    let mut end = 0;
    for (_, run) in fragment.boxes().filter(|(kind, _)| kind == b"traf") {
        let (Some(mut header), Some(mut start)) = (run.find(&[b"tfhd"]), run.find(&[b"tfdt"])) else { continue };
        let (_, flags) = header.version()?;
        if header.u32()? != track {
            continue;
        }
        header.take(if flags & 1 == 0 { 0 } else { 8 } + if flags & 2 == 0 { 0 } else { 4 })?;
        let usual = if flags & 8 == 0 { usual_ticks(movie, track) } else { header.u32()? };
        let time_bytes = if start.version()?.0 == 1 { 8 } else { 4 };
        end = start.uint(time_bytes)?;
        for (_, samples) in run.boxes().filter(|(kind, _)| kind == b"trun") {
            end = end.saturating_add(ticks_of_samples(samples, usual)?);
        }
    }
    Ok(end)
}

fn usual_ticks(movie: Bytes, track: u32) -> u32 {
    let mut defaults = movie.find(&[b"mvex"]).into_iter().flat_map(Bytes::boxes).filter(|(kind, _)| kind == b"trex");
    let of_track = |(_, fields): (_, Bytes)| match fields.rest().as_chunks().0 {
        [_, id, _, ticks, ..] if u32::from_be_bytes(*id) == track => Some(u32::from_be_bytes(*ticks)),
        _ => None,
    };
    defaults.find_map(of_track).unwrap_or(0)
}

fn ticks_of_samples(mut samples: Bytes, usual: u32) -> Result<u64, Failure> {
    const HAS_TICKS: u32 = 0x100;
    let (_, flags) = samples.version()?;
    let count = samples.u32()?;
    if flags & HAS_TICKS == 0 {
        return Ok(u64::from(count) * u64::from(usual));
    }
    // Each flag that is set stands for a field of four bytes: first of the run, then of each sample.
    samples.take(4 * (flags & 0x5).count_ones() as usize)?;
    let sample_bytes = 4 * (flags & 0xf00).count_ones() as usize;
    (0..count).map(|_| Bytes::new(samples.take(sample_bytes)?).uint(4)).sum()
}
