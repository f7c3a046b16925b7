//! Adds editgate to git's pre-push hook, beside whatever is there, and takes it out.

use std::path::Path;

use anyhow::{Result, ensure};

use super::file::{self, Rewrite};
use super::finder::{self, HOW_TO_INSTALL, SEARCH, VERSION};
use crate::base::model::Deadline;
use crate::base::sys::git::Git;
use crate::git::hooks::{HookPlaces, MARK, is_executable, runs_editgate, runs_lfs};
use crate::project::Project;

/// The new name of an existing hook that is no shell script. Ours then runs it.
const EARLIER: &str = "pre-push.before-editgate";
const SHEBANG: &str = "#!/bin/sh\n";
/// Takes the hook's arguments, and the refs on stdin.
pub const UPLOAD: &str = include_str!("scripts/lfs.sh");
const END: &str = "# end of editgate";

pub fn wire(project: &Project) -> Result<Rewrite> {
    let places = HookPlaces::of(project)?;
    let path = &places.live;
    if places.is_shared(project) {
        let own = ["config", "--local", "core.hooksPath"];
        ensure!(
            places.live == places.default
                || Git::new(&project.root, Deadline::never()).text(own).is_ok(),
            "core.hooksPath makes all your repositories share {}, and editgate would run the gates \
             of each. Add `editgate pre-push \"$@\"` there yourself, or run \
             `git config core.hooksPath .git/hooks` here first",
            path.display()
        );
    }
    let is_husky = *path == places.husky;
    let text = file::read(path).ok().flatten();
    let is_wired = text.as_deref().is_some_and(runs_editgate);
    let is_open =
        |text: &&str| is_shell(text) && !path.is_symlink() && (is_husky || is_executable(path));
    let mut rewrite = match text.as_deref().filter(|text| is_wired || is_open(text)) {
        Some(old) if is_wired && without_block(old).is_none() => {
            Rewrite::new(path, text.clone(), text)
        }
        Some(old) => {
            finder::ensure_not_newer(old, path)?;
            let new = with_block(&without_block(old).unwrap_or_else(|| old.to_owned()));
            Rewrite::new(path, text, Some(new))
        }
        None if path.symlink_metadata().is_err() => {
            Rewrite::new(path, None, Some(with_block(SHEBANG)))
        }
        None => {
            let earlier = path.with_file_name(EARLIER);
            ensure!(earlier.symlink_metadata().is_err(), "{} is in the way", earlier.display());
            let moving = Some((path.clone(), earlier));
            Rewrite { moving, ..Rewrite::new(path, None, Some(with_block(&handing_on()))) }
        }
    };
    rewrite.executable = !is_husky || rewrite.before.is_none();
    Ok(rewrite)
}

/// Whether git's hook has lines that `init` wrote.
pub fn is_wired(project: &Project) -> bool {
    let text = HookPlaces::of(project).ok().and_then(|places| file::read(&places.live).ok()?);
    text.is_some_and(|text| without_block(&text).is_some())
}

pub fn unwire(project: &Project) -> Result<Vec<Rewrite>> {
    if project.git.is_none() {
        return Ok(Vec::new());
    }
    let rewrite = |path: &Path| {
        let text = file::read(path).ok()??;
        let rest = without_block(&text)?;
        let earlier = path.with_file_name(EARLIER);
        Some(if rest == handing_on() && earlier.symlink_metadata().is_ok() {
            Rewrite {
                moving: Some((earlier, path.to_owned())),
                ..Rewrite::new(path, Some(text), None)
            }
        } else {
            Rewrite::new(path, Some(text), Some(rest).filter(|rest| rest != SHEBANG))
        })
    };
    Ok(HookPlaces::of(project)?.all().into_iter().filter_map(rewrite).collect())
}

/// A script with no `#!` line is run by the shell too.
fn is_shell(script: &str) -> bool {
    let Some(line) = script.lines().next().and_then(|line| line.strip_prefix("#!")) else {
        return !script.contains('\0');
    };
    line.split(['/', ' ']).any(|word| ["sh", "bash", "dash"].contains(&word))
}

fn handing_on() -> String {
    format!(
        "{SHEBANG}earlier=$(dirname \"$0\")/{EARLIER}\n[ ! -x \"$earlier\" ] || exec \"$earlier\" \"$@\"\n"
    )
}

/// Ours goes first, since the rest may end in `exit` or `exec`, and hands the refs on to it.
fn with_block(script: &str) -> String {
    let indented = |text: &str, indent: &str| -> String {
        let line = |line: &str| {
            if line.is_empty() { "\n".to_owned() } else { format!("{indent}{line}\n") }
        };
        text.lines().map(line).collect()
    };
    let search = indented(SEARCH, "  ");
    let upload = match runs_lfs(script) {
        true => String::new(),
        false => format!("  refs | {{\n{}  }}\n", indented(UPLOAD, "    ")),
    };
    let block = format!(
        r#"# {MARK}{VERSION}; `editgate uninstall` removes these lines
editgate_refs=$(cat)
(
  set +eu
  refs() {{ [ -z "$editgate_refs" ] || printf '%s\n' "$editgate_refs"; }}

{search}
  if find_editgate "$PWD"; then
    refs | "$program" pre-push "$@" || exit
  else
    echo "editgate is not installed, so this push is not checked. {HOW_TO_INSTALL}" >&2
  fi
{upload}) || exit
[ -z "$editgate_refs" ] || exec <<EDITGATE_REFS
$editgate_refs
EDITGATE_REFS
{END}
"#
    );
    // The line that loads husky 8 runs the whole script again.
    let is_preamble = |line: &&str| {
        line.ends_with('\n') && (line.starts_with("#!") || line.contains("_/husky.sh"))
    };
    let start = script.split_inclusive('\n').take_while(is_preamble).map(str::len).sum();
    format!("{}{block}{}", &script[..start], &script[start..])
}

fn without_block(script: &str) -> Option<String> {
    let (before, rest) = script.split_once(&format!("# {MARK}"))?;
    let after = rest.split_once(END)?.1;
    Some(format!("{before}{}", after.split_once('\n').map_or("", |(_, after)| after)))
}
