//! A file that is compressed while it waits in memory. Hundreds of rendered configs would not fit there otherwise.

use std::sync::Arc;

/// Its clones share their bytes.
#[derive(Clone, Debug)]
pub struct Compressed {
    stored: Arc<[u8]>,
    pub(crate) size: usize,
    pub(crate) sha256: String,
}

impl Compressed {
    pub fn of(bytes: &[u8]) -> Self {
        let stored = zstd::bulk::compress(bytes, 1).expect("any bytes can be compressed");
        Self {
            stored: stored.into(),
            size: bytes.len(),
            sha256: super::sha256(bytes),
        }
    }

    pub fn bytes(&self) -> Vec<u8> {
        zstd::bulk::decompress(&self.stored, self.size).expect("it was compressed here")
    }
}
