//! The Windows build, run under Wine.
