//! A module's memory, as its calls reach it: every address is checked.

/// One of WASI's error numbers.
#[derive(Clone, Copy)]
pub(super) enum Errno {
    BadDescriptor = 8,
    BadAddress = 21,
    Invalid = 28,
    Io = 29,
    NotImplemented = 52,
    NotSeekable = 70,
}

pub(super) type Answer<T = ()> = Result<T, Errno>;

pub(super) struct Memory<'a>(pub &'a mut [u8]);

impl Memory<'_> {
    pub fn bytes(&mut self, address: u32, len: u32) -> Answer<&mut [u8]> {
        let from = self.0.get_mut(address as usize..);
        from.and_then(|from| from.get_mut(..len as usize)).ok_or(Errno::BadAddress)
    }

    /// A copy of the element `index` of the array at `address`, whose elements have `N` bytes.
    pub fn element<const N: usize>(&self, address: u32, index: u32) -> Answer<[u8; N]> {
        let (elements, _) = self.0.get(address as usize..).ok_or(Errno::BadAddress)?.as_chunks();
        elements.get(index as usize).copied().ok_or(Errno::BadAddress)
    }

    /// The bytes that the element `index` of an array of `iovec`s points to.
    pub fn buffer(&mut self, vectors: u32, index: u32) -> Answer<&mut [u8]> {
        let vector = u64::from_le_bytes(self.element(vectors, index)?);
        self.bytes(vector as u32, (vector >> 32) as u32)
    }

    pub fn write(&mut self, address: u32, bytes: &[u8]) -> Answer {
        let len = bytes.len().try_into().map_err(|_| Errno::BadAddress)?;
        self.bytes(address, len)?.copy_from_slice(bytes);
        Ok(())
    }

    pub fn write_size(&mut self, address: u32, size: usize) -> Answer {
        self.write(address, &u32::try_from(size).map_err(|_| Errno::Invalid)?.to_le_bytes())
    }

    /// Writes a record of 64-bit fields. A smaller field, with the padding behind it, counts as one.
    pub fn write_fields(&mut self, address: u32, fields: &[u64]) -> Answer {
        self.write(address, &fields.iter().flat_map(|field| field.to_le_bytes()).collect::<Vec<_>>())
    }
}
