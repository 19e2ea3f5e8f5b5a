//! What becomes of a file that has lost some of its pixels. Runs in the decode worker.
//!
//! A decoder comes here only once it knows that something can be shown. So an error names
//! `--allow-partial` exactly where that would give a picture.

use glovebox_common::Context;
use glovebox_common::picture::Channels::{Cmyk, Grey, GreyAlpha, Rgb, Rgba};
use glovebox_common::picture::Raster;
use glovebox_media::{PageRange, WarningKind};
use glovebox_pipeline::Pipeline;
use glovebox_protocol::{ErrorKind, Failure};

const ADVICE: &str = "; `allow_partial` converts what is there";
/// A byte of a sample of either depth that is halfway from black to white.
const MID_GREY: u8 = 0x80;

/// Warns of `loss` if the job allows it, and otherwise fails with it.
pub(super) fn accept(cx: &Context, loss: Failure) -> Result<(), Failure> {
    if loss.kind() != ErrorKind::Corrupt || loss.message().ends_with(ADVICE) {
        return Err(loss);
    }
    if !cx.opening.allow_partial {
        return Err(Failure::corrupt(format_args!("{}{ADVICE}", loss.message())));
    }
    cx.warn(WarningKind::Partial, &format!("{}; what is there was converted", loss.message()));
    Ok(())
}

/// Like [`accept`], where the frames or pages from `first_lost` on are gone altogether. The output
/// can end before them only if none was asked for by its number.
pub(super) fn end_before(first_lost: u32, cx: &Context, out: &Pipeline, loss: Failure) -> Result<(), Failure> {
    let names_one = |range: &PageRange| range.last.unwrap_or(range.first) >= first_lost;
    if first_lost == 1 || out.request().pages.iter().flatten().any(names_one) {
        return Err(loss);
    }
    accept(cx, loss)
}

/// Whether a loss has been accepted, after which a file is no longer just `repaired`.
pub(super) fn has_warned(cx: &Context) -> bool {
    cx.warnings().iter().any(|warning| warning.kind == WarningKind::Partial)
}

/// Makes whole `pixels` stand for lost ones: transparent if there is alpha, and otherwise grey.
pub(super) fn blank(raster: &Raster, pixels: &mut [u8]) {
    let pixel = blank_pixel(raster);
    pixels.chunks_exact_mut(pixel.len()).for_each(|lost| lost.copy_from_slice(&pixel));
}

/// Whether any colour has been written to `pixels` since they were made [`blank`].
pub(super) fn has_colour(raster: &Raster, pixels: &[u8]) -> bool {
    let pixel = blank_pixel(raster);
    let colour = pixel.len() - if raster.channels.has_alpha() { raster.depth.bytes() } else { 0 };
    pixels.chunks_exact(pixel.len()).any(|found| found[..colour] != pixel[..colour])
}

/// Sends `count` blank rows of a picture that has been begun.
pub(super) fn send_blank_rows(raster: &Raster, count: usize, out: &mut Pipeline) -> Result<(), Failure> {
    const STRIP_ROWS: usize = 16;
    let mut strip = vec![0; STRIP_ROWS.min(count) * raster.row_bytes()];
    blank(raster, &mut strip);
    (0..count)
        .step_by(STRIP_ROWS)
        .try_for_each(|top| out.rows(&strip[..STRIP_ROWS.min(count - top) * raster.row_bytes()]))
}

fn blank_pixel(raster: &Raster) -> Vec<u8> {
    let samples: &[u8] = match raster.channels {
        GreyAlpha if raster.premultiplied => &[0; 2],
        Rgba if raster.premultiplied => &[0; 4],
        Grey => &[MID_GREY],
        GreyAlpha => &[MID_GREY, 0],
        Rgb => &[MID_GREY; 3],
        Rgba => &[MID_GREY, MID_GREY, MID_GREY, 0],
        Cmyk => &[0, 0, 0, MID_GREY],
    };
    samples.iter().flat_map(|&byte| std::iter::repeat_n(byte, raster.depth.bytes())).collect()
}
