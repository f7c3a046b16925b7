//! Gives a new file the access list and the extended attributes of the one that it replaces.

use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;

use rustix::fs::{XattrFlags, fgetxattr, flistxattr, fremovexattr, fsetxattr};
use rustix::io::Errno;

/// The system gives each file its own: they vouch for its content, or name the program that made it.
const NOT_COPIED: [&str; 4] =
    ["security.ima", "security.evm", "com.apple.provenance", "com.apple.macl"];
const ACCESS_LIST: &str = "system.posix_acl_access";

/// An error says what the file would lose.
pub fn copy(old: &File, new: &File) -> io::Result<()> {
    let lost = |what: &str, cause: io::Error| {
        io::Error::other(format!("it would lose its {what}: {cause}"))
    };
    let names = match read(|buffer| flistxattr(old, buffer)) {
        Err(Errno::NOTSUP | Errno::NOSYS) => Vec::new(),
        names => names.map_err(|cause| lost("extended attributes", cause.into()))?,
    };
    for name in names.split(|byte| *byte == 0).filter(|name| !name.is_empty()) {
        let shown = String::from_utf8_lossy(name);
        let value_in = |file| read(|buffer| fgetxattr(file, name, buffer));
        // A security label is mostly the same already, and may not be set even then.
        let set = |value: Vec<u8>| match value_in(new) {
            Ok(present) if present == value => Ok(()),
            _ => fsetxattr(new, name, &value, XattrFlags::empty()),
        };
        if !NOT_COPIED.contains(&&*shown) {
            let what = format!("extended attribute {shown}");
            value_in(old).and_then(set).map_err(|cause| lost(&what, cause.into()))?;
        }
    }

    let owners = |file: &File| file.metadata().map(|it| (it.uid(), it.gid()));
    let has_list = |file| read(|buffer| fgetxattr(file, ACCESS_LIST, buffer)).is_ok();
    match has_list(old) {
        // The list's entries for the owner and the group would be for other people.
        true if owners(old)? != owners(new)? => {
            Err(io::Error::other("it has an access list, and would lose its owner or group"))
        }
        // The new file got the folder's default list.
        false if has_list(new) => fremovexattr(new, ACCESS_LIST).map_err(io::Error::from),
        _ => Ok(()),
    }?;
    #[cfg(target_os = "macos")]
    copy_access_list(old, new).map_err(|cause| lost("access list", cause))?;
    Ok(())
}

/// A full buffer counts as too small, since macOS cuts a resource fork short without an error.
fn read(call: impl Fn(&mut [u8]) -> Result<usize, Errno>) -> Result<Vec<u8>, Errno> {
    let mut bytes = vec![0; 1024];
    loop {
        match call(&mut bytes) {
            Ok(length) if length < bytes.len() => return Ok(bytes[..length].to_vec()),
            Ok(_) | Err(Errno::RANGE) => bytes.resize(2 * bytes.len(), 0),
            Err(error) => return Err(error),
        }
    }
}

/// On macOS the list is no extended attribute. `copyfile` would mix it with the folder's.
#[cfg(target_os = "macos")]
#[allow(unsafe_code)]
fn copy_access_list(old: &File, new: &File) -> io::Result<()> {
    use std::ffi::{c_int, c_void};
    use std::os::fd::AsRawFd;

    unsafe extern "C" {
        fn acl_get_fd(file: c_int) -> *mut c_void;
        fn acl_set_fd(file: c_int, list: *mut c_void) -> c_int;
        fn acl_init(entries: c_int) -> *mut c_void;
        fn acl_free(list: *mut c_void) -> c_int;
    }
    // SAFETY: both descriptors are open, and each list is used only until it is freed, once.
    unsafe {
        let mut list = acl_get_fd(old.as_raw_fd());
        if list.is_null() {
            let inherited = acl_get_fd(new.as_raw_fd());
            if inherited.is_null() {
                return Ok(());
            }
            acl_free(inherited);
            list = acl_init(0);
        }
        let error = (acl_set_fd(new.as_raw_fd(), list) != 0).then(io::Error::last_os_error);
        acl_free(list);
        error.map_or(Ok(()), Err)
    }
}
