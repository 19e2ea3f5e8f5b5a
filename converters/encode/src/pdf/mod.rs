//! Writes a PDF from checked data alone: pages of pixels, invisible text over them, links and bookmarks.
//!
//! This is the writer behind `sanitize`. It has no way to write a script, a form, an attachment, or an
//! action other than going to a checked address. Pixels and words leave as soon as they are encoded.

mod bands;
mod file;
mod font;
mod image;
mod navigation;
mod raster;
mod sheet;
mod text;

use std::ops::Range;

use glovebox_media::{Bookmark, Encoding, Frame, Gamut, Link, Navigation, Word, join_hyphenated};
use glovebox_protocol::Failure;

use self::file::{File, Id};
use self::font::Font;
use self::image::Image;
use self::navigation::{Mark, Pages, Written};
use self::raster::Raster;
use self::sheet::Sheet;
use super::{Encoder, Rows, Sink, notice};

/// A picture of few pixels, each wider than this many points, is kept exactly: any loss would be magnified.
const COARSE_POINTS: f32 = 2.0;
const FEW_PIXELS: u64 = 250_000;

pub(crate) fn new(encoding: &Encoding) -> Box<dyn Encoder> {
    let mut file = File::default();
    let tree = file.reserve();
    let (pages, bookmarks, kids, marks, notices) = Default::default();
    Box::new(Pdf {
        encoding: *encoding,
        file,
        tree,
        pages,
        bookmarks,
        kids,
        marks,
        notices,
        open: None,
        font: None,
        profile: None,
    })
}

struct Pdf {
    encoding: Encoding,
    file: File,
    /// The root of the page tree.
    tree: Id,
    /// Those of the input in hand.
    pages: Pages,
    bookmarks: Vec<Bookmark>,
    /// Those of the inputs before it.
    kids: Vec<Id>,
    marks: Vec<Mark>,
    notices: Vec<String>,
    /// The last page, whose links and words may yet come.
    open: Option<Page>,
    font: Option<Font>,
    /// Display P3, once a page has needed it.
    profile: Option<Id>,
}

struct Page {
    frame: Frame,
    sheet: Sheet,
    /// Its images, and the rows of the frame that each holds.
    images: Vec<(Id, Range<usize>)>,
    links: Vec<Link>,
    /// The operators of its text layer, if it has one.
    text: String,
}

impl Encoder for Pdf {
    fn copyright(&mut self, notice: &str) {
        if !self.notices.iter().any(|known| known == notice) {
            self.notices.push(notice.to_owned());
        }
    }

    fn frame(&mut self, frame: &Frame, rows: &mut Rows, out: &mut Sink) -> Result<(), Failure> {
        self.close_page(out)?;
        let sheet = Sheet::new(frame.points, self.encoding.paper);
        let mut images = Vec::new();
        bands::for_each(frame, rows, |band, samples| {
            images.push((self.write_band(frame, &sheet, samples, out)?, band));
            Ok(())
        })?;
        self.open = Some(Page { frame: *frame, sheet, images, links: Vec::new(), text: String::new() });
        Ok(())
    }

    fn words(&mut self, words: &[Word], _: &mut Sink) -> Result<(), Failure> {
        let Some(page) = &mut self.open else { return Ok(()) };
        let words = join_hyphenated(&page.sheet.words(words));
        if !words.is_empty() {
            let font = self.font.get_or_insert_with(|| Font::new(self.file.reserve()));
            page.text = text::layer(&words, page.sheet.points[1], font);
        }
        Ok(())
    }

    fn navigation(&mut self, navigation: &Navigation, _: &mut Sink) -> Result<(), Failure> {
        match (navigation, &mut self.open) {
            (Navigation::Page { placements, links }, Some(page)) => {
                page.sheet.placement = placements[page.frame.output as usize];
                page.links.clone_from(links);
            }
            (Navigation::Page { .. }, None) => {}
            (Navigation::Bookmarks(bookmarks), _) => self.bookmarks.clone_from(bookmarks),
        }
        Ok(())
    }

    fn next_input(&mut self, out: &mut Sink) -> Result<(), Failure> {
        self.close_page(out)?;
        let pages = std::mem::take(&mut self.pages);
        navigation::write_links(&pages, &mut self.file, out)?;
        self.kids.extend(pages.values().map(|page| page.id));
        self.marks.extend(self.bookmarks.drain(..).map(|bookmark| Mark::new(bookmark, &pages)));
        Ok(())
    }

    fn finish(mut self: Box<Self>, out: &mut Sink) -> Result<(), Failure> {
        self.next_input(out)?;
        let Self { mut file, tree, kids, marks, notices, font, .. } = *self;
        if let Some(font) = font {
            font.write(&mut file, out)?;
        }
        let listed: String = kids.iter().map(|page| format!("{page}\n")).collect();
        file.define(out, tree, &format!("/Type/Pages/Count {}/Kids[{listed}]", kids.len()))?;
        let mut catalog = format!("/Type/Catalog/Pages {tree}");
        if !marks.is_empty() {
            catalog += &format!("/Outlines {}", navigation::write_bookmarks(&marks, &mut file, out)?);
        }
        if !notices.is_empty() {
            let packet = notice::xmp(&notices.join("; "));
            catalog += &format!("/Metadata {}", file.deflated(out, "/Type/Metadata/Subtype/XML", packet.as_bytes())?);
        }
        let catalog = file.dictionary(out, &catalog)?;
        Ok(file.finish(out, catalog)?)
    }
}

impl Pdf {
    fn write_band(&mut self, frame: &Frame, sheet: &Sheet, samples: Vec<u8>, out: &mut Sink) -> Result<Id, Failure> {
        let (colour, alpha) = Raster::split(frame.width as usize, frame.layout, samples);
        let space = self.colour_space(&colour, out)?;
        let is_magnified = sheet.picture[0] > COARSE_POINTS * frame.width as f32
            && u64::from(frame.width) * u64::from(frame.height) <= FEW_PIXELS;
        let encoding = Encoding { lossless: self.encoding.lossless || is_magnified, ..self.encoding };
        let mut image = image::compress(&colour, &space, &encoding)?;
        if let Some(alpha) = alpha {
            let mask = self.write_image(&alpha, &image::direct(&alpha, "/DeviceGray", encoding.effort)?, out)?;
            image.entries += &format!("/SMask {mask}");
        }
        self.write_image(&colour, &image, out)
    }

    /// Grey is the same in sRGB and Display P3.
    fn colour_space(&mut self, raster: &Raster, out: &mut Sink) -> Result<String, Failure> {
        if raster.channels == 1 {
            return Ok("/DeviceGray".into());
        }
        if self.encoding.gamut == Gamut::P3 && self.profile.is_none() {
            self.profile =
                Some(self.file.deflated(out, "/N 3/Alternate/DeviceRGB", &glovebox_common::colour::p3_profile())?);
        }
        Ok(self.profile.map_or("/DeviceRGB".into(), |profile| format!("[/ICCBased {profile}]")))
    }

    fn write_image(&mut self, raster: &Raster, image: &Image, out: &mut Sink) -> Result<Id, Failure> {
        let entries =
            format!("/Type/XObject/Subtype/Image/Width {}/Height {}{}", raster.width, raster.height(), image.entries);
        Ok(self.file.stream(out, &entries, &image.data)?)
    }

    fn close_page(&mut self, out: &mut Sink) -> Result<(), Failure> {
        let Some(Page { frame, sheet, images, links, text }) = self.open.take() else { return Ok(()) };
        let ([width, height], unit) = (sheet.points, sheet.unit());
        let ([wide, high], [left, below]) = (sheet.picture, sheet.margins());
        let points = |rows: usize| (f64::from(high) * rows as f64 / f64::from(frame.height)) as f32;
        let (mut content, mut objects) = (format!("{0} 0 0 {0} 0 0 cm\n", 1.0 / unit), String::new());
        for (number, (image, rows)) in images.iter().enumerate() {
            let (tall, bottom) = (points(rows.len()), below + points(frame.height as usize - rows.end));
            content += &format!("q {wide} 0 0 {tall} {left} {bottom} cm /Band{number} Do Q\n");
            objects += &format!("/Band{number} {image}");
        }
        let content = self.file.deflated(out, "", (content + &text).as_bytes())?;
        let font = self.font.as_ref().filter(|_| !text.is_empty());
        let fonts = font.map_or(String::new(), |font| format!("/Font<</Text {}>>", font.id));
        let mut page = format!(
            "/Type/Page/Parent {}/MediaBox[0 0 {} {}]/Resources<</XObject<<{objects}>>{fonts}>>/Contents {content}",
            self.tree,
            width / unit,
            height / unit,
        );
        if unit > 1.0 {
            page += &format!("/UserUnit {unit}");
        }
        let links = (!links.is_empty()).then(|| (self.file.reserve(), links));
        if let Some((list, _)) = &links {
            page += &format!("/Annots {list}");
        }
        self.pages.insert(frame.page, Written { id: self.file.dictionary(out, &page)?, sheet, links });
        Ok(())
    }
}
