//! Which clients a command is about.

use std::path::{Path, PathBuf};

use super::scope::WiringScope;
use crate::base::model::Agent;
use crate::hook::clients::{self, Client};

/// The named clients, once each, or else all that have a wiring of their own.
pub fn clients(named: &[Agent]) -> Vec<&'static Client> {
    let mut clients = clients::CLIENTS.to_vec();
    clients.retain(|client| match named {
        [] => client.wired_as == client.agent,
        named => named.contains(&client.agent),
    });
    clients.sort_by_key(|client| client.agent);
    clients
}

/// Claude Code, and each other client that the project, or for `WiringScope::User` the person, shows.
pub fn clients_in_use(root: &Path, scope: WiringScope) -> Vec<&'static Client> {
    let dir = if scope == WiringScope::User { std::env::home_dir() } else { Some(root.to_owned()) };
    let is_used = |client: &&Client| {
        let shows =
            |dir: &PathBuf| client.settings.signs.iter().any(|sign| dir.join(sign).exists());
        client.agent == Agent::Claude
            || scope
                .file(client, root)
                .is_ok_and(|file| file.exists() || dir.as_ref().is_some_and(shows))
    };
    clients(&[]).into_iter().filter(is_used).collect()
}
