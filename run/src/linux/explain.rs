//! The supervisor's half of an explanation. It sees the real file system, so it can tell a path that
//! the box hid from one that does not exist.

use std::path::{Path, PathBuf};

use super::refusals::MAX_FAILURES;
use super::view::{View, is_of_a_process};
use crate::message::{Access, Refused};
use crate::{Denial, Explanation, Remedy};

const MAX_DENIALS: usize = 500;

pub struct Explainer {
    view: View,
    explanation: Explanation,
    failures: usize,
}

impl Explainer {
    pub fn new(view: View, traced: Result<(), String>) -> Self {
        let gap = traced.err().map(|why| format!("no refusal can be shown on this host ({why})"));
        Self { view, explanation: Explanation { denials: Vec::new(), gaps: gap.into_iter().collect() }, failures: 0 }
    }

    pub fn add(&mut self, refused: Refused) {
        self.failures += 1;
        let denial = match refused {
            Refused::Call { name, path, allowed_by } => {
                Denial { call: name, path, remedy: allowed_by.map(Remedy::Allow) }
            }
            Refused::Path { name, path, .. } if is_of_a_process(Path::new(&path)) => {
                Denial { call: name, path: Some(path), remedy: None }
            }
            Refused::Path { name, path, access, in_folder } => {
                let Some(remedy) = self.remedy(&name, Path::new(&path), access, in_folder) else { return };
                Denial { call: name, path: Some(path), remedy }
            }
        };
        let denials = &mut self.explanation.denials;
        if denials.len() < MAX_DENIALS && !denials.contains(&denial) {
            denials.push(denial);
        }
    }

    /// `None` if the call would have failed outside the box too.
    fn remedy(&self, call: &str, path: &Path, access: Access, in_folder: bool) -> Option<Option<Remedy>> {
        // A file that exists can be replaced without its folder.
        let is_replaced = matches!(call, "open" | "openat" | "creat") && path.exists();
        let needed = if in_folder && !is_replaced { path.parent()? } else { path };
        if (call.starts_with("mkdir") && path.exists())
            || (matches!(call, "unlink" | "unlinkat" | "rmdir") && !path.exists())
        {
            return None;
        }
        let real = needed.canonicalize().ok()?;
        if is_of_a_process(&real) || needed.starts_with("/dev/fd") || is_standard_stream(needed) {
            return Some(None);
        }
        // A new root can lack a link on the way to a path that is granted.
        let is_reachable = self.view.allows(&real, access) && self.passes_known_links(needed);
        let needed = needed.components().collect::<PathBuf>().into_os_string();
        (!is_reachable).then_some(Some(match access {
            Access::Read => Remedy::Read(needed),
            Access::Write => Remedy::Write(needed),
            Access::Execute => Remedy::Execute(needed),
        }))
    }

    fn passes_known_links(&self, path: &Path) -> bool {
        path.ancestors().filter(|step| step.is_symlink()).all(|link| {
            let place = link.parent().and_then(|folder| Some(folder.canonicalize().ok()?.join(link.file_name()?)));
            place.is_some_and(|place| self.view.links.contains_key(&place) || self.view.allows(&place, Access::Read))
        })
    }

    pub fn finish(mut self) -> Explanation {
        if self.failures >= MAX_FAILURES || self.explanation.denials.len() >= MAX_DENIALS {
            self.explanation.gaps.push("the list is full, so later refusals are not shown".into());
        }
        self.explanation
    }
}

/// These lead through `/proc/self`, so the supervisor would find its own.
fn is_standard_stream(path: &Path) -> bool {
    ["/dev/stdin", "/dev/stdout", "/dev/stderr"].iter().any(|stream| path == Path::new(stream))
}
