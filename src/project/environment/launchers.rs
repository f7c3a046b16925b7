//! Makes the `.exe` that starts a Python program on Windows start a mirrored environment's Python.

use std::path::Path;

use regex::bytes::Regex;

/// The launcher for `python`, from one for `original`. `None` if it is of no known kind.
pub fn relocated(launcher: &[u8], original: &str, python: &Path) -> Option<Vec<u8>> {
    let pattern = |form: &str| Regex::new(&form.replace("PYTHON", &regex::escape(original))).ok();
    // pip's is a program, a shebang and an archive, which Python reads from its end.
    if let Some(found) = pattern(r#"(?i:#!"?PYTHON"?)[\r\n]+PK\x03\x04"#)?.find(launcher) {
        let shebang = format!("#!\"{}\"\r\n", python.to_str()?);
        return Some(
            [&launcher[..found.start()], shebang.as_bytes(), &launcher[found.end() - 4..]].concat(),
        );
    }
    // uv's holds the path's length too, and takes a relative one from its own folder.
    let name = python.file_name()?.to_str()?;
    let beside = format!(".{}{name}", "\\".repeat(original.len().checked_sub(name.len() + 1)?));
    let is_uvs = pattern(r"UVSC|U\x00V\x00_\x00P\x00Y\x00T\x00H\x00O\x00N\x00")?.is_match(launcher);
    let mut bytes = launcher.to_vec();
    // The script in its archive has a shebang too, which nothing reads and a checksum covers.
    let is_shebang =
        |at: usize| launcher[..at].ends_with(b"#!") || launcher[..at].ends_with(b"#!\"");
    for found in pattern("(?i)PYTHON")?.find_iter(launcher).filter(|it| !is_shebang(it.start())) {
        bytes.splice(found.range(), beside.bytes());
    }
    (is_uvs && bytes != launcher && bytes.len() == launcher.len()).then_some(bytes)
}

pub fn mentions(launcher: &[u8], python: &str) -> bool {
    Regex::new(&format!("(?i){}", regex::escape(python))).is_ok_and(|it| it.is_match(launcher))
}
