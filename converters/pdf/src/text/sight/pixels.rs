//! Draws the part of a page that has doubtful glyphs, and looks for each of them in the pixels.

use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{Affine, Point, Rect, Vec2};

use super::shape::Edge;
use super::{Colour, Kind, MIN_CONTRAST, Print, Verdict, contrast};
use crate::text::glyphs::Glyph;
use crate::tree::Leaf;
use crate::{Tools, draw};

/// The smallest glyph is drawn at a font size of so many pixels, within these pixels to the point.
const PIXELS_PER_SIZE: f64 = 20.0;
const MIN_SCALE: f64 = 1.0;
const MAX_SCALE: f64 = 4.0;
/// The most pixels for a page, and about how many are drawn at a time.
const MAX_PIXELS: f64 = 48e6;
const BAND_PIXELS: f64 = 16e6;
const MAX_SIDE: f64 = 30_000.0;
/// Ink in a scan must differ by more than other ink, since its paper has grain.
const MIN_SCAN_CONTRAST: u8 = 32;
/// A letter shows if this share of its outline does. One long edge is enough of a dash.
const MIN_SHOWN: f64 = 0.55;
const MIN_SHOWN_OF_PUNCTUATION: f64 = 0.35;

/// Turns each doubtful verdict into a sure one.
pub(super) fn settle<'a>(
    prints: &mut [Print],
    glyphs: &[Glyph],
    page: &'a Page<'a>,
    leaf: &Leaf,
    tools: &Tools<'a, '_>,
) {
    let mut doubtful: Vec<_> = prints.iter_mut().filter(|print| print.verdict == Verdict::Doubtful).collect();
    let Some(all) = surroundings(&doubtful, leaf) else { return };
    let smallest = doubtful.iter().map(|print| print.size).fold(f64::INFINITY, f64::min);
    let most = (MAX_PIXELS / all.area()).sqrt().min(MAX_SIDE / all.size().max_side());
    let scale = (PIXELS_PER_SIZE / smallest).clamp(MIN_SCALE, MAX_SCALE).min(most);
    let band_height = BAND_PIXELS / (all.width() * scale * scale);
    let band = |print: &Print| ((print.bounds.y0 - all.y0) / band_height) as usize;
    doubtful.sort_by_key(|print| band(print));
    for prints in doubtful.chunk_by_mut(|a, b| band(a) == band(b)) {
        let Some(area) = surroundings(prints, leaf) else { continue };
        let view = View::draw(area, scale, page, leaf, tools);
        for print in prints {
            print.verdict = if view.shows(print, &glyphs[print.glyph]) { Verdict::Seen } else { Verdict::Hidden };
        }
    }
}

/// The part of the page that is looked at for these glyphs.
fn surroundings(prints: &[&mut Print], leaf: &Leaf) -> Option<Rect> {
    let around = prints.iter().map(|print| print.bounds.inflate(print.size, print.size));
    around.reduce(|a, b| a.union(b)).map(|area| area.intersect(leaf.area()))
}

/// A drawn part of the page.
struct View {
    /// Where it is on the page, in pixels.
    place: Rect,
    scale: f64,
    rgb: Vec<u8>,
}

impl View {
    fn draw<'a>(area: Rect, scale: f64, page: &'a Page<'a>, leaf: &Leaf, tools: &Tools<'a, '_>) -> Self {
        let place = area.scale_from_origin(scale).expand();
        let transform = Affine::translate(-place.origin().to_vec2()) * Affine::scale(scale) * leaf.upright();
        let size = [place.width(), place.height()].map(|side| (side as u16).max(1));
        Self { place, scale, rgb: draw::region(page, transform, size, tools) }
    }

    /// `None` off the page.
    fn colour(&self, point: Point) -> Option<Colour> {
        let pixel = Point::new(point.x * self.scale, point.y * self.scale);
        if !self.place.contains(pixel) {
            return None;
        }
        let Vec2 { x, y } = pixel - self.place.origin();
        self.rgb.as_chunks().0.get(y as usize * self.place.width() as usize + x as usize).copied()
    }

    fn shows(&self, print: &Print, glyph: &Glyph) -> bool {
        let share = |holds: &dyn Fn(&Edge) -> bool| {
            let edges = print.shape.edges();
            edges.iter().filter(|edge| holds(edge)).count() as f64 / edges.len() as f64
        };
        let enough = if print.is_letter { MIN_SHOWN } else { MIN_SHOWN_OF_PUNCTUATION };
        match print.kind {
            Kind::Invisible | Kind::UnderScan => self.has_print(print, glyph),
            Kind::Painted if print.shape.has_outline() => share(&|edge| self.has_edge(print, edge)) >= enough,
            Kind::Painted if print.shape.is_missing => share(&|edge| self.would_stand_out(print, edge)) >= enough,
            Kind::Painted => {
                let margin = 1.5 / self.scale;
                let patch = self.patch(Affine::IDENTITY, print.bounds.inflate(margin, margin));
                patch.busy_rows(MIN_CONTRAST) >= 0.25
            }
        }
    }

    /// Whether the pixels change at an edge of a glyph, and towards its colour on the inside.
    fn has_edge(&self, print: &Print, edge: &Edge) -> bool {
        let (at, pixel) = (print.transform * edge.at, 1.0 / self.scale);
        let outward = (print.transform * (edge.at + edge.outward) - at).normalize();
        let colour = |distance: f64| self.colour(at + outward * distance);
        // Hints move an edge by up to half a pixel, and a stem may be thinner than one.
        let inside = [0.0, -0.7 * pixel, -1.4 * pixel].map(colour);
        let clear = pixel + print.stroke.min(0.06 * print.size);
        let outside = [clear, clear + 0.04 * print.size].map(colour);
        let differ = |inside: &Colour, outside: &Colour| {
            (0..3).any(|channel| {
                let [inside, outside] = [inside, outside].map(|colour| i32::from(colour[channel]));
                let ink = print.colour.map_or(inside, |ink| ink[channel].into());
                (outside - ink).abs() - (inside - ink).abs() >= MIN_CONTRAST.into()
            })
        };
        inside.iter().flatten().any(|inside| outside.iter().flatten().any(|outside| differ(inside, outside)))
    }

    /// Whether the ground at a place of a glyph that is not drawn differs from its colour.
    fn would_stand_out(&self, print: &Print, edge: &Edge) -> bool {
        let ground = self.colour(print.transform * edge.at);
        ground.is_some_and(|ground| print.colour.is_none_or(|ink| contrast(ground, ink) >= MIN_CONTRAST))
    }

    /// Whether a scan has print where an OCR glyph stands. That is only roughly where its letter is.
    fn has_print(&self, print: &Print, glyph: &Glyph) -> bool {
        // In font sizes, around the glyph's middle and up from its baseline.
        let patch = |width: f64, bottom: f64, top: f64| {
            let middle = glyph.length() / 2.0;
            self.patch(glyph.frame(), Rect::new(middle - width / 2.0, bottom, middle + width / 2.0, top))
        };
        let (core, wide) = (patch((0.7 * glyph.length()).max(0.4), 0.1, 0.5), patch(2.0, -0.2, 0.8));
        let ([darkest, lightest], [_, paper]) = (core.range(), wide.range());
        let is_blacked_out = lightest - darkest < MIN_SCAN_CONTRAST && paper.saturating_sub(lightest) > 64;
        let has_strokes = match print.is_letter {
            true => patch(glyph.length().max(0.8), -0.1, 0.75).busy_rows(MIN_SCAN_CONTRAST) >= 0.15,
            false => wide.busy_rows(MIN_SCAN_CONTRAST) > 0.0,
        };
        // Invisible text on one image is surely its OCR. Anything else may be a picture laid over a secret.
        let is_plain_scan = print.kind == Kind::Invisible && print.images == 1;
        has_strokes && !is_blacked_out && (is_plain_scan || wide.is_mostly_paper())
    }

    /// The brightness over `area` of the space that `frame` puts on the page.
    fn patch(&self, frame: Affine, area: Rect) -> Patch {
        const MAX_SAMPLES: f64 = 48.0;
        let pixels_per_unit = frame.determinant().abs().sqrt() * self.scale;
        let steps = |from: f64, to: f64| {
            let count = ((to - from) * pixels_per_unit).ceil().clamp(2.0, MAX_SAMPLES) as u32;
            (0..count).map(move |step| from + (to - from) * (f64::from(step) + 0.5) / f64::from(count))
        };
        let brightness =
            |[red, green, blue]: Colour| ((3 * u16::from(red) + 4 * u16::from(green) + u16::from(blue)) / 8) as u8;
        let row =
            |y| steps(area.x0, area.x1).filter_map(|x| self.colour(frame * Point::new(x, y))).map(brightness).collect();
        Patch { rows: steps(area.y0, area.y1).map(row).collect() }
    }
}

struct Patch {
    rows: Vec<Vec<u8>>,
}

impl Patch {
    fn samples(&self) -> impl Iterator<Item = u8> + Clone {
        self.rows.iter().flatten().copied()
    }

    fn range(&self) -> [u8; 2] {
        range(self.samples())
    }

    /// The share of rows along which the brightness changes. The top and bottom of a bar do not count.
    fn busy_rows(&self, contrast: u8) -> f64 {
        let ranges = self.rows.iter().map(|row| range(row.iter().copied()));
        ranges.filter(|[darkest, lightest]| lightest - darkest >= contrast).count() as f64 / self.rows.len() as f64
    }

    /// Whether about half of it or more is near its lightest or its darkest, as in print and not in a photograph.
    /// Beside a bar of any shade, it is the paper and the bar together that fill most of it.
    fn is_mostly_paper(&self) -> bool {
        let [darkest, lightest] = self.range();
        let mut samples: Vec<_> = self.samples().collect();
        samples.sort_unstable();
        let between =
            |from: u8, to: u8| samples.partition_point(|at| *at <= to) - samples.partition_point(|at| *at < from);
        let (near, flat) = ((lightest - darkest) / 4, (lightest - darkest) / 6);
        let (dark, light) = (between(darkest, darkest + near), between(lightest - near, lightest));
        let bar = (darkest..lightest - near - flat).map(|from| between(from, from + flat)).fold(dark, usize::max);
        20 * dark.max(light) >= 9 * samples.len() || 4 * (bar + light) >= 3 * samples.len()
    }
}

fn range(samples: impl Iterator<Item = u8> + Clone) -> [u8; 2] {
    [samples.clone().min(), samples.max()].map(Option::unwrap_or_default)
}
