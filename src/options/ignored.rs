//! Warns of each option that could not affect a job, and of an animation that became a still unasked.

use super::table::{self, Wishes};
use super::{Options, parse};
use crate::{Facts, Fit, Format, Gamut, Operation, Output, Warning, WarningKind};

/// One file of a finished job, and the options that made it.
struct Made<'a> {
    output: &'a Output,
    wishes: Wishes,
    /// The options of its variant, if it is one.
    own: Option<&'a Options>,
}

impl Options {
    /// What to say about these options, now that `operation` has made `outputs` of a file.
    pub(crate) fn warnings(&self, operation: Operation, facts: &Facts, outputs: &[Output]) -> Vec<Warning> {
        let mut made: Vec<_> = outputs.iter().collect();
        made.dedup_by_key(|output| (&output.variant, output.format));
        let made: Vec<_> = made.into_iter().map(|output| self.made(output)).collect();

        let mut warnings = Vec::new();
        let mut ignored = |name: &str, place: &str, why: &str| {
            warnings.push(Warning::new(WarningKind::OptionIgnored, &format!("`{name}` had no effect{place}: {why}")));
        };
        for (name, value) in &self.values {
            let Some(row) = table::row(name) else { continue };
            let is_off = row.setting.kind == crate::SettingKind::Switch && parse::switch(value) == Ok(false);
            let says_the_obvious = operation == Operation::Sanitize && value.parse() == Ok(Format::Pdf);
            if is_off || says_the_obvious {
                continue;
            }
            if !row.setting.applies_to(operation) {
                ignored(name, "", &format!("it is not an option of {operation}"));
                continue;
            }
            // An option that variants inherit is meant for those that can honour it.
            let heirs = made.iter().filter(|made| made.own.is_none_or(|own| own.get(name).is_none()));
            let reasons: Option<Vec<_>> = heirs.map(|made| made.why_ignored(name, facts)).collect();
            if let Some([why, ..]) = reasons.as_deref() {
                ignored(name, "", why);
            }
        }
        if operation != Operation::Convert && !self.variants.is_empty() {
            ignored("variant", "", &format!("it is not an option of {operation}"));
        }
        for made in &made {
            let place = format!(" on the variant `{}`", made.output.variant.as_deref().unwrap_or_default());
            for name in made.own.iter().flat_map(|own| own.values.keys()) {
                if let Some(why) = made.why_ignored(name, facts) {
                    ignored(name, &place, &why);
                }
            }
        }
        warnings.extend(made.iter().filter_map(|made| made.lost_animation(facts)));
        warnings.dedup();
        warnings
    }

    fn made<'a>(&'a self, output: &'a Output) -> Made<'a> {
        let own = self.variants().find(|(name, _)| Some(*name) == output.variant.as_deref()).map(|(_, own)| own);
        let mut wishes = Wishes::default();
        for (name, value) in self.values.iter().chain(own.iter().flat_map(|own| &own.values)) {
            // The plan has read each value already.
            let _ = table::row(name).map(|row| row.apply(&mut wishes, value));
        }
        Made { output, wishes, own }
    }
}

impl Made<'_> {
    /// Why the option called `name` could not affect this file, if it could not.
    fn why_ignored(&self, name: &str, facts: &Facts) -> Option<String> {
        let Self { wishes, output: Output { format, .. }, .. } = self;
        let (target, writing) = (&wishes.target, format.writing());
        let has_box = target.width.is_some() && target.height.is_some();
        let has_size = target.width.is_some() || target.height.is_some();
        let is_drawn = matches!(facts.format, Format::Pdf | Format::Svg);
        let why = match name {
            "fit" if !has_box && target.fit != Fit::Inside => "it needs both `width` and `height`".into(),
            "gravity" | "focus" if !(has_box && matches!(target.fit, Fit::Cover | Fit::Contain)) => {
                "it needs `fit` to be cover or contain, with both `width` and `height`".into()
            }
            "enlarge" if target.enlarge && !has_size => "it needs `width` or `height`".into(),
            "quality" if !writing.lossy => format!("{format} has no loss"),
            "quality" if wishes.lossless && writing.lossless => "the output is lossless".into(),
            "lossless" if wishes.lossless && !writing.lossless => format!("{format} is not written that way"),
            "progressive" if wishes.progressive && !writing.progressive => format!("{format} is not written that way"),
            "gamut" if target.gamut != Gamut::Srgb && !writing.wide_gamut => format!("{format} holds only sRGB"),
            "no-text" | "keep-links" if !writing.pages => "the output is not a PDF".into(),
            "dpi" if !writing.resolution && (has_size || !is_drawn) => {
                format!("{format} states no resolution, and the size in pixels does not follow from it")
            }
            _ => return None,
        };
        Some(why)
    }

    fn lost_animation(&self, facts: &Facts) -> Option<Warning> {
        let was_asked = self.wishes.first_frame || self.wishes.pages.is_some();
        let Output { format, frames, .. } = self.output;
        (facts.frames > 1 && *frames == 1 && !was_asked).then(|| {
            let message = format!(
                "only the first of {} frames was kept, since {format} is written as a still; gif and webp keep an animation",
                facts.frames
            );
            Warning::new(WarningKind::Still, &message)
        })
    }
}
