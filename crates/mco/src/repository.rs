//! The syntax of image repositories and host names.

use regex::regex;

/// `host[:port][/path]`, with no tag or digest.
pub fn is_repository(text: &str) -> bool {
    let (authority, path) = text.split_at(text.find('/').unwrap_or(text.len()));
    let (host, port) = authority.split_once(':').unwrap_or((authority, "0"));
    is_host(host)
        && !port.is_empty()
        && port.chars().all(|c| c.is_ascii_digit())
        && regex!(r"\A(/[a-z0-9]+((\.|__?|-+)[a-z0-9]+)*)*\z").is_match(path)
}

pub fn is_host(text: &str) -> bool {
    text.split('.').all(|label| {
        !label.is_empty()
            && label.trim_matches('-') == label
            && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    })
}

/// Whether `name` is a DNS subdomain, as Kubernetes defines it.
pub fn is_subdomain(name: &str) -> bool {
    let label = regex!(r"\A[a-z0-9]([-a-z0-9]*[a-z0-9])?\z");
    name.len() <= 253 && name.split('.').all(|part| label.is_match(part))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repository_has_no_tag_digest_or_scheme() {
        for good in ["host", "A-b.example.com:5000", "host/a__b/c--d.e_f"] {
            assert!(is_repository(good), "{good}");
        }
        for bad in [
            "",
            "host:",
            "host:1:2",
            "-host",
            "a..b",
            "host/",
            "host/A",
            "host/a___b",
            "host/a:v1",
            "host/a@sha256:0",
            "https://host",
        ] {
            assert!(!is_repository(bad), "{bad}");
        }
    }
}
