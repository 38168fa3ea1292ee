//! Extracts the facts about configs, pools and nodes from a log of any length.

use std::io::{self, Read};

use crate::paste::PasteReader;

/// The facts in a log, as text in which `paste::read` finds them again.
pub fn excerpts(log: &mut dyn Read) -> io::Result<Vec<u8>> {
    let mut log = encoding_rs_io::DecodeReaderBytesBuilder::new()
        .strip_bom(true)
        .build(log);
    Ok(PasteReader::read_all(&mut log)?.to_text().into_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::paste;

    #[test]
    fn a_log_in_utf16_gives_the_same_facts_and_nothing_else() {
        let log = "password=hunter2\n\nmissing MachineConfig rendered-master-0123456789abcdef0123456789abcdef\n";
        let utf16 = format!("\u{feff}{log}");
        let utf16: Vec<u8> = utf16.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let kept = String::from_utf8(excerpts(&mut utf16.as_slice()).unwrap()).unwrap();
        assert_eq!(paste::read(&kept).messages.len(), 1);
        assert_eq!(paste::read(&kept), paste::read(log));
        assert!(!kept.contains("hunter2"));
    }
}
