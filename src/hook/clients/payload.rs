//! Turns the bytes on a hook's stdin into a JSON object.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::base::sys::fs;

pub fn read(payload: &[u8]) -> Result<Value> {
    let mut text = fs::decode(payload);
    // PowerShell's pipe adds a byte-order mark, even to a text that has one.
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    ensure!(!text.trim().is_empty(), "stdin was empty, where a client sends an event as JSON");
    let payload: Value = serde_json::from_str(&text)
        .or_else(|_| serde_json::from_str(&without_lone_surrogates(text)))
        .context("the event on stdin is not JSON")?;
    ensure!(payload.is_object(), "the event on stdin is not a JSON object");
    Ok(payload)
}

/// JavaScript writes half a surrogate pair when it has cut a string inside an emoji. Each half
/// becomes U+FFFD, which is also what such a client puts in a file.
fn without_lone_surrogates(mut json: String) -> String {
    let unit = |json: &str, at: usize| {
        u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok()
    };
    let mut at = 0;
    while let Some(distance) = json.bytes().skip(at).position(|byte| byte == b'\\') {
        at += distance;
        match (unit(&json, at), unit(&json, at + 6)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => at += 6,
            (Some(0xD800..0xE000), _) => json.replace_range(at..at + 6, "\\ufffd"),
            _ => {}
        }
        at += 2;
    }
    json
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_run_of_escapes_reads_as_lossy_utf16() {
        let pieces: [(&str, &[u16]); 6] = [
            (r"\ud83d", &[0xD83D]),
            (r"\uDE00", &[0xDE00]),
            (r"\\", &[0x5C]),
            ("ud83d", &[0x75, 0x64, 0x38, 0x33, 0x64]),
            ("é", &[0xE9]),
            (r"\u0041", &[0x41]),
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let chosen: Vec<_> =
                (0..random.usize(..8)).map(|_| pieces[random.usize(..6)]).collect();
            let written: String = chosen.iter().map(|piece| piece.0).collect();
            let units: Vec<u16> = chosen.iter().flat_map(|piece| piece.1).copied().collect();
            let json = format!(r#"{{"a":"{written}"}}"#);
            assert_eq!(read(json.as_bytes()).unwrap()["a"], String::from_utf16_lossy(&units));
            assert!(read(&json.as_bytes()[..random.usize(..json.len())]).is_err());
        }
    }
}
