//! Writes the smallest OpenType file that will do, for the few fonts that glovebox brings itself.

/// The height above the baseline of a line that is 1000 units, one em, high.
pub const ASCENT: i16 = 800;
pub const DESCENT: i16 = ASCENT - 1000;

/// A table's tag and content.
type Table = (&'static [u8; 4], Vec<u8>);

fn bytes(words: &[&[i16]]) -> Vec<u8> {
    words.concat().into_iter().flat_map(i16::to_be_bytes).collect()
}

/// A TrueType font whose glyph 1 is a box as high as the line.
pub fn one_box(width: i16) -> Vec<u8> {
    // One contour and its bounds; it ends at point 3, has no instructions and four points on the
    // curve; their steps in x and in y.
    let outline =
        [&[1, 0, DESCENT, width, ASCENT][..], &[3, 0, 0x0101, 0x0101], &[0, 0, width, 0], &[DESCENT, 1000, 0, -1000]];
    let glyf = bytes(&outline);
    let loca = bytes(&[&[0, 0, glyf.len() as i16 / 2]]);
    // Version, two glyphs, four points, one contour, no composites, one zone.
    let maxp = bytes(&[&[1, 0, 2, 4, 1, 0, 0, 1], &[0; 8]]);
    assemble(b"\0\x01\0\0", &[width; 2], vec![(b"glyf", glyf), (b"loca", loca), (b"maxp", maxp)])
}

/// A bare Latin CFF font, as PDF has them, with the character map and widths that a text shaper needs.
pub fn around_cff(cff: &[u8]) -> Option<Vec<u8>> {
    use skrifa::GlyphId;
    use skrifa::raw::ps::cff::CffFontRef;

    /// The characters that CFF's standard glyph names 1 to 228 stand for.
    const STANDARD_NAMES: &str = concat!(
        r##" !"#$%&’()*+,-./0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[\]^_‘abcdefghijklmnopqrstuvwxyz{|}~"##,
        "¡¢£⁄¥ƒ§¤'“«‹›ﬁﬂ–†‡·¶•‚„”»…‰¿`´ˆ˜¯˘˙¨˚¸˝˛ˇ—ÆªŁØŒºæıłøœß¹¬µ™Ð½±Þ¼÷¦°þ¾²®−ð×³©",
        "ÁÂÄÀÅÃÇÉÊËÈÍÎÏÌÑÓÔÖÒÕŠÚÛÜÙÝŸŽáâäàåãçéêëèíîïìñóôöòõšúûüùýÿž",
    );

    let outlines = CffFontRef::new(cff, 0, None).ok()?;
    let subfont = outlines.subfont(0, &[]).ok()?;
    let advance = |glyph| outlines.advance(&subfont, GlyphId::new(glyph), &[], None).ok().flatten();
    let advances: Vec<i16> = (0..outlines.num_glyphs()).map(|glyph| advance(glyph).unwrap_or(0.0) as i16).collect();

    let groups = outlines.charset()?.iter().filter_map(|(glyph, name)| {
        let standard = STANDARD_NAMES.chars().nth(usize::from(name.to_u16()).checked_sub(1)?);
        let character = standard.or((outlines.string(name) == Some(b"Euro")).then_some('€'))?;
        Some([character.into(), character.into(), glyph.to_u32()])
    });
    let mut groups: Vec<[u32; 3]> = groups.collect();
    groups.sort_unstable();
    let count = groups.len() as u32;
    // One subtable, for all of Unicode, at offset 12 and in format 12; its length, language and groups.
    let mut cmap = bytes(&[&[0, 1, 3, 10, 0, 12, 12, 0]]);
    cmap.extend([16 + 12 * count, 0, count].iter().chain(groups.as_flattened()).flat_map(|long| long.to_be_bytes()));
    let maxp = bytes(&[&[0, 0x5000, advances.len() as i16]]);
    Some(assemble(b"OTTO", &advances, vec![(b"CFF ", cff.to_vec()), (b"cmap", cmap), (b"maxp", maxp)]))
}

/// Adds the tables of metrics, and the directory.
fn assemble(version: &[u8; 4], advances: &[i16], mut tables: Vec<Table>) -> Vec<u8> {
    const MAGIC: &[i16] = &[0x5f0f, 0x3cf5];
    let widest = advances.iter().copied().max().unwrap_or(0);
    // Version, revision, checksum; flags and units to the em; dates; bounds; style, least size, formats.
    let head = [&[1, 0, 1, 0, 0, 0], MAGIC, &[3, 1000], &[0; 8], &[0, DESCENT, widest, ASCENT], &[0, 8, 2, 0, 0]];
    // Version, extents, an upright caret; the count of advances.
    let hhea = [&[1, 0, ASCENT, DESCENT, 0, widest, 0, 0, widest, 1][..], &[0; 7], &[advances.len() as i16]];
    let hmtx = advances.iter().flat_map(|&advance| bytes(&[&[advance, 0]])).collect();
    tables.extend([(b"head", bytes(&head)), (b"hhea", bytes(&hhea)), (b"hmtx", hmtx)]);
    tables.sort();

    let count = tables.len() as i16;
    let (steps, range) = (count.ilog2() as i16, 16 << count.ilog2());
    let mut directory = [version, &bytes(&[&[count, range, steps, 16 * count - range]])[..]].concat();
    let (start, mut body) = (12 + 16 * tables.len(), Vec::new());
    for (tag, mut data) in tables {
        let len = data.len();
        data.resize(len.next_multiple_of(4), 0);
        let checksum = data.as_chunks().0.iter().fold(0, |sum, &long| u32::from_be_bytes(long).wrapping_add(sum));
        directory.extend(tag);
        directory.extend([checksum, (start + body.len()) as u32, len as u32].map(u32::to_be_bytes).as_flattened());
        body.extend(data);
    }
    [directory, body].concat()
}

#[cfg(test)]
mod tests {
    use skrifa::instance::{LocationRef, Size};
    use skrifa::{FontRef, GlyphId, MetadataProvider};

    #[test]
    fn the_box_fills_its_line_and_its_advance() {
        let file = super::one_box(500);
        let metrics = FontRef::new(&file).unwrap().glyph_metrics(Size::new(1000.0), LocationRef::default());
        let bounds = metrics.bounds(GlyphId::new(1)).unwrap();
        assert_eq!([bounds.x_min, bounds.y_min, bounds.x_max, bounds.y_max], [0.0, -200.0, 500.0, 800.0]);
        assert_eq!(metrics.advance_width(GlyphId::new(1)), Some(500.0));
    }
}
