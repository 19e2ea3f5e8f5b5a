//! The PDF decoder. It runs in a worker, on the upload's own bytes.
//!
//! hayro parses, and `draw` makes the pixels. Pages are first surveyed for what it would skip in
//! silence or never finish; those that it cannot draw as they stand are drawn from a mended copy.

mod annotation;
mod copy;
mod delivery;
mod draw;
mod fonts;
mod inspect;
mod layers;
mod mend;
mod native;
mod navigation;
mod object;
mod password;
mod removed;
mod scan;
mod skeleton;
mod source;
mod survey;
mod text;
mod tree;

use glovebox_common::Context;
use glovebox_media::{DecodeRequest, Facts, Format, Removed};
use glovebox_pipeline::{Decoder, Pipeline};
use glovebox_protocol::Failure;
use hayro::hayro_syntax::Pdf;

use self::delivery::{Delivery, Sheet, Tools};
use self::navigation::Navigation;
use self::source::Source;
use self::tree::Tree;

struct PdfDecoder {
    cx: Context,
    /// `None` while `pdf` is only the skeleton of a long file.
    source: Option<Source>,
    pdf: Pdf,
    facts: Facts,
}

/// Reads a PDF's page tree, and returns a decoder for its pages.
pub fn open(cx: &Context) -> Result<Box<dyn Decoder>, Failure> {
    let (source, pdf) = match skeleton::open(cx.input()) {
        Some(skeleton) => (None, skeleton),
        None => Source::open(cx).map(|(source, pdf)| (Some(source), pdf))?,
    };
    let tree = Tree::read(&pdf, cx)?;
    let [width, height] = tree.leaf(1)?.points().map(|side| (side.round() as u32).max(1));
    let mut facts = Facts::new(Format::Pdf, width, height);
    facts.pages = tree.count();
    Ok(Box::new(PdfDecoder { cx: cx.clone(), source, pdf, facts }))
}

impl Decoder for PdfDecoder {
    fn facts(&self) -> Facts {
        self.facts.clone()
    }

    fn inspect(&mut self) -> Result<Facts, Failure> {
        let mut facts = self.facts();
        facts.pdf = Some(match &self.source {
            Some(source) => inspect::facts(source, &self.pdf, &self.cx),
            None => Source::open(&self.cx).and_then(|(source, pdf)| inspect::facts(&source, &pdf, &self.cx)),
        }?);
        Ok(facts)
    }

    fn decode(self: Box<Self>, pages: &[u32], out: &mut Pipeline) -> Result<(), Failure> {
        annotation::warn_of_xfa(&self.pdf, &self.cx);
        removed::warn_of_portfolio(&self.pdf, &self.cx);
        let navigation = out.request().documents.then(|| self.sort_out(pages, out.request())).transpose()?;
        let Self { cx, source, pdf, .. } = *self;
        let mut delivery = Delivery::new(&cx, out, navigation);
        match source {
            Some(source) => delivery.send_whole(&source, pdf, pages)?,
            None => delivery.send_skeleton(pdf, pages)?,
        }
        delivery.finish()?;
        removed::warn(&cx, out.request().keep_links);
        Ok(())
    }
}

impl PdfDecoder {
    /// For a PDF made from `pages`: notes what it will lack, and reads what it will keep.
    fn sort_out(&self, pages: &[u32], request: &DecodeRequest) -> Result<Navigation, Failure> {
        let tree = Tree::read(&self.pdf, &self.cx)?;
        removed::note(&self.pdf, &tree, pages, &self.cx);
        if self.source.as_ref().is_some_and(Source::is_encrypted) {
            self.cx.note_removed(Removed::Encryption);
        }
        Ok(Navigation::read(&self.pdf, &tree, pages, request, &self.cx))
    }
}
