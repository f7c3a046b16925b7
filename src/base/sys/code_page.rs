//! Text in the system's code page, which Python and many other programs write on Windows.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

/// What a program printed. Programs of both kinds write to one stream, so each line is read alone.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    decode_with(bytes, system())
}

fn decode_with<'a>(bytes: &'a [u8], other: &'static Encoding) -> Cow<'a, str> {
    let line = |line| match str::from_utf8(line) {
        Ok(text) => text.into(),
        Err(_) => other.decode_without_bom_handling(line).0,
    };
    match str::from_utf8(bytes) {
        Ok(text) => text.into(),
        Err(_) => String::from_iter(bytes.split_inclusive(|byte| *byte == b'\n').map(line)).into(),
    }
}

/// `None` if the code page lacks one of its characters.
pub fn encode(text: &str) -> Option<Cow<'_, [u8]>> {
    let (bytes, _, is_lossy) = system().encode(text);
    (!is_lossy).then_some(bytes)
}

#[cfg(windows)]
#[allow(unsafe_code)]
fn system() -> &'static Encoding {
    // SAFETY: the call takes nothing, and cannot fail.
    let number = unsafe { windows_sys::Win32::Globalization::GetACP() };
    codepage::to_encoding(number as u16).unwrap_or(UTF_8)
}

#[cfg(not(windows))]
fn system() -> &'static Encoding {
    UTF_8
}

#[cfg(test)]
#[test]
fn each_line_is_read_in_the_encoding_that_it_has() {
    let mixed = b"caf\xe9\r\ncaf\xc3\xa9\n";
    assert_eq!(decode_with(mixed, encoding_rs::WINDOWS_1252), "café\r\ncafé\n");
    assert_eq!(decode_with(b"\x95\x5c\n", encoding_rs::SHIFT_JIS), "表\n");
    assert_eq!(decode_with(mixed, UTF_8), "caf\u{fffd}\r\ncafé\n");
}
