//! Follows the `Accept` header.

use axum::http::{HeaderMap, header::ACCEPT};
use glovebox::{Format, Options};
use mediatype::{MediaTypeList, ReadParams, names};

/// Each media range that the client names, in lower case, with its weight.
pub(super) struct Accept(Vec<(String, f32)>);

impl Accept {
    pub fn of(headers: &HeaderMap) -> Self {
        let lines = headers.get_all(ACCEPT).iter().filter_map(|line| line.to_str().ok());
        let ranges = lines.flat_map(MediaTypeList::new).flatten().map(|range| {
            let weight = range.get_param(names::Q).and_then(|weight| weight.as_str().parse().ok());
            let weight = weight.filter(|weight| (0.0..=1.0).contains(weight)).unwrap_or(1.0);
            (range.essence().to_string().to_ascii_lowercase(), weight)
        });
        Self(ranges.collect())
    }

    /// The weight of a media type or range that the header spells out.
    fn named(&self, range: &str) -> Option<f32> {
        self.0.iter().find(|(named, _)| named == range).map(|(_, weight)| *weight)
    }

    /// The weight of a media type, by the narrowest range that it is in.
    fn weight(&self, media_type: &str) -> f32 {
        let (family, _) = media_type.split_once('/').unwrap_or_default();
        let ranges = [media_type, &format!("{family}/*"), "*/*"];
        ranges.into_iter().find_map(|range| self.named(range)).unwrap_or(0.0)
    }

    /// The one of `others` that the client names and likes best, unless it likes `usual` better.
    pub fn instead_of<T: Copy>(&self, usual: &str, others: &[(&str, T)]) -> Option<T> {
        let named = others.iter().filter_map(|(media_type, other)| Some((self.named(media_type)?, *other)));
        // Reversed, so that the first of equals wins.
        let (weight, best) = named.rev().max_by(|a, b| a.0.total_cmp(&b.0))?;
        (weight > 0.0 && weight >= self.weight(usual)).then_some(best)
    }

    /// Old clients send wildcards too, so those count only for formats that every client reads.
    fn format_weight(&self, format: Format) -> f32 {
        match format.writing().universal {
            true => self.weight(format.media_type()),
            false => self.named(format.media_type()).unwrap_or(0.0),
        }
    }

    /// The weight of each format that can be written.
    pub fn weights(&self) -> Vec<(Format, f32)> {
        let written = Format::ALL.iter().filter(|format| format.can_write());
        written.map(|format| (*format, self.format_weight(*format))).collect()
    }

    /// Gives the client's likings to the outputs that name no format.
    pub fn settle_format(&self, options: Options) -> Options {
        let weights = self.weights();
        let pdf = self.format_weight(Format::Pdf);
        let likes_pdf_best = weights.iter().all(|(format, weight)| *format == Format::Pdf || *weight < pdf);
        let options = options.prefer(weights);
        match options.output_format() {
            Some(_) => options,
            None if likes_pdf_best => options.format(Format::Pdf),
            None => options.auto_format(),
        }
    }
}
