//! Sends pages to the pipeline, in batches, so that memory does not grow with their number.

use std::cell::LazyCell;
use std::collections::HashMap;

use glovebox_common::Context;
use glovebox_common::picture::Picture;
use glovebox_media::{self as media, WarningKind};
use glovebox_pipeline::Pipeline;
use glovebox_protocol::Failure;
use hayro::hayro_interpret::{InterpreterCache, InterpreterSettings};
use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::page::Page;

use super::fonts::Fonts;
use super::navigation::Navigation;
use super::source::Source;
use super::survey::Survey;
use super::text::{Findings, Hidden, PageText, Purpose};
use super::tree::{Leaf, Tree};
use super::{draw, mend, native, object, scan, skeleton, text};

const DEFAULT_DPI: f64 = 150.0;
/// Pages that share caches of fonts and glyphs, which hayro cannot trim.
const BATCH_PAGES: usize = 32;
/// hayro keeps the content of each page that it has drawn, so after this much the file is parsed anew.
const KEPT_CONTENT_BYTES: usize = 2 << 20;
/// About this much of a long file is read at a time.
const FILLED_BYTES: u64 = 2 << 20;

/// A page that is about to be delivered.
pub(super) struct Sheet<'a, 't> {
    pub number: u32,
    pub leaf: &'t Leaf<'a>,
    pub survey: Survey<'a>,
    /// hayro's view of it, if that is right.
    pub original: Option<&'a Page<'a>>,
}

pub(super) struct Delivery<'d> {
    cx: &'d Context,
    out: &'d mut Pipeline,
    findings: Findings,
    /// Present if some output is a PDF.
    navigation: Option<Navigation>,
}

impl<'d> Delivery<'d> {
    pub fn new(cx: &'d Context, out: &'d mut Pipeline, navigation: Option<Navigation>) -> Self {
        Self { cx, out, findings: Findings::default(), navigation }
    }

    pub fn finish(self) -> Result<(), Failure> {
        self.findings.warn(self.purpose(), self.cx);
        match self.navigation {
            Some(navigation) => self.out.navigation(media::Navigation::Bookmarks(navigation.into_bookmarks(self.cx))),
            None => Ok(()),
        }
    }

    fn purpose(&self) -> Purpose {
        if self.navigation.is_some() { Purpose::Layer } else { Purpose::Text }
    }

    /// Sends `pages` of a file that is in memory.
    pub fn send_whole(&mut self, source: &Source, pdf: Pdf, mut pages: &[u32]) -> Result<(), Failure> {
        let mut parsed = Some(pdf);
        while !pages.is_empty() {
            let pdf = match parsed.take() {
                Some(pdf) => pdf,
                None => source.parse()?,
            };
            self.send_some(&pdf, &mut pages, |number| number)?;
        }
        Ok(())
    }

    /// Sends `pages` of a long file, of which `pdf` is the skeleton.
    pub fn send_skeleton(&mut self, pdf: Pdf, mut pages: &[u32]) -> Result<(), Failure> {
        let (tree, input) = (Tree::read(&pdf, self.cx)?, self.cx.input());
        let at_once = (FILLED_BYTES * u64::from(tree.count()) / input.len()).clamp(1, BATCH_PAGES as u64) as usize;
        while let Some(numbers) = pages.split_off(..at_once.min(pages.len())).filter(|numbers| !numbers.is_empty()) {
            let leaves: Vec<_> = numbers.iter().map(|number| tree.leaf(*number)).collect::<Result<_, _>>()?;
            let (filled, mut left) = (skeleton::fill(&pdf, &leaves, input.clone())?, numbers);
            while !left.is_empty() {
                self.send_some(&filled, &mut left, |number| numbers.partition_point(|other| *other <= number) as u32)?;
            }
            // Where pages share most of the file, each batch would read that again.
            if !pages.is_empty() && filled.data().as_ref().len() as u64 > input.len() / 2 {
                drop(filled);
                return Source::open(self.cx).and_then(|(source, pdf)| self.send_whole(&source, pdf, pages));
            }
        }
        Ok(())
    }

    /// Takes from `pages` until `pdf` has grown enough to be dropped. `place` says where `pdf` has a page.
    fn send_some(&mut self, pdf: &Pdf, pages: &mut &[u32], place: impl Fn(u32) -> u32) -> Result<(), Failure> {
        let tree = Tree::read(pdf, self.cx)?;
        let originals: HashMap<_, _> = pdf.pages().iter().map(|page| (object::identity(page.raw()), page)).collect();
        let mut kept = 0;
        while !pages.is_empty() && kept < KEPT_CONTENT_BYTES {
            let mut batch = Vec::new();
            while batch.len() < BATCH_PAGES
                && kept < KEPT_CONTENT_BYTES
                && let Some(&number) = pages.split_off_first()
            {
                let leaf = tree.leaf(place(number))?;
                let survey = Survey::of(leaf, number, self.cx)?;
                kept += survey.content_bytes;
                let original = originals.get(&object::identity(&leaf.dict)).copied();
                batch.push(Sheet { number, leaf, survey, original: original.filter(|page| leaf.agrees_with(page)) });
            }
            self.send_batch(pdf, &batch)?;
        }
        Ok(())
    }

    fn send_batch<'a>(&mut self, pdf: &'a Pdf, batch: &[Sheet<'a, '_>]) -> Result<(), Failure> {
        let mut fonts = Fonts::new(self.cx, self.out.wants_pixels());
        let mended = mend::pages(pdf, batch, &mut fonts, self.cx)?;
        let pages: Vec<_> = match &mended {
            Some(mended) => mended.pages().iter().collect(),
            None => batch.iter().filter_map(|sheet| sheet.original).collect(),
        };
        let (drawing, reading) = Default::default();
        let tools = Tools { cx: self.cx, settings: fonts.into_settings(), drawing, reading };
        let used = || batch.iter().flat_map(|sheet| &sheet.survey.fonts);
        let purpose = self.purpose();
        let mut reader = LazyCell::new(|| text::Reader::new(purpose, used()));
        for (sheet, page) in batch.iter().zip(pages) {
            let picture = self.out.wants_pixels().then(|| send_picture(sheet, page, &tools, self.out)).transpose()?;
            let could_tell = self.navigation.as_ref().is_some_and(|navigation| navigation.could_tell(sheet.number));
            let is_read = self.out.wants_words() || could_tell;
            let text = if is_read { reader.read(page, sheet.leaf, &tools) } else { PageText::default() };
            if let Some((navigation, picture)) = self.navigation.as_mut().zip(picture) {
                let links = navigation.take_links(sheet.number, &Hidden::among(&text.words), self.cx);
                let placements = self.out.placements(&picture, sheet.leaf.points())?;
                self.out.navigation(media::Navigation::Page { placements, links })?;
            }
            if self.out.wants_words() {
                self.findings.add(sheet.number, &text, self.out.request().ocr);
                self.out.words(sheet.number, sheet.leaf.points().map(|side| side as f32), text.words)?;
            }
        }
        Ok(())
    }
}

/// What the pages of a batch are drawn and read with.
pub(super) struct Tools<'a, 'c> {
    pub cx: &'c Context,
    pub settings: InterpreterSettings,
    pub drawing: draw::Caches<'a>,
    pub reading: InterpreterCache<'a>,
}

fn send_picture<'a>(
    sheet: &Sheet,
    page: &'a Page<'a>,
    tools: &Tools<'a, '_>,
    out: &mut Pipeline,
) -> Result<Picture, Failure> {
    if let Some(picture) = native::send(sheet, page, tools, out)? {
        return Ok(picture);
    }
    let (picture, wanted) = picture(sheet, tools.cx, out)?;
    match scan::image(sheet, page, wanted, tools)? {
        Some((raster, pixels)) => out.whole(picture.clone(), raster, &pixels)?,
        None => draw::page(page, sheet, picture.clone(), wanted, tools, out)?,
    }
    Ok(picture)
}

/// The page as a picture, and the size at which to draw it.
fn picture(sheet: &Sheet, cx: &Context, out: &Pipeline) -> Result<(Picture, [u32; 2]), Failure> {
    let at = |dpi: f64| {
        let size = sheet.leaf.points().map(|side| side * dpi / 72.0);
        let picture = Picture { size, vector: true, dpi: Some(dpi), ..Picture::new(sheet.number, 0, 0) };
        let [width, height] = out.wanted_size(&picture);
        cx.check_size(width, height).map(|()| (picture, [width, height]))
    };
    let (dpi, unit) = (out.dpi().unwrap_or(DEFAULT_DPI), sheet.leaf.unit);
    at(dpi).or_else(|too_large| {
        // Most viewers ignore UserUnit, so a poster that uses it is still drawn as they draw it.
        let smaller = at(dpi / unit).map_err(|_| too_large)?;
        let message = format!(
            "page {} would be over `max_pixels` at {dpi} dpi because of its UserUnit of {unit}; it is drawn at {:.1} dpi",
            sheet.number,
            dpi / unit
        );
        cx.warn(WarningKind::Repaired, &message);
        Ok(smaller)
    })
}
