//! Stand-ins for macOS, run on Linux.
