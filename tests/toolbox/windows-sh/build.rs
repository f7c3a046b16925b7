//! The libc crate asks for a library of Microsoft's, of which brush uses nothing.

fn main() -> std::io::Result<()> {
    let folder = std::env::var("OUT_DIR").map_err(std::io::Error::other)?;
    println!("cargo::rustc-link-search=native={folder}");
    std::fs::write(format!("{folder}/legacy_stdio_definitions.lib"), "!<arch>\n")
}
