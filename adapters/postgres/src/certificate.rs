//! What libpq reads in a certificate and rustls does not: X.509 version 1, and the common name.

use rustls::CertificateError;
use rustls::pki_types::{
    ServerName, SignatureVerificationAlgorithm, SubjectPublicKeyInfoDer, UnixTime,
};
use webpki::RawPublicKeyEntity;
use x509_cert::Version;
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{BasicConstraints, KeyUsage, NameConstraints, SubjectAltName};

pub(crate) type Algorithms<'a> = &'a [&'static dyn SignatureVerificationAlgorithm];

pub(crate) struct Certificate(x509_cert::Certificate);

impl Certificate {
    pub fn parse(der: &[u8]) -> Result<Self, CertificateError> {
        x509_cert::Certificate::from_der(der).map(Self).map_err(|_| CertificateError::BadEncoding)
    }

    pub fn is_version_1(&self) -> bool {
        self.0.tbs_certificate.version == Version::V1
    }

    pub fn check_dates(&self, now: UnixTime) -> Result<(), CertificateError> {
        let validity = self.0.tbs_certificate.validity;
        if now.as_secs() < validity.not_before.to_unix_duration().as_secs() {
            return Err(CertificateError::NotValidYet);
        }
        if now.as_secs() > validity.not_after.to_unix_duration().as_secs() {
            return Err(CertificateError::Expired);
        }
        Ok(())
    }

    /// Whether this is an authority without limits on names, and has signed `other` itself.
    pub fn has_issued(&self, other: &Self, algorithms: Algorithms) -> bool {
        let own = &self.0.tbs_certificate;
        let is_authority = self.is_version_1() && own.subject == own.issuer
            || matches!(own.get::<BasicConstraints>(), Ok(Some((_, limits))) if limits.ca);
        let may_sign = own
            .get::<KeyUsage>()
            .is_ok_and(|found| found.is_none_or(|(_, uses)| uses.key_cert_sign()));

        let Ok(signed) = other.0.tbs_certificate.to_der() else { return false };
        is_authority
            && may_sign
            && !self.limits_names()
            && own.subject == other.0.tbs_certificate.issuer
            && self.has_signed(&signed, other.0.signature.raw_bytes(), algorithms)
    }

    pub fn has_signed(&self, message: &[u8], signature: &[u8], algorithms: Algorithms) -> bool {
        let Ok(key) = self.0.tbs_certificate.subject_public_key_info.to_der() else { return false };
        let key = SubjectPublicKeyInfoDer::from(key);
        RawPublicKeyEntity::try_from(&key).is_ok_and(|key| {
            algorithms.iter().any(|each| key.verify_signature(*each, message, signature).is_ok())
        })
    }

    /// libpq's rule: an address may be written as a DNS name, and the common name counts unless an
    /// alternative name is of the host's own kind.
    pub fn has_legacy_name(&self, host: &ServerName) -> bool {
        let own = &self.0.tbs_certificate;
        let Ok(others) = own.get::<SubjectAltName>() else { return false };
        let others = others.map(|(_, names)| names.0).unwrap_or_default();
        let (is_address, host) = (matches!(host, ServerName::IpAddress(_)), host.to_str());
        let mut has_own_kind = false;
        for other in &others {
            match other {
                GeneralName::DnsName(name) if matches(name.as_bytes(), &host) => return true,
                GeneralName::DnsName(_) => has_own_kind |= !is_address,
                GeneralName::IpAddress(_) => has_own_kind |= is_address,
                _ => {}
            }
        }
        let mut parts = own.subject.0.iter().flat_map(|part| part.0.iter());
        let common = parts.find(|part| part.oid == COMMON_NAME);
        !has_own_kind && common.is_some_and(|name| matches(name.value.value(), &host))
    }

    pub fn limits_names(&self) -> bool {
        !matches!(self.0.tbs_certificate.get::<NameConstraints>(), Ok(None))
    }
}

/// A leading `*` stands for one label.
fn matches(pattern: &[u8], host: &str) -> bool {
    match (pattern.strip_prefix(b"*."), host.split_once('.')) {
        (Some(domain), Some((_, own))) => domain.eq_ignore_ascii_case(own.as_bytes()),
        _ => pattern.eq_ignore_ascii_case(host.as_bytes()),
    }
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn a_star_stands_for_exactly_one_label() {
        assert!(matches(b"*.Example.org", "db.example.org"));
        assert!(!matches(b"*.example.org", "a.db.example.org"));
        assert!(!matches(b"*.example.org", "example.org"));
        assert!(!matches(b"db.example.org\0.other.org", "db.example.org"));
    }
}
