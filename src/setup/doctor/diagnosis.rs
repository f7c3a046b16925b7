//! One line of what `doctor` says.

#[derive(Debug, PartialEq, Eq)]
pub enum Diagnosis {
    Proven(String),
    /// Worth knowing, and no fault.
    Note(String),
    /// Something that the project's hooks or CI run, and editgate does not.
    Uncovered(String),
    Fault {
        what: String,
        remedy: String,
    },
}

pub fn fault(what: impl Into<String>, remedy: impl Into<String>) -> Diagnosis {
    Diagnosis::Fault { what: what.into(), remedy: remedy.into() }
}
