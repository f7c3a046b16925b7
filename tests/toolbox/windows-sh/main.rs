//! Stands in for the shell and the utilities of Git for Windows, which do not run under Wine.

use std::{env, io, process};

fn main() -> io::Result<()> {
    let own = env::current_exe()?;
    let words = env::args_os();
    process::exit(match own.file_stem().unwrap_or_default().to_str().unwrap_or_default() {
        "basename" => uu_basename::uumain(words),
        "cat" => uu_cat::uumain(words),
        "chmod" => 0,
        "cp" => uu_cp::uumain(words),
        "cut" => uu_cut::uumain(words),
        "dirname" => uu_dirname::uumain(words),
        "env" => uu_env::uumain(words),
        "false" => 1,
        "grep" => uu_grep::uumain(words),
        "head" => uu_head::uumain(words),
        "ls" => uu_ls::uumain(words),
        "mkdir" => uu_mkdir::uumain(words),
        "mv" => uu_mv::uumain(words),
        "rm" => uu_rm::uumain(words),
        "rmdir" => uu_rmdir::uumain(words),
        "sed" => sed::sed::uumain(words),
        "seq" => uu_seq::uumain(words),
        "sleep" => uu_sleep::uumain(words),
        "sort" => uu_sort::uumain(words),
        "tail" => uu_tail::uumain(words),
        "tee" => uu_tee::uumain(words),
        "touch" => uu_touch::uumain(words),
        "tr" => uu_tr::uumain(words),
        "true" => 0,
        "truncate" => uu_truncate::uumain(words),
        "wc" => uu_wc::uumain(words),
        "yes" => uu_yes::uumain(words),
        _ => return shell(&own),
    })
}

fn shell(own: &std::path::Path) -> io::Result<()> {
    // As the launchers in Git's `bin` do.
    let utilities = own.ancestors().nth(2).map(|top| top.join(r"usr\bin")).filter(|it| it.is_dir());
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = utilities.into_iter().chain(env::split_paths(&path));
    env::set_var("PATH", env::join_paths(folders).map_err(io::Error::other)?);
    // brush has no `exec` on Windows.
    env::set_var("BASH_FUNC_exec%%", r#"() { "$@"; exit; }"#);
    // Nor does it start a script by its `#!` line. A test's script has a `.cmd` file beside it.
    let folders = Vec::from_iter(env::split_paths(&path));
    let files = folders
        .iter()
        .rev()
        .filter(|dir| dir.ends_with("bin") || dir.ends_with("Scripts"))
        .flat_map(|it| it.read_dir());
    for file in files.flatten().flatten().map(|it| it.path()) {
        if let Some(name) = file.file_name().and_then(|it| it.to_str()?.strip_suffix(".cmd")) {
            let function = format!(r#"() {{ sh '{}' "$@"; }}"#, file.with_extension("").display());
            env::set_var(format!("BASH_FUNC_{name}%%"), function);
        }
    }
    brush_shell::entry::run();
    Ok(())
}
