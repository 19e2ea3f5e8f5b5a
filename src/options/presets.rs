//! Sets of options that the operator has named.

use std::collections::BTreeMap;

use glovebox_protocol::clip;
use serde::Deserialize;

use super::Options;
use crate::Result;
use crate::setting::usage;

/// Options by name, for [`Options::preset`]. As JSON or TOML it is a map of options.
///
/// ```
/// use glovebox::{Format, Options, Presets};
///
/// let presets = Presets::default().with("thumb", Options::new(Format::Webp).width(128));
/// let options = presets.apply(&Options::default().preset("thumb").width(64))?;
/// assert_eq!(options, Options::new(Format::Webp).width(64));
/// # Ok::<(), glovebox::Error>(())
/// ```
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(transparent)]
pub struct Presets(BTreeMap<String, Options>);

impl Presets {
    /// Adds a preset.
    #[must_use]
    pub fn with(mut self, name: &str, options: Options) -> Self {
        self.0.insert(name.to_owned(), options);
        self
    }

    /// Each name and its options.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Options)> {
        self.0.iter().map(|(name, options)| (name.as_str(), options))
    }

    /// `options` with the values of their presets in place of the names. A later preset wins over an earlier one.
    pub fn apply(&self, options: &Options) -> Result<Options> {
        let mut applied = options.clone();
        for name in applied.values.preset.take().iter().flat_map(|names| names.rsplit(',')).map(str::trim) {
            let preset = self.0.get(name).ok_or_else(|| not_named("preset", name, self.0.keys()))?;
            if preset.values.preset.is_some() {
                return Err(usage(format_args!("the preset `{name}` names a preset itself")));
            }
            applied.values = applied.values.inheriting(&preset.values);
            let own_limits = std::mem::replace(&mut applied.limits, preset.limits.clone()).pairs();
            own_limits.iter().try_for_each(|(name, value)| applied.limits.set(name, value))?;
            if applied.variants.is_empty() {
                applied.variants.clone_from(&preset.variants);
            }
        }
        Ok(applied)
    }
}

/// The error for a name that the operator has given to no `thing`.
pub(crate) fn not_named<'a>(thing: &str, name: &str, known: impl Iterator<Item = &'a String>) -> crate::Error {
    let known = known.map(String::as_str).collect::<Vec<_>>().join(", ");
    let known = if known.is_empty() { "none" } else { &known };
    usage(format_args!("no {thing} is called `{}`; there are {known}", clip(name, 80)))
}
