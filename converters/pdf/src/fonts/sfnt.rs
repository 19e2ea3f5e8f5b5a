//! Repairs TrueType fonts. Those in PDFs are mostly subsets, which writers cut with little care, since
//! the usual viewers forgive it. skrifa does not: it takes a table that is too short for none.

use std::borrow::Cow;
use std::collections::BTreeMap;

type Tag = [u8; 4];

const TRUE_TYPE: Tag = [0, 1, 0, 0];
const HEADER_BYTES: usize = 12;
const RECORD_BYTES: usize = 16;
const HEAD_BYTES: usize = 54;
const HHEA_BYTES: usize = 36;
const MAXP_BYTES: usize = 32;
/// Where fields are in their tables.
const HEAD_UNITS_PER_EM: usize = 18;
const HEAD_LOCA_FORMAT: usize = 50;
const HHEA_METRICS: usize = 34;
const MAXP_GLYPHS: usize = 4;
const GLYPH_LEFT: usize = 2;
/// The tables that drawing reads.
const KEPT: [&Tag; 13] = [
    b"CFF ", b"OS/2", b"cmap", b"cvt ", b"fpgm", b"glyf", b"head", b"hhea", b"hmtx", b"loca", b"maxp", b"post", b"prep",
];

pub(super) fn u16_at(bytes: &[u8], at: usize) -> Option<u16> {
    Some(u16::from_be_bytes(*bytes.get(at..)?.first_chunk()?))
}

pub(super) fn u32_at(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?))
}

pub(super) struct Sfnt<'d> {
    tables: BTreeMap<Tag, Cow<'d, [u8]>>,
    /// The file from the start of each table on, since a table's stated length may be too short.
    tails: BTreeMap<Tag, &'d [u8]>,
    /// Whether it now differs from the file.
    pub is_changed: bool,
}

impl<'d> Sfnt<'d> {
    /// `None` unless it is a font with TrueType outlines, and enough is left of it to find them.
    pub fn repair(file: &'d [u8]) -> Option<Self> {
        let mut font = Self::read(file)?;
        font.repair_head()?;
        let starts = font.repair_glyphs()?;
        font.repair_metrics(&starts);
        let has_known_version =
            |post: &[u8]| matches!(u32_at(post, 0), Some(0x1_0000 | 0x2_0000 | 0x2_5000 | 0x3_0000));
        if font.table(b"post").is_some_and(|post| !has_known_version(post)) {
            font.tables.remove(b"post");
            font.is_changed = true;
        }
        Some(font)
    }

    fn read(file: &'d [u8]) -> Option<Self> {
        let start = if file.starts_with(b"ttcf") { u32_at(file, HEADER_BYTES)? as usize } else { 0 };
        let header = file.get(start..)?;
        let (count, records) = (usize::from(u16_at(header, 4)?), header.get(HEADER_BYTES..)?);
        let is_changed = ![&TRUE_TYPE, b"true"].iter().any(|version| header.starts_with(*version))
            || records.len() < count * RECORD_BYTES;
        let mut font = Self { tables: BTreeMap::new(), tails: BTreeMap::new(), is_changed };
        for record in records.chunks_exact(RECORD_BYTES).take(count) {
            let (tag, offset, len) =
                (*record.first_chunk()?, u32_at(record, 8)? as usize, u32_at(record, 12)? as usize);
            let Some(tail) = file.get(offset..).filter(|_| KEPT.contains(&&tag)) else { continue };
            font.is_changed |= len > tail.len() || font.tables.contains_key(&tag);
            if font.table(&tag).is_none_or(<[u8]>::is_empty) {
                font.tables.insert(tag, tail[..len.min(tail.len())].into());
                font.tails.insert(tag, tail);
            }
        }
        Some(font)
    }

    pub fn table(&self, tag: &Tag) -> Option<&[u8]> {
        self.tables.get(tag).map(|table| &**table)
    }

    /// A table of the file, and all that follows it.
    pub fn tail(&self, tag: &Tag) -> &'d [u8] {
        self.tails.get(tag).copied().unwrap_or_default()
    }

    pub fn set(&mut self, tag: &Tag, table: Vec<u8>) {
        self.tables.insert(*tag, table.into());
        self.is_changed = true;
    }

    /// Makes a table at least `len` bytes long, with what follows it in the file or else with zeros.
    fn lengthen(&mut self, tag: &Tag, len: usize) {
        if self.table(tag).is_none_or(|table| table.len() < len) {
            self.set(tag, self.tail(tag).iter().copied().chain(std::iter::repeat(0)).take(len).collect());
        }
    }

    /// Sets a field of a table that is long enough.
    fn set_field(&mut self, tag: &Tag, at: usize, value: u16) {
        if let Some(table) = self.tables.get_mut(tag).filter(|table| u16_at(table, at) != Some(value)) {
            table.to_mut()[at..at + 2].copy_from_slice(&value.to_be_bytes());
            self.is_changed = true;
        }
    }

    fn field(&self, tag: &Tag, at: usize) -> Option<u16> {
        u16_at(self.table(tag)?, at)
    }

    fn repair_head(&mut self) -> Option<()> {
        self.table(b"head")?;
        self.lengthen(b"head", HEAD_BYTES);
        let is_long = self.field(b"head", HEAD_LOCA_FORMAT)? != 0;
        self.set_field(b"head", HEAD_LOCA_FORMAT, is_long.into());
        (self.field(b"head", HEAD_UNITS_PER_EM)? > 0).then_some(())
    }

    /// Makes the count of glyphs, their index and their data agree. Returns where each glyph starts, and the last ends.
    fn repair_glyphs(&mut self) -> Option<Vec<usize>> {
        let loca = self.table(b"loca")?;
        let mut starts: Vec<usize> = match self.field(b"head", HEAD_LOCA_FORMAT)? {
            0 => loca.as_chunks().0.iter().map(|half| 2 * usize::from(u16::from_be_bytes(*half))).collect(),
            _ => loca.as_chunks().0.iter().map(|start| u32::from_be_bytes(*start) as usize).collect(),
        };
        let indexed = u16::try_from(starts.len().checked_sub(1)?).unwrap_or(u16::MAX);
        let count = self.field(b"maxp", MAXP_GLYPHS).filter(|count| *count > 0).unwrap_or(indexed);
        // The short version of the table has only the count.
        if self.field(b"maxp", 0) != Some(0) {
            self.lengthen(b"maxp", MAXP_BYTES);
            self.set_field(b"maxp", 0, 1);
        }
        self.lengthen(b"maxp", MAXP_GLYPHS + 2);
        self.set_field(b"maxp", MAXP_GLYPHS, count);

        let (stated, needed) = (self.table(b"glyf").map_or(0, <[u8]>::len), usize::from(count) + 1);
        let is_complete = starts.len() >= needed;
        starts.resize(needed, stated);
        if is_complete && starts.is_sorted() && starts[needed - 1] <= stated {
            return Some(starts);
        }
        let data = self.tail(b"glyf");
        let mut borders = starts.clone();
        borders.sort_unstable();
        let (mut glyf, mut new_starts) = (Vec::new(), vec![0]);
        for pair in starts.windows(2) {
            // Where the index is out of order, a glyph ends at the next one in the data.
            let end = borders.get(borders.partition_point(|border| *border <= pair[0])).map_or(stated, |end| *end);
            if pair[0] != pair[1] {
                glyf.extend_from_slice(data.get(pair[0]..end.min(data.len())).unwrap_or_default());
            }
            new_starts.push(glyf.len());
        }
        if glyf.is_empty() {
            return None;
        }
        self.set(b"glyf", glyf);
        self.set(b"loca", new_starts.iter().flat_map(|start| (*start as u32).to_be_bytes()).collect());
        self.set_field(b"head", HEAD_LOCA_FORMAT, 1);
        Some(new_starts)
    }

    /// Gives each glyph a left bearing, by which its outline is placed. Widths come from the PDF.
    fn repair_metrics(&mut self, starts: &[usize]) {
        self.lengthen(b"hhea", HHEA_BYTES);
        let (count, with_width) = (starts.len() - 1, usize::from(self.field(b"hhea", HHEA_METRICS).unwrap_or(0)));
        let (hmtx, glyf) = (self.table(b"hmtx").unwrap_or_default(), self.table(b"glyf").unwrap_or_default());
        if with_width > 0 && hmtx.len() >= 4 * with_width + 2 * count.saturating_sub(with_width) {
            return;
        }
        let metrics = |glyph: usize| {
            let width = with_width.checked_sub(1).and_then(|last| u16_at(hmtx, 4 * glyph.min(last)));
            let bearing = u16_at(hmtx, 4 * glyph + 2).filter(|_| glyph < with_width);
            [width, bearing.or_else(|| u16_at(glyf, starts[glyph] + GLYPH_LEFT))].map(|value| value.unwrap_or(0))
        };
        self.set(b"hmtx", (0..count).flat_map(metrics).flat_map(u16::to_be_bytes).collect());
        self.set_field(b"hhea", 0, 1);
        self.set_field(b"hhea", HHEA_METRICS, count as u16);
    }

    /// The font as a file. skrifa reads neither checksums nor the hints for searching, so they are zero.
    pub fn bytes(&self) -> Vec<u8> {
        let mut file = [&TRUE_TYPE[..], &(self.tables.len() as u16).to_be_bytes(), &[0; 6]].concat();
        let mut offset = HEADER_BYTES + RECORD_BYTES * self.tables.len();
        for (tag, table) in &self.tables {
            file.extend(tag);
            file.extend([0, offset as u32, table.len() as u32].into_iter().flat_map(u32::to_be_bytes));
            offset += table.len().next_multiple_of(4);
        }
        for table in self.tables.values() {
            file.extend_from_slice(table);
            file.resize(file.len().next_multiple_of(4), 0);
        }
        file
    }
}
