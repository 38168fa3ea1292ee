#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| bootdrift::fuzzing::redact(data));
