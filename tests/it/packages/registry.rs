//! An npm registry on loopback, so that the package managers choose the platform's package.

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::server::Server;
use super::team::succeed;

/// Serves the tarballs in `dir` until the tests end, and returns the address.
pub fn serve(dir: &Path) -> String {
    let server = Server::new();
    let address = &server.address;
    let mut pages = HashMap::new();
    let files = dir.read_dir().unwrap().map(Result::unwrap);
    for tarball in files.filter(|file| file.path().extension().is_some_and(|it| it == "tgz")) {
        let mut tar = Command::new("tar");
        let manifest = succeed(tar.arg("-xzOf").arg(tarball.path()).arg("package/package.json"));
        let mut manifest: Value = serde_json::from_str(&manifest).unwrap();
        let [name, version] = ["name", "version"].map(|key| manifest[key].clone());
        let page = format!("/{}", name.as_str().unwrap());
        let file = format!("{page}/-/{}", tarball.file_name().display());
        let bytes = std::fs::read(tarball.path()).unwrap();
        let shasum = sha1_smol::Sha1::from(&bytes).digest().to_string();
        manifest["dist"] = json!({ "tarball": format!("{address}{file}"), "shasum": shasum });
        let versions = json!({ version.as_str().unwrap(): manifest });
        let listing =
            json!({ "name": name, "dist-tags": { "latest": version }, "versions": versions });
        pages.extend([(page, listing.to_string().into_bytes()), (file, bytes)]);
    }
    server.serve(move |path| pages.get(path).cloned())
}
