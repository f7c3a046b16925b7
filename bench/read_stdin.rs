//! The least that any hook must do.

fn main() -> std::io::Result<()> {
    std::io::read_to_string(std::io::stdin()).map(drop)
}
