//! Reads the file formats that projects keep their settings in.
