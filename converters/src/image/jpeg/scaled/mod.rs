//! The quick way to shrink an ordinary JPEG: 8-bit, Huffman coded, grey or YCbCr.
//!
//! Most of a thumbnail's time goes into Huffman decoding, which this does two coefficients at a time.
//! It keeps only the frequencies that the output can show, at any number of eighths, and leaves the
//! planes apart for the pipeline to resize. Every other file is left to libjpeg.

mod band;
mod baseline;
mod coding;
mod entropy;
mod huffman;
mod idct;
mod progressive;

use glovebox_common::Context;
use glovebox_common::libjpeg::pixels_lost;
use glovebox_common::picture::Picture;
use glovebox_media::{Target, WarningKind};
use glovebox_pipeline::Pipeline;
use glovebox_protocol::Failure;
use glovebox_worker::Reader;

use self::baseline::Baseline;
use self::coding::Coding;
use self::entropy::Entropy;
use self::progressive::Progressive;
use super::headers::Headers;
use crate::image::partial;

/// Sends the picture and returns true, or returns false with nothing sent. `input` is just past `headers`.
pub(super) fn decode(
    cx: &Context,
    headers: &Headers,
    input: &mut Reader,
    picture: &Picture,
    out: &mut Pipeline,
) -> Result<bool, Failure> {
    let mut coding = Coding::default();
    let regular = headers.coding.iter().try_for_each(|(marker, body)| coding.note(*marker, body));
    let Some(scan) = regular.and_then(|()| coding.scan(&headers.first_scan)) else { return Ok(false) };
    // A scaled decode is a cruder filter than Lanczos. Only a coarse output hides that.
    let headroom = |target: &Target| if target.encoding.is_coarse() { 1.0 } else { 2.0 };
    let colour = |target: &Target| if target.encoding.is_ycc420() { 0.5 } else { headroom(target) };
    let wanted = [out.finest(picture, headroom), out.finest(picture, colour)];
    let size = |index: usize| [0, 1].map(|axis| block_size(wanted[index.min(1)][axis] / coding.extent(index)[axis]));
    let sizes: Vec<_> = (0..coding.components.len()).map(size).collect();
    // At the full size, planes pay only if they stay planes.
    let stays_in_planes = sizes.len() == 3 && out.keeps_planes(picture);
    if sizes[0] == [8, 8] && !stays_in_planes && !coding.has_fractional_sampling() {
        return Ok(false);
    }
    if coding.progressive {
        // Colour is at most as fine as brightness, which is all that the eye asks of it.
        let sizes = if sizes[0] == [1, 1] { vec![[1, 1]; sizes.len()] } else { sizes };
        let Some(progressive) = Progressive::read(coding, &scan, &sizes, input) else { return Ok(false) };
        return progressive.send(picture.clone(), out).map(|()| true);
    }
    let Some(baseline) = Baseline::new(&coding, &scan, &sizes) else { return Ok(false) };
    // Only libjpeg finds its way on after damage, and rows that have been sent cannot be taken back.
    let can_salvage = !coding.has_fractional_sampling();
    if can_salvage
        && cx.opening.allow_partial
        && let Some(trial) = Baseline::new(&coding, &scan, &sizes)
        && let Err(loss) = trial.check(&mut Entropy::new(&mut input.clone(), coding.restart_interval))
    {
        partial::accept(cx, loss)?;
        return Ok(false);
    }
    let mut entropy = Entropy::new(input, coding.restart_interval);
    match baseline.decode(&mut entropy, picture.clone(), out) {
        Err(loss) if loss == pixels_lost() && can_salvage => partial::accept(cx, loss)?,
        outcome => outcome?,
    }
    if !entropy.finish()? {
        cx.warn(WarningKind::Repaired, "the JPEG has all its pixels but no end marker");
    }
    Ok(true)
}

/// The pixels to make of a block's side when `wanted` are needed. The highest frequencies that are
/// kept come out worst, so there are always some to spare.
fn block_size(wanted: f64) -> usize {
    ((wanted + 0.5).ceil() as usize).min(8)
}
