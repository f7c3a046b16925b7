//! What a guard has against a call.

use crate::project::config::Weakening;

pub struct Objection {
    pub guard: Guard,
    pub denies: bool,
    pub reason: String,
}

#[derive(Clone, Copy)]
pub enum Guard {
    Ban,
    Dangerous,
    FactsFirst,
    Secrets,
    Weakening,
}

impl Guard {
    /// Its key under `[guard]`.
    pub fn key(self) -> &'static str {
        match self {
            Self::Ban => "ban",
            Self::Dangerous => "dangerous-commands",
            Self::FactsFirst => "facts-first",
            Self::Secrets => "secrets",
            Self::Weakening => "weakening",
        }
    }

    pub fn deny(self, reason: String) -> Objection {
        Objection { guard: self, denies: true, reason }
    }

    pub fn ask(self, reason: String) -> Objection {
        Objection { guard: self, denies: false, reason }
    }
}

impl Objection {
    pub fn weakening(setting: Weakening, reason: String) -> Option<Self> {
        let denies = setting == Weakening::Deny;
        (setting != Weakening::Off).then_some(Self { guard: Guard::Weakening, denies, reason })
    }
}

/// The first denial or, failing that, every question in one: consent covers the whole call.
pub fn strongest(objections: impl IntoIterator<Item = Objection>) -> Option<Objection> {
    let mut asked: Option<Objection> = None;
    for objection in objections {
        match &mut asked {
            _ if objection.denies => return Some(objection),
            Some(first) if first.reason.contains(&objection.reason) => {}
            Some(first) => first.reason.extend(["\n", &objection.reason]),
            None => asked = Some(objection),
        }
    }
    asked
}
