//! JSON as tools accept it in their settings: with comments and trailing commas.

use jsonc_parser::ParseOptions;
use serde_json::Value;

/// The library's defaults also accept a missing comma, which every tool rejects.
pub const WITH_COMMENTS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// A text with no value in it is `null`. The error names the line.
pub fn value(text: &str) -> Result<Value, String> {
    jsonc_parser::parse_to_serde_value(text, &WITH_COMMENTS).map_err(|error| error.to_string())
}
