//! Turns options and limits into what the two workers are asked to do.

use glovebox_protocol::Budget;
use glovebox_protocol::media::{Choice, DecodeRequest, Encoding, Opening, Target};

use super::table::{self, Wishes};
use super::{MAX_VARIANTS, Options, parse};
use crate::setting::usage;
use crate::{Fit, Format, Gamut, Limits, Operation, Result};

const DEFAULT_QUALITY: u8 = 80;

/// A job whose options have been checked.
pub(crate) struct Plan {
    pub request: DecodeRequest,
    /// One for each of the request's targets, or none if there are no variants.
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
            Operation::Sanitize => (Vec::new(), vec![Wishes { format: Some(Some(Format::Pdf)), ..wishes.clone() }]),
            Operation::Inspect | Operation::Text => (Vec::new(), Vec::new()),
        };
        let targets = outputs.iter().map(|output| resolve(output, &options.preferred));
        let targets = targets.collect::<Result<Vec<_>>>()?;

        let is_document = |target: &Target| target.encodings().any(|encoding| encoding.format.writing().pages);
        let documents = targets.iter().any(is_document);
        let makes_documents = documents && targets.iter().all(is_document) && !wishes.first_frame;
        let whole_document = operation == Operation::Text || makes_documents;
        let request = DecodeRequest {
            opening: Opening {
                accept: limits.accept.clone(),
                password: options.password.clone(),
                allow_partial: wishes.allow_partial,
                max_pixels: limits.max_pixels,
                max_frames: limits.max_frames,
                max_memory: limits.max_memory,
            },
            whole_pages: whole_document && wishes.pages.is_none(),
            pages: wishes.pages.or_else(|| whole_document.then(|| vec![parse::ALL_PAGES])),
            dpi: wishes.dpi,
            targets,
            words: operation == Operation::Text || documents && !wishes.no_text,
            documents,
            keep_links: wishes.keep_links,
            placeholders: wishes.placeholders,
        };
        Ok(Self { request, names, budget: limits.budget() })
    }

    /// The encoder's request.
    pub fn encodings(&self) -> Vec<Vec<Encoding>> {
        self.request.targets.iter().map(|target| target.encodings().copied().collect()).collect()
    }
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
        let can_be_lossless = wishes.format.flatten().is_none_or(|format| format.writing().lossless);
        wishes.lossless &= can_be_lossless || own.values.contains_key("lossless");
        names.push(name.clone());
        outputs.push(wishes);
    }
    Ok((names, outputs))
}

fn resolve(wishes: &Wishes, preferred: &[(Format, u16)]) -> Result<Target> {
    let formats = match wishes.format {
        None => return Err(usage(format_args!("`format` is needed: one of {}", table::FORMATS.join(", ")))),
        Some(Some(format)) if wishes.lossless && !format.writing().lossless => {
            return Err(usage(format_args!("`lossless` is for webp, png and pdf; {format} is not written that way")));
        }
        Some(Some(format)) => vec![(format, 1)],
        Some(None) => auto_formats(preferred, wishes.lossless),
    };
    let choice = |(format, weight): (Format, u16)| Choice {
        encoding: Encoding {
            format,
            quality: wishes.quality.unwrap_or(DEFAULT_QUALITY),
            lossless: wishes.lossless,
            progressive: wishes.progressive,
            gamut: if format.writing().wide_gamut { wishes.target.gamut } else { Gamut::Srgb },
            max_bytes: wishes.max_bytes,
        },
        weight: weight.into(),
    };
    let mut target = wishes.target.clone();
    if target.width.is_none() || target.height.is_none() {
        target.fit = Fit::Inside;
    }
    target.animate = !wishes.first_frame && wishes.pages.is_none();
    target.choices = formats.into_iter().map(choice).collect();
    Ok(target)
}

/// The picture formats that are preferred, and behind them those that every client reads.
fn auto_formats(preferred: &[(Format, u16)], lossless: bool) -> Vec<(Format, u16)> {
    let mut formats = Vec::new();
    for &format in Format::ALL {
        let weight = preferred.iter().find(|(liked, _)| *liked == format).map_or(0, |(_, weight)| *weight);
        let is_wanted = weight > 0 || matches!(format, Format::Jpeg | Format::Png | Format::Gif);
        let is_picture = format.can_write() && !format.writing().pages;
        if is_wanted && is_picture && (!lossless || format.writing().lossless) {
            formats.push((format, weight));
        }
    }
    formats
}
