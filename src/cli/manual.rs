//! Prints what editors, shells and `man` need to know about editgate.

use anyhow::Result;
use clap::CommandFactory;

use super::{Cli, print};
use crate::base::model::Status;
use crate::project::config;

pub fn schema() -> Result<Status> {
    print(&format!("{:#}\n", config::schema()))?;
    Ok(Status::Good)
}

pub fn completions(shell: clap_complete::Shell) -> Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "editgate", &mut script);
    print(&String::from_utf8(script)?)?;
    Ok(Status::Good)
}

pub fn man() -> Result<Status> {
    let mut page = Vec::new();
    clap_mangen::Man::new(Cli::command()).render(&mut page)?;
    print(&String::from_utf8(page)?)?;
    Ok(Status::Good)
}
