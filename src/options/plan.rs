//! Turns options and limits into what the two workers are asked to do.

use std::time::Duration;

use glovebox_protocol::Budget;
use glovebox_protocol::media::{DecodeRequest, Encoding, Opening, Target};

use super::table::{self, Wishes};
use super::{MAX_VARIANTS, Options, parse};
use crate::setting::usage;
use crate::{Fit, Format, Gamut, Limits, Operation, Result};

/// What each further page that was asked for adds to the timeout, once it is delivered.
pub(crate) const PAGE_TIME: Duration = Duration::from_secs(2);
const DEFAULT_QUALITY: u8 = 80;

/// A job whose options have been checked.
pub(crate) struct Plan {
    pub request: DecodeRequest,
    /// One for each of the request's targets.
    pub encodings: Vec<Encoding>,
    /// Likewise, or none if there are no variants.
    pub names: Vec<String>,
    pub budget: Budget,
}

impl Plan {
    pub fn new(operation: Operation, options: &Options, most: &Limits) -> Result<Self> {
        let (mut wishes, mut limits) = (Wishes::default(), most.clone());
        for (name, value) in &options.values {
            match table::row(name) {
                Some(row) if row.setting.applies_to(operation) => row.apply(&mut wishes, value)?,
                Some(_) => {}
                None => limits.set(name, value)?,
            }
        }
        let limits = limits.within(most);
        let (names, outputs) = match operation {
            Operation::Convert if options.variants.is_empty() => (Vec::new(), vec![wishes.clone()]),
            Operation::Convert => variants(options, &wishes)?,
            Operation::Sanitize => (Vec::new(), vec![Wishes { format: Some(Format::Pdf), ..wishes.clone() }]),
            Operation::Inspect | Operation::Text => (Vec::new(), Vec::new()),
        };
        let (targets, encodings): (_, Vec<_>) = outputs.iter().map(resolve).collect::<Result<_>>()?;

        let is_pdf = |encoding: &Encoding| encoding.format == Format::Pdf;
        let makes_documents = !outputs.is_empty() && encodings.iter().all(is_pdf) && !wishes.first_frame;
        let whole_document = operation == Operation::Text || makes_documents;
        let request = DecodeRequest {
            opening: Opening {
                accept: limits.accept.clone(),
                password: options.password.clone(),
                allow_partial: wishes.allow_partial,
                max_pixels: limits.max_pixels,
                max_frames: limits.max_frames,
            },
            whole_pages: whole_document && wishes.pages.is_none(),
            pages: wishes.pages.or_else(|| whole_document.then(|| vec![parse::ALL_PAGES])),
            dpi: wishes.dpi,
            targets,
            words: operation == Operation::Text || encodings.iter().any(is_pdf) && !wishes.no_text,
            documents: encodings.iter().any(is_pdf),
            keep_links: wishes.keep_links,
            placeholders: wishes.placeholders,
        };
        let mut budget = limits.budget();
        budget.max_extension = PAGE_TIME * most_pages(&request).saturating_sub(1);
        Ok(Self { request, encodings, names, budget })
    }
}

fn most_pages(request: &DecodeRequest) -> u32 {
    let lengths = request.pages.iter().flatten().map(|range| range.last.unwrap_or(u32::MAX) - range.first + 1);
    lengths.fold(0, u32::saturating_add).min(request.opening.max_frames)
}

fn variants(options: &Options, base: &Wishes) -> Result<(Vec<String>, Vec<Wishes>)> {
    if options.variants.len() > MAX_VARIANTS {
        return Err(usage(format_args!("`variant` is given more than {MAX_VARIANTS} times")));
    }
    let (mut names, mut outputs) = (Vec::new(), Vec::new());
    for (name, own) in &options.variants {
        parse::variant_name(name)?;
        if names.contains(name) {
            return Err(usage(format_args!("`variant` is given the name `{name}` twice")));
        }
        let mut wishes = base.clone();
        for (option, value) in own.pairs() {
            parse::variant_row(option)?.apply(&mut wishes, &value)?;
        }
        // Inherited, it is meant for those variants that can honour it.
        wishes.lossless &=
            matches!(wishes.format, Some(Format::Webp | Format::Pdf)) || own.values.contains_key("lossless");
        names.push(name.clone());
        outputs.push(wishes);
    }
    Ok((names, outputs))
}

fn resolve(wishes: &Wishes) -> Result<(Target, Encoding)> {
    let formats = || table::FORMATS.join(", ");
    let format = wishes.format.ok_or_else(|| usage(format_args!("`format` is needed: one of {}", formats())))?;
    if wishes.lossless && !matches!(format, Format::Webp | Format::Png | Format::Pdf) {
        return Err(usage(format_args!("`lossless` is for webp, png and pdf; {format} is not written that way")));
    }
    let mut target = wishes.target.clone();
    if target.width.is_none() || target.height.is_none() {
        target.fit = Fit::Inside;
    }
    if format == Format::Gif {
        target.gamut = Gamut::Srgb;
    }
    target.opaque = format == Format::Jpeg;
    target.animate = matches!(format, Format::Gif | Format::Webp) && !wishes.first_frame && wishes.pages.is_none();
    let encoding = Encoding {
        format,
        quality: wishes.quality.unwrap_or(DEFAULT_QUALITY),
        lossless: wishes.lossless,
        progressive: wishes.progressive,
        gamut: target.gamut,
        max_bytes: wishes.max_bytes,
    };
    (target.coarse, target.ycc420) = (encoding.is_coarse(), encoding.is_ycc420());
    Ok((target, encoding))
}
