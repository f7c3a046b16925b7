//! A web server on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

pub struct Server {
    listener: TcpListener,
    pub address: String,
}

impl Server {
    pub fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        Self { address: format!("http://{}", listener.local_addr().unwrap()), listener }
    }

    /// Answers each path with its page until the tests end, and returns the address.
    pub fn serve(self, page: impl Fn(&str) -> Option<Vec<u8>> + Send + 'static) -> String {
        std::thread::spawn(move || {
            for mut stream in self.listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let page = head.first().and_then(|line| page(line.split(' ').nth(1)?));
                let status = if page.is_some() { "200 OK" } else { "404 Not Found" };
                let mut body = page.unwrap_or_default();
                let length = body.len();
                if head.first().is_some_and(|line| line.starts_with("HEAD ")) {
                    body.clear();
                }
                let head = format!(
                    "HTTP/1.1 {status}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n"
                );
                let _ = stream.write_all(&[head.as_bytes(), &body].concat());
            }
        });
        self.address
    }
}
