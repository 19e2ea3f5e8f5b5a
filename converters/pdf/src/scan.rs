//! A page that shows one image and nothing else, as a scanner writes it. The image goes straight
//! to the pipeline, which is faster than drawing it and resamples it better.

use fearless_simd::{Level, dispatch};
use glovebox_common::picture::{Channels, Depth, Raster};
use glovebox_protocol::Failure;
use hayro::hayro_interpret::font::{Glyph, GlyphRun, PositionedGlyph};
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Device, DrawMode, DrawProps, Image, ImageData, ImageDrawProps, Paint, SoftMask,
};
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{Affine, BezPath, Rect, Shape};

use super::{Sheet, Tools, object};

/// Where a smaller image is enlarged, it is in blocks, as viewers do it, not smoothly.
pub(super) const MIN_PIXELS: f64 = 250_000.0;

/// The only thing that a page shows.
pub(super) struct Scan {
    pub size: [u32; 2],
    /// From its pixels to the upright page.
    pub transform: Affine,
    /// The part of the page that clips leave to it.
    pub window: Rect,
    /// Whether it looks as its samples say: nothing masks it, fades it or clips it out of square.
    pub is_plain: bool,
    is_stencil: bool,
}

impl Scan {
    pub fn find<'a>(sheet: &Sheet, page: &Page<'a>, tools: &Tools<'a, '_>) -> Option<Self> {
        if sheet.survey.images.len() != 1 {
            return None;
        }
        let mut probe = Probe::new(sheet.leaf.area(), Task::Find);
        object::play(page, sheet.leaf, tools, &mut probe);
        probe.scan.filter(|_| !probe.others)
    }

    /// Where it is on the page.
    pub fn place(&self) -> Rect {
        self.transform.transform_rect_bbox(Rect::new(0.0, 0.0, self.size[0].into(), self.size[1].into()))
    }

    /// Its samples, perhaps no more than are `wanted`. `None` if it has to be drawn after all.
    pub fn decode<'a>(
        &self,
        sheet: &Sheet,
        page: &Page<'a>,
        wanted: [u32; 2],
        tools: &Tools<'a, '_>,
    ) -> Result<Option<(Raster, Vec<u8>)>, Failure> {
        let mut probe = Probe::new(sheet.leaf.area(), Task::Decode(wanted.into()));
        object::play(page, sheet.leaf, tools, &mut probe);
        let lost = |what| Failure::corrupt(format_args!("page {} is one image, which {what}", sheet.number));
        let image = probe.decoded.ok_or_else(|| lost("cannot be decoded"))?;
        // Fax data often ends a few white rows early.
        let share = f64::from(image.height()) * f64::from(image.scale_factors().1) / f64::from(self.size[1]);
        if share < 0.95 {
            return Err(lost("is cut short"));
        }
        let (width, height) = (image.width(), image.height());
        let (channels, pixels) = match image {
            _ if share < 0.999 || probe.others => return Ok(None),
            ImageData::Luma(image) => (Channels::Grey, image.data),
            ImageData::Rgb(image) => (Channels::Rgb, image.data),
        };
        Ok(Some((Raster::new(width, height, channels, Depth::Eight), pixels)))
    }
}

/// The page's pixels, if it is an upright scan from edge to edge.
pub(super) fn image<'a>(
    sheet: &Sheet,
    page: &Page<'a>,
    wanted: [u32; 2],
    tools: &Tools<'a, '_>,
) -> Result<Option<(Raster, Vec<u8>)>, Failure> {
    let area = sheet.leaf.area();
    let &[size] = &sheet.survey.images[..] else { return Ok(None) };
    let [width, height] = size.map(f64::from);
    let is_blocky = width * height < MIN_PIXELS && size[0] < wanted[0];
    if is_blocky || (width / height * area.height() / area.width() - 1.0).abs() > 0.02 {
        return Ok(None);
    }
    let Some(scan) = Scan::find(sheet, page, tools) else { return Ok(None) };
    // Half a pixel of the output.
    let slack = 0.5 * area.width() / f64::from(wanted[0]);
    let covers = |outer: Rect, inner: Rect| outer.inflate(slack, slack).contains_rect(inner);
    let fits = covers(scan.place(), area) && covers(area, scan.place()) && covers(scan.window, area);
    let [a, b, c, d, ..] = scan.transform.as_coeffs();
    let is_upright = a > 0.0 && d > 0.0 && b == 0.0 && c == 0.0;
    if !(fits && is_upright && scan.is_plain) || scan.is_stencil {
        return Ok(None);
    }
    Ok(scan.decode(sheet, page, wanted, tools)?.map(|(raster, pixels)| match raster.width / wanted[0] {
        factor @ 2..=16 if wanted.map(|side| side * factor) == [raster.width, raster.height] => {
            shrink(raster, &pixels, factor as usize)
        }
        _ => (raster, pixels),
    }))
}

/// Averages squares of `factor` pixels, as from 300 dpi to 150. It is what viewers do, and it keeps
/// a black and white scan to a few greys, which compress well.
fn shrink(raster: Raster, pixels: &[u8], factor: usize) -> (Raster, Vec<u8>) {
    let small = Raster { width: raster.width / factor as u32, height: raster.height / factor as u32, ..raster };
    let mut shrunk = vec![0; pixels.len() / factor / factor];
    let mut columns = vec![0_u16; raster.row_bytes()];
    for (out, rows) in shrunk.chunks_exact_mut(small.row_bytes()).zip(pixels.chunks_exact(columns.len() * factor)) {
        dispatch!(Level::new(), _ => shrink_row(rows, raster.channels.count(), factor, &mut columns, out));
    }
    (small, shrunk)
}

#[inline(always)]
fn shrink_row(rows: &[u8], channels: usize, factor: usize, columns: &mut [u16], out: &mut [u8]) {
    // The usual case is spelt out, for the compiler to use SIMD.
    if (channels, factor) == (1, 2) {
        let (upper, lower) = rows.split_at(columns.len());
        let sum = |pair: &[u8; 2]| (u16::from_le_bytes(*pair) & 0xff) + (u16::from_le_bytes(*pair) >> 8);
        for (pixel, (upper, lower)) in out.iter_mut().zip(upper.as_chunks().0.iter().zip(lower.as_chunks().0)) {
            *pixel = ((sum(upper) + sum(lower) + 2) / 4) as u8;
        }
        return;
    }
    columns.fill(0);
    for row in rows.chunks_exact(columns.len()) {
        columns.iter_mut().zip(row).for_each(|(sum, sample)| *sum = sum.wrapping_add((*sample).into()));
    }
    average(columns, channels, factor, out);
}

#[inline(always)]
fn average(columns: &[u16], channels: usize, factor: usize, out: &mut [u8]) {
    let area = (factor * factor) as u16;
    for (pixel, square) in out.chunks_exact_mut(channels).zip(columns.chunks_exact(channels * factor)) {
        for (channel, sample) in pixel.iter_mut().enumerate() {
            let sum = square.chunks_exact(channels).fold(area / 2, |sum, column| sum.wrapping_add(column[channel]));
            *sample = (sum / area) as u8;
        }
    }
}

/// Watches a page being drawn.
struct Probe {
    area: Rect,
    task: Task,
    /// What each open clip leaves of the page.
    windows: Vec<Rect>,
    /// Whether a clip or a group has come that does more than a rectangle does.
    has_effects: bool,
    scan: Option<Scan>,
    /// Whether anything else shows.
    others: bool,
    decoded: Option<ImageData>,
}

enum Task {
    Find,
    /// For this size, once the page is known to be a scan.
    Decode((u32, u32)),
}

impl Probe {
    fn new(area: Rect, task: Task) -> Self {
        Self { area, task, windows: Vec::new(), has_effects: false, scan: None, others: false, decoded: None }
    }

    fn window(&self) -> Rect {
        self.windows.last().copied().unwrap_or(self.area)
    }

    fn decode(&mut self, image: &Image, wanted: (u32, u32)) {
        match image {
            Image::Raster(image) => {
                let keep = |pixels, alpha: Option<_>| (self.decoded, self.others) = (Some(pixels), alpha.is_some());
                image.with_rgba(keep, Some(wanted));
            }
            Image::Stencil(image) => image.with_stencil(
                |mut ink, paint| {
                    ink.data.iter_mut().for_each(|sample| *sample = !*sample);
                    (self.decoded, self.others) = (Some(ImageData::Luma(ink)), !is_colour(paint, [0, 0, 0, 255]));
                },
                Some(wanted),
            ),
        }
    }
}

fn is_colour(paint: &Paint, rgba: [u8; 4]) -> bool {
    matches!(paint, Paint::Color(colour) if colour.to_rgba().to_rgba8() == rgba)
}

impl<'a> Device<'a> for Probe {
    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        self.others |= self.scan.is_some();
        let is_masked = matches!(&image, Image::Raster(image)
            if ["SMask", "Mask"].iter().any(|key| image.stream().dict().contains_key(key)));
        let scan = Scan {
            size: [image.width(), image.height()],
            transform: props.transform,
            window: self.window(),
            is_plain: !is_masked && !self.has_effects,
            is_stencil: matches!(image, Image::Stencil(_)),
        };
        // Some OCR programs paint their text, and lay the scan over it.
        let [a, b, c, d, ..] = scan.transform.as_coeffs();
        let is_square = b == 0.0 && c == 0.0 || a == 0.0 && d == 0.0;
        let fills_page = is_square && scan.place().intersect(scan.window).inflate(0.5, 0.5).contains_rect(self.area);
        self.others &= !(fills_page && scan.is_plain && !scan.is_stencil);
        self.scan = Some(scan);
        if let Task::Decode(wanted) = self.task {
            self.decode(&image, wanted);
        }
    }

    fn draw_path(&mut self, _: &BezPath, props: DrawProps<'a>, _: &DrawMode) {
        // Many writers paint the paper first.
        let is_paper = is_colour(&props.paint, [255; 4]) && props.blend_mode == BlendMode::Normal;
        self.others |= !is_paper || self.scan.is_some();
    }

    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        /// Around any glyph, in thousandths of the font's size.
        const REACH: Rect = Rect::new(-1000.0, -800.0, 3000.0, 1500.0);
        let shows = |glyph: &PositionedGlyph| {
            matches!(**glyph, Glyph::Type3(_))
                || (props.transform * glyph.transform()).transform_rect_bbox(REACH).overlaps(self.area)
        };
        self.others |= !matches!(mode, DrawMode::Invisible) && run.glyphs().iter().any(shows);
    }

    fn push_clip_path(&mut self, clip: &ClipPath) {
        let bounds = clip.path.bounding_box();
        let is_rectangle = clip.path.elements().len() <= 6 && clip.path.area().abs() > bounds.area() * 0.999;
        self.has_effects |= !is_rectangle;
        self.windows.push(self.window().intersect(bounds));
    }

    fn push_transparency_group(&mut self, opacity: f32, mask: Option<SoftMask<'a>>, blend: BlendMode) {
        self.has_effects |= opacity < 1.0 || mask.is_some() || blend != BlendMode::Normal;
    }

    fn pop_clip(&mut self) {
        self.windows.pop();
    }

    fn pop_transparency_group(&mut self) {}
}
