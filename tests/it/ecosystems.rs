//! Each ecosystem, from `init` to a block and a pass.
