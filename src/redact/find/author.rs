//! Who wrote a text. This decides which rules apply to it.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Author {
    /// A user's own file in a config: hexadecimal is a key unless something says that it is a digest.
    User,
    /// Objects, logs and the operator's files, which are full of hexadecimal names and IDs.
    Machine,
    /// Any other text file of a host. Its lines are settings and commands like a user's, and its IDs like a machine's.
    Host,
    /// A shell script that must still run.
    Script,
    /// Source code in another language that must still run.
    Program,
    /// Binary data, in which everything looks random.
    Binary,
}

impl Author {
    /// The author of encoded data inside this text.
    pub fn of_data(self) -> Self {
        if self.is_code() { Self::Host } else { self }
    }

    pub fn is_code(self) -> bool {
        matches!(self, Self::Script | Self::Program)
    }

    /// Whether lines are settings and commands, and not messages.
    pub(super) fn is_person(self) -> bool {
        matches!(self, Self::User | Self::Host | Self::Script)
    }
}
