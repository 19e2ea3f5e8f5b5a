//! Reads only the mean of each block of a progressive JPEG. The scans of finer detail, which are
//! most of the file, are skipped.

use std::io::{BufRead, Seek};

use glovebox_common::simd::LANES;
use glovebox_pipeline::Plane;

use super::coding::{Coding, Scan};
use super::entropy::Entropy;
use super::huffman::value;
use crate::image::jpeg::headers::{END_OF_IMAGE, START_OF_SCAN, next_segment};

/// The first coefficient of each block of one component.
struct Means {
    plane: Plane,
    values: Vec<i16>,
    /// Known once its first scan has been read.
    step: Option<u16>,
}

/// Each component at one pixel to a block. `input` is at the data of `scan`.
pub(super) fn read(mut coding: Coding, scan: Scan, input: &mut (impl BufRead + Seek)) -> Option<Vec<(Plane, Vec<u8>)>> {
    let means = |index: usize| {
        let size = [0, 1].map(|axis| coding.units()[axis] * coding.components[index].blocks[axis]);
        let plane = Plane { size: size.map(|side| side as u32), extent: coding.extent(index) };
        Means { plane, values: vec![0; size[0] * size[1]], step: None }
    };
    let mut components: Vec<_> = (0..coding.components.len()).map(means).collect();
    read_scan(&coding, &scan, input, &mut components)?;
    let mut body = Vec::new();
    loop {
        match next_segment(input, &mut body).ok()? {
            END_OF_IMAGE => return components.into_iter().map(pixels).collect(),
            START_OF_SCAN => read_scan(&coding, &coding.scan(&body)?, input, &mut components)?,
            marker => coding.note(marker, &body)?,
        }
    }
}

fn pixels(means: Means) -> Option<(Plane, Vec<u8>)> {
    let step = i32::from(means.step?);
    let pixel = |value: &i16| (((i32::from(*value) * step + 4) >> 3) + 128).clamp(0, 255) as u8;
    Some((means.plane, means.values.iter().map(pixel).collect()))
}

fn read_scan(coding: &Coding, scan: &Scan, input: &mut (impl BufRead + Seek), components: &mut [Means]) -> Option<()> {
    if !scan.has_dc {
        return Some(());
    }
    // A component that has a scan to itself is coded block by block, without the padding of whole units.
    let alone = scan.parts.len() == 1;
    let [across, down] =
        if alone { coding.extent(scan.parts[0].0).map(|side| side.ceil() as usize) } else { coding.units() };
    let mut parts = Vec::new();
    for &(index, [dc, _]) in &scan.parts {
        let table = if scan.refines { None } else { Some(coding.table(0, dc)?) };
        components[index].step.get_or_insert(coding.quantiser(index)?[0]);
        parts.push((index, if alone { [1, 1] } else { coding.components[index].blocks }, table));
    }
    let (mut entropy, mut predictions) = (Entropy::new(input, coding.restart_interval), [0_i32; 3]);
    for y in 0..down {
        let mut left = 0;
        while left < across {
            let run = entropy.next_run(LANES.min(across - left)).ok()?;
            if run.restarted {
                predictions = [0; 3];
            }
            let mut bits = entropy.bits();
            for x in left..left + run.units {
                for &(index, [width, height], ref table) in &parts {
                    let Means { plane, values, .. } = &mut components[index];
                    for row in y * height..(y + 1) * height {
                        for mean in &mut values[row * plane.size[0] as usize + x * width..][..width] {
                            if let Some(table) = table {
                                predictions[index] = predictions[index].wrapping_add(value(bits.read(table)?.1));
                                *mean = (predictions[index] << scan.shift) as i16;
                            } else {
                                *mean |= i16::from(bits.bit()) << scan.shift;
                            }
                        }
                    }
                }
            }
            entropy.advance(Some(bits.position())).ok()?;
            left += run.units;
        }
    }
    entropy.finish().ok()?.then_some(())
}
