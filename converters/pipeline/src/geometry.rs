//! Where the pixels of one output come from and where they go. Arithmetic only.

use std::array::from_fn;

use glovebox_common::picture::Picture;
use glovebox_media::{Fit, Placement, Rect, Target};
use glovebox_protocol::Failure;

use super::turn::Turn;

/// The resolution of a picture that states none, as in CSS.
const ASSUMED_DPI: f64 = 96.0;

/// A stretch of one axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Span {
    pub start: f64,
    pub len: f64,
}

impl Span {
    pub fn end(self) -> f64 {
        self.start + self.len
    }

    /// As fractions of `whole`.
    pub fn over(self, whole: f64) -> Self {
        Self { start: self.start / whole, len: self.len / whole }
    }
}

/// The geometry of one output. The window is resized, then turned, then placed on the canvas.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Plan {
    /// The part of the picture that shows, as fractions of it, before the turn.
    pub window: [Span; 2],
    /// The size that the window becomes, before the turn.
    pub resized: [u32; 2],
    pub turn: Turn,
    /// The size of the output.
    pub canvas: [u32; 2],
    /// Where on the canvas the turned pixels begin.
    pub offset: [u32; 2],
    /// The size of the canvas as a PDF page.
    pub points: [f32; 2],
    /// Whether all that lies outside the window is blank border.
    pub only_trimmed: bool,
}

impl Plan {
    pub fn new(picture: &Picture, target: &Target) -> Result<Self, Failure> {
        let turn = Turn::new(picture.orientation, target);
        let natural = turn.axes(picture.size);
        let mut kept = crop(natural, target.crop)?;
        let focus = target.focus.unwrap_or([0.5; 2]).map(f64::from);
        let (size, canvas) = match (target.fit, target.width, target.height) {
            (Fit::Fill, Some(width), Some(height)) => [exactly([width, height], kept, picture, target); 2].into(),
            (Fit::Cover, Some(width), Some(height)) => {
                kept = cover(kept, [width, height], focus);
                [exactly([width, height], kept, picture, target); 2].into()
            }
            (Fit::Contain, Some(width), Some(height)) => (inside(kept, picture, target), [width, height]),
            _ => (inside(kept, picture, target), inside(kept, picture, target)),
        };
        let window = from_fn(|axis| {
            let Span { start, len } = kept[axis];
            let start = if turn.mirrors(axis) { natural[axis] - start - len } else { start };
            Span { start: start.max(0.0) / natural[axis], len: len / natural[axis] }
        });
        Ok(Self {
            window: turn.axes(window),
            resized: turn.axes(size),
            turn,
            canvas,
            offset: from_fn(|axis| (f64::from(canvas[axis] - size[axis]) * focus[axis].clamp(0.0, 1.0)) as u32),
            points: points(picture, kept, size, canvas),
            only_trimmed: false,
        })
    }

    /// Whether the background shows beside the picture.
    pub fn is_padded(&self) -> bool {
        self.turn.axes(self.resized) != self.canvas
    }

    /// The plan for a plane of half the resolution. Where a side is odd, its last pixel sticks out.
    pub fn halved(&self) -> Self {
        let resized = self.resized.map(|side| side.div_ceil(2));
        let mirrored = self.turn.axes([0, 1].map(|axis| self.turn.mirrors(axis)));
        let window = from_fn(|axis| {
            let Span { start, len } = self.window[axis];
            let side = self.resized[axis];
            let extra = if side > 1 && side % 2 == 1 { len / f64::from(side) } else { 0.0 };
            Span { start: if mirrored[axis] { start - extra } else { start }, len: len + extra }
        });
        Self { window, resized, ..self.clone() }
    }

    /// The resolution of the whole picture at which the window needs no resizing.
    pub fn whole_size(&self) -> [f64; 2] {
        from_fn(|axis| f64::from(self.resized[axis]) / self.window[axis].len)
    }

    /// Where the parts of a page of this size in points end up.
    pub fn placement(&self, points: [f64; 2]) -> Placement {
        let shown = from_fn(|axis| {
            let Span { start, len } = self.window[axis];
            [start, start + len].map(|edge| (edge * points[axis]) as f32)
        });
        let size = self.turn.axes(self.resized);
        let lands = from_fn(|axis| {
            let edges = [self.offset[axis], self.offset[axis] + size[axis]];
            let [first, last] = edges.map(|edge| (f64::from(edge) / f64::from(self.canvas[axis])) as f32);
            if self.turn.mirrors(axis) { [last, first] } else { [first, last] }
        });
        let [transposed, _] = self.turn.axes([false, true]);
        Placement { shown, lands: self.turn.axes(lands), transposed, only_trimmed: self.only_trimmed }
    }

    /// The same for a picture that may be stored sideways or mirrored, as the page that the plan `upright` makes of it.
    pub fn upright_placement(&self, upright: &Self) -> Placement {
        let points = upright.points;
        let stored = self.placement(upright.turn.axes(points).map(f64::from));
        let mut shown = upright.turn.axes(stored.shown);
        let mut lands = upright.turn.axes(stored.lands);
        for axis in [0, 1].into_iter().filter(|axis| upright.turn.mirrors(*axis)) {
            let [from, to] = shown[axis];
            shown[axis] = [points[axis] - to, points[axis] - from];
            lands[axis].reverse();
        }
        let [is_sideways, _] = upright.turn.axes([false, true]);
        Placement { shown, lands, transposed: stored.transposed != is_sideways, ..stored }
    }

    /// The window in the pixels of a raster on which the picture measures `extent`.
    pub fn window_in(&self, extent: [f64; 2]) -> [Span; 2] {
        from_fn(|axis| {
            let (start, len) = (self.window[axis].start * extent[axis], self.window[axis].len * extent[axis]);
            let (wanted, room) = (f64::from(self.resized[axis]), extent[axis].ceil());
            // Resampling by less than a pixel would only blur.
            if (len - wanted).abs() < 0.51 && wanted <= room {
                Span { start: start.round().clamp(0.0, room - wanted), len: wanted }
            } else {
                Span { start, len }
            }
        })
    }
}

/// The part of `rect` that lies on the picture.
pub(super) fn crop(natural: [f64; 2], rect: Option<Rect>) -> Result<[Span; 2], Failure> {
    let Some(Rect { x, y, width, height }) = rect else {
        return Ok(natural.map(|len| Span { start: 0.0, len }));
    };
    let (start, len) = ([x, y].map(f64::from), [width, height].map(f64::from));
    let kept = from_fn(|axis| Span { start: start[axis], len: len[axis].min(natural[axis] - start[axis]) });
    if kept.iter().any(|span| span.len <= 0.0) {
        let [w, h] = natural;
        return Err(Failure::usage(format_args!(
            "the crop of {width}x{height} at {x},{y} lies outside the picture, which is {w:.0}x{h:.0}"
        )));
    }
    Ok(kept)
}

/// The largest part of `kept` that has the shape of `size`, with `focus` as near its middle as can be.
pub(super) fn cover(kept: [Span; 2], size: [u32; 2], focus: [f64; 2]) -> [Span; 2] {
    let size = size.map(f64::from);
    let scale = (kept[0].len / size[0]).min(kept[1].len / size[1]);
    from_fn(|axis| {
        let (whole, len) = (kept[axis], (size[axis] * scale).min(kept[axis].len));
        Span { start: whole.start + (whole.len * focus[axis] - len / 2.0).clamp(0.0, whole.len - len), len }
    })
}

/// The box or, if that would enlarge `kept` and must not, the largest of its shape that would not.
fn exactly(size: [u32; 2], kept: [Span; 2], picture: &Picture, target: &Target) -> [u32; 2] {
    if picture.vector || !target.no_enlarge {
        return size;
    }
    let scale = (kept[0].len / f64::from(size[0])).min(kept[1].len / f64::from(size[1])).min(1.0);
    size.map(|side| ((f64::from(side) * scale).round() as u32).max(1))
}

/// The largest size in proportion that fits the target's box.
fn inside(kept: [Span; 2], picture: &Picture, target: &Target) -> [u32; 2] {
    let sides = [target.width, target.height];
    let scales = sides.iter().zip(kept).filter_map(|(side, span)| Some(f64::from((*side)?) / span.len));
    let scale = scales.reduce(f64::min).unwrap_or(1.0);
    let scale = if picture.vector || target.enlarge { scale } else { scale.min(1.0) };
    kept.map(|span| ((span.len * scale).round() as u32).max(1))
}

/// A picture of known resolution keeps its size on paper, however many pixels it is given.
fn points(picture: &Picture, kept: [Span; 2], size: [u32; 2], canvas: [u32; 2]) -> [f32; 2] {
    const LARGEST_PAGE: f64 = 14_400.0;
    if let Some(points) = picture.points.filter(|_| canvas.map(f64::from) == picture.size) {
        return points.map(|side| side as f32);
    }
    let per_pixel = match picture.dpi.filter(|dpi| *dpi >= 1.0) {
        Some(dpi) => from_fn(|axis| kept[axis].len / f64::from(size[axis]) * 72.0 / dpi),
        None => [72.0 / ASSUMED_DPI; 2],
    };
    // More than rounding between the axes means that the picture was stretched, and must stay so.
    let stretched = (per_pixel[0] / per_pixel[1] - 1.0).abs() > 0.02;
    let page: [f64; 2] = from_fn(|axis| f64::from(canvas[axis]) * per_pixel[if stretched { 0 } else { axis }]);
    let shrink = if picture.vector { 1.0 } else { (LARGEST_PAGE / page[0].max(page[1])).min(1.0) };
    page.map(|side| (side * shrink) as f32)
}
