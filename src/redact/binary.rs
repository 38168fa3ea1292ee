//! Whether a part of a file can be read as text, so that replacing words in it breaks nothing.

/// A byte that no log contains. Terminals add bells, backspaces and escapes, and a crash leaves runs of NUL.
fn is_control(byte: &u8) -> bool {
    matches!(byte, 1..=6 | 0x10..=0x1a | 0x1c..=0x1f)
}

/// Whether `part` starts with a byte order mark, and text follows. Binary data may start with the same two bytes.
pub fn is_marked_utf16(part: &[u8]) -> bool {
    let head = &part[..part.len().min(4096)];
    matches!(part, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) && {
        let text = mco::document::decode(head);
        text.matches(['\0', char::REPLACEMENT_CHARACTER]).count() <= 1
    }
}

/// Whether a binary file is a program. Its strings, such as `password=%s`, are part of its code.
pub fn is_program(head: &[u8]) -> bool {
    const STARTS: [&[u8]; 9] = [
        b"#!",
        b"MZ",
        b"\0asm",
        b"!<arch>\n",
        b"\xcf\xfa\xed\xfe", // Mach-O
        b"\xca\xfe\xba\xbe", // Java, and Mach-O for several processors
        b"\xed\xab\xee\xdb", // RPM
        b"\xde\x12\x04\x95", // a program's translated messages
        b"BC\xc0\xde",       // LLVM
    ];
    let is_core_dump = head.get(16..18) == Some(&[4, 0]);
    let is_compiled_python = matches!(head, [_, 0x03..=0x0f, b'\r', b'\n', ..]);
    (head.starts_with(b"\x7fELF") && !is_core_dump)
        || is_compiled_python
        || STARTS.iter().any(|start| head.starts_with(start))
}

pub fn is_text(part: &[u8]) -> bool {
    let head = &part[..part.len().min(512)];
    let controls = |bytes: &[u8]| bytes.iter().filter(|byte| is_control(byte)).count();
    let has_header = controls(head) > 0 && head.contains(&0);
    if has_header || head.starts_with(b"%PDF-") || head.starts_with(b"!<arch>\n") {
        return false;
    }
    let has_nul = memchr::memchr(0, part).is_some();
    // The part may end inside a character.
    let is_utf8 = std::str::from_utf8(part)
        .err()
        .is_none_or(|error| error.error_len().is_none());
    if is_utf8 && !has_nul {
        return controls(head) * 16 <= head.len();
    }
    if has_nul && head.starts_with(b"#!") {
        // A script that carries an archive.
        return false;
    }
    let filled = part.len() - memchr::memchr_iter(0, part).count();
    let is_wide = |pair: &&[u8]| pair[0] != 0 && pair[1] == 0;
    let is_utf16 = head.windows(2).filter(is_wide).count() * 3 > head.len();
    let is_noise = !is_utf8 && part.iter().filter(|byte| !byte.is_ascii()).count() * 4 > filled;
    !is_utf16 && !is_noise && controls(part) * 100 <= filled
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logs_with_odd_bytes_are_text() {
        let crashed = [&b"first\n"[..], &[0; 5000], b"second\n"].concat();
        let cut = &"起動しました".as_bytes()[..16];
        let texts: [&[u8]; 6] = [
            b"",
            b"\x1b[32m OK \x1b[0m\r\n",
            b"caf\xe9 au lait\n",
            b"HOME=/root\0TERM=xterm\0",
            &crashed,
            cut,
        ];
        for text in texts {
            assert!(is_text(text), "{}", text.escape_ascii());
        }
    }

    #[test]
    fn programs_and_data_are_not() {
        let installer = [
            b"#!/bin/sh\n",
            &b"true\n".repeat(2000)[..],
            b"\x1f\x8b\x08\0",
        ]
        .concat();
        let others: [&[u8]; 6] = [
            b"\x7fELF\x02\x01\x01\0\0\0 and many words that can be read",
            b"SQLite format 3\0\x10\0\x01\x01",
            b"%PDF-1.7\n",
            b"p\0a\0s\0s\0=\0x\0",
            b"\x9c\xe1A\xf0\x8fz\xb3\xc7",
            &installer,
        ];
        for other in others {
            assert!(!is_text(other), "{}", other.escape_ascii());
        }
    }
}
