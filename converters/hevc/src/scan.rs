//! The orders in which the places of a square are coded (6.5.3 to 6.5.5).

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    Diagonal,
    Horizontal,
    Vertical,
}

/// One order over a square of up to 8 by 8.
pub(super) struct Scan {
    places: [[u8; 2]; 64],
    /// The step at which each place comes, by row and column.
    steps: [[u8; 8]; 8],
    length: usize,
}

pub(super) static SCANS: [[Scan; 4]; 3] = [sizes(Order::Diagonal), sizes(Order::Horizontal), sizes(Order::Vertical)];

pub(super) fn scan(order: Order, size: u32) -> &'static Scan {
    &SCANS[order as usize][size as usize]
}

const fn sizes(order: Order) -> [Scan; 4] {
    [Scan::new(order, 1), Scan::new(order, 2), Scan::new(order, 4), Scan::new(order, 8)]
}

impl Scan {
    const fn new(order: Order, side: u8) -> Self {
        let mut scan = Self { places: [[0; 2]; 64], steps: [[0; 8]; 8], length: 0 };
        let mut index = 0;
        while index < 2 * side * side {
            let (line, along) = (index / side, index % side);
            let (x, y) = match order {
                Order::Diagonal => (along, line.wrapping_sub(along)),
                Order::Horizontal => (along, line),
                Order::Vertical => (line, along),
            };
            if x < side && y < side {
                scan.places[scan.length] = [x, y];
                scan.steps[y as usize][x as usize] = scan.length as u8;
                scan.length += 1;
            }
            index += 1;
        }
        scan
    }

    pub fn places(&self) -> &[[u8; 2]] {
        &self.places[..self.length]
    }

    /// The column and row of a step.
    pub const fn place(&self, step: usize) -> [usize; 2] {
        let [x, y] = self.places[step % 64];
        [x as usize % 8, y as usize % 8]
    }

    pub fn step(&self, x: usize, y: usize) -> usize {
        self.steps[y][x].into()
    }
}
