//! The check of a decoder's reply. Its strings come out short and safe to show.

use glovebox_protocol::{Error, clip, escape};

use super::{MAX_STRING, ensure};
use crate::{DPI, DecodeRequest, Facts, OfficeFacts, PdfFacts, Placeholders, Report, Warning};

const MAX_WARNINGS: usize = 64;
/// Thirty years.
const MAX_SECONDS: f64 = 1e9;

pub(super) fn check(report: Report, request: &DecodeRequest) -> Result<Report, Error> {
    let Report { facts, warnings, mut removed, placeholders } = report;
    ensure(request.opening.accept.contains(&facts.format), "a format that is not accepted was read")?;
    if let Some(placeholders) = &placeholders {
        ensure(request.placeholders && are_well_formed(placeholders), "a placeholder is malformed")?;
    }
    let warnings = warnings.iter().take(MAX_WARNINGS).map(|warning| Warning::new(warning.kind, &warning.message));
    removed.sort();
    removed.dedup();
    Ok(Report { facts: clean(facts), warnings: warnings.collect(), removed, placeholders })
}

fn clean(facts: Facts) -> Facts {
    Facts {
        dpi: facts.dpi.filter(|dpi| DPI.contains(dpi)),
        captured: facts.captured.filter(|date| is_token(date, 40, "-:+.")),
        copyright: facts.copyright.map(|text| escape(clip(&text, MAX_STRING))),
        pdf: facts.pdf.map(PdfFacts::checked),
        office: facts.office.map(OfficeFacts::checked),
        duration: facts.duration.filter(|seconds| (0.0..MAX_SECONDS).contains(seconds)),
        ..facts
    }
}

fn are_well_formed(Placeholders { blurhash, thumbhash, dominant }: &Placeholders) -> bool {
    is_token(blurhash, 166, "#$%*+,-.:;=?@[]^_{|}~") && is_token(thumbhash, 64, "+/=") && is_token(dominant, 7, "#")
}

/// Whether `text` is short, and has only ASCII letters, digits and `signs`.
fn is_token(text: &str, max_bytes: usize, signs: &str) -> bool {
    text.len() <= max_bytes && text.chars().all(|c| c.is_ascii_alphanumeric() || signs.contains(c))
}
