//! Moves the edges of upright rectangles to the borders between pixels, as viewers do.
//!
//! Two smoothed edges that meet inside a pixel each let some of the paper through, which shows as a
//! seam. And a smoothed rule that is much thinner than a pixel is too faint to see.

use hayro::hayro_interpret::FillRule;
use hayro::kurbo::{Affine, BezPath, PathEl, Point, Rect, Shape};

/// In pixels. Writers round their numbers, so opaque neighbours reach this much further to close the gap.
const OVERLAP: f64 = 0.04;
/// Edges round up from just short of the middle of a pixel, where many lie and arithmetic could part them.
const ROUNDING: f64 = 0.513;
/// An edge that leans by less, in pixels, is upright.
const LEAN: f64 = 0.01;
/// A few rectangles within fewer pixels are an outlined letter, such as `=`, which whole pixels would deform.
const MAX_LETTER_SIDE: f64 = 10.0;
/// To compare each rectangle of a longer path with each other one would cost too much.
const MAX_COMPARED: usize = 256;

pub(super) fn is_upright(transform: Affine) -> bool {
    let [a, b, c, d, ..] = transform.as_coeffs().map(f64::abs);
    (b <= a * 1e-6 && c <= d * 1e-6) || (a <= b * 1e-6 && d <= c * 1e-6)
}

/// The whole pixels, at least one each way, that stand for the part of `rect` within `clip`.
pub(super) fn to_pixels(rect: Rect, clip: Rect, is_opaque: bool) -> Option<Rect> {
    let overlap = if is_opaque { OVERLAP } else { 0.0 };
    let axis = |[from, to]: [f64; 2], [clip_from, clip_to]: [f64; 2]| {
        let is_thin = to - from < 1.001 || clip_to - clip_from < 1.0;
        let (from, to) = (from.max(clip_from), to.min(clip_to));
        let middle = (from.midpoint(to) - 0.5 + ROUNDING).floor().min(clip_to.ceil() - 1.0);
        match is_thin {
            _ if from > to => None,
            true => Some([middle, middle + 1.0]),
            false => Some([from - overlap, to + overlap].map(|edge| (edge + ROUNDING).floor())),
        }
    };
    let [x0, x1] = axis([rect.x0, rect.x1], [clip.x0, clip.x1])?;
    let [y0, y1] = axis([rect.y0, rect.y1], [clip.y0, clip.y1])?;
    Some(Rect::new(x0, y0, x1, y1))
}

/// Upright rectangles on the canvas that together are the inside of `path`, if there are such.
/// They overlap only if they `may_overlap`.
pub(super) fn rectangles(path: &BezPath, transform: Affine, rule: FillRule, may_overlap: bool) -> Option<Vec<Rect>> {
    let mut rects = Vec::new();
    let (mut clockwise, mut anticlockwise) = (false, false);
    for contour in contours(path) {
        let (bounds, area) = rectangle(contour, transform)?;
        rects.extend((bounds.size().max_side() > 0.0).then_some(bounds));
        clockwise |= area > 0.0;
        anticlockwise |= area < 0.0;
    }
    let is_letter = (2..=4).contains(&rects.len())
        && transform.transform_rect_bbox(path.control_box()).size().max_side() < MAX_LETTER_SIDE;
    if is_letter {
        return None;
    }
    let are_rules = || rects.iter().all(|rect| rect.size().min_side() < 1.0);
    let add_up = rule == FillRule::NonZero && !(clockwise && anticlockwise);
    ((may_overlap && (add_up || are_rules())) || are_apart(&rects)).then_some(rects)
}

fn contours(path: &BezPath) -> impl Iterator<Item = &[PathEl]> {
    path.elements().chunk_by(|_, next| !matches!(next, PathEl::MoveTo(_)))
}

/// The rectangle that `contour` goes round, if it does nothing else, and its area with a sign for the direction.
fn rectangle(contour: &[PathEl], transform: Affine) -> Option<(Rect, f64)> {
    let first = transform * contour.first()?.end_point()?;
    let (mut last, mut bounds, mut area) = (first, Rect::from_points(first, first), 0.0);
    for step in contour[1..].iter().chain([&PathEl::ClosePath]) {
        let next: Point = match step {
            PathEl::LineTo(point) => transform * *point,
            PathEl::ClosePath => first,
            _ => return None,
        };
        if (next.x - last.x).abs().min((next.y - last.y).abs()) > LEAN {
            return None;
        }
        area += (last - first).cross(next - first) / 2.0;
        bounds = bounds.union_pt(next);
        last = next;
    }
    let fills_bounds = (area.abs() - bounds.area()).abs() <= LEAN * bounds.size().max_side();
    fills_bounds.then_some((bounds, area))
}

fn are_apart(rects: &[Rect]) -> bool {
    let is_apart = |one: &Rect, other: &Rect| one.intersect(*other).size().min_side() <= OVERLAP;
    rects.len() <= MAX_COMPARED
        && rects.iter().enumerate().all(|(at, one)| rects[..at].iter().all(|other| is_apart(one, other)))
}

/// Whether `path` is a slanted rule or a frame that is on average less than `thinnest` pixels thick.
pub(super) fn is_hairline(path: &BezPath, transform: Affine, thinnest: f64) -> bool {
    /// Two contours of four corners, each closed in both ways.
    const MAX_STEPS: usize = 12;
    const MIN_PERIMETER: f64 = 8.0;
    let is_curve = |step: &PathEl| matches!(step, PathEl::QuadTo(..) | PathEl::CurveTo(..));
    if path.elements().len() > MAX_STEPS || path.elements().iter().any(is_curve) {
        return false;
    }
    let closed =
        |contour: &[PathEl]| transform * contour.iter().copied().chain([PathEl::ClosePath]).collect::<BezPath>();
    let (area, perimeter) = match &contours(path).map(closed).collect::<Vec<_>>()[..] {
        [rule] => (rule.area().abs(), rule.perimeter(1.0)),
        [one, other] if one.control_box().center().distance(other.control_box().center()) < thinnest => {
            ((one.area().abs() - other.area().abs()).abs(), one.perimeter(1.0) + other.perimeter(1.0))
        }
        _ => return false,
    };
    perimeter > MIN_PERIMETER && 2.0 * area / perimeter < thinnest
}
