//! The task that reads the operator's fonts, so that the host never has to.
//!
//! It sees no upload. Of each file it reads the directory and five small tables, not the outlines.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use glovebox_media::{FontResource, INDEX_FONTS};
use glovebox_protocol::codec::Codec;
use glovebox_protocol::{Failure, clip};
use glovebox_worker::{Job, Reader, Task};
use skrifa::raw::tables::cmap::Cmap;
use skrifa::raw::tables::name::Name;
use skrifa::raw::tables::os2::{Os2, SelectionFlags};
use skrifa::raw::{FontData, FontRead};
use skrifa::string::{LocalizedStrings, StringId};

use super::Generic;
use super::face::{Face, FontFace};

const MAX_FACES: u32 = 256;
const MAX_NAMES: usize = 32;
const MAX_NAME_BYTES: usize = 100;
/// Ten times the character map of a font for all of CJK.
const MAX_TABLE: u32 = 4 << 20;
/// Keeps the index small; a font with more loses its last characters.
const MAX_RUNS: usize = 16_384;
/// A face with none of these has nothing to draw.
const GLYPH_TABLES: [&[u8; 4]; 5] = [b"glyf", b"CFF ", b"CFF2", b"CBDT", b"sbix"];

/// Emits the faces of each file in a range, right after opening it. What is no font has none.
pub struct IndexFonts;

impl Task for IndexFonts {
    type Request = Range<u32>;
    type Reply = ();
    const CODEC: Codec = Codec::Bincode;

    fn name() -> &'static str {
        INDEX_FONTS
    }

    fn run(files: Range<u32>, job: &Job) -> Result<(), Failure> {
        for number in files {
            let Some(mut file) = job.resource(&FontResource::File(number).to_string()) else { continue };
            for (index, start) in (0..).zip(face_starts(&mut file).unwrap_or_default()) {
                if let Some(face) = read_face(&mut file, index, start) {
                    Face::new(number, face).emit(job)?;
                }
            }
        }
        Ok(())
    }
}

fn read_at(file: &mut Reader, offset: u64, len: u32) -> Option<Vec<u8>> {
    let mut bytes = vec![0; len as usize];
    file.seek(SeekFrom::Start(offset)).ok()?;
    file.read_exact(&mut bytes).ok()?;
    Some(bytes)
}

fn number_at(bytes: &[u8], offset: usize) -> Option<u32> {
    FontData::new(bytes).read_at(offset).ok()
}

/// Where each face's directory is: a collection lists them, and a lone font starts with its own.
fn face_starts(file: &mut Reader) -> Option<Vec<u32>> {
    let header = read_at(file, 0, 12)?;
    if !header.starts_with(b"ttcf") {
        return Some(vec![0]);
    }
    let list = read_at(file, 12, 4 * number_at(&header, 8)?.min(MAX_FACES))?;
    list.chunks(4).map(|start| number_at(start, 0)).collect()
}

/// Each table's tag, offset and length.
struct Directory(Vec<([u8; 4], u32, u32)>);

impl Directory {
    /// Refuses a file that is cut short, which would otherwise be chosen and draw nothing.
    fn read(file: &mut Reader, start: u32) -> Option<Self> {
        let header = read_at(file, start.into(), 12)?;
        if !matches!(header.first_chunk()?, b"\0\x01\0\0" | b"OTTO" | b"true") {
            return None;
        }
        let records = read_at(file, u64::from(start) + 12, 16 * (number_at(&header, 4)? >> 16))?;
        let tables = records.chunks(16).map(|record| {
            let (offset, len) = (number_at(record, 8)?, number_at(record, 12)?);
            (u64::from(offset) + u64::from(len) <= file.len()).then_some((*record.first_chunk()?, offset, len))
        });
        tables.collect::<Option<_>>().map(Self)
    }

    /// The first `max` bytes of a table.
    fn table(&self, file: &mut Reader, tag: &[u8; 4], max: u32) -> Option<Vec<u8>> {
        let &(_, offset, len) = self.0.iter().find(|table| &table.0 == tag)?;
        read_at(file, offset.into(), len.min(max))
    }
}

fn read_face(file: &mut Reader, index: u32, start: u32) -> Option<FontFace> {
    let directory = Directory::read(file, start)?;
    directory.0.iter().find(|table| GLYPH_TABLES.contains(&&table.0))?;
    // Text in a face without sound metrics would be dropped.
    directory.table(file, b"hmtx", 0)?;
    let units_per_em = number_at(&directory.table(file, b"head", 20)?, 16)? & 0xffff;
    (16..=16_384).contains(&units_per_em).then_some(())?;
    let mut face = FontFace { index, weight: 400, width: 5, ..FontFace::default() };
    if let Some(table) = directory.table(file, b"OS/2", MAX_TABLE) {
        read_style(&table, &mut face);
    }
    face.coverage = coverage(&directory.table(file, b"cmap", MAX_TABLE)?)?;
    face.names = names(&directory.table(file, b"name", MAX_TABLE)?)?;
    let fixed_pitch = directory.table(file, b"post", 16).and_then(|header| number_at(&header, 12));
    if fixed_pitch.is_some_and(|flag| flag != 0) {
        face.generic = Generic::Monospace;
    }
    Some(face)
}

fn read_style(table: &[u8], face: &mut FontFace) {
    let Ok(os2) = Os2::read(FontData::new(table)) else { return };
    face.weight = os2.us_weight_class();
    face.width = os2.us_width_class();
    face.italic = os2.fs_selection().intersects(SelectionFlags::ITALIC | SelectionFlags::OBLIQUE);
    // PANOSE for a text face (2): the shape of its serifs, then its weight, then its proportions.
    face.generic = match os2.panose_10() {
        [2, _, _, 9, ..] => Generic::Monospace,
        [2, 2..=10, ..] => Generic::Serif,
        _ => Generic::SansSerif,
    };
}

fn names(table: &[u8]) -> Option<Vec<String>> {
    let table = Name::read(FontData::new(table)).ok()?;
    let of = |id| LocalizedStrings::from_name_table(table.clone(), id);
    let ids =
        [StringId::TYPOGRAPHIC_FAMILY_NAME, StringId::FAMILY_NAME, StringId::POSTSCRIPT_NAME, StringId::FULL_NAME];
    let english = ids.into_iter().filter_map(|id| of(id).english_or_first());
    let mut names = Vec::new();
    for name in english.chain(ids.into_iter().flat_map(of)).take(8 * MAX_NAMES) {
        let name = clip(&name.to_string(), MAX_NAME_BYTES).to_owned();
        if !name.is_empty() && !names.contains(&name) && names.len() < MAX_NAMES {
            names.push(name);
        }
    }
    (!names.is_empty()).then_some(names)
}

fn coverage(table: &[u8]) -> Option<Vec<(u32, u32)>> {
    let (_, _, map) = Cmap::read(FontData::new(table)).ok()?.best_subtable()?;
    let mut runs: Vec<(u32, u32)> = Vec::new();
    for (character, _) in map.iter().take(char::MAX as usize).filter(|(_, glyph)| glyph.to_u32() != 0) {
        match runs.last_mut() {
            Some((_, last)) if character <= last.saturating_add(1) => *last = character.max(*last),
            _ => runs.push((character, character)),
        }
    }
    runs.truncate(MAX_RUNS);
    Some(runs)
}
