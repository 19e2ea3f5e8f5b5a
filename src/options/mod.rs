//! What to make of a file: one type, with one set of names, for the library, flags, query strings
//! and queued jobs.
//!
//! Values are kept as text and read by the one table in [`table`], however they were given.

mod builders;
mod ignored;
mod json;
mod parse;
mod plan;
mod table;

use std::{collections::BTreeMap, fmt};

pub use builders::Gravity;
pub(crate) use plan::Plan;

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
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Options {
    values: BTreeMap<&'static str, String>,
    variants: Vec<(String, Options)>,
    password: Option<String>,
    /// For `format=auto`: formats and their weights, in thousandths.
    preferred: Vec<(Format, u16)>,
}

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
            row.apply(&mut table::Wishes::default(), value)?;
            self.put(row.setting.name, value.trim());
        } else if let Some(limit) = Limits::settings().find(|limit| limit.is_called(name)) {
            Limits::default().set(name, value)?;
            self.put(limit.name, value.trim());
        } else if name == "password" {
            return Err(usage("`password` is not an option, since options end up in logs: pass it by itself"));
        } else {
            return Err(unknown("option", name, Self::settings().chain(Limits::settings())));
        }
        Ok(())
    }

    fn put(&mut self, name: &'static str, value: impl fmt::Display) {
        // Two ways to say one thing: the later wins.
        match name {
            "gravity" => self.values.remove("focus"),
            "focus" => self.values.remove("gravity"),
            _ => None,
        };
        self.values.insert(name, value.to_string());
    }

    /// The value of an option that was set.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name.replace('_', "-").as_str()).map(String::as_str)
    }

    /// The output format, if one was set.
    pub fn output_format(&self) -> Option<Format> {
        self.values.get("format")?.parse().ok()
    }

    /// Whether the format is left to the picture.
    pub fn is_auto_format(&self) -> bool {
        self.values.get("format").is_some_and(|format| format.eq_ignore_ascii_case(table::AUTO))
    }

    /// Each variant's name and its own options.
    pub fn variants(&self) -> impl Iterator<Item = (&str, &Options)> {
        self.variants.iter().map(|(name, options)| (name.as_str(), options))
    }

    /// All but the password, as [`set`](Self::set) takes it.
    pub fn pairs(&self) -> impl Iterator<Item = (&'static str, String)> {
        let variants = self.variant_texts().map(|text| (table::VARIANT.name, text));
        self.values.iter().map(|(name, value)| (*name, value.clone())).chain(variants)
    }

    fn variant_texts(&self) -> impl Iterator<Item = String> {
        self.variants().map(|(name, options)| {
            let values: Vec<_> = options.values.iter().map(|(name, value)| format!("{name}={value}")).collect();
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
