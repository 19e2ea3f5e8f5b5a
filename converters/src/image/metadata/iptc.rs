//! Finds the copyright notice in IPTC's IIM, bare or among Photoshop's image resources.

use crate::exif;

const TAG_MARKER: u8 = 0x1c;
/// Its record and its number.
const COPYRIGHT_NOTICE: [u8; 2] = [2, 116];
const IPTC_RESOURCE: [u8; 2] = [0x04, 0x04];
/// What a JPEG's segments of image resources begin with.
pub(in crate::image) const PHOTOSHOP: &[u8] = b"Photoshop 3.0\0";

pub(in crate::image) fn copyright(block: &[u8]) -> Option<String> {
    let block = block.strip_prefix(PHOTOSHOP).unwrap_or(block);
    let mut rest = if block.first() == Some(&TAG_MARKER) { block } else { iptc_resource(block)? };
    loop {
        let &[TAG_MARKER, record, number, high, low] = rest.split_off(..5)? else { return None };
        let length = match big_endian(&[high, low]) {
            // With the top bit set, this is the length of the length.
            long @ 0x8000.. => big_endian(rest.split_off(..long - 0x8000)?),
            short => short,
        };
        let value = rest.split_off(..length)?;
        if [record, number] == COPYRIGHT_NOTICE {
            return exif::text(value);
        }
    }
}

/// Each resource is a signature, an id, a name and data. The last two are padded to an even length.
fn iptc_resource(mut rest: &[u8]) -> Option<&[u8]> {
    loop {
        let &[_, _, _, _, high, low, name_length] = rest.split_off(..7)? else { return None };
        rest.split_off(..usize::from(name_length | 1))?;
        let length = big_endian(rest.split_off(..4)?);
        if [high, low] == IPTC_RESOURCE {
            return Some(&rest[..length.min(rest.len())]);
        }
        rest.split_off(..length.next_multiple_of(2))?;
    }
}

fn big_endian(bytes: &[u8]) -> usize {
    bytes.iter().fold(0, |number, &byte| number << 8 | usize::from(byte))
}

#[cfg(test)]
mod tests {
    use super::copyright;

    /// A caption with a long length, and then the notice in Latin-1.
    const IIM: &[u8] = b"\x1c\x02\x78\x80\x02\0\x03abc\x1c\x02\x74\0\x05\xa9 Ann";

    #[test]
    fn the_notice_is_found_bare_and_after_other_resources() {
        let resources = [b"8BIM\x03\xed\x02ab\0\0\0\0\x03xyz\08BIM\x04\x04\0\0\0\0\0\x14", IIM].concat();
        for block in [IIM, &resources] {
            assert_eq!(copyright(block).as_deref(), Some("© Ann"));
            assert!((0..block.len()).all(|length| copyright(&block[..length]).is_none()));
        }
    }
}
