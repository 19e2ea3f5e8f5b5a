//! Turns options and limits into what the two workers are asked to do.

use std::time::Duration;

use glovebox_media::{Choice, DecodeRequest, Encoding, Opening, Target};
use glovebox_protocol::Budget;

use super::table::{TABLE, Values};
use super::values::{Ocr, OutputFormat, Pages};
use super::{MAX_VARIANTS, Options, parse};
use crate::setting::usage;
use crate::{Fit, Format, Gamut, Gravity, Keep, Limits, Operation, Result};

/// A job whose options have been checked.
#[derive(Clone)]
pub(crate) struct Plan {
    pub request: DecodeRequest,
    /// One for each of the request's targets, or none if there are no variants.
    pub names: Vec<String>,
    /// Whether pages were named, so that each picture's name has its page number.
    pub numbers_pages: bool,
    /// The languages to recognise, if words are wanted.
    pub ocr: Option<String>,
    /// The time of a video's poster.
    pub at: Option<Duration>,
    pub budget: Budget,
}

impl Plan {
    pub fn new(operation: Operation, options: &Options, most: &Limits) -> Result<Self> {
        let limits = options.limits.within(most)?;
        let values = options.values.for_operation(operation)?;
        let outputs = match operation {
            Operation::Convert if options.variants.is_empty() => vec![values.clone()],
            Operation::Convert => variants(options)?,
            Operation::Sanitize => vec![Values { format: Some(OutputFormat::Named(Format::Pdf)), ..values.clone() }],
            Operation::Inspect | Operation::Text => Vec::new(),
        };
        let targets = outputs.iter().map(|output| target(output, &options.preferred));
        let targets = targets.collect::<Result<Vec<_>>>()?;

        let is_on = |switch: Option<bool>| switch == Some(true);
        let documents = targets.iter().any(is_document);
        let makes_only_documents = documents && targets.iter().all(is_document) && !is_on(values.first_frame);
        let takes_all_pages = values.pages.is_none() && (operation == Operation::Text || makes_only_documents);
        // What a blur hides must not be left in the text layer.
        let is_blurred = targets.iter().any(|target| is_document(target) && target.blur > 0.0);
        let words = operation == Operation::Text || documents && !is_on(values.no_text) && !is_blurred;
        let ocr = match values.ocr {
            Some(Ocr::In(languages)) if words => Some(languages),
            _ => None,
        };
        let request = DecodeRequest {
            opening: Opening {
                accept: limits.accept.clone(),
                password: options.password.clone(),
                allow_partial: is_on(values.allow_partial),
                max_pixels: limits.max_pixels,
                max_frames: limits.max_frames,
                max_memory: limits.max_memory,
            },
            whole_pages: takes_all_pages,
            pages: match &values.pages {
                Some(Pages::Ranges(ranges)) => Some(ranges.clone()),
                _ => takes_all_pages.then(|| vec![parse::ALL_PAGES]),
            },
            dpi: values.dpi,
            targets,
            words,
            ocr: ocr.is_some(),
            made_by: None,
            documents,
            keep_links: is_on(values.keep_links),
            keep_copyright: values.keep == Some(Keep::Copyright),
            placeholders: is_on(values.placeholders),
        };
        let names = options.variants().filter(|_| operation == Operation::Convert).map(|(name, _)| name.to_owned());
        Ok(Self {
            request,
            names: names.collect(),
            numbers_pages: values.pages.is_some(),
            ocr,
            at: values.at,
            budget: limits.budget(),
        })
    }

    /// Whether each output is one document, to which further inputs can add pages.
    pub fn makes_only_documents(&self) -> bool {
        self.request.documents && self.request.targets.iter().all(is_document)
    }

    /// The encoder's request.
    pub fn encodings(&self) -> Vec<Vec<Encoding>> {
        self.request.targets.iter().map(|target| target.encodings().copied().collect()).collect()
    }
}

fn is_document(target: &Target) -> bool {
    target.encodings().any(|encoding| encoding.format.writing().pages)
}

impl Values {
    /// Those of the values that bear on `operation`, each checked.
    fn for_operation(&self, operation: Operation) -> Result<Self> {
        let mut values = self.clone();
        for row in TABLE.iter() {
            if row.setting.applies_to(operation) {
                row.check(self)?;
            } else {
                (row.unset)(&mut values);
            }
        }
        Ok(values)
    }
}

/// The values of each variant, with those that it inherits.
fn variants(options: &Options) -> Result<Vec<Values>> {
    if options.variants.len() > MAX_VARIANTS {
        return Err(usage(format_args!("`variant` is given more than {MAX_VARIANTS} times")));
    }
    let mut outputs = Vec::new();
    for (name, own) in options.variants() {
        parse::variant_name(name)?;
        if options.variants().filter(|(other, _)| *other == name).count() > 1 {
            return Err(usage(format_args!("`variant` is given the name `{name}` twice")));
        }
        for (option, _) in own.pairs() {
            parse::variant_row(option)?.check(&own.values)?;
        }
        outputs.push(own.values.inheriting(&options.values));
    }
    Ok(outputs)
}

fn target(values: &Values, preferred: &[(Format, f32)]) -> Result<Target> {
    let encoding = values.encoding();
    let formats = match values.format {
        None => return Err(usage(format_args!("`format` is needed: one of {}", parse::FORMATS.join(", ")))),
        Some(OutputFormat::Named(format)) if encoding.lossless && !format.writing().lossless => {
            return Err(usage(format_args!("`lossless` is for webp, png and pdf; {format} is not written that way")));
        }
        Some(OutputFormat::Named(format)) => vec![(format, 1.0)],
        Some(OutputFormat::Auto) => auto_formats(preferred, encoding.lossless),
    };
    let mut target = values.target();
    for (format, weight) in formats {
        let gamut = if format.writing().wide_gamut { encoding.gamut } else { Gamut::Srgb };
        target.choices.push(Choice { encoding: Encoding { format, gamut, ..encoding }, weight });
    }
    if target.width.is_none() || target.height.is_none() {
        target.fit = Fit::Inside;
    }
    target.smart = values.gravity == Some(Gravity::Smart);
    target.focus = target.focus.or(values.gravity.map(Gravity::point));
    target.animate = values.first_frame != Some(true) && values.pages.is_none();
    Ok(target)
}

/// The picture formats that are preferred, and behind them those that every client reads.
fn auto_formats(preferred: &[(Format, f32)], lossless: bool) -> Vec<(Format, f32)> {
    let mut formats = Vec::new();
    for &format in Format::ALL {
        let weight = preferred.iter().find(|(liked, _)| *liked == format).map_or(0.0, |(_, weight)| *weight);
        let writing = format.writing();
        let is_wanted = weight > 0.0 || writing.universal;
        if is_wanted && format.can_write() && !writing.pages && (!lossless || writing.lossless) {
            formats.push((format, weight));
        }
    }
    formats
}
