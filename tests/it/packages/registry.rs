//! An npm registry on loopback, so that the package managers choose the platform's package.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::team::succeed;

/// Serves the tarballs in `dir` until the tests end, and returns the address.
pub fn serve(dir: &Path) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let mut pages = HashMap::new();
    for tarball in dir.read_dir().unwrap().map(Result::unwrap) {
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
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let page = head.first().and_then(|line| pages.get(line.split(' ').nth(1)?));
            let (status, body) = page.map_or(("404 Not Found", &[][..]), |body| ("200 OK", body));
            let length = body.len();
            let head = format!(
                "HTTP/1.1 {status}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n"
            );
            let _ = stream.write_all(&[head.as_bytes(), body].concat());
        }
    });
    address
}
