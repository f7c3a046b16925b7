//! A formatted file keeps its access list and its extended attributes.

use rustix::fs::{XattrFlags, getxattr, setxattr};

use super::{after_turn, with_ruff};
use crate::support::Sandbox;

const ACCESS: &str = "system.posix_acl_access";

/// As after `chmod 600` and `setfacl -m u:33:rw`. Each entry is a kind, its rights and an id.
fn access_list() -> Vec<u8> {
    let entries = [(1, 6, !0), (2, 6, 33), (4, 0, !0), (0x10, 6, !0), (0x20, 0, !0)];
    let words = entries.into_iter().flat_map(|(kind, rights, id)| [kind | rights << 16, id]);
    [2].into_iter().chain(words).flat_map(u32::to_le_bytes).collect()
}

fn set(project: &Sandbox, path: &str, name: &str, value: &[u8]) {
    setxattr(project.path(path), name, value, XattrFlags::empty()).unwrap();
}

fn get(project: &Sandbox, path: &str, name: &str) -> Option<Vec<u8>> {
    let mut value = [0; 100];
    getxattr(project.path(path), name, &mut value).ok().map(|length| value[..length].to_vec())
}

#[test]
#[ignore = "needs real tools"]
fn a_file_keeps_its_own_and_gains_none_from_its_folder() {
    let project = with_ruff("");
    for path in ["shared.py", "plain.py"] {
        project.write(path, "");
    }
    set(&project, "shared.py", ACCESS, &access_list());
    set(&project, "shared.py", "user.note", b"mine");
    set(&project, ".", "system.posix_acl_default", &access_list());
    for path in ["shared.py", "plain.py"] {
        assert_eq!(after_turn(&project, path, "a = 1\n", "a=2\n"), "a = 2\n");
    }
    assert_eq!(get(&project, "shared.py", ACCESS), Some(access_list()));
    assert_eq!(get(&project, "shared.py", "user.note"), Some(b"mine".into()));
    assert_eq!(get(&project, "plain.py", ACCESS), None);
}

#[test]
fn init_keeps_those_of_a_settings_file() {
    let (project, path) = (Sandbox::new(), ".claude/settings.json");
    project.write(path, "{}\n");
    set(&project, path, ACCESS, &access_list());
    assert_eq!(project.run(&["init"]).code, 0);
    assert!(project.read(path).contains("editgate"));
    assert_eq!(get(&project, path, ACCESS), Some(access_list()));
}
