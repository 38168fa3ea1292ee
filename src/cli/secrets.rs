//! The flags that say how much a report may show.

use crate::redact::Secrecy;

#[derive(clap::Args)]
pub struct Secrets {
    /// Show secrets in the clear
    #[arg(long)]
    show_secrets: bool,
}

impl Secrets {
    pub fn secrecy(&self) -> Secrecy {
        if self.show_secrets {
            Secrecy::Waived
        } else {
            Secrecy::Usual
        }
    }
}
