//! The segments that say how a JPEG's pixels are coded. Whatever is unusual gives `None`.

use super::huffman::{Class, Table};

/// One of the picture's planes.
#[derive(Clone, Copy)]
pub(super) struct Component {
    id: u8,
    /// Its blocks in a coding unit, across and down.
    pub blocks: [usize; 2],
    quantiser: usize,
}

#[derive(Default)]
pub(super) struct Coding {
    pub progressive: bool,
    pub size: [usize; 2],
    pub components: Vec<Component>,
    pub restart_interval: u16,
    /// In zigzag order.
    quantisers: [Option<[u16; 64]>; 4],
    /// As they are in the file, for DC and for AC: 16 counts, then the symbols.
    tables: [[Vec<u8>; 4]; 2],
}

pub(super) struct Scan {
    /// The index of each of its components, and the numbers of their DC and AC tables.
    pub parts: Vec<(usize, [usize; 2])>,
    /// The places of its first and last coefficients, and whether it adds one bit to an earlier scan's.
    pub band: [u8; 2],
    pub refines: bool,
    /// The lowest bit that it holds.
    pub shift: u8,
}

impl Coding {
    /// Takes any segment but a scan's header.
    pub fn note(&mut self, marker: u8, body: &[u8]) -> Option<()> {
        match marker {
            0xc0..=0xc2 if self.components.is_empty() => self.frame(marker, body)?,
            0xc4 => self.huffman_tables(body)?,
            0xdb => self.quantisation_tables(body)?,
            0xdd => self.restart_interval = u16::from_be_bytes(body.try_into().ok()?),
            // Adobe's segment can say that three components are RGB.
            0xee if body.starts_with(b"Adobe") && body.get(11) == Some(&0) => return None,
            0xe0..=0xef | 0xfe => {}
            _ => return None,
        }
        Some(())
    }

    fn frame(&mut self, marker: u8, body: &[u8]) -> Option<()> {
        let [8, h1, h0, w1, w0, count @ (1 | 3), rest @ ..] = body else { return None };
        self.progressive = marker == 0xc2;
        self.size = [[*w1, *w0], [*h1, *h0]].map(|side| u16::from_be_bytes(side).into());
        for &[id, sampling, quantiser] in rest.as_chunks().0 {
            let blocks = if *count == 1 { [1, 1] } else { [sampling >> 4, sampling & 15].map(usize::from) };
            blocks.iter().all(|count| (1..=4).contains(count)).then_some(())?;
            self.components.push(Component { id, blocks, quantiser: quantiser.into() });
        }
        let blocks: usize = self.components.iter().map(|component| component.blocks[0] * component.blocks[1]).sum();
        (self.components.len() == usize::from(*count) && blocks <= 10 && self.components[0].id != b'R').then_some(())
    }

    fn huffman_tables(&mut self, mut body: &[u8]) -> Option<()> {
        while let [name, rest @ ..] = body {
            let symbols: usize = rest.get(..16)?.iter().copied().map(usize::from).sum();
            let (table, after) = rest.split_at_checked(16 + symbols)?;
            *self.tables.get_mut(usize::from(name >> 4))?.get_mut(usize::from(name & 15))? = table.to_vec();
            body = after;
        }
        Some(())
    }

    fn quantisation_tables(&mut self, mut body: &[u8]) -> Option<()> {
        while let [name, rest @ ..] = body {
            let wide = name >> 4 != 0;
            let (table, after) = rest.split_at_checked(if wide { 128 } else { 64 })?;
            let step = |at: usize| {
                if wide { u16::from_be_bytes([table[2 * at], table[2 * at + 1]]) } else { table[at].into() }
            };
            *self.quantisers.get_mut(usize::from(name & 15))? = Some(std::array::from_fn(step));
            body = after;
        }
        Some(())
    }

    pub fn scan(&self, body: &[u8]) -> Option<Scan> {
        let [count @ 1..=3, parts @ .., first, last, bits] = body else { return None };
        let part = |&[id, tables]: &[u8; 2]| {
            let component = self.components.iter().position(|component| component.id == id)?;
            Some((component, [tables >> 4, tables & 15].map(usize::from)))
        };
        let parts: Vec<_> = parts.as_chunks().0.iter().map(part).collect::<Option<_>>()?;
        let regular = parts.len() == usize::from(*count) && parts.is_sorted_by(|a, b| a.0 < b.0);
        regular.then_some(Scan { parts, band: [*first, *last], refines: bits >> 4 != 0, shift: bits & 15 })
    }

    pub fn table(&self, class: Class, number: usize) -> Option<Table> {
        let (counts, symbols) = self.tables[usize::from(class != Class::Dc)].get(number)?.split_first_chunk()?;
        Table::new(counts, symbols, class)
    }

    pub fn quantiser(&self, component: usize) -> Option<[u16; 64]> {
        *self.quantisers.get(self.components[component].quantiser)?
    }

    /// The blocks in a coding unit of the finest component.
    fn finest(&self, axis: usize) -> usize {
        self.components.iter().map(|component| component.blocks[axis]).max().unwrap_or(1)
    }

    /// Whether the components' resolutions are in a ratio such as 3 to 2, which libjpeg refuses.
    pub fn has_fractional_sampling(&self) -> bool {
        let divides = |blocks: [usize; 2]| (0..2).all(|axis| self.finest(axis).is_multiple_of(blocks[axis]));
        !self.components.iter().all(|component| divides(component.blocks))
    }

    /// The coding units that cover the picture.
    pub fn units(&self) -> [usize; 2] {
        [0, 1].map(|axis| self.size[axis].div_ceil(8 * self.finest(axis)))
    }

    /// The size of the picture in a component's blocks.
    pub fn extent(&self, component: usize) -> [f64; 2] {
        let blocks = self.components[component].blocks;
        [0, 1].map(|axis| (self.size[axis] * blocks[axis]) as f64 / (8 * self.finest(axis)) as f64)
    }
}
