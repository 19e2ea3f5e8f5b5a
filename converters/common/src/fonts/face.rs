//! One entry of the index of fonts, and the form in which the host keeps it.

use glovebox_media::{FontResource, IndexPart};
use glovebox_protocol::{Failure, codec};
use glovebox_worker::Job;
use serde::{Deserialize, Serialize};

use super::Generic;
use super::families::{self, key};

/// What a font's tables say of one face.
#[derive(Clone, Debug, Default)]
pub(super) struct FontFace {
    /// Its place in a collection, else 0.
    pub index: u32,
    /// Its family first, then its other family, full and PostScript names, in all languages.
    pub names: Vec<String>,
    /// What its tables say of its kind.
    pub generic: Generic,
    /// 100 to 900.
    pub weight: u16,
    /// 1 to 9; 5 is neither condensed nor expanded.
    pub width: u16,
    /// Italic or oblique.
    pub italic: bool,
    /// The first and last of each run of characters that it has, ascending.
    pub coverage: Vec<(u32, u32)>,
}

/// A face, with its names ready to compare.
#[derive(Serialize, Deserialize)]
pub(super) struct Face {
    pub file: u32,
    pub index: u32,
    pub family: String,
    pub keys: Vec<String>,
    pub generic: Generic,
    pub weight: u16,
    pub width: u16,
    pub italic: bool,
    pub has_latin: bool,
    /// The length of its coverage, which is empty until [`read_coverage`] has filled it.
    runs: u32,
    #[serde(skip)]
    coverage: Vec<(u32, u32)>,
}

impl Face {
    pub fn new(file: u32, face: FontFace) -> Self {
        let FontFace { index, names, generic, weight, width, italic, coverage } = face;
        let keys: Vec<String> = names.iter().map(|name| key(name)).collect();
        // Many fonts leave the tables that tell their kind blank.
        let generic = keys.first().and_then(|family| families::generic_hinted(family)).unwrap_or(generic);
        let family = names.into_iter().next().unwrap_or_default();
        let (has_latin, runs) = (covers(&coverage, 'a'), coverage.len() as u32);
        Self { file, index, family, keys, generic, weight, width, italic, has_latin, runs, coverage }
    }

    pub fn has(&self, character: char) -> bool {
        covers(&self.coverage, character)
    }

    /// Adds the face to the host's index.
    pub fn emit(&self, job: &Job) -> Result<(), Failure> {
        let record = codec::encode(self)?;
        job.emit(&IndexPart::Faces, &[&(record.len() as u32).to_le_bytes()[..], &record].concat())?;
        let runs = self.coverage.iter().flat_map(|&(first, last)| [first, last]);
        job.emit(&IndexPart::Coverage, &runs.flat_map(u32::to_le_bytes).collect::<Vec<_>>())
    }
}

fn covers(runs: &[(u32, u32)], character: char) -> bool {
    let character = u32::from(character);
    runs.get(runs.partition_point(|run| run.1 < character)).is_some_and(|run| run.0 <= character)
}

/// The faces that are granted to this job, without their coverage.
pub(super) fn read_faces(job: &Job) -> Vec<Face> {
    let bytes = read_part(job, IndexPart::Faces);
    let mut rest = bytes.as_slice();
    let next = || {
        let (len, behind) = rest.split_first_chunk()?;
        let (record, behind) = behind.split_at_checked(u32::from_le_bytes(*len) as usize)?;
        rest = behind;
        codec::decode(record).ok()
    };
    std::iter::from_fn(next).collect()
}

pub(super) fn read_coverage(job: &Job, faces: &mut [Face]) {
    let bytes = read_part(job, IndexPart::Coverage);
    let (numbers, _) = bytes.as_chunks();
    let mut runs = numbers.chunks_exact(2).map(|run| (u32::from_le_bytes(run[0]), u32::from_le_bytes(run[1])));
    for face in faces {
        face.coverage = runs.by_ref().take(face.runs as usize).collect();
    }
}

fn read_part(job: &Job, part: IndexPart) -> Vec<u8> {
    let resource = job.resource(&FontResource::Index(part).to_string());
    resource.and_then(|resource| resource.into_vec().ok()).unwrap_or_default()
}
