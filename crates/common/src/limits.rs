//! The limits on input. The manual lists them for users.

pub const MIB: usize = 1 << 20;

/// One YAML or JSON file, after decompression. Logs are scanned as streams and have no limit.
pub const FILE_BYTES: usize = 128 * MIB;
/// A zip that is not a file on disk has to be held in memory, because its index is at its end.
pub const NESTED_ZIP_BYTES: usize = 128 * MIB;
/// The dictionary that an xz or zstd stream may ask for. `xz -9` needs 64 MiB.
pub const WINDOW_BYTES: usize = 128 * MIB;
/// The same for one inside another. `xz` needs 8 MiB by default.
pub const INNER_WINDOW_BYTES: usize = 16 * MIB;
/// Archives, compression layers and Ignition configs inside each other. A `.tar.gz` is two layers.
pub const ARCHIVE_DEPTH: usize = 10;
/// Maps and lists inside each other, in YAML.
pub const DOCUMENT_DEPTH: usize = 100;
/// The same in JSON. It is below serde_json's own limit, which is reported as a syntax error.
pub const JSON_DEPTH: usize = 127;
/// The memory that one file's values take once they are parsed. A map takes at least 640 bytes.
pub const DOCUMENT_BYTES: usize = 160 * MIB;
/// The same for one object. An API server accepts only a few MiB.
pub const OBJECT_BYTES: usize = 48 * MIB;
/// The same for what is kept of all inputs.
pub const EVIDENCE_BYTES: usize = 256 * MIB;
/// The same, including the files themselves, when they are redacted into a bundle.
pub const SEALED_BYTES: usize = 208 * MIB;
/// Keys, scalars, maps and lists in one YAML file.
pub const YAML_NODES: usize = 2_000_000;
/// A larger file is parsed alone.
pub const PARALLEL_BYTES: usize = 2 * MIB;
/// Parser events that YAML aliases may replay in one file.
pub const ALIAS_EVENTS: usize = 100_000;
/// One gzip-compressed data URL, inflated.
pub const INFLATED_BYTES: usize = 16 * MIB;
/// All data URLs of one config, inflated.
pub const CONFIG_INFLATED_BYTES: usize = 32 * MIB;
/// The known secrets that redaction also searches for in other text.
pub const LEARNED_BYTES: usize = MIB;
/// The results that redaction caches for repeated strings.
pub const MEMO_BYTES: usize = 16 * MIB;
/// One file of a node's disk.
pub const DISK_FILE_BYTES: usize = 2 * MIB;
/// All files of nodes' disks in one input.
pub const DISK_BYTES: usize = 96 * MIB;
/// Candidates that the search for a lost config hashes.
pub const RECOVERY_CANDIDATES: usize = 25_000;
/// How long the searches of one run may take together.
pub const SEARCH_SECONDS: u32 = 45;
/// The environment variable that changes that time.
pub const SEARCH_SECONDS_VARIABLE: &str = "BOOTDRIFT_SEARCH_SECONDS";
/// From this size on, the API's list of MachineConfigs is saved without its rendered configs, which get a file each.
pub const CONFIG_LIST_BYTES: usize = 16 * MIB;
/// What one command on a host, or one API response, may send.
pub const TRANSFER_BYTES: usize = 128 * MIB;
/// All templates of a release. The real ones have 0.3 MiB.
pub const TEMPLATES_BYTES: usize = 8 * MIB;
/// How many they may be. The real ones are fewer than 200.
pub const TEMPLATE_FILES: usize = 2_000;
/// What all templates together may print in one render, or compute on the way.
pub const TEMPLATE_OUTPUT_BYTES: usize = 32 * MIB;
/// The turns of all loops of one template.
pub const TEMPLATE_LOOPS: u64 = 10_000;
/// How long all templates of one render may run.
pub const TEMPLATE_SECONDS: u64 = 5;
