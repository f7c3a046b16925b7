//! What worked before editgate touched it works afterwards.
