//! A guard's decision to deny a call, or to ask the person about it.

use crate::project::config::Weakening;

pub struct Decision {
    pub guard: Guard,
    pub denies: bool,
    pub reason: String,
}

#[derive(Clone, Copy)]
pub enum Guard {
    Ban,
    Dangerous,
    Encoding,
    FactsFirst,
    Generated,
    Secrets,
    Weakening,
}

impl Guard {
    /// Its name in the log, and its key under `[guard]` if it has one.
    pub fn key(self) -> &'static str {
        match self {
            Self::Ban => "ban",
            Self::Dangerous => "dangerous-commands",
            Self::Encoding => "encoding",
            Self::FactsFirst => "facts-first",
            Self::Generated => "generated",
            Self::Secrets => "secrets",
            Self::Weakening => "weakening",
        }
    }

    pub fn deny(self, reason: String) -> Decision {
        Decision { guard: self, denies: true, reason }
    }

    pub fn ask(self, reason: String) -> Decision {
        Decision { guard: self, denies: false, reason }
    }
}

impl Decision {
    pub fn weakening(setting: Weakening, reason: String) -> Option<Self> {
        let denies = setting == Weakening::Deny;
        (setting != Weakening::Off).then_some(Self { guard: Guard::Weakening, denies, reason })
    }
}

/// The first denial or, failing that, every question in one: consent covers the whole call.
pub fn strongest(decisions: impl IntoIterator<Item = Decision>) -> Option<Decision> {
    let mut asked: Option<Decision> = None;
    for decision in decisions {
        match &mut asked {
            _ if decision.denies => return Some(decision),
            Some(first) if first.reason.contains(&decision.reason) => {}
            Some(first) => first.reason.extend(["\n", &decision.reason]),
            None => asked = Some(decision),
        }
    }
    asked
}
