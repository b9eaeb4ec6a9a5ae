//! libpq's `ssl…` settings and its files in `~/.postgresql`, on rustls.

use std::error::Error as StdError;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use lastword_store::Error;
use postgres::tls::{MakeTlsConnect, TlsConnect};
use rustls::crypto::{self, CryptoProvider};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateRevocationListDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{AlertDescription, CertificateError, ClientConfig, SupportedProtocolVersion, version};
use tokio_postgres_rustls::MakeRustlsConnect;
use webpki::{CertRevocationList, OwnedCertRevocationList};

use crate::settings::Settings;
use crate::user_files::{self, Secret};
use crate::verifier::{Trust, Verifier};

type Loaded<T> = Result<T, Box<dyn StdError>>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

const MODES: [(&str, Mode); 6] = [
    ("disable", Mode::Disable),
    ("allow", Mode::Allow),
    ("prefer", Mode::Prefer),
    ("require", Mode::Require),
    ("verify-ca", Mode::VerifyCa),
    ("verify-full", Mode::VerifyFull),
];
/// Each with its minor version. rustls speaks the last two.
const VERSIONS: [(&str, u8); 4] = [("TLSv1", 0), ("TLSv1.1", 1), ("TLSv1.2", 2), ("TLSv1.3", 3)];

pub(crate) struct Tls {
    pub mode: Mode,
    pub is_direct: bool,
    root: File,
    revoked: File,
    certificate: File,
    key: File,
    uses_system_roots: bool,
    sends_certificate: bool,
    sends_name: bool,
    binds_channel: bool,
    versions: Vec<&'static SupportedProtocolVersion>,
}

/// A file that a setting names, or else the one that libpq looks for.
struct File {
    setting: &'static str,
    path: Option<PathBuf>,
    is_named: bool,
}

impl Tls {
    pub fn take_from(settings: &mut Settings, binds_channel: bool) -> Result<Self, Error> {
        let root = File::take_from(settings, "sslrootcert", "root.crt");
        let uses_system_roots = root.path.as_deref() == Some(Path::new("system"));
        let unset = if uses_system_roots { Mode::VerifyFull } else { Mode::Prefer };
        let mode = settings.choose("sslmode", &MODES)?.unwrap_or(unset);
        // Any site can get a certificate from these, so only its name tells the server apart.
        if uses_system_roots && mode != Mode::VerifyFull && mode != Mode::Disable {
            let problem =
                "is `system`, which needs `sslmode=verify-full`; use that, or name a file";
            return Err(settings.refuse("sslrootcert", problem));
        }
        let ways = [("postgres", false), ("direct", true)];
        let is_direct = settings.choose("sslnegotiation", &ways)?.unwrap_or(false);
        if is_direct && matches!(mode, Mode::Disable | Mode::Allow | Mode::Prefer) {
            let problem = "is `direct`, which needs `sslmode=require` or stricter";
            return Err(settings.refuse("sslnegotiation", problem));
        }
        // It only asks, and since PostgreSQL 14 every server declines.
        settings.allow("sslcompression", &["0", "1"])?;
        let uses = [("disable", false), ("allow", true)];
        Ok(Self {
            mode,
            is_direct,
            root,
            revoked: File::take_from(settings, "sslcrl", "root.crl"),
            certificate: File::take_from(settings, "sslcert", "postgresql.crt"),
            key: File::take_from(settings, "sslkey", "postgresql.key"),
            uses_system_roots,
            sends_certificate: settings.choose("sslcertmode", &uses)?.unwrap_or(true),
            sends_name: settings.choose("sslsni", &[("0", false), ("1", true)])?.unwrap_or(true),
            binds_channel,
            versions: take_versions(settings)?,
        })
    }

    /// libpq passes over a named file that is missing, so that a typing error turns a check off.
    pub fn check_named_files(&self) -> Result<(), String> {
        let root = Some(&self.root).filter(|_| !self.uses_system_roots);
        for file in root.into_iter().chain([&self.revoked, &self.certificate, &self.key]) {
            if let Some(path) = file.path.as_ref().filter(|_| file.is_named) {
                path.metadata().map_err(|cause| file.unreadable(&cause))?;
            }
        }
        Ok(())
    }

    /// The files are read for each connection, so that a renewed certificate is picked up.
    pub fn connector(&self) -> Loaded<Watched<MakeRustlsConnect>> {
        #[allow(
            deprecated,
            reason = "it lacks only post-quantum key exchange; the other is a large C build"
        )]
        let provider = Arc::new(crypto::ring::default_provider());
        let trust = self.trust()?;
        let verifier = Verifier {
            checks_key: trust.is_some() || self.binds_channel,
            checks_name: self.mode == Mode::VerifyFull,
            trust,
            algorithms: provider.signature_verification_algorithms,
        };
        let identity = self.identity(&provider)?;
        let builder = ClientConfig::builder_with_provider(provider)
            .with_protocol_versions(&self.versions)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match identity {
            Some(own) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(own))),
            None => builder.with_no_client_auth(),
        };
        config.enable_sni = self.sends_name;
        if self.is_direct {
            config.alpn_protocols = vec![b"postgresql".into()];
        }
        Ok(Watched { inner: MakeRustlsConnect::new(config), has_begun: Arc::default() })
    }

    /// As in libpq, a root file turns the check on in every mode.
    fn trust(&self) -> Loaded<Option<Trust>> {
        let is_own = !self.uses_system_roots && self.root.exists();
        let roots = match self.mode {
            _ if is_own => self.root.read_all()?,
            Mode::VerifyFull => rustls_native_certs::load_native_certs().certs,
            Mode::VerifyCa => {
                return Err("name a file as `sslrootcert`, or use `sslmode=verify-full`".into());
            }
            _ => return Ok(None),
        };
        let mut revoked = Vec::new();
        if self.revoked.is_named || is_own && self.revoked.exists() {
            for list in self.revoked.read_all::<CertificateRevocationListDer>()? {
                let list = OwnedCertRevocationList::from_der(&list).map_err(|cause| {
                    self.revoked.unreadable(&format!("{cause}; a list must have version 2"))
                })?;
                revoked.push(CertRevocationList::from(list));
            }
        }
        Ok(Some(Trust { roots, revoked, is_own }))
    }

    fn identity(&self, provider: &CryptoProvider) -> Loaded<Option<CertifiedKey>> {
        if !self.sends_certificate || !self.certificate.exists() {
            return Ok(None);
        }
        let path = self.key.path.as_deref().ok_or("a certificate needs its key; give `sslkey`")?;
        let bytes = user_files::read_secret(path, Secret::Key)
            .map_err(|cause| self.key.unreadable(&cause))?;
        let key = PrivateKeyDer::from_pem_slice(&bytes).or_else(|_| PrivateKeyDer::try_from(bytes));
        let key = key.ok().and_then(|key| provider.key_provider.load_private_key(key).ok());
        let problem = "it holds no RSA, P-256, P-384 or Ed25519 key without a passphrase";
        let key = key.ok_or_else(|| self.key.unreadable(&problem))?;
        // rustls's own constructor refuses X.509 version 1, which PostgreSQL's manual makes.
        Ok(Some(CertifiedKey::new(self.certificate.read_all()?, key)))
    }
}

fn take_versions(settings: &mut Settings) -> Result<Vec<&'static SupportedProtocolVersion>, Error> {
    let least = settings.choose("ssl_min_protocol_version", &VERSIONS)?.unwrap_or(2);
    let most = settings.choose("ssl_max_protocol_version", &VERSIONS[2..])?.unwrap_or(3);
    if least > most {
        return Err(settings.refuse("ssl_min_protocol_version", "is above the maximum; lower it"));
    }
    let spoken = [(3, &version::TLS13), (2, &version::TLS12)].into_iter();
    Ok(spoken.filter(|(minor, _)| (least..=most).contains(minor)).map(|(_, own)| own).collect())
}

/// What a person can do about a handshake that failed.
pub(crate) fn way_out(error: &rustls::Error) -> Option<&'static str> {
    match error {
        rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer) => Some(
            "put the certificate that signed the server's in `sslrootcert` or ~/.postgresql/root.crt",
        ),
        rustls::Error::AlertReceived(AlertDescription::ProtocolVersion) => Some(
            "the server has no version between `ssl_min_protocol_version` and \
             `ssl_max_protocol_version`",
        ),
        rustls::Error::AlertReceived(AlertDescription::HandshakeFailure) => {
            Some("lastword can check only a server whose key is RSA, P-256, P-384 or Ed25519")
        }
        _ => None,
    }
}

impl File {
    fn take_from(settings: &mut Settings, setting: &'static str, default: &str) -> Self {
        let named = settings.take(setting).map(PathBuf::from);
        let is_named = named.is_some();
        Self { setting, path: named.or_else(|| user_files::for_tls(default)), is_named }
    }

    fn exists(&self) -> bool {
        self.path.as_deref().is_some_and(Path::exists)
    }

    fn read_all<T: PemObject>(&self) -> Result<Vec<T>, String> {
        let path = self.path.clone().unwrap_or_default();
        let bytes = user_files::read(&path).map_err(|cause| self.unreadable(&cause))?;
        match T::pem_slice_iter(&bytes).collect::<Result<Vec<_>, _>>() {
            Ok(all) if all.is_empty() => {
                Err(self.unreadable(&"it holds nothing of that kind as PEM"))
            }
            all => all.map_err(|cause| self.unreadable(&cause)),
        }
    }

    fn unreadable(&self, cause: &dyn std::fmt::Display) -> String {
        let path = self.path.clone().unwrap_or_default();
        format!("cannot read {path:?} as `{}`: {cause}", self.setting)
    }
}

/// Notes that a handshake began. The driver does not say whether a failed login used TLS.
pub(crate) struct Watched<T> {
    inner: T,
    pub has_begun: Arc<AtomicBool>,
}

impl<S, T: MakeTlsConnect<S>> MakeTlsConnect<S> for Watched<T> {
    type Stream = T::Stream;
    type TlsConnect = Watched<T::TlsConnect>;
    type Error = T::Error;

    fn make_tls_connect(&mut self, name: &str) -> Result<Self::TlsConnect, T::Error> {
        Ok(Watched { inner: self.inner.make_tls_connect(name)?, has_begun: self.has_begun.clone() })
    }
}

impl<S, T: TlsConnect<S>> TlsConnect<S> for Watched<T> {
    type Stream = T::Stream;
    type Error = T::Error;
    type Future = T::Future;

    fn connect(self, stream: S) -> T::Future {
        self.has_begun.store(true, Ordering::Relaxed);
        self.inner.connect(stream)
    }
}
