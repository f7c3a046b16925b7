//! Lost work is noticed, and `restore` puts it back.
