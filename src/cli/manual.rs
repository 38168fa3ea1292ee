//! Generated documentation: completions, man pages and the report's schema.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::{Exit, output};

pub fn schema() -> Result<Exit> {
    output::print(&crate::report::schema()?).map(|()| Exit::Success)
}

pub fn completions(mut command: clap::Command, shell: clap_complete::Shell) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "bootdrift", &mut script);
    output::emit(std::io::stdout(), &script).map(|()| Exit::Success)
}

pub fn man(command: clap::Command, folder: Option<PathBuf>) -> Result<Exit> {
    match folder {
        Some(folder) => {
            let written = std::fs::create_dir_all(&folder)
                .and_then(|()| clap_mangen::generate_to(command, &folder));
            written.with_context(|| format!("writing man pages into {}", folder.display()))?;
        }
        None => {
            let mut page = Vec::new();
            clap_mangen::Man::new(command).render(&mut page)?;
            output::emit(std::io::stdout(), &page)?;
        }
    }
    Ok(Exit::Success)
}
