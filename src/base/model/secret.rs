//! Tells a secret from a setting, by a variable's name and its value.

use super::credentials::{is_everyday, is_telling, is_token, looks_random};

/// Stand-ins for a password that are also everyday words in a tool's output.
const STAND_INS: &str = "true false null none test testing password secret admin root user \
    postgres mysql redis guest local localhost example default changeme development production \
    token dummy debug enabled disabled inherit required optional";
/// An ordinary value with one of these in it is yet to be filled in.
const PLACEHOLDERS: &str = "your change replace placeholder example dummy sample insert todo \
    xxx *** ... here fake";
/// How values begin that only say where a secret is, or that are encrypted.
const REFERENCES: &str = "$ ` {{ < % op:// vault: ref+ env( env: encrypted: ENC[ !";
const PATH_STARTS: &str = "/ ./ ../ ~";
/// What has one of these in its name is meant to be published.
const PUBLIC_NAMES: &str = "public publishable anon_key site_key sitekey gpg_key starship_session \
    sentry_dsn";
/// A name that ends in one of these may have a random value that is no secret.
const IDENTIFIERS: &str = "id ids uuid guid sha sha1 sha256 sha512 md5 hash digest checksum \
    integrity commit rev revision ref branch tag version name host session nonce fingerprint \
    signature serial lineage bucket model image";
/// A value this long and random is a secret under any other name.
const OPAQUE_LENGTH: usize = 20;

/// The part of a value that is secret: all of it, or the password in an address.
pub fn secret_in<'a>(name: &str, value: &'a str) -> Option<&'a str> {
    if value.len() < 4 {
        return None;
    }
    let name = name.to_ascii_lowercase();
    if PUBLIC_NAMES.split(' ').any(|it| name.contains(it)) && !name.contains("secret") {
        return None;
    }
    if value.contains("PRIVATE KEY-----") || is_token(value) && !is_placeholder(value) {
        return Some(value);
    }
    if let Some(password) = password_in_url(value) {
        return is_filled_in(password).then_some(password);
    }
    let is_path = PATH_STARTS.split(' ').any(|it| value.starts_with(it))
        && !is_base64(value, &name)
        || value.get(1..3) == Some(":\\");
    if is_path || !is_filled_in(value) {
        return None;
    }
    let is_secret = if !is_telling(&name) && !is_named_for_secret(&name) {
        value.len() >= OPAQUE_LENGTH
            && value.bytes().all(|it| it.is_ascii_alphanumeric() || b"_-+=".contains(&it))
            && looks_random(value)
            && !IDENTIFIERS.split(' ').any(|it| name.ends_with(it))
    } else if is_named_for_secret(&name) && !value.contains("://") {
        value.len() >= 6 || value.contains(char::is_alphabetic)
    } else {
        // As in `TOKEN_TTL` and `AUTH_URL`, but also `SECRET_KEY_BASE` and `PASSWORD_OLD`.
        let is_mixed = value.contains(char::is_alphabetic) && value.contains(char::is_numeric);
        !name.ends_with("id")
            && (looks_random(value) || is_mixed && value.len() >= 6 && name.contains("pass"))
    };
    is_secret.then_some(value)
}

/// Whether the name alone says that its value is a secret.
pub fn is_named_for_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let last = name.rsplit(|c: char| !c.is_ascii_alphabetic()).find(|it| !it.is_empty());
    last.is_some_and(|word| is_telling(word) || word == "pat")
        && !is_everyday(&name)
        && !["pwd", "oldpwd"].contains(&&*name)
        && !["askpass", "bypass", "_hook"].iter().any(|end| name.ends_with(end))
        && !PUBLIC_NAMES.split(' ').any(|it| name.contains(it))
}

/// The variables of this process that hold a secret, each with that secret.
pub fn in_environment() -> Vec<(String, String)> {
    let secret = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        let name = name.into_string().ok()?;
        let secret = secret_in(&name, value.to_str()?)?.to_owned();
        Some((name, secret))
    };
    std::env::vars_os().filter_map(secret).collect()
}

/// The variables to which a script gives a secret.
pub fn secret_variables(script: &str) -> impl Iterator<Item = &str> {
    let lines = script.lines().filter(|line| !line.trim_start().starts_with('#'));
    let assigned = lines.filter_map(|line| assignments(line).next());
    assigned.filter(|(name, value)| secret_in(name, value).is_some()).map(|(name, _)| name)
}

/// The secrets in settings of any usual format: variables, INI, TOML, YAML, JSON or XML.
pub fn secrets_in(text: &str) -> Vec<&str> {
    let mut found = Vec::new();
    for line in text.split(['\n', '\0']).map(str::trim) {
        let assigned = assignments(line).filter_map(|(name, value)| secret_in(name, value));
        let words = line.split(|c: char| c.is_whitespace() || "\"',<>".contains(c));
        let bare = words.filter(|it| is_token(it) || it.contains("://"));
        let all = assigned.chain(bare.filter_map(|word| secret_in("", word)));
        // A comment is prose, unless an old secret is kept in it.
        found.extend(all.filter(|it| !line.starts_with(['#', ';']) || looks_random(it)));
        found.extend(line.contains("PRIVATE KEY-----").then_some(line));
    }
    found
}

/// Each name in a line that is followed by a sign and a value.
fn assignments(line: &str) -> impl Iterator<Item = (&str, &str)> {
    /// An unquoted value is looked at once for each sign in it, so its length is bounded.
    const VALUE_LIMIT: usize = 8192;
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    line.match_indices(['=', ':', '>']).filter_map(move |(at, sign)| {
        let before = line[..at].trim_end().trim_end_matches(['"', '\'']);
        let name = before.rsplit(|c| !is_in_name(c)).next().filter(|it| !it.is_empty())?;
        let rest = &line[at + 1..];
        let is_default = sign == ":" && before[..before.len() - name.len()].ends_with("${");
        if rest.starts_with("//") || is_default {
            return None;
        }
        let rest = rest.trim_start();
        let rest = rest.get(..VALUE_LIMIT).unwrap_or(rest);
        let value = match rest.chars().next()? {
            _ if sign == ">" => rest.split('<').next()?,
            quote @ ('"' | '\'') => rest[1..].split(quote).next()?,
            '{' | '[' => return None,
            _ => rest.split(" #").next()?.trim_end().trim_end_matches([',', ';']),
        };
        let is_prose = sign != "=" && value.contains(' ') && !looks_random(value);
        (!is_prose).then_some((name, value))
    })
}

pub fn password_in_url(value: &str) -> Option<&str> {
    let authority = value.split_once("://")?.1.split('/').next()?;
    let login = authority.rsplit_once('@')?.0;
    login.split_once(':').map(|it| it.1).or(is_token(login).then_some(login))
}

pub fn is_stand_in(value: &str) -> bool {
    STAND_INS.split(' ').any(|word| word.eq_ignore_ascii_case(value))
}

fn is_filled_in(value: &str) -> bool {
    // A password may begin with any mark.
    let is_reference = REFERENCES.split(' ').any(|start| value.starts_with(start))
        && (!value.starts_with(['$', '!', '%', '<'])
            || !looks_random(value)
            || value.contains(' '));
    value.len() >= 4 && !is_reference && !is_stand_in(value) && !is_placeholder(value)
}

fn is_placeholder(value: &str) -> bool {
    let small = value.to_ascii_lowercase();
    small.contains("xxxxxx")
        || PLACEHOLDERS.split(' ').any(|it| small.contains(it)) && !looks_random(value)
}

/// Such text may begin with a slash, and is no path.
fn is_base64(value: &str, name: &str) -> bool {
    value.bytes().all(|it| it.is_ascii_alphanumeric() || b"+/=".contains(&it))
        && (value.contains(['+', '='])
            || value.len() >= 40 && is_named_for_secret(name) && looks_random(value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_found_in_each_format() {
        for (line, secret) in [
            ("export DB_PASSWORD=hunter2 # for now", "hunter2"),
            ("PASSWORD='correct horse battery'", "correct horse battery"),
            ("GH_PAT=7Qx2Lm9Vb4Kd", "7Qx2Lm9Vb4Kd"),
            ("DB_PASSWORD_OLD=hunter2", "hunter2"),
            ("PASSWORD=$7Qx2Lm9Vb4", "$7Qx2Lm9Vb4"),
            ("SECRET_KEY_BASE=9f86d081884c7d659a2f", "9f86d081884c7d659a2f"),
            ("STRIPE=live_51Hx7Kq2mZ8Rt5Vb4Kd8", "live_51Hx7Kq2mZ8Rt5Vb4Kd8"),
            ("DATABASE_URL=postgres://app:s3cr3t@db/app", "s3cr3t"),
            ("https://me:s3cr3t@example.com", "s3cr3t"),
            ("//registry.example.com/:_authToken=made-up-7Qx2Lm9V", "made-up-7Qx2Lm9V"),
            (r#"{"auths":{"a.example":{"auth":"bWU6bWFkZS11cA=="}}}"#, "bWU6bWFkZS11cA=="),
            ("  <password>hunter2</password>", "hunter2"),
            ("    client-key-data: LS0tLS1CRUdJTiBSU0E", "LS0tLS1CRUdJTiBSU0E"),
            ("# OLD_TOKEN=7Qx2Lm9Vb4Kd", "7Qx2Lm9Vb4Kd"),
        ] {
            assert!(secrets_in(line).contains(&secret), "{line}: {:?}", secrets_in(line));
        }
    }

    #[test]
    fn settings_references_and_placeholders_are_none() {
        for line in [
            "VITE_BASE=http://localhost:3000",
            "NEXTAUTH_URL=https://app.example.com/api/auth",
            "NEXT_PUBLIC_MAPS_KEY=7Qx2Lm9Vb4Kd8Rt57Qx2Lm9V",
            "AUTH_CLIENT_ID=7Qx2Lm9Vb4Kd8Rt57Qx2Lm9V",
            "COMMIT_SHA=9f86d081884c7d659a2f9f86d081884c7d659a2f",
            "ACCESS_TOKEN_EXPIRE_MINUTES=115200",
            "MAX_OUTPUT_TOKENS=128000",
            "SSH_AUTH_SOCK=/tmp/ssh-7Qx2Lm9Vb4/agent.12",
            "PWD=/tmp/a7Qx2Lm9",
            "API_KEY=",
            "API_KEY=your-key-here",
            "API_KEY=sk-xxxxxxxxxxxxxxxxxxxxxxxxxxxx",
            "SECRET_KEY=changethis",
            "DATABASE_URL=postgres://postgres:postgres@localhost/app",
            "DATABASE_URL=postgres://app:${DB_PASSWORD}@db/app",
            "//registry.example.com/:_authToken=${NPM_TOKEN}",
            "export API_TOKEN=$(op read op://dev/api/token)",
            "export API_TOKEN=\"${API_TOKEN:-unset}\"",
            "always-auth=true",
            "# token: ask the team for one",
            "\"password\": \"Enter your password\",",
            "use flake",
        ] {
            assert_eq!(secrets_in(line), [""; 0], "{line}");
        }
    }
}
