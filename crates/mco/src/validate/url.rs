//! The sources that Ignition takes. Its reader of `data:` URLs is far stricter than a browser's, or than ours.

use regex::regex;

use super::Problem;
use super::admission::is_base64;

const ENCODE: &str =
    "Write it as data:;base64, followed by the output of `base64 -w0 FILE`, all on one line.";

/// Why Ignition refuses `url`, in a config of this version.
pub fn problem(field: &str, url: &str, version: (u32, u32)) -> Option<Problem> {
    let why = error(url, version)?;
    Some(Problem::new(field, why, ENCODE))
}

fn error(url: &str, version: (u32, u32)) -> Option<&'static str> {
    if url.is_empty() {
        return None;
    }
    let before_fragment = url.split('#').next().unwrap_or(url);
    if before_fragment.contains(|c: char| c.is_ascii_control()) {
        return Some("has a line break or another control character in it");
    }
    let scheme = url.split_once(':').map_or("", |(scheme, _)| scheme);
    match scheme.to_ascii_lowercase().as_str() {
        "data" => data_error(url),
        "http" | "https" | "tftp" | "s3" => None,
        "oem" if version < (3, 0) => None,
        "gs" if version >= (3, 2) => None,
        "arn" if version >= (3, 4) => None,
        _ => Some("is not a URL with a scheme that Ignition supports"),
    }
}

fn data_error(url: &str) -> Option<&'static str> {
    let header = regex!(
        r#"(?x) \A data:
        (?: (?:text|image|audio|video|application|message|multipart|[xX]-) [!-~&&[^()<>@,;:\\"/\[\]?=]]*
            / [!-~&&[^()<>@,;:\\"/\[\]?=]]* )?
        (?: ; [!-~&&[^()<>@,;:\\"/\[\]?=]]+ = (?: [!-~&&[^()<>@,;:\\"/\[\]?=]]+ | "(?:[^"\\]|\\.)*" ) )*
        (?: ;base64 )? ,"#
    );
    let Some(header) = header.find(url) else {
        return Some(
            "does not start with a valid data URL header, such as data:text/plain;charset=utf-8;base64,",
        );
    };
    let payload = &url[header.end()..];
    if payload.contains(' ') {
        return Some("has a space in its data (YAML also turns a line break into a space)");
    }
    if header.as_str().ends_with(";base64,") {
        return (!is_base64(payload)).then_some("is not valid, padded base64");
    }
    if payload.contains(|c: char| !c.is_ascii_graphic() || "<>#\"{}|\\^[]`".contains(c)) {
        return Some("has a character that must be percent-encoded");
    }
    let is_escape = |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    let escapes_are_valid = payload.split('%').skip(1).all(is_escape);
    (!escapes_are_valid).then_some("has a % that is not followed by two hexadecimal digits")
}
