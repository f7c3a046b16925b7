//! Time limits: as written in a configuration, and as a moment by which work must end.

use std::borrow::Cow;
use std::fmt;
use std::time::{Duration, Instant};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Deserialize, Deserializer, Visitor};

/// Longer than any real limit, and short enough that adding it to an `Instant` cannot overflow.
const LONGEST: Duration = Duration::from_secs(365 * 24 * 3600);

/// A moment on the monotonic clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Deadline(Instant);

impl Deadline {
    pub fn after(limit: Duration) -> Self {
        Self(Instant::now() + limit.min(LONGEST))
    }

    pub fn never() -> Self {
        Self::after(LONGEST)
    }

    /// This deadline, or `limit` from now if that comes first.
    pub fn within(self, limit: Duration) -> Self {
        self.min(Self::after(limit))
    }

    pub fn later_by(self, time: Duration) -> Self {
        Self(self.0 + time.min(LONGEST))
    }

    pub fn earlier_by(self, time: Duration) -> Self {
        Self(self.0.checked_sub(time).unwrap_or(self.0))
    }

    pub fn instant(self) -> Instant {
        self.0
    }

    pub fn remaining(self) -> Duration {
        self.0.saturating_duration_since(Instant::now())
    }

    pub fn has_passed(self) -> bool {
        self.remaining().is_zero()
    }
}

/// A positive duration, written `"20s"`, `"5m"` or as a number of seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limit(pub Duration);

impl Limit {
    const EXPECTED: &str = r#"a duration above zero, such as "20s", "5m" or a number of seconds"#;

    pub const fn seconds(seconds: u64) -> Self {
        Self(Duration::from_secs(seconds))
    }
}

impl std::str::FromStr for Limit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let duration = match text.trim().parse::<f64>() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Err(_) => humantime::parse_duration(text).ok(),
        };
        duration
            .filter(|duration| !duration.is_zero())
            .map(|duration| Self(duration.min(LONGEST)))
            .ok_or_else(|| format!("{text:?} is not {}", Self::EXPECTED))
    }
}

impl<'de> Deserialize<'de> for Limit {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct TextOrNumber;
        impl Visitor<'_> for TextOrNumber {
            type Value = Limit;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str(Limit::EXPECTED)
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Limit, E> {
                text.parse().map_err(E::custom)
            }

            fn visit_i64<E: de::Error>(self, seconds: i64) -> Result<Limit, E> {
                self.visit_str(&seconds.to_string())
            }

            fn visit_f64<E: de::Error>(self, seconds: f64) -> Result<Limit, E> {
                self.visit_str(&seconds.to_string())
            }
        }
        deserializer.deserialize_any(TextOrNumber)
    }
}

impl JsonSchema for Limit {
    fn schema_name() -> Cow<'static, str> {
        "Duration".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": Self::EXPECTED,
            "anyOf": [{ "type": "string" }, { "type": "number", "exclusiveMinimum": 0 }]
        })
    }
}

/// A duration at the precision that a person cares about: `35ms`, `1.2s`, `20s`, `5m`.
pub fn describe_duration(duration: Duration) -> String {
    let tenths = (duration.as_millis() + 50) / 100;
    match tenths {
        0..10 => format!("{}ms", duration.as_millis()),
        10..100 if !tenths.is_multiple_of(10) => format!("{}.{}s", tenths / 10, tenths % 10),
        _ => {
            let seconds = duration.as_secs_f64().round();
            humantime::format_duration(Duration::from_secs_f64(seconds)).to_string()
        }
    }
}
