//! What a hook answers, free of any client's wire format.

/// In UTF-8 bytes, which is within every client's limit of 10,000 characters.
pub const AGENT_TEXT_LIMIT: usize = 10_000;

/// The default is silence.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    pub objection: Option<Objection>,
    /// Context for the model that does not interrupt it.
    pub for_agent: Vec<String>,
    pub for_person: Vec<String>,
    /// An escape sequence for the client to write to the terminal.
    pub terminal_sequence: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Objection {
    /// The agent may not finish.
    Block(String),
    /// The tool call may not run.
    Deny(String),
    /// The tool call needs the person's consent.
    Ask(String),
}
