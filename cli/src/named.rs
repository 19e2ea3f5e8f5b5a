//! The tables of the config file that give names to things: presets and watermarks.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use glovebox::{Error, Presets};
use serde::Deserialize;

use crate::{config, usage};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Named {
    pub presets: Presets,
    pub watermarks: BTreeMap<String, PathBuf>,
}

impl Named {
    /// The keys that are no flag's.
    pub const KEYS: [&str; 2] = ["presets", "watermarks"];

    pub fn read(config: Option<&Path>) -> Result<Self, Error> {
        let Some(path) = config else { return Ok(Self::default()) };
        let named = config::read(path)?.try_into();
        named.map_err(|why: toml::de::Error| {
            usage(format_args!("{}: {}", path.display(), why.to_string().trim().replace('\n', " ")))
        })
    }
}

/// `NAME=FILE`, or a file alone, which is called `default`.
pub fn watermark(text: &str) -> Result<(String, PathBuf), Error> {
    match text.split_once('=').unwrap_or(("default", text)) {
        ("", _) | (_, "") => Err(usage("expected NAME=FILE")),
        (name, file) => Ok((name.to_owned(), file.into())),
    }
}
