//! Sends a page that is one image at that image's own resolution, for a PDF that is given no other.
//!
//! Each sample becomes one pixel, so a black and white scan stays so, and a photo is not blown up.

use glovebox_common::picture::{Picture, Raster};
use glovebox_media::DecodeRequest;
use glovebox_pipeline::Pipeline;
use glovebox_protocol::Failure;
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::Rect;

use super::scan::{MIN_PIXELS, Scan};
use super::{Sheet, Tools, draw};

/// An image on less of the page is an illustration, and does not set the page's resolution.
const MIN_SHARE: f64 = 0.25;
/// Rows that are handed on at a time.
const STRIP_ROWS: usize = 32;

/// Sends the page if it is such a one, and returns the picture that it made.
pub(super) fn send<'a>(
    sheet: &Sheet,
    page: &'a Page<'a>,
    tools: &Tools<'a, '_>,
    out: &mut Pipeline,
) -> Result<Option<Picture>, Failure> {
    let scan = is_free_to_choose(out.request()).then(|| Scan::find(sheet, page, tools)).flatten();
    let Some((scan, layout)) = scan.and_then(|scan| Layout::of(&scan, sheet.leaf.area()).map(|layout| (scan, layout)))
    else {
        return Ok(None);
    };
    let ([width, height], dpi) = (layout.size, layout.density[0] * 72.0);
    // The pipeline gives a page that it turns its size by one resolution for both sides.
    let is_even = dpi >= 1.0 && (layout.density[0] / layout.density[1] - 1.0).abs() < 0.002;
    let is_turned = out.request().targets[0].rotate % 180 != 0;
    if is_turned && !is_even || tools.cx.check_size(width, height).is_err() {
        return Ok(None);
    }
    let points = Some(sheet.leaf.points());
    let picture = Picture { vector: true, dpi: Some(dpi), points, ..Picture::new(sheet.number, width, height) };
    let decoded = if layout.is_exact { scan.decode(sheet, page, scan.size, tools)? } else { None };
    match decoded.filter(|(raster, _)| [raster.width, raster.height] == scan.size) {
        Some((raster, samples)) => {
            out.begin(picture.clone(), Raster { width, height, ..raster })?;
            layout.paste(&scan, raster, &samples, out)?;
        }
        None => draw::page(page, sheet, picture.clone(), layout.size, tools, out)?,
    }
    Ok(Some(picture))
}

/// Whether the one output is a PDF, with no option that counts in pixels.
fn is_free_to_choose(request: &DecodeRequest) -> bool {
    let [target] = &request.targets[..] else { return false };
    let counts_in_pixels = (target.width, target.height, target.crop) != (None, None, None) || target.blur > 0.0;
    request.documents && request.dpi.is_none() && !counts_in_pixels
}

/// The page in the image's pixels. Each pair is across and down the upright page.
struct Layout {
    /// Pixels to the point.
    density: [f64; 2],
    size: [u32; 2],
    /// Whether the image's rows run down the page.
    is_transposed: bool,
    /// Whether the samples can be copied, because the image is square to the page and shows as it is.
    is_exact: bool,
}

impl Layout {
    fn of(scan: &Scan, page: Rect) -> Option<Self> {
        let [a, b, c, d, ..] = scan.transform.as_coeffs();
        let is_transposed = b.abs() > a.abs();
        let steps = if is_transposed { [c.hypot(d), a.hypot(b)] } else { [a.hypot(b), c.hypot(d)] };
        let density = steps.map(f64::recip);
        let size = [page.width() * density[0], page.height() * density[1]].map(|side| side.round() as u32);
        let (on_page, shown) = (scan.place().intersect(page), scan.place().intersect(scan.window));
        let share = shown.area() / page.area();
        // The edges of a small, coarse image would move by a part of one of its large pixels.
        let is_small = f64::from(size[0]) * f64::from(size[1]) < MIN_PIXELS && steps[0].max(steps[1]) > 0.5;
        let is_the_page = share > 0.99 && scan.place().area() < 1.01 * page.area();
        let is_square = if is_transposed { a.abs() + d.abs() } else { b.abs() + c.abs() } < 1e-6 * steps[0];
        let is_unclipped = scan.window.inflate(steps[0], steps[1]).contains_rect(on_page);
        let is_exact = is_square && is_unclipped && scan.is_plain;
        let is_worth_it = if is_small { is_the_page } else { share >= MIN_SHARE };
        is_worth_it.then_some(Self { density, size, is_transposed, is_exact })
    }

    /// For each column or row of the page, the column or row of the image that is there.
    fn sources(&self, scan: &Scan, axis: usize) -> Vec<Option<usize>> {
        let own_axis = axis ^ usize::from(self.is_transposed);
        let (count, is_reversed) =
            (i64::from(scan.size[own_axis]), scan.transform.as_coeffs()[2 * own_axis + axis] < 0.0);
        let start = ([scan.place().x0, scan.place().y0][axis] * self.density[axis]).round() as i64;
        let source = |at: i64| (0..count).contains(&at).then(|| if is_reversed { count - 1 - at } else { at } as usize);
        (0..i64::from(self.size[axis])).map(|at| source(at.saturating_sub(start))).collect()
    }

    /// Sends the image's samples in their place on white paper.
    fn paste(&self, scan: &Scan, raster: Raster, samples: &[u8], out: &mut Pipeline) -> Result<(), Failure> {
        let [columns, rows] = [0, 1].map(|axis| self.sources(scan, axis));
        let is_unmoved = |sources: &[Option<usize>]| sources.iter().copied().eq((0..sources.len()).map(Some));
        if !self.is_transposed && self.size == scan.size && is_unmoved(&columns) && is_unmoved(&rows) {
            return out.rows(samples);
        }
        let bytes = raster.channels.count();
        let [across, down] = if self.is_transposed { [raster.row_bytes(), bytes] } else { [bytes, raster.row_bytes()] };
        let mut strip = Vec::new();
        for rows in rows.chunks(STRIP_ROWS) {
            strip.clear();
            for row in rows {
                for column in &columns {
                    let at = row.zip(*column).map(|(row, column)| row * down + column * across);
                    strip.extend_from_slice(at.map_or(&[255; 3][..bytes], |at| &samples[at..at + bytes]));
                }
            }
            out.rows(&strip)?;
        }
        Ok(())
    }
}
