//! Finds out whether the helpers work on this host, by giving each a real job.

use serde::Serialize;

use crate::{Format, Glovebox, Helper, Options, Result};

/// How one helper fared.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct HelperFinding {
    /// Which helper.
    pub helper: Helper,
    /// Whether the operator has turned it on. If not, it was not tried.
    pub on: bool,
    /// Whether it did its job.
    pub works: bool,
    /// What was seen, or how to get it.
    pub detail: String,
}

impl Glovebox {
    /// Gives each helper that is on a small file of glovebox's own. It takes some seconds.
    pub fn try_helpers(&self) -> Vec<HelperFinding> {
        let finding = |&helper: &Helper| {
            let on = self.shared.helpers.is_on(helper);
            let (works, detail) = match on.then(|| self.try_helper(helper)) {
                Some(Ok(Some(seen))) => (true, seen.to_owned()),
                Some(Ok(None)) => (false, "it ran, and its result is wrong".to_owned()),
                Some(Err(why)) => (false, why.to_string()),
                None => (false, super::how_to_get(helper, super::package(helper))),
            };
            HelperFinding { helper, on, works, detail }
        };
        Helper::ALL.iter().map(finding).collect()
    }

    fn try_helper(&self, helper: Helper) -> Result<Option<&'static str>> {
        Ok(match helper {
            Helper::Libreoffice => {
                let safe = self.sanitize(b"{\\rtf1 glovebox}", &Options::default())?;
                let text = self.text(safe.output().content().clone(), &Options::default())?.plain()?;
                (text.trim() == "glovebox").then_some("it laid out a letter")
            }
            Helper::Ffmpeg => {
                let poster = self.convert(include_bytes!("samples/frame.webm"), &Options::new(Format::Png))?;
                (poster.output().width == 16).then_some("it took a frame from a video")
            }
            _ => {
                let text = self.text(include_bytes!("samples/words.png"), &Options::default().ocr("eng"))?.plain()?;
                text.contains("sandbox").then_some("it read the words in a picture")
            }
        })
    }
}
