//! X.509 certificates in PEM bundles.

use jiff::Timestamp;
use sha2::{Digest, Sha256};
use x509_parser::pem::Pem;
use x509_parser::prelude::parse_x509_certificate;

#[derive(Clone, PartialEq)]
pub struct Certificate {
    der: Vec<u8>,
    pub subject: String,
    pub not_before: Timestamp,
    pub not_after: Timestamp,
}

/// The certificates in a bundle. Whatever else it holds is skipped.
pub fn parse(bundle: &[u8]) -> Vec<Certificate> {
    let read = |pem: Pem| {
        let x509 = pem.parse_x509().ok()?;
        Some(Certificate {
            subject: x509.subject().to_string(),
            not_before: Timestamp::from_second(x509.validity().not_before.timestamp())
                .unwrap_or(Timestamp::MIN),
            not_after: Timestamp::from_second(x509.validity().not_after.timestamp())
                .unwrap_or(Timestamp::MAX),
            der: pem.contents.clone(),
        })
    };
    Pem::iter_from_buffer(bundle)
        .map_while(Result::ok)
        .filter_map(read)
        .collect()
}

impl Certificate {
    pub fn signed(&self, leaf: &Certificate) -> bool {
        match (
            parse_x509_certificate(&self.der),
            parse_x509_certificate(&leaf.der),
        ) {
            (Ok((_, ca)), Ok((_, leaf))) => leaf.verify_signature(Some(ca.public_key())).is_ok(),
            _ => false,
        }
    }

    /// Subject, expiry, and enough of the fingerprint to identify a reissued certificate.
    pub fn describe(&self) -> String {
        let fingerprint = hex::encode(&Sha256::digest(&self.der)[..6]);
        format!(
            "{}, expires {}, sha256 {fingerprint}",
            self.subject,
            self.not_after.strftime("%Y-%m-%d")
        )
    }
}
