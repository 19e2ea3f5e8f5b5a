//! Warns of each option that could not affect a job, and of an animation that became a still unasked.

use glovebox_media::Writing;

use super::Options;
use super::table::{Row, TABLE, Values};
use crate::{Facts, Fit, Format, Operation, Output, Warning, WarningKind};

/// What an option needs in order to have an effect.
#[derive(Clone, Copy)]
pub(super) enum Needs {
    Nothing,
    Side,
    BothSides,
    CoverOrContain,
    CoverOrFill,
    Watermark,
    /// An output that may give up colours.
    Palette,
    /// An output that gives up detail.
    Loss,
    /// An output format of which this holds.
    Format(fn(Writing) -> bool),
    /// An output that states its resolution, or whose size follows from it.
    Resolution,
    /// An output that has words, from pictures.
    Words,
    Video,
}

/// One file of a finished job, and the options that made it.
struct Made<'a> {
    output: &'a Output,
    values: Values,
    /// The values that its variant sets itself, if it is one.
    own: Option<&'a Values>,
}

impl Options {
    /// What to say about these options, now that `operation` has made `outputs` of a file.
    pub(crate) fn warnings(&self, operation: Operation, facts: &Facts, outputs: &[Output]) -> Vec<Warning> {
        // The pages of a variant are alike in all that matters here.
        let mut outputs: Vec<_> = outputs.iter().collect();
        outputs.dedup_by_key(|output| (&output.variant, output.format));
        let files: Vec<_> = outputs.into_iter().map(|output| self.made(output)).collect();

        let mut warnings = Vec::new();
        for row in TABLE.iter() {
            let name = row.setting.name;
            if let Some(why) = self.why_ignored(row, operation, &files, facts) {
                warnings.push(ignored(name, "", &why));
            }
            for file in files.iter().filter(|file| file.sets(row)) {
                let place = format!(" on the variant `{}`", file.output.variant.as_deref().unwrap_or_default());
                warnings.extend(file.why_ignored(row, facts).map(|why| ignored(name, &place, &why)));
            }
        }
        if operation != Operation::Convert && !self.variants.is_empty() {
            warnings.push(ignored("variant", "", &format!("it is not an option of {operation}")));
        }
        warnings.extend(files.iter().filter_map(|file| file.lost_animation(facts)));
        warnings.dedup();
        warnings
    }

    fn made<'a>(&'a self, output: &'a Output) -> Made<'a> {
        let variant = self.variants().find(|(name, _)| Some(*name) == output.variant.as_deref());
        let own = variant.map(|(_, own)| &own.values);
        let values = own.map_or_else(|| self.values.clone(), |own| own.or(&self.values));
        Made { output, values, own }
    }

    /// Why an option that is set for the whole job had no effect, if it had none.
    fn why_ignored(&self, row: &Row, operation: Operation, files: &[Made], facts: &Facts) -> Option<String> {
        (row.show)(&self.values)?;
        if !row.setting.applies_to(operation) {
            let says_pdf = row.setting.name == "format" && self.output_format() == Some(Format::Pdf);
            let is_harmless = (row.is_default)(&self.values) || operation == Operation::Sanitize && says_pdf;
            return (!is_harmless).then(|| format!("it is not an option of {operation}"));
        }
        let reads_own_text = operation == Operation::Text && facts.format.is_office();
        if matches!(row.needs, Needs::Words) && reads_own_text && !(row.is_default)(&self.values) {
            return Some(format!("the text of {} is read without drawing its pages", facts.format));
        }
        // An option that variants inherit is meant for those that can honour it.
        let heirs = files.iter().filter(|file| !file.sets(row));
        let reasons: Vec<_> = heirs.map(|file| file.why_ignored(row, facts)).collect::<Option<_>>()?;
        reasons.into_iter().next()
    }
}

fn ignored(name: &str, place: &str, why: &str) -> Warning {
    Warning::new(WarningKind::OptionIgnored, &format!("`{}` had no effect{place}: {why}", name.replace('-', "_")))
}

impl Made<'_> {
    fn sets(&self, row: &Row) -> bool {
        self.own.is_some_and(|own| (row.show)(own).is_some())
    }

    /// Why the option could not affect this file, if it could not.
    fn why_ignored(&self, row: &Row, facts: &Facts) -> Option<String> {
        let Values { width, height, fit, lossless, no_text, palette, max_bytes, .. } = self.values;
        let format = self.output.format;
        let writing = format.writing();
        let has_side = width.is_some() || height.is_some();
        let has_both_sides = width.is_some() && height.is_some();
        let may_be_quantised = writing.palette && (palette == Some(true) || max_bytes.is_some());
        let is_drawn = matches!(facts.format, Format::Pdf | Format::Svg) || facts.format.is_office();
        Some(match row.needs {
            Needs::Loss if !writing.lossy && !may_be_quantised => format!("{format} has no loss without `palette`"),
            Needs::Loss if lossless == Some(true) && writing.lossless => "the output is lossless".into(),
            _ if (row.is_default)(&self.values) => return None,
            Needs::Side if !has_side => "it needs `width` or `height`".into(),
            Needs::BothSides if !has_both_sides => "it needs both `width` and `height`".into(),
            Needs::CoverOrContain if !(has_both_sides && matches!(fit, Some(Fit::Cover | Fit::Contain))) => {
                "it needs `fit` to be cover or contain, with both `width` and `height`".into()
            }
            Needs::CoverOrFill if !(has_both_sides && matches!(fit, Some(Fit::Cover | Fit::Fill))) => {
                "it needs `fit` to be cover or fill, with both `width` and `height`".into()
            }
            Needs::Watermark if self.values.watermark.is_none() => "it needs `watermark`".into(),
            Needs::Palette if !writing.palette => format!("it is not for {format} output"),
            Needs::Palette if lossless == Some(true) => "the output is lossless".into(),
            Needs::Format(holds) if !holds(writing) => format!("it is not for {format} output"),
            Needs::Resolution if !writing.resolution && (has_side || !is_drawn) => {
                format!("{format} states no resolution, and the size in pixels does not follow from it")
            }
            Needs::Words if !writing.pages => format!("it is not for {format} output"),
            Needs::Words if no_text == Some(true) => "`no_text` leaves the words out".into(),
            Needs::Words if self.values.blur > Some(0.0) => "`blur` leaves the words out".into(),
            Needs::Video if !facts.format.is_video() => format!("the file is {}, and no video", facts.format),
            _ => return None,
        })
    }

    fn lost_animation(&self, facts: &Facts) -> Option<Warning> {
        let was_asked = self.values.first_frame == Some(true) || self.values.pages.is_some();
        if facts.frames <= 1 || self.output.frames > 1 || was_asked {
            return None;
        }
        let frames = facts.frames;
        let format = self.output.format;
        let message = format!(
            "only the first of {frames} frames was kept, since {format} is written as a still; gif and webp keep an animation"
        );
        Some(Warning::new(WarningKind::Still, &message))
    }
}
