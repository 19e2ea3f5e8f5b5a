//! What to make of a file: one type, with one set of names, for the library, flags, query strings
//! and queued jobs.
//!
//! Each option is one row of the table in the media crate. [`table`] makes the typed values and the builders from it.

mod builders;
mod ignored;
mod json;
mod parse;
mod plan;
mod presets;
mod table;
mod values;

use std::fmt;

pub(crate) use self::plan::Plan;
pub use self::presets::Presets;
pub(crate) use self::presets::not_named;
use self::table::Values;
use self::values::OutputFormat;
pub use self::values::{Gravity, Keep};
use crate::limits::Lowered;
use crate::setting::{unknown, usage};
use crate::{Format, Limits, Operation, Result, Setting};

/// More sizes than any `srcset` has; each costs the decoder a buffer.
const MAX_VARIANTS: usize = 32;

/// What to make of a file.
///
/// Builders check nothing: a value out of range is a `usage` error from the job, or earlier from
/// [`check`](Self::check). As JSON this is a flat object with the names of the command's flags.
///
/// ```
/// use glovebox::{Format, Options};
///
/// let built = Options::new(Format::Webp).width(512).quality(70);
/// let mut parsed = Options::default();
/// for (name, value) in [("format", "webp"), ("width", "512"), ("quality", "70")] {
///     parsed.set(name, value)?;
/// }
/// assert_eq!(built, parsed);
/// # Ok::<(), glovebox::Error>(())
/// ```
#[derive(Clone, Default, PartialEq)]
pub struct Options {
    values: Values,
    limits: Lowered,
    variants: Vec<(String, Options)>,
    password: Option<String>,
    /// For `format=auto`: formats and their weights.
    preferred: Vec<(Format, f32)>,
}

/// Only options that hold a NaN differ from themselves, and no job takes those.
impl Eq for Options {}

impl Options {
    /// Options that write `format`.
    pub fn new(format: Format) -> Self {
        Self::default().format(format)
    }

    /// The names that [`set`](Self::set) takes, besides those of [`Limits::settings`].
    pub fn settings() -> impl Iterator<Item = &'static Setting> + Clone {
        table::TABLE.iter().map(|row| &row.setting).chain([&table::VARIANT])
    }

    /// Sets an option from text, or lowers a limit for this request. `_` may stand for `-` in a
    /// name. A limit above the operator's has no effect. The error names the option.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        if table::VARIANT.is_called(name) {
            let variant = parse::variant(value).map_err(|why| table::VARIANT.refuse(value, &why))?;
            self.variants.push(variant);
        } else if let Some(row) = table::row(name) {
            row.read(&mut self.values, value)?;
            // Two ways to say one thing: the later wins.
            match name {
                "gravity" => self.values.focus = None,
                "focus" => self.values.gravity = None,
                _ => {}
            }
        } else if Limits::settings().any(|limit| limit.is_called(name)) {
            self.limits.set(name, value)?;
        } else if name == "password" {
            return Err(usage("`password` is not an option, since options end up in logs: pass it by itself"));
        } else {
            return Err(unknown("option", name, Self::settings().chain(Limits::settings())));
        }
        Ok(())
    }

    /// The value of an option that was set, as [`set`](Self::set) takes it.
    pub fn get(&self, name: &str) -> Option<String> {
        let name = name.replace('_', "-");
        self.own_pairs().into_iter().find(|(own, _)| *own == name).map(|(_, value)| value)
    }

    /// The output format, if one was named.
    pub fn output_format(&self) -> Option<Format> {
        match self.values.format? {
            OutputFormat::Named(format) => Some(format),
            OutputFormat::Auto => None,
        }
    }

    /// Whether the format is left to the picture.
    pub fn is_auto_format(&self) -> bool {
        self.values.format == Some(OutputFormat::Auto)
    }

    /// Each variant's name and its own options.
    pub fn variants(&self) -> impl Iterator<Item = (&str, &Options)> {
        self.variants.iter().map(|(name, options)| (name.as_str(), options))
    }

    /// The names of the watermarks that the options and their variants ask for.
    pub fn watermarks(&self) -> impl Iterator<Item = &str> {
        let variants = self.variants.iter().map(|(_, own)| own);
        [self].into_iter().chain(variants).filter_map(|options| options.values.watermark.as_deref())
    }

    /// All but the password, as [`set`](Self::set) takes it.
    pub fn pairs(&self) -> impl Iterator<Item = (&'static str, String)> {
        let variants = self.variant_texts().map(|text| (table::VARIANT.name, text));
        self.own_pairs().into_iter().chain(variants)
    }

    /// The options and limits that were set, by name.
    fn own_pairs(&self) -> Vec<(&'static str, String)> {
        let options = table::TABLE.iter().filter_map(|row| Some((row.setting.name, (row.show)(&self.values)?)));
        let mut pairs: Vec<_> = options.chain(self.limits.pairs()).collect();
        pairs.sort();
        pairs
    }

    fn variant_texts(&self) -> impl Iterator<Item = String> {
        self.variants().map(|(name, options)| {
            let values: Vec<_> = options.own_pairs().iter().map(|(name, value)| format!("{name}={value}")).collect();
            format!("{name}:{}", values.join(","))
        })
    }

    /// Gives the `usage` error that `operation` would give before it read a file, if there is one.
    pub fn check(&self, operation: Operation) -> Result<()> {
        Plan::new(operation, self, &Limits::default()).map(drop)
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let password = self.password.as_ref().map(|_| ("password", "(hidden)"));
        f.debug_map().entries(self.pairs()).entries(password).finish()
    }
}
