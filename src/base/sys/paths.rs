//! Where Windows spells or limits paths differently. The rules work on text, so that their tests
//! run on every system.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

/// In bytes. Linux limits a shell's line to 128 kB, and cmd.exe, which runs npm's programs, to 8 kB.
const NAMES_ON_A_LINE: usize = if cfg!(windows) { 6_000 } else { 60_000 };

/// A path from a client or a shell command, as this system reads it.
pub fn native(text: &str) -> Cow<'_, str> {
    let rewritten = cfg!(windows).then(|| for_windows(text, &std::env::temp_dir()));
    rewritten.flatten().map_or(text.into(), Cow::Owned)
}

/// Git Bash writes `C:/Users` as `/c/Users` and has its own `/tmp`; Cursor writes `/c:/Users`.
fn for_windows(text: &str, temp: &Path) -> Option<String> {
    let path = text.strip_prefix('/')?;
    let (first, rest) = path.split_once('/').unwrap_or((path, ""));
    match first.as_bytes() {
        [drive] | [drive, b':'] if drive.is_ascii_alphabetic() => {
            Some(format!("{}:/{rest}", char::from(drive.to_ascii_uppercase())))
        }
        b"tmp" => Some(format!("{}/{rest}", temp.to_str()?.trim_end_matches('\\'))),
        b"dev" => Some(format!(r"\\.\{}", rest.replace("null", "NUL"))),
        _ => None,
    }
}

/// The path in a `file:` address, or in one that is relative.
pub fn from_address(address: &str) -> String {
    let path = address.strip_prefix("file://").or(address.strip_prefix("file:")).unwrap_or(address);
    let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    // On Windows, the drive follows a slash.
    let has_drive = matches!(path.as_bytes(), [b'/', _, b':', ..]);
    path[usize::from(has_drive)..].to_owned()
}

/// Whether what is written there ends up in no file.
pub fn is_device(path: &Path) -> bool {
    match cfg!(windows) {
        true => {
            let is_nul = path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("nul"));
            is_nul || path.as_os_str().as_encoded_bytes().starts_with(br"\\.\")
        }
        false => path.starts_with("/dev") && !path.starts_with("/dev/shm"),
    }
}

/// A path as it must be spelled in the `PATH` of `sh`, where a drive's colon would end it.
pub fn for_sh(path: &str) -> Cow<'_, str> {
    match path.split_once(":\\").filter(|(drive, _)| drive.len() == 1) {
        Some((drive, rest)) => {
            format!("/{}/{}", drive.to_lowercase(), rest.replace('\\', "/")).into()
        }
        None => path.into(),
    }
}

/// The one spelling of a path that exists: no links, and the case that the disk has.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    let path = path.canonicalize()?;
    #[cfg(target_os = "linux")]
    let path = super::case::as_on_disk(path);
    let plain = path.to_str().filter(|_| cfg!(windows)).and_then(without_verbatim_prefix);
    Ok(plain.map_or(path, PathBuf::from))
}

/// Tools reject the prefix. It goes from long paths too, or they would not lie under a short root.
fn without_verbatim_prefix(path: &str) -> Option<String> {
    let rest = path.strip_prefix(r"\\?\")?;
    match rest.strip_prefix(r"UNC\") {
        Some(share) => Some(format!(r"\\{share}")),
        None => (rest.as_bytes().get(1) == Some(&b':')).then(|| rest.to_owned()),
    }
}

/// Splits items into groups of at most `most`, whose names each fit on one command line.
pub fn batches<T>(
    items: &[T],
    most: usize,
    name: impl Fn(&T) -> &OsStr,
) -> impl Iterator<Item = &[T]> {
    let (mut count, mut bytes) = (0, 0);
    items.chunk_by(move |last, next| {
        let [last, next] = [last, next].map(|item| name(item).len() + r#" """#.len());
        (count, bytes) = (count + 1, bytes + last);
        let fits = count < most && bytes + next <= NAMES_ON_A_LINE;
        if !fits {
            (count, bytes) = (0, 0);
        }
        fits
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn posix_spellings_become_windows_paths() {
        let rewritten = |text| for_windows(text, Path::new(r"C:\Temp\"));
        for (text, expected) in [
            ("/c/Users/é/a.py", "C:/Users/é/a.py"),
            ("/d:/work", "D:/work"),
            ("/C:", "C:/"),
            ("/c", "C:/"),
            ("/tmp/a.py", r"C:\Temp/a.py"),
            ("/dev/null", r"\\.\NUL"),
            ("/tmp", r"C:\Temp/"),
        ] {
            assert_eq!(rewritten(text).as_deref(), Some(expected));
        }
        for text in ["", "/", "c/a", r"C:\a", "/code/a", "/é/a", "/1/a", "//c/share", "/tmpfs"] {
            assert_eq!(rewritten(text), None, "{text}");
        }
        assert_eq!([for_sh(r"C:\é\bin"), for_sh("a/bin")], ["/c/é/bin", "a/bin"]);
        assert_eq!(native("/c/a"), if cfg!(windows) { "C:/a" } else { "/c/a" });
    }

    #[test]
    fn drives_and_shares_lose_the_verbatim_prefix_at_any_length() {
        let long = format!(r"C:\work{}", r"\folder".repeat(60));
        assert_eq!(without_verbatim_prefix(&format!(r"\\?\{long}")), Some(long));
        assert_eq!(without_verbatim_prefix(r"\\?\UNC\nas\code\a").unwrap(), r"\\nas\code\a");
        // A volume with no letter has no other name.
        for path in [r"\\?\Volume{0}\a", r"\\?\", r"C:\a", r"\\nas\code", "/home"] {
            assert_eq!(without_verbatim_prefix(path), None, "{path}");
        }
    }

    #[test]
    fn a_batch_fits_its_command_line_and_is_never_empty() {
        let sizes = |names: &[String], most| {
            Vec::from_iter(batches(names, most, AsRef::as_ref).map(<[_]>::len))
        };
        let (tenth, huge) = ("a".repeat(NAMES_ON_A_LINE / 10 - 3), "a".repeat(NAMES_ON_A_LINE));
        assert_eq!(sizes(&vec![tenth.clone(); 25], usize::MAX), [10, 10, 5]);
        assert_eq!(sizes(&vec![tenth.clone(); 9], 4), [4, 4, 1]);
        assert_eq!(sizes(&[tenth.clone(), huge, tenth.clone(), tenth], 50), [1, 1, 2]);
        assert!(sizes(&[], 50).is_empty());
    }
}
