//! `--exclude`: the inputs to leave out.

use std::path::Path;

use glob::{MatchOptions, Pattern};

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Exclude {
    /// Leave out the files and folders that match, by name or by path below an input folder: '*.MOV', 'raw/**'
    #[arg(long = "exclude", value_name = "GLOB", value_parser = pattern)]
    patterns: Vec<Pattern>,
}

fn pattern(text: &str) -> Result<Pattern, glob::PatternError> {
    Pattern::new(text.trim_start_matches("./").trim_end_matches('/'))
}

impl Exclude {
    /// Whether some pattern matches `path` or a folder on it, whole or by its last name.
    pub fn matches(&self, path: &Path) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let names = path.ancestors().flat_map(|path| [path.as_os_str(), path.file_name().unwrap_or_default()]);
        let mut names = names.filter(|name| !name.is_empty()).map(|name| name.to_string_lossy());
        names.any(|name| self.patterns.iter().any(|pattern| pattern.matches_with(&name, options)))
    }
}
