//! Tools and gates run in the project's own environment.
