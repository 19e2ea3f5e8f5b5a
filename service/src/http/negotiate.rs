//! Follows the `Accept` header.

use axum::http::{HeaderMap, header::ACCEPT};
use glovebox::{Format, Options};

pub(super) struct Accept(String);

impl Accept {
    pub fn of(headers: &HeaderMap) -> Self {
        let values: Vec<_> = headers.get_all(ACCEPT).iter().filter_map(|value| value.to_str().ok()).collect();
        Self(if values.is_empty() { "*/*".to_owned() } else { values.join(",") })
    }

    /// The weight of a media type or range that the header spells out.
    fn named(&self, media_type: &str) -> Option<f32> {
        self.0.split(',').find_map(|item| {
            let mut parts = item.split(';').map(str::trim);
            parts.next().filter(|name| name.eq_ignore_ascii_case(media_type))?;
            let weight = parts.find_map(|part| part.strip_prefix(['q', 'Q'])?.strip_prefix('=')?.parse::<f32>().ok());
            Some(weight.filter(|weight| (0.0..=1.0).contains(weight)).unwrap_or(1.0))
        })
    }

    pub fn names(&self, media_type: &str) -> bool {
        self.named(media_type).is_some_and(|weight| weight > 0.0)
    }

    /// Old clients send wildcards too, so those count only for formats that every client reads.
    fn weight(&self, format: Format) -> f32 {
        let universal = matches!(format, Format::Jpeg | Format::Png | Format::Gif);
        let wildcard = || self.named("image/*").or_else(|| self.named("*/*")).filter(|_| universal);
        self.named(format.media_type()).or_else(wildcard).unwrap_or(0.0)
    }

    /// Gives the client's likings to the outputs that name no format.
    pub fn settle_format(&self, options: Options) -> Options {
        let written = Format::ALL.iter().filter(|format| format.can_write());
        let weights: Vec<_> = written.map(|format| (*format, self.weight(*format))).collect();
        let pdf = self.weight(Format::Pdf);
        let likes_pdf_best = weights.iter().all(|(format, weight)| *format == Format::Pdf || *weight < pdf);
        let options = options.prefer(weights);
        match options.output_format() {
            Some(_) => options,
            None if likes_pdf_best => options.format(Format::Pdf),
            None => options.auto_format(),
        }
    }
}
