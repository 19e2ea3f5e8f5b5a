//! Lists the font files in the operator's folders. It goes by names and opens no file.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

/// Where Linux distributions and their administrators put fonts. A user's own are not the system's.
pub(super) const SYSTEM: [&str; 2] = ["/usr/local/share/fonts", "/usr/share/fonts"];

const EXTENSIONS: [&str; 4] = ["ttf", "otf", "ttc", "otc"];

/// Each font file under `folders` once, in the order of the folders and then by name.
pub(super) fn list(folders: &[PathBuf]) -> Vec<PathBuf> {
    let mut pending: Vec<PathBuf> = folders.iter().rev().cloned().collect();
    let mut seen = HashSet::new();
    let mut files = Vec::new();
    while let Some(path) = pending.pop() {
        // Packages install fonts as links, so these are followed; `seen` ends a loop of them.
        let Some(real) = fs::canonicalize(&path).ok().filter(|real| !seen.contains(real)) else { continue };
        if let Ok(entries) = fs::read_dir(&real) {
            let mut inside: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
            inside.sort_unstable_by(|a, b| b.cmp(a));
            pending.extend(inside);
            seen.insert(real);
        } else if is_named_as_font(&path) && real.is_file() {
            files.push(path);
            seen.insert(real);
        }
    }
    files
}

fn is_named_as_font(path: &Path) -> bool {
    path.extension().is_some_and(|extension| EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}
