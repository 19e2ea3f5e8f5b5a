//! The colours of CMYK that has no profile. Runs in the decode worker.
//!
//! They are those of a PDF's `DeviceCMYK`, a model of web offset on coated paper (CGATS TR 001), so
//! that a logo looks the same alone as on a page. hayro gives out that colour space only with
//! something that is painted in it, hence the page below. No byte of the upload reaches hayro here.

use hayro::hayro_interpret::color::ColorSpace;
use hayro::hayro_interpret::font::GlyphRun;
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps, InterpreterCache,
    InterpreterSettings, Paint, SoftMask, interpret_page,
};
use hayro::hayro_syntax::Pdf;
use hayro::kurbo::{Affine, BezPath, Rect};

use super::to_byte;

/// One square of black ink.
const SWATCH: &[u8] = b"%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Count 1/Kids[3 0 R]>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 1 1]/Contents 4 0 R>> endobj
4 0 obj <</Length 22>> stream
0 0 0 1 k 0 0 1 1 re f
endstream endobj
trailer <</Root 1 0 R>>
";

pub(super) struct Press(ColorSpace);

impl Press {
    pub fn new() -> Self {
        let pdf = Pdf::new(SWATCH.to_vec()).expect("the swatch is a PDF");
        let (cache, area) = (InterpreterCache::new(), Rect::new(0.0, 0.0, 1.0, 1.0));
        let mut context = Context::new(Affine::IDENTITY, area, &cache, pdf.xref(), InterpreterSettings::default());
        let mut probe = Probe(None);
        interpret_page(&pdf.pages()[0], &mut context, &mut probe);
        Self(probe.0.expect("the swatch is painted"))
    }

    /// From four inks a pixel to sRGB.
    pub fn apply(&self, src: &[u16], dst: &mut [u8]) {
        // Artwork for print is mostly flat, so the pixel before often has the answer.
        let mut last = None;
        for (&inks, rgb) in src.as_chunks::<4>().0.iter().zip(dst.as_chunks_mut::<3>().0) {
            *rgb = match last {
                Some((same, known)) if same == inks => known,
                _ => self.print(inks),
            };
            last = Some((inks, *rgb));
        }
    }

    fn print(&self, inks: [u16; 4]) -> [u8; 3] {
        let [red, green, blue, _] = self.0.to_rgba(&inks.map(|ink| f32::from(to_byte(ink)) / 255.0), 1.0).to_rgba8();
        [red, green, blue]
    }
}

/// Keeps the colour space of what is painted.
struct Probe(Option<ColorSpace>);

impl<'a> Device<'a> for Probe {
    fn draw_path(&mut self, _: &BezPath, props: DrawProps<'a>, _: &DrawMode) {
        if let Paint::Color(colour) = props.paint {
            self.0 = Some(colour.color_space().clone());
        }
    }

    fn draw_glyph_run(&mut self, _: &GlyphRun<'_, 'a>, _: DrawProps<'a>, _: &DrawMode) {}

    fn draw_image(&mut self, _: Image<'a, '_>, _: ImageDrawProps<'a>) {}

    fn push_clip_path(&mut self, _: &ClipPath) {}

    fn pop_clip(&mut self) {}

    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode) {}

    fn pop_transparency_group(&mut self) {}
}
