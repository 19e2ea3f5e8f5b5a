//! The first half of a job: the decoder, with a helper before it or beside it if the file needs one.

use glovebox_broker::Resources;
use glovebox_media::{Checker, DecodeRequest, Opening, Outputs, Piece, Report};

use crate::helpers::{Helpers, Ocr, Stage};
use crate::options::Plan;
use crate::relay::Decoder;
use crate::{ActiveContent, Facts, Format, Helper, Input, Progress, Removed, Result, Usage, Warning, WarningKind};

/// A decoder whose pieces are the job's.
pub(crate) struct Reading<'a> {
    decoder: Decoder<'a>,
    pub checker: Checker<'a>,
    request: &'a DecodeRequest,
    ocr: Option<Ocr<'a>>,
    origin: Option<Origin>,
    progress: &'a mut dyn FnMut(Progress),
}

/// What is known of an upload whose pictures a helper has made.
struct Origin {
    report: Report,
    helper: Helper,
    /// Of its decoder and of the helper.
    usage: Usage,
}

/// What a job has learnt of its upload.
pub(crate) struct Read {
    pub report: Report,
    pub helpers: Vec<Helper>,
    pub usage: Usage,
    /// How many pages or frames came, and the files that they call for.
    pub delivered: u32,
    pub outputs: Outputs,
}

/// Starts reading `input`, and has `work` follow that.
pub(crate) fn read<T>(
    stage: Stage,
    helpers: &Helpers,
    granted: &dyn Resources,
    plan: &Plan,
    input: Input,
    progress: &mut dyn FnMut(Progress),
    work: impl FnOnce(Reading) -> Result<T>,
) -> Result<T> {
    if let Some(languages) = &plan.ocr {
        helpers.check_ocr(stage, languages)?;
    }
    let request = &plan.request;
    let ocr = |request, input| plan.ocr.as_ref().map(|languages| Ocr::new(stage, granted, request, input, languages));
    let (mut decoder, checker) = Decoder::start(stage.permit, granted, request, input.clone())?;

    // `inspect` does without pages if it must.
    let needs_pictures = !request.targets.is_empty();
    let counts_pages = !request.words && helpers.is_on(Helper::Libreoffice);
    let made = match decoder.sole_report() {
        Some(report) if needs_pictures => Some(helpers.pictures(stage, &report.facts, &input, plan.at)?),
        Some(report) if counts_pages && report.facts.format.is_office() => {
            match helpers.pictures(stage, &report.facts, &input, None) {
                Err(error) if !error.kind().is_transient() => {
                    report
                        .warnings
                        .push(Warning::new(WarningKind::NotDrawn, &format!("its pages were not counted: {error}")));
                    None
                }
                made => Some(made?),
            }
        }
        _ => None,
    };
    let Some((helper, made)) = made else {
        return work(Reading { decoder, checker, request, ocr: ocr(request, input), origin: None, progress });
    };

    let (report, usage) = decoder.finish(&checker)?;
    let origin = Some(Origin { report, helper, usage: usage.and(made.usage) });
    let request = &follow_up(request, helper);
    let (decoder, checker) = Decoder::start(stage.permit, granted, request, made.input()?)?;
    work(Reading { decoder, checker, request, ocr: ocr(request, made.input()?), origin, progress })
}

/// The same request, for what `helper` has written.
fn follow_up(request: &DecodeRequest, helper: Helper) -> DecodeRequest {
    let format = if helper == Helper::Libreoffice { Format::Pdf } else { Format::Mkv };
    let opening = Opening { accept: vec![format], password: None, ..request.opening.clone() };
    DecodeRequest { opening, made_by: Some(helper), ..request.clone() }
}

impl<'a> Reading<'a> {
    /// Hands each checked piece to `take`, up to a well-formed end.
    pub fn relay(&mut self, mut take: impl FnMut(&mut Checker, Piece, &[u8]) -> Result<()>) -> Result<()> {
        self.decoder.relay(&mut self.checker, self.progress, |checker, mut piece, data| {
            if let (Piece::Words { page, points, words }, Some(ocr)) = (&mut piece, &mut self.ocr)
                && words.is_empty()
            {
                *words = ocr.words(*page, *points)?;
                checker.clean(words);
            }
            take(checker, piece, data)
        })
    }

    /// Waits for the decoder's end.
    pub fn finish(self) -> Result<Read> {
        let (report, usage) = self.decoder.finish(&self.checker)?;
        let delivered = self.checker.delivered();
        let mut read = Read { report, helpers: Vec::new(), usage, delivered, outputs: self.checker.outputs };
        if let Some(origin) = self.origin {
            read = origin.followed_by(read, self.request);
        }
        if let Some(ocr) = self.ocr
            && let Some(usage) = ocr.usage
        {
            read.report.warnings.extend(ocr.warning());
            read.helpers.push(Helper::Tesseract);
            read.usage = read.usage.and(usage);
        }
        tracing::Span::current().record("format", read.report.facts.format.name());
        Ok(read)
    }
}

impl Origin {
    /// Puts the upload in the place of the helper's output, which has been `read`.
    fn followed_by(self, read: Read, request: &DecodeRequest) -> Read {
        let later = read.report;
        let Report { mut facts, mut warnings, .. } = self.report;
        let Facts { width, height, pages, .. } = later.facts;
        (facts.width, facts.height, facts.pages) = (width, height, pages);
        // The first decoder's warnings are about a text that nobody asked for.
        warnings.retain(|_| request.targets.is_empty());
        warnings.extend(later.warnings);

        let mut removed = later.removed;
        for active in facts.office.iter().flat_map(|office| &office.active).filter(|_| request.documents) {
            let (kind, name) = match active {
                ActiveContent::Macros => (Removed::Scripts, "macros"),
                ActiveContent::EmbeddedObjects => {
                    (Removed::Attachments, "embedded objects (what they show is in the picture)")
                }
                _ => continue,
            };
            removed.push(kind);
            warnings.push(Warning::new(WarningKind::Removed, &format!("removed from the document: {name}")));
        }
        removed.sort();
        removed.dedup();
        let report = Report { facts, warnings, removed, placeholders: later.placeholders };
        Read { report, helpers: vec![self.helper], usage: self.usage.and(read.usage), ..read }
    }
}
