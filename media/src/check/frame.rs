//! What the request rules out for a frame.

use glovebox_protocol::Error;

use super::{MAX_POINTS, ensure};
use crate::{DPI, DecodeRequest, Fit, Frame, Layout, Target};

pub(super) fn check(frame: &Frame, target: &Target, request: &DecodeRequest) -> Result<(), Error> {
    let Some(encoding) = target.encodings().find(|encoding| encoding.format == frame.format) else {
        return Err(Error::broken_protocol("a frame is for a format that was not asked for"));
    };
    let writing = frame.format.writing();

    let pixels = u64::from(frame.width) * u64::from(frame.height);
    ensure((1..=request.opening.max_pixels).contains(&pixels), "a frame is empty or over the pixel limit")?;
    ensure(frame.width.max(frame.height) <= writing.longest_side, "a frame is too large for its format")?;
    let may_shrink = target.fit == Fit::Inside || target.no_enlarge && target.fit != Fit::Contain;
    let meets_box = |side: u32, of_box: Option<u32>| match of_box {
        Some(of_box) if may_shrink => side <= of_box,
        Some(of_box) => side == of_box,
        None => true,
    };
    ensure(meets_box(frame.width, target.width) && meets_box(frame.height, target.height), "a frame misses its box")?;

    ensure(frame.layout != Layout::Rgba || writing.alpha, "an opaque output has alpha")?;
    ensure(frame.layout != Layout::Ycc420 || encoding.is_ycc420(), "a frame is in planes that were not asked for")?;
    check_page_size(frame.points)?;
    ensure(frame.dpi.is_none_or(|dpi| DPI.contains(&dpi)), "a frame's resolution is out of range")?;
    let may_animate = target.animate && writing.animation && request.pages.is_none();
    ensure(frame.timing.is_none() || may_animate, "a still has timing")
}

pub(super) fn check_page_size(points: [f32; 2]) -> Result<(), Error> {
    ensure(points.iter().all(|side| *side > 0.0 && *side <= MAX_POINTS), "a page has no size")
}
