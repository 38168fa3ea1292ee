//! The flags that say how much a report or a bundle may show.

use crate::redact::Secrecy;

#[derive(clap::Args)]
pub struct Secrets {
    /// Do not redact secrets
    #[arg(long, conflicts_with = "strict")]
    show_secrets: bool,
    #[command(flatten)]
    strict: Strict,
}

// Not a doc comment, which clap would show as the subcommand's own.
// For a subcommand that has no `--show-secrets`.
#[derive(clap::Args)]
pub struct Strict {
    /// Redact the complete contents of your own files, units and drop-ins. They are still compared
    #[arg(long)]
    strict: bool,
}

impl Secrets {
    pub fn secrecy(&self) -> Secrecy {
        if self.show_secrets {
            Secrecy::Waived
        } else {
            self.strict.secrecy()
        }
    }
}

impl Strict {
    pub fn secrecy(&self) -> Secrecy {
        if self.strict {
            Secrecy::Strict
        } else {
            Secrecy::Usual
        }
    }
}
