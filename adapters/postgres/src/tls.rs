//! libpq's `sslmode` and certificate settings, on rustls.

use std::error::Error as StdError;
use std::sync::Arc;

use lastword_store::Error;
use postgres::config::SslMode;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::connection_string::Settings;

type Loaded<T> = Result<T, Box<dyn StdError>>;

pub(crate) struct Tls {
    mode: String,
    root: Option<String>,
    certificate: Option<String>,
    key: Option<String>,
    binds_channel: bool,
}

impl Tls {
    pub fn take_from(settings: &mut Settings) -> Result<Self, Error> {
        let [mode, mut root, mut certificate, mut key] =
            ["sslmode", "sslrootcert", "sslcert", "sslkey"].map(|key| settings.remove(key));
        let unset = if root.as_deref() == Some("system") { "verify-full" } else { "prefer" };
        let mode = mode.unwrap_or(unset.into());
        match mode.as_str() {
            "disable" => (root, certificate, key) = (None, None, None),
            "allow" | "prefer" | "require" | "verify-ca" | "verify-full" => {}
            _ => {
                let modes = "disable, allow, prefer, require, verify-ca and verify-full";
                return Err(Error::database(format!("`sslmode` is one of {modes}")));
            }
        }
        let binds_channel = settings.get("channel_binding").is_some_and(|value| value == "require");
        Ok(Self { mode, root, certificate, key, binds_channel })
    }

    pub fn negotiation(&self, host: &str) -> SslMode {
        match self.mode.as_str() {
            _ if host.starts_with('/') => SslMode::Disable,
            "disable" => SslMode::Disable,
            "allow" | "prefer" => SslMode::Prefer,
            _ => SslMode::Require,
        }
    }

    /// The files are read for each connection, so that a renewed certificate is picked up.
    pub fn connector(&self) -> Loaded<MakeRustlsConnect> {
        #[allow(
            deprecated,
            reason = "it lacks only post-quantum key exchange; the other is a large C build"
        )]
        let provider = Arc::new(crypto::ring::default_provider());
        let is_checked = self.mode.starts_with("verify") || self.root.is_some();
        let verifier = Verifier {
            roots: is_checked.then(|| self.roots()).transpose()?,
            checks_key: is_checked || self.binds_channel,
            checks_name: self.mode == "verify-full",
            algorithms: provider.signature_verification_algorithms,
        };
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        Ok(MakeRustlsConnect::new(match (&self.certificate, &self.key) {
            (Some(chain), Some(key)) => {
                let read = PrivateKeyDer::from_pem_file(key);
                let key = read.map_err(|cause| format!("cannot read {key:?}: {cause}"))?;
                builder.with_client_auth_cert(certificates(chain)?, key)?
            }
            (None, None) => builder.with_no_client_auth(),
            _ => return Err("give both `sslcert` and `sslkey`, or neither".into()),
        }))
    }

    fn roots(&self) -> Loaded<Vec<CertificateDer<'static>>> {
        Ok(match self.root.as_deref() {
            // Any site can get a certificate from these, so only its name tells the server apart.
            None | Some("system") if self.mode != "verify-full" => {
                return Err("name a file as `sslrootcert`, or use `sslmode=verify-full`".into());
            }
            None | Some("system") => rustls_native_certs::load_native_certs().certs,
            Some(file) => certificates(file)?,
        })
    }
}

fn certificates(file: &str) -> Loaded<Vec<CertificateDer<'static>>> {
    let all: Result<Vec<_>, _> = CertificateDer::pem_file_iter(file).and_then(Iterator::collect);
    match all.map_err(|cause| format!("cannot read {file:?}: {cause}"))? {
        none if none.is_empty() => Err(format!("{file:?} holds no PEM certificate").into()),
        all => Ok(all),
    }
}

/// As in libpq, `prefer` and `require` encrypt without asking who the server is.
#[derive(Debug)]
struct Verifier {
    roots: Option<Vec<CertificateDer<'static>>>,
    /// Holding an unchecked certificate's key proves nothing, and rustls cannot read the oldest kind.
    checks_key: bool,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(roots) = &self.roots {
            let (is_pinned, own) = (roots.contains(own), ParsedCertificate::try_from(own)?);
            if !is_pinned {
                let (mut store, all) = (RootCertStore::empty(), self.algorithms.all);
                store.add_parsable_certificates(roots.iter().cloned());
                verify_server_cert_signed_by_trust_anchor(&own, &store, chain, now, all)?;
            }
            if self.checks_name {
                verify_server_name(&own, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        if !self.checks_key {
            return Ok(HandshakeSignatureValid::assertion());
        }
        crypto::verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        if !self.checks_key {
            return Ok(HandshakeSignatureValid::assertion());
        }
        crypto::verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
