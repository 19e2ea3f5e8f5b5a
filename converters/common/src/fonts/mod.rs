//! A decoder's way to the fonts that the operator grants.
//!
//! It picks a face from their index, and asks the broker for its file by number. It never names a path.

mod face;
mod families;
mod index;
mod matching;
mod query;
pub mod sfnt;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use glovebox_media::{FontResource, WarningKind};
use glovebox_protocol::clip;

use self::face::Face;
pub use self::index::IndexFonts;
pub use self::query::{FontMatch, FontQuery, Generic, Likeness, Script};
use crate::Context;

/// Longer than any real font's name.
const MAX_FAMILY: usize = 100;

/// The index, once it has been fetched.
static INDEX: Mutex<Option<Index>> = Mutex::new(None);

struct Index {
    faces: Vec<Face>,
    has_coverage: bool,
}

/// The files fetched so far, by number. A worker has one job, so they are that job's.
static FILES: Mutex<BTreeMap<u32, Arc<Vec<u8>>>> = Mutex::new(BTreeMap::new());

/// One face of a granted font.
#[derive(Clone)]
pub struct Font {
    /// The whole file.
    pub data: Arc<Vec<u8>>,
    /// The face's place in a collection, else 0.
    pub index: u32,
    pub family: String,
    /// Whether it is of another family than the one asked for.
    pub substitute: bool,
}

impl Font {
    pub fn warn_if_substitute(&self, cx: &Context, wanted: &str) {
        if self.substitute {
            warn_of_substitute(cx, wanted, &self.family);
        }
    }
}

pub fn warn_of_substitute(cx: &Context, wanted: &str, used: &str) {
    let message = format!("the font `{}` is not available; {used} stands in", clip(wanted, MAX_FAMILY));
    cx.warn(WarningKind::FontSubstituted, &message);
}

/// The granted font that is nearest to `query`, if any can write its script.
pub fn find(cx: &Context, query: &FontQuery) -> Option<Font> {
    fetch(cx, &ask(cx, query)?)
}

/// What [`find`] would give, without the cost of fetching it.
pub fn ask(cx: &Context, query: &FontQuery) -> Option<FontMatch> {
    let mut index = INDEX.lock().unwrap_or_else(PoisonError::into_inner);
    let index = index.get_or_insert_with(|| Index { faces: face::read_faces(&cx.job), has_coverage: false });
    if query.script != Script::Any && !index.has_coverage {
        face::read_coverage(&cx.job, &mut index.faces);
        index.has_coverage = true;
    }
    matching::best(&index.faces, &FontQuery { family: clip(&query.family, MAX_FAMILY).to_owned(), ..*query })
}

pub fn fetch(cx: &Context, found: &FontMatch) -> Option<Font> {
    let mut files = FILES.lock().unwrap_or_else(PoisonError::into_inner);
    let data = match files.get(&found.file) {
        Some(data) => data.clone(),
        None => Arc::new(cx.job.resource(&FontResource::File(found.file).to_string())?.into_vec().ok()?),
    };
    files.insert(found.file, data.clone());
    let substitute = found.likeness != Likeness::Same;
    Some(Font { data, index: found.index, family: found.family.clone(), substitute })
}
