//! Finds the glyphs whose place has so much else in it that only the pixels can tell whether they show.

use hayro::kurbo::Rect;

use super::grid::Grid;
use super::{Colour, Kind, MIN_CONTRAST, PAPER, Print, Verdict, contrast};

/// There is doubt once this share of a glyph's box may be covered, or be of its own colour.
const DOUBTFUL_SHARE: f64 = 0.2;
/// Past so many marks, or meetings of a mark and a glyph, it is quicker to doubt every glyph.
const MAX_MARKS: usize = 200_000;
const MAX_MEETINGS: usize = 5_000_000;

/// Something painted that could hide a glyph.
pub(super) struct Mark {
    pub bounds: Rect,
    /// The width of a line, which fills only so much of its bounds.
    pub thickness: f64,
    /// `None` unless it is opaque and of one colour.
    pub colour: Option<Colour>,
    pub maker: Maker,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Maker {
    /// A fill of all its bounds.
    Rectangle,
    Path,
    Image,
    /// The print of this index.
    Glyph(usize),
}

/// A page's marks, in the order of painting.
#[derive(Default)]
pub(super) struct Marks(Vec<Mark>);

/// What shares a glyph's place.
#[derive(Clone)]
struct Company {
    /// The area in which it may be covered, or not stand out.
    doubted: f64,
    /// Whether something other than text is there.
    has_picture: bool,
    /// The colour behind it, if that is all that is there besides text.
    ground: Option<Colour>,
}

impl Marks {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn add(&mut self, mark: Mark) {
        if self.0.len() < MAX_MARKS && !mark.bounds.is_zero_area() {
            self.0.push(mark);
        }
    }

    pub fn cast_doubt(&self, prints: &mut [Print], grid: &mut Grid) {
        let company = self.company(prints, grid);
        for index in 0..prints.len() {
            let print = &prints[index];
            let verdict = match (print.kind, company.as_ref().map(|company| &company[index])) {
                (Kind::Invisible, Some(Company { has_picture: false, .. })) => Verdict::Hidden,
                (Kind::Invisible, _) if lies_on_text(print, prints, grid) => Verdict::Hidden,
                (Kind::Painted, Some(Company { ground: Some(ground), .. }))
                    if is_lost_on(*ground, print, prints, grid) =>
                {
                    Verdict::Hidden
                }
                (_, Some(Company { doubted, .. })) if *doubted < DOUBTFUL_SHARE * print.bounds.area() => Verdict::Seen,
                _ => Verdict::Doubtful,
            };
            prints[index].suspect(verdict);
        }
    }

    /// `None` if there is too much to go through.
    fn company(&self, prints: &mut [Print], grid: &mut Grid) -> Option<Vec<Company>> {
        let doubted_on = |print: &Print, ground| if print.stands_out_on(ground) { 0.0 } else { f64::INFINITY };
        let on_paper =
            |print: &Print| Company { doubted: doubted_on(print, PAPER), has_picture: false, ground: Some(PAPER) };
        let (mut all, mut meetings): (Vec<_>, _) = (prints.iter().map(on_paper).collect(), 0);
        for (order, mark) in self.0.iter().enumerate() {
            for index in grid.find(prints, mark.bounds) {
                let (print, company) = (&mut prints[index], &mut all[index]);
                let is_below = order < print.marks_before;
                match mark.colour {
                    _ if mark.maker == Maker::Glyph(index) => {}
                    Some(ground) if is_below && mark.is_all_of(print.bounds) => {
                        company.doubted = doubted_on(print, ground);
                    }
                    Some(ground) if is_below && print.stands_out_on(ground) => {}
                    _ => company.doubted += mark.area_in(print.bounds),
                }
                if !matches!(mark.maker, Maker::Glyph(_)) {
                    company.has_picture = true;
                    company.ground = mark.colour.filter(|_| is_below && mark.is_all_of(print.bounds));
                }
                print.images = print.images.saturating_add((mark.maker == Maker::Image).into());
                meetings += 1;
            }
            if meetings > MAX_MEETINGS {
                return None;
            }
        }
        (self.0.len() < MAX_MARKS).then_some(all)
    }
}

impl Mark {
    fn is_all_of(&self, area: Rect) -> bool {
        self.maker == Maker::Rectangle && self.bounds.contains_rect(area)
    }

    /// The most of `area` that it can cover.
    fn area_in(&self, area: Rect) -> f64 {
        let shared = self.bounds.intersect(area);
        shared.area().min(self.thickness * (shared.width() + shared.height()))
    }
}

/// Whether a glyph, and all other text in its place, is in the colour of the plain `ground` behind it.
fn is_lost_on(ground: Colour, print: &Print, prints: &[Print], grid: &mut Grid) -> bool {
    let is_lost = |print: &Print| print.colour.is_some_and(|colour| contrast(colour, ground) < MIN_CONTRAST);
    is_lost(print) && grid.find(prints, print.bounds).into_iter().all(|index| is_lost(&prints[index]))
}

/// Whether what shows in the place of an invisible glyph is other text. A watermark is too large to be that.
fn lies_on_text(invisible: &Print, prints: &[Print], grid: &mut Grid) -> bool {
    grid.find(prints, invisible.bounds).into_iter().map(|index| &prints[index]).any(|other| {
        let shared = other.bounds.intersect(invisible.bounds).area();
        other.kind == Kind::Painted
            && other.verdict != Verdict::Hidden
            && other.size < 2.0 * invisible.size
            && shared > 0.3 * other.bounds.area().min(invisible.bounds.area())
    })
}
