//! SVG, drawn by resvg straight at the size that the outputs need.
//!
//! As in a browser's `<img>`, no script runs and nothing outside the file is loaded.

mod css;
mod depth;
mod embedded;
mod html;
mod markup;
mod simplify;
mod source;
mod text;
mod web_fonts;

use glovebox_common::Context;
use glovebox_common::picture::{Channels, Depth, Picture, Raster};
use glovebox_media::{Facts, Format};
use glovebox_pipeline::{Decoder, Pipeline};
use glovebox_protocol::{Failure, Limit};
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::roxmltree::Document;
use resvg::usvg::{Error, Options, Resolvers, Size, Tree};

use self::css::Cascade;
use self::embedded::Pictures;
use self::html::Labels;
use self::text::Typesetter;

/// Natural pixels to the inch, as in libvips. Within the drawing an inch is 96 pixels, as in CSS.
const NATURAL_DPI: f32 = 72.0;

/// The size that a browser gives a picture that has none of its own.
const DEFAULT_VIEWPORT: [f32; 2] = [300.0, 150.0];

/// The decoders of other formats, for the pictures that an SVG embeds.
#[derive(Clone, Copy)]
pub struct Formats {
    /// Tells a file's format from its first bytes.
    pub identify: fn(&[u8]) -> Option<Format>,
    /// Reads the headers of the context's input.
    pub open: fn(&Context) -> Result<Box<dyn Decoder>, Failure>,
}

struct Svg {
    cx: Context,
    formats: Formats,
    text: String,
    size: Size,
}

/// Reads the size of the context's input.
pub fn open(cx: &Context, formats: Formats) -> Result<Box<dyn Decoder>, Failure> {
    let mut text = source::text(cx, &cx.input().into_vec()?)?;
    let size = match markup::parse(cx, &mut text, declared_size)? {
        Some(size) => size,
        None => tree(cx, formats, &mut text, 0)?.size(),
    };
    Ok(Box::new(Svg { cx: cx.clone(), formats, text, size }))
}

impl Decoder for Svg {
    fn facts(&self) -> Facts {
        let [width, height] = [self.size.width(), self.size.height()].map(|side| (side.round() as u32).max(1));
        let mut facts = Facts::new(Format::Svg, width, height);
        facts.alpha = true;
        facts
    }

    fn decode(self: Box<Self>, _: &[u32], out: &mut Pipeline) -> Result<(), Failure> {
        let Self { cx, formats, mut text, size } = *self;
        let dpi = out.dpi().unwrap_or(NATURAL_DPI.into());
        let size = [size.width(), size.height()].map(|side| f64::from(side) * dpi / f64::from(NATURAL_DPI));
        let picture = Picture { size, vector: true, dpi: Some(dpi), ..Picture::new(1, 1, 1) };
        let [width, height] = out.wanted_size(&picture);
        cx.check_size(width, height)?;

        let tree = tree(&cx, formats, &mut text, 0)?;
        drop(text);
        let [width, height] = [width, height].map(|side| side * embedded::oversampling(width, height));
        let too_large = || Failure::over(Limit::Memory, format_args!("an SVG cannot be drawn at {width}x{height}"));
        let mut canvas = Pixmap::new(width, height).ok_or_else(too_large)?;
        let scale = Transform::from_scale(width as f32 / tree.size().width(), height as f32 / tree.size().height());
        resvg::render(&tree, scale, &mut canvas.as_mut());
        let raster = Raster { premultiplied: true, ..Raster::new(width, height, Channels::Rgba, Depth::Eight) };
        out.whole(picture, raster, canvas.data())
    }
}

/// A browser's defaults.
fn options() -> Options {
    Options { font_family: "serif".into(), font_size: 16.0, max_depth: depth::MAX, ..Options::default() }
}

fn failure(error: Error) -> Failure {
    match error {
        Error::ParsingFailed(error) => markup::failure(&error),
        Error::InvalidSize => Failure::corrupt("the SVG's width or height is not above zero"),
        Error::ElementsLimitReached => Failure::limit("the SVG has over a million elements"),
        other => other.into(),
    }
}

/// The size that the root element gives, found without fonts. Failing that, the drawing decides.
fn declared_size(document: &Document) -> Result<Option<Size>, Failure> {
    let root = document.root_element();
    let attributes = ["width", "height", "viewBox", "font-size"].into_iter().filter_map(|name| {
        let value = root.attribute(name).filter(|value| !value.contains(['<', '&', '"']))?;
        Some(format!(" {name}=\"{value}\""))
    });
    let attributes: String = attributes.collect();
    let measure = |dpi, side| {
        let probe = format!("<svg{attributes}><rect width='{side}' height='{side}'/></svg>");
        Tree::from_str(&probe, &Options { dpi, ..options() }, &Resolvers::default())
            .map(|tree| tree.size())
            .map_err(failure)
    };
    // A root that gives no size takes that of its content, so two contents tell the cases apart.
    let drawn = measure(options().dpi, 1)?;
    if drawn != measure(options().dpi, 2)? {
        return Ok(None);
    }
    // The width decides the scale, so that sides in different units keep their proportion.
    let width = measure(NATURAL_DPI, 1)?.width();
    Ok(Size::from_wh(width, drawn.height() * (width / drawn.width())))
}

/// The drawing in `text`, which is the file's own or that of an SVG `nesting` deep inside it.
fn tree(cx: &Context, formats: Formats, text: &mut String, nesting: u32) -> Result<Tree, Failure> {
    let pictures = Pictures::new(cx, formats, nesting);
    let (mut simple, typesetter) = markup::parse(cx, text, |document| {
        markup::warn_of_omissions(cx, document);
        let viewport = declared_size(document)?.map_or(DEFAULT_VIEWPORT, |size| [size.width(), size.height()]);
        let cascade = Cascade::new(document, viewport);
        let typesetter = Typesetter::new(cx, document.input_text(), cascade.font_faces());
        let labels = Labels::new(cx, &cascade, &pictures, &typesetter);
        let simple = simplify::simplify(cx, document, &cascade, &labels, viewport)?;
        drop(labels);
        Ok((simple, typesetter))
    })?;
    let resolvers = Resolvers { image_href: pictures.resolver(), font: &typesetter };
    let tree = markup::parse(cx, &mut simple, |document| {
        depth::check(document)?;
        Tree::from_xmltree(document, &options(), &resolvers).map_err(failure)
    })?;
    typesetter.warn_of_missing(tree.root());
    Ok(tree)
}
