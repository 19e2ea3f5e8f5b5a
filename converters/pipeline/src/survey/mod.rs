//! What `trim` and smart gravity must know of a page before its first row can be cut: it is decoded once for that.
//!
//! All frames of an animation share one survey, so that they are cut alike.

mod borders;
mod interest;

use std::array::from_fn;

use glovebox_common::picture::Picture;
use glovebox_media::{Fit, Rect, Target};

pub(crate) use self::borders::Borders;
use self::interest::Interest;
use super::geometry::{self, Span};
use super::still::Still;
use super::turn::Turn;

/// The side at which a drawing is searched for its borders.
const DRAWING_SIDE: u32 = 2048;

/// What has been found in an upright page.
#[derive(Default)]
pub(crate) struct Survey {
    /// What lies within the borders, in fractions of the page. `None` if all is of one colour.
    content: Option<[Span; 2]>,
    interest: Interest,
}

/// The target whose rows are searched for borders, if one of `targets` is trimmed.
pub(crate) fn for_borders(targets: &[Target], is_drawing: bool) -> Option<Target> {
    let side = is_drawing.then_some(DRAWING_SIDE);
    targets.iter().any(|target| target.trim).then(|| Target { width: side, height: side, ..Target::default() })
}

/// The small copy in which a subject is sought, if one of `targets` needs that.
pub(crate) fn for_interest(targets: &[Target]) -> Option<Target> {
    let side = Some(interest::SIDE);
    targets.iter().any(seeks_subject).then(|| Target { width: side, height: side, ..Target::default() })
}

fn seeks_subject(target: &Target) -> bool {
    target.smart && target.fit == Fit::Cover
}

impl Survey {
    pub fn add_content(&mut self, found: [Span; 2]) {
        let known = self.content.unwrap_or(found);
        self.content = Some(from_fn(|axis| {
            let start = known[axis].start.min(found[axis].start);
            Span { start, len: known[axis].end().max(found[axis].end()) - start }
        }));
    }

    pub fn add_interest(&mut self, small: &Still) {
        self.interest.add(small);
    }

    /// The same target with a crop in place of `trim`, and a focus in place of `smart`.
    pub fn settle(&self, picture: &Picture, target: &Target) -> Target {
        let natural = Turn::new(picture.orientation, target).axes(picture.size);
        let turn = Turn::new(1, target);
        let mut target = target.clone();
        if let Some(content) = self.content.filter(|_| target.trim) {
            target.crop = overlap(turn.part(content), natural, target.crop).or(target.crop);
        }
        if seeks_subject(&target)
            && let (Some(width), Some(height)) = (target.width, target.height)
            && let Ok(kept) = geometry::crop(natural, target.crop)
        {
            let window = geometry::cover(kept, [width, height], [0.5; 2]);
            let within = from_fn(|axis| kept[axis].over(natural[axis]));
            let shares = from_fn(|axis| window[axis].len / kept[axis].len);
            target.focus = Some(self.interest.focus(turn, within, shares));
        }
        target
    }
}

/// The whole pixels of `content` that are within `crop`, if there are any.
fn overlap(content: [Span; 2], natural: [f64; 2], crop: Option<Rect>) -> Option<Rect> {
    /// An edge that lies so little over a pixel's is on it.
    const SLACK: f64 = 0.05;
    let kept = geometry::crop(natural, crop).ok()?;
    let [(x, right), (y, bottom)] = from_fn(|axis| {
        let from = (content[axis].start * natural[axis] + SLACK).floor().max(kept[axis].start);
        let to = (content[axis].end() * natural[axis] - SLACK).ceil().min(kept[axis].end().ceil());
        (from as u32, to as u32)
    });
    (x < right && y < bottom).then(|| Rect { x, y, width: right - x, height: bottom - y })
}
