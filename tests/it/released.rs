//! What earlier releases stored still opens.
