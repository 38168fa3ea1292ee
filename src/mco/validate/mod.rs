//! What a release refuses in a MachineConfig.
