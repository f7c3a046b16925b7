//! A red tree never passes in silence, and a green one is never refused.
