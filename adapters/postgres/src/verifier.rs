//! Checks a server's certificate as far as `sslmode` asks.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, DigitallySignedStruct, Error, OtherError, RootCertStore, SignatureScheme,
};
use webpki::{
    CertRevocationList, EndEntityCert, ExpirationPolicy, KeyUsage, RevocationOptionsBuilder,
};

use crate::certificate::{Algorithms, Certificate};

/// OpenSSL has these and ring does not, so they are offered only where nothing is checked.
const UNCHECKABLE: [SignatureScheme; 2] =
    [SignatureScheme::ECDSA_NISTP521_SHA512, SignatureScheme::ED448];

/// As in libpq, without roots it encrypts and does not ask who the server is.
#[derive(Debug)]
pub(crate) struct Verifier {
    pub trust: Option<Trust>,
    /// Holding an unchecked certificate's key proves nothing.
    pub checks_key: bool,
    pub checks_name: bool,
    pub algorithms: WebPkiSupportedAlgorithms,
}

#[derive(Debug)]
pub(crate) struct Trust {
    pub roots: Vec<CertificateDer<'static>>,
    pub revoked: Vec<CertRevocationList<'static>>,
    /// The roots are the user's file and not the system's, so older forms of certificate count.
    pub is_own: bool,
}

impl Trust {
    fn check_chain(
        &self,
        own: &CertificateDer,
        chain: &[CertificateDer],
        now: UnixTime,
        algorithms: Algorithms,
    ) -> Result<(), Error> {
        // rustls would take a root at any date.
        let is_current = |root: &&CertificateDer| {
            Certificate::parse(root).ok().is_none_or(|root| root.check_dates(now).is_ok())
        };
        let roots = self.roots.iter().filter(is_current);
        let is_pinned = self.roots.contains(own);
        let parsed = Certificate::parse(own);
        if is_pinned || self.is_own && parsed.as_ref().is_ok_and(Certificate::is_version_1) {
            let own = parsed?;
            own.check_dates(now)?;
            if !self.revoked.is_empty() {
                return Err(Error::General(
                    "`sslcrl` or root.crl can be applied only to an X.509 version 3 certificate \
                     that is not itself a root"
                        .into(),
                ));
            }
            let mut roots = roots.filter_map(|root| Certificate::parse(root).ok());
            if !is_pinned && !roots.any(|root| root.has_issued(&own, algorithms)) {
                return Err(CertificateError::UnknownIssuer.into());
            }
            return Ok(());
        }
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(roots.cloned());
        let parsed = ParsedCertificate::try_from(own)?;
        verify_server_cert_signed_by_trust_anchor(&parsed, &store, chain, now, algorithms)?;

        let lists = Vec::from_iter(&self.revoked);
        let Ok(options) = RevocationOptionsBuilder::new(&lists) else { return Ok(()) };
        let options = Some(options.with_expiration_policy(ExpirationPolicy::Enforce).build());
        let checked = EndEntityCert::try_from(own).and_then(|own| {
            let usage = KeyUsage::server_auth();
            own.verify_for_usage(algorithms, &store.roots, chain, now, usage, options, None)
                .map(drop)
        });
        checked.map_err(|cause| CertificateError::Other(OtherError(Arc::new(cause))).into())
    }

    fn check_name(
        &self,
        own: &CertificateDer,
        chain: &[CertificateDer],
        host: &ServerName,
    ) -> Result<(), Error> {
        let strict = ParsedCertificate::try_from(own).map(|own| verify_server_name(&own, host));
        let Err(mismatch) = strict.unwrap_or(Err(CertificateError::NotValidForName.into())) else {
            return Ok(());
        };
        // An authority's limits on names were applied to the alternative names only.
        let is_unlimited =
            |der: &CertificateDer| Certificate::parse(der).is_ok_and(|it| !it.limits_names());
        let is_lenient = self.is_own && chain.iter().chain(&self.roots).all(is_unlimited);
        if is_lenient && Certificate::parse(own)?.has_legacy_name(host) {
            Ok(())
        } else {
            Err(mismatch)
        }
    }
}

impl Verifier {
    /// `usual` is rustls's check, which cannot read X.509 version 1.
    fn check_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
        usual: impl FnOnce() -> Result<HandshakeSignatureValid, Error>,
    ) -> Result<HandshakeSignatureValid, Error> {
        if !self.checks_key {
            return Ok(HandshakeSignatureValid::assertion());
        }
        let Some(old) = Certificate::parse(certificate).ok().filter(Certificate::is_version_1)
        else {
            return usual();
        };
        let mut schemes = self.algorithms.mapping.iter().filter(|(own, _)| *own == signed.scheme);
        match schemes.any(|(_, all)| old.has_signed(message, signed.signature(), all)) {
            true => Ok(HandshakeSignatureValid::assertion()),
            false => Err(CertificateError::BadSignature.into()),
        }
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if let Some(trust) = &self.trust {
            trust.check_chain(own, chain, now, self.algorithms.all)?;
            if self.checks_name {
                trust.check_name(own, chain, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.check_signature(message, certificate, signed, || {
            crypto::verify_tls12_signature(message, certificate, signed, &self.algorithms)
        })
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.check_signature(message, certificate, signed, || {
            crypto::verify_tls13_signature(message, certificate, signed, &self.algorithms)
        })
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        let unchecked = UNCHECKABLE.into_iter().filter(|_| !self.checks_key);
        self.algorithms.supported_schemes().into_iter().chain(unchecked).collect()
    }
}
