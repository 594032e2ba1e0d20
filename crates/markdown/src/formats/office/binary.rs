//! Reads and writes the compound files and little-endian numbers of the legacy Office formats.

use std::io::{Cursor, Read, Write};

use cfb::CompoundFile;

pub(super) fn number<const BYTES: usize>(bytes: &[u8], at: usize) -> Option<usize> {
    Some(bytes.get(at..)?.first_chunk::<BYTES>()?.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte)))
}

/// Adds to the 32-bit offset that is stored at `at`.
pub(super) fn move_offset(bytes: &mut [u8], at: usize, distance: usize) -> Option<()> {
    let offset = u32::try_from(number::<4>(bytes, at)? + distance).ok()?;
    bytes[at..at + 4].copy_from_slice(&offset.to_le_bytes());
    Some(())
}

pub(super) fn read_stream(file: &[u8], name: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    CompoundFile::open(Cursor::new(file)).ok()?.open_stream(name).ok()?.read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

/// A new compound file with these streams.
pub(super) fn compound_file(streams: &[(&str, Vec<u8>)]) -> Option<Vec<u8>> {
    let mut file = CompoundFile::create(Cursor::new(Vec::new())).ok()?;
    for (name, bytes) in streams {
        let mut stream = file.create_stream(name).ok()?;
        stream.write_all(bytes).and_then(|()| stream.flush()).ok()?;
    }
    Some(file.into_inner().into_inner())
}
