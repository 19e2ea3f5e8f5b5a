//! A TrueType font's maps from characters to glyphs, read without trust in their stated lengths.

use super::sfnt::{u16_at, u32_at};

/// What a map's keys are.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Keys {
    Unicode,
    MacRoman,
    /// The codes of a PDF's strings, perhaps moved to a page of private characters.
    Symbol,
    Other,
}

pub(super) struct Cmap<'d>(Vec<(Keys, &'d [u8])>);

impl<'d> Cmap<'d> {
    pub fn new(table: &'d [u8]) -> Self {
        /// Real fonts have a handful.
        const MAX_MAPS: u16 = 16;
        let map = |index: u16| {
            let record = table.get(4 + 8 * usize::from(index)..)?;
            let keys = match (u16_at(record, 0)?, u16_at(record, 2)?) {
                (0, _) | (3, 1 | 10) => Keys::Unicode,
                (1, 0) => Keys::MacRoman,
                (3, 0) => Keys::Symbol,
                _ => Keys::Other,
            };
            Some((keys, table.get(u32_at(record, 4)? as usize..)?))
        };
        Self((0..u16_at(table, 2).unwrap_or(0).min(MAX_MAPS)).filter_map(map).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The glyph for `key` in any map with such `keys`.
    pub fn glyph(&self, keys: Keys, key: u32) -> Option<u16> {
        self.0.iter().filter(|(own, _)| *own == keys).find_map(|(_, map)| look_up(map, key).filter(|glyph| *glyph != 0))
    }
}

fn look_up(map: &[u8], key: u32) -> Option<u16> {
    match u16_at(map, 0)? {
        0 => map.get(6 + usize::from(u8::try_from(key).ok()?)).map(|glyph| (*glyph).into()),
        4 => in_segments(map, key.try_into().ok()?),
        6 => {
            let index = u16::try_from(key).ok()?.checked_sub(u16_at(map, 6)?)?;
            u16_at(map, 10 + 2 * usize::from(index)).filter(|_| Some(index) < u16_at(map, 8))
        }
        12 => {
            let mut groups = map.get(16..)?.chunks_exact(12).take(u32_at(map, 12)? as usize);
            let group = groups.find(|group| (u32_at(group, 0)..=u32_at(group, 4)).contains(&Some(key)))?;
            u32_at(group, 8)?.checked_add(key - u32_at(group, 0)?)?.try_into().ok()
        }
        _ => None,
    }
}

/// Format 4. Its segments should be in order, and are not always.
fn in_segments(map: &[u8], key: u16) -> Option<u16> {
    let list_bytes = usize::from(u16_at(map, 6)?) & !1;
    let [ends, starts, deltas, offsets] = [14, 16 + list_bytes, 16 + 2 * list_bytes, 16 + 3 * list_bytes];
    let has_key = |at: &usize| (u16_at(map, starts + at)..=u16_at(map, ends + at)).contains(&Some(key));
    let at = (0..list_bytes).step_by(2).find(has_key)?;
    let (start, delta) = (u16_at(map, starts + at)?, u16_at(map, deltas + at)?);
    let glyph = match usize::from(u16_at(map, offsets + at)?) {
        0 => key,
        offset => u16_at(map, offsets + at + offset + 2 * usize::from(key - start)).filter(|glyph| *glyph != 0)?,
    };
    Some(glyph.wrapping_add(delta))
}

/// A table whose one map gives each one-byte code its glyph.
pub(super) fn by_code(glyphs: &[u16; 256]) -> Vec<u8> {
    let header = [0, 1];
    let symbol_record = [3, 0, 0, 12];
    let trimmed_map = [6, 10 + 2 * 256, 0, 0, 256];
    [&header[..], &symbol_record, &trimmed_map, glyphs].concat().into_iter().flat_map(u16::to_be_bytes).collect()
}
