//! Overlays, put together here from the coded pictures of other fixtures.

use crate::support::{assert_pixel, convert, inspect, pixels, refusal};
use crate::{GREY, OPAQUE, file};

const PURPLE: [u8; 4] = [128, 0, 128, 255];
const SOURCES: [(&str, &str); 2] = [("opaque/422.heic", "grey/plain.heic"), ("opaque/ycgco.avif", "grey/limited.avif")];

#[derive(Clone, Default)]
struct Item {
    kind: &'static [u8],
    data: Vec<u8>,
    /// Whole boxes.
    properties: Vec<Vec<u8>>,
    /// How it refers to other items, and their numbers from 1.
    references: Vec<(&'static [u8], Vec<u16>)>,
}

fn boxed(kind: &[u8], parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [&(body.len() as u32 + 8).to_be_bytes(), kind, &body].concat()
}

fn find_box(file: &[u8], kind: &[u8]) -> Option<Vec<u8>> {
    let start = file.windows(4).position(|bytes| bytes == kind)? - 4;
    Some(file[start..][..u32::from_be_bytes(*file[start..].first_chunk()?) as usize].to_vec())
}

/// The only picture of a fixture, which is 136 by 128.
fn coded(name: &str) -> Item {
    let file = file(name);
    let properties = [b"hvcC", b"av1C", b"ispe", b"colr"].iter().filter_map(|kind| find_box(&file, *kind)).collect();
    let kind = if name.ends_with("heic") { b"hvc1" } else { b"av01" };
    Item { kind, data: find_box(&file, b"mdat").unwrap()[8..].to_vec(), properties, ..Item::default() }
}

/// A canvas of 240 by 200, with items at these places.
fn overlay(fill: [u8; 4], inputs: &[(u16, [i16; 2])]) -> Item {
    let mut data = [&[0, 0][..], fill.map(|level| [level; 2]).as_flattened(), &[0, 240, 0, 200]].concat();
    data.extend(inputs.iter().flat_map(|(_, place)| place.map(i16::to_be_bytes)).flatten());
    let properties = vec![boxed(b"ispe", &[&[0; 4], &240_u32.to_be_bytes(), &200_u32.to_be_bytes()])];
    Item { kind: b"iovl", data, properties, references: vec![(b"dimg", inputs.iter().map(|input| input.0).collect())] }
}

fn alpha_of(item: u16, name: &str) -> Item {
    let mut alpha = coded(name);
    alpha.properties.push(boxed(b"auxC", &[&[0; 4], b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha\0"]));
    Item { references: vec![(b"auxl", vec![item])], ..alpha }
}

fn with(mut item: Item, property: Vec<u8>) -> Item {
    item.properties.push(property);
    item
}

/// A file of these items, of which the first is the primary one.
fn heif(items: &[Item]) -> Vec<u8> {
    let brand: &[u8] = if items.iter().any(|item| item.kind == b"av01") { b"avif" } else { b"heic" };
    let head = boxed(b"ftyp", &[brand, &[0; 4], b"mif1", brand]);
    let meta = |mut offset: usize| {
        let [mut kinds, mut places, mut references, mut properties, mut map]: [Vec<u8>; 5] = Default::default();
        let mut last_property = 0;
        for (id, item) in (1_u16..).map(u16::to_be_bytes).zip(items) {
            kinds.extend(boxed(b"infe", &[&[2, 0, 0, 0], &id, &[0; 2], item.kind, &[0]]));
            let extent = [offset, item.data.len()].map(|number| (number as u32).to_be_bytes());
            places.extend([&id[..], &[0, 0, 0, 1], extent.as_flattened()].concat());
            offset += item.data.len();
            for (how, others) in &item.references {
                let ids: Vec<_> = others.iter().flat_map(|id| id.to_be_bytes()).collect();
                references.extend(boxed(how, &[&id, &(others.len() as u16).to_be_bytes(), &ids]));
            }
            map.extend([id[0], id[1], item.properties.len() as u8]);
            for property in &item.properties {
                properties.extend(property);
                last_property += 1;
                map.push(last_property);
            }
        }
        let count = (items.len() as u16).to_be_bytes();
        let parts = [
            boxed(b"hdlr", &[&[0; 8], b"pict", &[0; 13]]),
            boxed(b"pitm", &[&[0, 0, 0, 0, 0, 1]]),
            boxed(b"iloc", &[&[0, 0, 0, 0, 0x44, 0], &count, &places]),
            boxed(b"iinf", &[&[0; 4], &count, &kinds]),
            boxed(b"iref", &[&[0; 4], &references]),
            boxed(b"iprp", &[&boxed(b"ipco", &[&properties]), &boxed(b"ipma", &[&[0; 6], &count, &map])]),
        ];
        boxed(b"meta", &[&[0; 4], &parts.concat()])
    };
    let data: Vec<_> = items.iter().map(|item| &item.data[..]).collect();
    [&head[..], &meta(head.len() + meta(0).len() + 8), &boxed(b"mdat", &data)].concat()
}

#[track_caller]
fn assert_shows(items: &[Item], size: (u32, u32), probes: &[([u32; 2], [u8; 4])]) {
    let (file, converted) = (heif(items), convert(&heif(items), "png", &[]));
    assert_eq!((converted.pixels().dimensions(), converted.warnings()), (size, vec![]));
    let facts = inspect(&file);
    assert_eq!([&facts["width"], &facts["height"], &facts["pages"]], [size.0, size.1, 1]);
    probes.iter().for_each(|&(at, want)| assert_pixel(&converted.pixels(), at, want, 5));
}

#[test]
fn pictures_are_laid_in_order_on_the_fill_as_libheif_lays_them() {
    for (colour, _) in SOURCES {
        let items = [overlay(PURPLE, &[(2, [0, 0]), (2, [100, 70])]), coded(colour)];
        let probes = [
            ([10, 10], OPAQUE[0]),
            ([90, 90], OPAQUE[3]),
            ([120, 90], OPAQUE[0]),
            ([230, 190], OPAQUE[3]),
            ([200, 20], PURPLE),
        ];
        assert_shows(&items, (240, 200), &probes);
        let reference = pixels(&heif(&items));
        probes.iter().for_each(|&(at, want)| assert_pixel(&reference, at, want, 5));
    }
}

#[test]
fn pictures_are_clipped_to_the_canvas_and_may_differ_in_kind() {
    for (colour, grey) in SOURCES {
        let inputs = [(2, [-68, -64]), (3, [172, 100]), (2, [-500, 30_000])];
        let probes = [([3, 3], OPAQUE[3]), ([70, 10], PURPLE), ([239, 101], GREY[0]), ([200, 199], GREY[2])];
        assert_shows(&[overlay(PURPLE, &inputs), coded(colour), coded(grey)], (240, 200), &probes);
    }
}

#[test]
fn alpha_counts_in_a_picture_in_the_fill_and_in_the_overlay_itself() {
    for (colour, grey) in SOURCES {
        let masked = |fill| [overlay(fill, &[(2, [0, 0])]), coded(colour), alpha_of(2, grey)];
        let probes = [([10, 10], PURPLE), ([100, 10], [99, 57, 109, 255]), ([100, 100], OPAQUE[3])];
        assert_shows(&masked(PURPLE), (240, 200), &probes);
        assert_shows(&masked([0; 4]), (240, 200), &[([200, 10], [0; 4]), ([100, 10], [40, 170, 70, 85])]);
        let items = [overlay(PURPLE, &[(2, [0, 0])]), coded(colour), alpha_of(1, grey)];
        assert_shows(&items, (240, 200), &[([10, 10], [0; 4]), ([200, 10], [128, 0, 128, 85])]);
    }
}

#[test]
fn a_picture_is_turned_before_it_is_laid_and_the_overlay_is_cropped_and_turned_after() {
    let (turn, picture) = (boxed(b"irot", &[&[1]]), coded(SOURCES[0].0));
    let items = [overlay(PURPLE, &[(2, [10, 0])]), with(picture.clone(), turn.clone())];
    assert_shows(&items, (240, 200), &[([20, 10], OPAQUE[1]), ([130, 130], OPAQUE[2]), ([140, 10], PURPLE)]);
    // The middle 100 by 80, which begins at 70,60.
    let crop = boxed(b"clap", &[[100_u32, 1, 80, 1, 0, 1, 0, 1].map(u32::to_be_bytes).as_flattened()]);
    let derived = Item { kind: b"iden", references: vec![(b"dimg", vec![2])], ..Item::default() };
    let items = [with(derived, turn), with(overlay(PURPLE, &[(3, [0, 0])]), crop), picture];
    assert_shows(&items, (80, 100), &[([10, 10], PURPLE), ([30, 80], OPAQUE[3]), ([75, 80], PURPLE)]);
}

#[test]
fn an_overlay_cannot_get_round_the_limit_on_pixels_or_hold_itself() {
    let repeated = heif(&[overlay(PURPLE, &[(2, [0, 0]); 20]), coded(SOURCES[0].0)]);
    assert_eq!(refusal(&repeated, &["--max-pixels", "50000"]).kind, "limit");
    assert_eq!(refusal(&heif(&[overlay(PURPLE, &[(1, [0, 0])])]), &[]).kind, "unsupported");
    let mut short = overlay(PURPLE, &[(2, [0, 0])]);
    short.data.pop();
    assert_eq!(refusal(&heif(&[short, coded(SOURCES[0].0)]), &[]).kind, "corrupt");
}
