//! Reads the file formats that projects keep their settings in. It knows no tool, and opens no file.

pub mod document;
pub mod ini;
pub mod javascript;
pub mod json;
pub mod lexer;
pub mod node;
pub mod recipes;
pub mod xml;
pub mod yaml;
