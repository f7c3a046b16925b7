//! Random edits to real files, judged by each language's own parser.
