//! What one program needs besides its job's files, read from TOML.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, str::FromStr};

use glovebox_protocol::Error;
use serde::Deserialize;
use toml::Spanned;

use crate::message::{Access, Grant};
use crate::{Ability, os, usage};

const BUILT_IN: &[(&str, &str)] = &[
    ("ffmpeg", include_str!("../profiles/ffmpeg.toml")),
    ("ffprobe", include_str!("../profiles/ffmpeg.toml")),
    ("ghostscript", include_str!("../profiles/ghostscript.toml")),
    ("imagemagick", include_str!("../profiles/imagemagick.toml")),
    ("libreoffice", include_str!("../profiles/libreoffice.toml")),
    ("tesseract", include_str!("../profiles/tesseract.toml")),
];

/// The paths, abilities and variables that a program needs for any job.
///
/// The default one has threads and an event loop, and nothing else. To read one from text, `parse` it.
#[derive(Clone, Debug)]
pub struct Profile {
    pub(crate) grants: Vec<Grant>,
    pub(crate) abilities: Vec<Ability>,
    pub(crate) env: Vec<(String, String)>,
}

/// Each key is a rule, and its value is the reason for it.
type Rules = BTreeMap<Spanned<String>, String>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ProfileFile {
    read: Rules,
    write: Rules,
    execute: Rules,
    allow: Rules,
    env: Rules,
}

impl Default for Profile {
    fn default() -> Self {
        Self { grants: Vec::new(), abilities: vec![Ability::Threads, Ability::Events], env: Vec::new() }
    }
}

impl Profile {
    /// The names of the built-in profiles.
    pub fn names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|(name, _)| *name)
    }

    /// A built-in profile.
    ///
    /// # Errors
    ///
    /// `usage` if there is none of that name.
    pub fn named(name: &str) -> Result<Self, Error> {
        let Some((_, text)) = BUILT_IN.iter().find(|(known, _)| *known == name) else {
            let known = Self::names().collect::<Vec<_>>().join(", ");
            return Err(usage(format_args!("no profile is called `{name}`; there are {known}")));
        };
        text.parse()
    }

    /// Reads a profile of your own.
    ///
    /// # Errors
    ///
    /// `usage` if the file cannot be read, or with the line and the key that is wrong.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, Error> {
        let file = path.as_ref().display();
        let text = fs::read_to_string(&path).map_err(|why| usage(format_args!("cannot read {file}: {why}")))?;
        text.parse().map_err(|why| usage(format_args!("{file}, {why}")))
    }

    /// The system calls that reach the kernel under this profile, some only with some arguments.
    pub fn calls(&self) -> Vec<&'static str> {
        os::calls(&self.abilities)
    }
}

impl FromStr for Profile {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let fault = |offset: usize, why: &str| {
            let line = text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1;
            let source = text.lines().nth(line - 1).unwrap_or_default().trim();
            usage(format_args!("line {line} ({source}): {why}"))
        };
        let file: ProfileFile =
            toml::from_str(text).map_err(|why| fault(why.span().map_or(0, |span| span.start), why.message()))?;
        let mut profile = Self { abilities: Vec::new(), ..Self::default() };
        for (rules, access) in [(file.read, Access::Read), (file.write, Access::Write), (file.execute, Access::Execute)]
        {
            for path in rules.into_keys() {
                if !path.get_ref().starts_with('/') {
                    return Err(fault(path.span().start, "a path in a profile starts with /"));
                }
                profile.grants.push(Grant { path: path.into_inner().into(), access, optional: true });
            }
        }
        for name in file.allow.into_keys() {
            let ability = name.get_ref().parse().map_err(|why: Error| fault(name.span().start, why.message()))?;
            profile.abilities.push(ability);
        }
        for variable in file.env.into_keys() {
            let pair = variable.get_ref().split_once('=');
            let (name, value) = pair.ok_or_else(|| fault(variable.span().start, "a variable is \"NAME=VALUE\""))?;
            profile.env.push((name.to_owned(), value.to_owned()));
        }
        Ok(profile)
    }
}
