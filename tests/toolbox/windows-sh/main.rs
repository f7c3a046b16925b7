//! Stands in for `sh`, `bash` and `cat` of Git for Windows, which do not run under Wine.

use std::{env, fs, io};

fn main() -> io::Result<()> {
    let own = env::current_exe()?;
    if own.ends_with("cat.exe") {
        if env::args().len() == 1 {
            io::copy(&mut io::stdin(), &mut io::stdout())?;
        }
        for file in env::args().skip(1) {
            io::copy(&mut fs::File::open(file)?, &mut io::stdout())?;
        }
        return Ok(());
    }
    // As the launchers in Git's `bin` do.
    let utilities = own.ancestors().nth(2).map(|top| top.join(r"usr\bin")).filter(|it| it.is_dir());
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = utilities.into_iter().chain(env::split_paths(&path));
    env::set_var("PATH", env::join_paths(folders).map_err(io::Error::other)?);
    // brush has no `exec` on Windows.
    env::set_var("BASH_FUNC_exec%%", r#"() { "$@"; exit; }"#);
    brush_shell::entry::run();
    Ok(())
}
