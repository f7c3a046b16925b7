//! Values of `formatters.toml` that can be written in more than one way.

use std::time::Duration;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de::Error};

use crate::base::model::Limit;

#[derive(Clone, Copy, Debug, PartialEq, Eq, JsonSchema)]
#[schemars(schema_with = "block_limit_schema")]
pub enum BlockLimit {
    Count(u32),
    Unlimited,
}

impl BlockLimit {
    pub fn is_reached_by(self, blocks: u32) -> bool {
        matches!(self, Self::Count(limit) if blocks >= limit)
    }
}

impl<'de> Deserialize<'de> for BlockLimit {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = toml::Value::deserialize(deserializer)?;
        match value.as_integer().map(u32::try_from) {
            Some(Ok(count)) => Ok(Self::Count(count)),
            _ if value.as_str() == Some("unlimited") => Ok(Self::Unlimited),
            _ => Err(D::Error::custom(r#"expected a number of blocks, or "unlimited""#)),
        }
    }
}

fn block_limit_schema(_: &mut SchemaGenerator) -> Schema {
    json_schema!({ "anyOf": [{ "type": "integer", "minimum": 0 }, { "const": "unlimited" }] })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, JsonSchema)]
#[schemars(schema_with = "wait_schema")]
pub enum Wait {
    All,
    AtMost(Duration),
}

impl Wait {
    pub fn limit(self) -> Option<Duration> {
        match self {
            Self::All => None,
            Self::AtMost(limit) => Some(limit),
        }
    }
}

impl<'de> Deserialize<'de> for Wait {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = toml::Value::deserialize(deserializer)?;
        if value.as_str() == Some("all") {
            return Ok(Self::All);
        }
        let expected =
            |_| D::Error::custom(r#"expected a duration above zero, such as "5s", or "all""#);
        Limit::deserialize(value).map(|limit| Self::AtMost(limit.0)).map_err(expected)
    }
}

fn wait_schema(generator: &mut SchemaGenerator) -> Schema {
    json_schema!({ "anyOf": [generator.subschema_for::<Limit>(), { "const": "all" }] })
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a string, or a list of strings")]
pub enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

impl From<OneOrMany> for Vec<String> {
    fn from(written: OneOrMany) -> Self {
        match written {
            OneOrMany::One(one) => vec![one],
            OneOrMany::Many(many) => many,
        }
    }
}
