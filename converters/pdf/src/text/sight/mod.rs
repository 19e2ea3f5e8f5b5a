//! Decides which glyphs can be seen.
//!
//! While the page is played, a [`Scene`] notes where each glyph and each other mark falls. That settles
//! most glyphs: dark ink on bare paper shows, and what lies under an opaque shape does not. Only where
//! a doubt remains is that part of the page drawn, and the glyph looked for in the pixels.

mod doubt;
mod grid;
mod pixels;
mod scene;
mod shape;

use std::rc::Rc;

use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{Affine, Rect};

pub(super) use self::scene::{Brush, Scene};
use self::shape::Shape;
pub(crate) use self::shape::Shapes;
use super::glyphs::Glyph;
use crate::Tools;
use crate::tree::Leaf;

type Colour = [u8; 3];

const PAPER: Colour = [255; 3];
/// Ink that differs from its ground by less, in every channel, cannot be seen.
const MIN_CONTRAST: u8 = 16;

fn contrast(a: Colour, b: Colour) -> u8 {
    (0..3).map(|channel| a[channel].abs_diff(b[channel])).max().unwrap_or(0)
}

/// A glyph as it was put on the page.
struct Print {
    /// Its index among the page's glyphs.
    glyph: usize,
    shape: Rc<Shape>,
    /// From the shape's units to the page.
    transform: Affine,
    bounds: Rect,
    /// The font's size.
    size: f64,
    /// `None` if it has no one colour.
    colour: Option<Colour>,
    opacity: f32,
    /// How far a stroke reaches past its outline.
    stroke: f64,
    /// Whether it is a letter or a digit, which fills its box better than punctuation does.
    is_letter: bool,
    kind: Kind,
    verdict: Verdict,
    /// A bit for each of the shape's edges that is under something opaque.
    buried: u32,
    /// How many marks were made before it.
    marks_before: usize,
    /// How many images it shares its place with.
    images: u8,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Painted,
    /// It paints nothing. It counts as seen if it stands for print in a scan, as OCR text does.
    Invisible,
    /// It is painted under a scan, which is the other way to lay out OCR text.
    UnderScan,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Seen,
    Doubtful,
    Hidden,
}

impl Print {
    /// Makes the verdict at least this bad.
    fn suspect(&mut self, verdict: Verdict) {
        self.verdict = self.verdict.max(verdict);
    }

    /// Whether nobody could miss it on a plain `ground`.
    fn stands_out_on(&self, ground: Colour) -> bool {
        const PLAIN_CONTRAST: f32 = 48.0;
        self.colour.is_some_and(|colour| f32::from(contrast(colour, ground)) * self.opacity >= PLAIN_CONTRAST)
    }
}

/// Marks the `glyphs` that cannot be seen in `scene`, which is that of `page`.
pub(super) fn mark_hidden<'a>(
    glyphs: &mut [Glyph],
    scene: Scene,
    page: &'a Page<'a>,
    leaf: &Leaf,
    tools: &Tools<'a, '_>,
) {
    let mut prints = scene.finish();
    pixels::settle(&mut prints, glyphs, page, leaf, tools);
    for print in &prints {
        glyphs[print.glyph].hidden = print.verdict == Verdict::Hidden;
    }
}
