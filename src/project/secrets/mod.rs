//! Which files hold secrets, and hiding their values in text.

pub mod files;
pub mod kinds;
pub mod listing;
pub mod mask;

pub use files::{SecretFiles, patterns_for_client, unfit_to_store};
pub use mask::Mask;

pub const ENV_FILES: &[&str] = &[".env", ".env.*"];
pub const KEY_FILES: &[&str] = &[
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ecdsa_sk",
    "id_ed25519",
    "id_ed25519_sk",
    "*.p12",
    "*.pfx",
    "*.ppk",
];
pub const EXCEPTIONS: &[&str] = &[
    "*.example",
    "*.sample",
    "*.template",
    "*.dist",
    "*.default",
    "*.defaults",
    "*.schema",
    "*.tpl",
    "*.tmpl",
    "*.md",
    "*.d.ts",
    ".env.example.*",
    ".env.sample.*",
    ".env.template.*",
];
