use anyhow::{Result, bail};

use crate::model::Status;

#[derive(clap::Args)]
pub struct FixArgs {}
#[derive(clap::Args)]
pub struct CheckArgs {}

pub fn fix(_: &FixArgs) -> Result<Status> {
    bail!("this command is not built yet")
}
pub fn check(_: &CheckArgs) -> Result<Status> {
    bail!("this command is not built yet")
}
