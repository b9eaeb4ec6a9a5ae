use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lastword_store::{Archive, FileArchive, Folder};

use crate::Error;

/// Where a store is kept: in a folder, or under a name in a PostgreSQL database. Any path is one.
///
/// ```
/// use lastword::Location;
///
/// assert_eq!(Location::from("state").to_string(), "state");
/// # #[cfg(feature = "postgres")] {
/// let shard = Location::postgres("postgres://app:secret@db/books", "team-7")?;
/// assert_eq!(shard.to_string(), "postgres://db:5432/books#team-7");
/// # }
/// # Ok::<(), lastword::Error>(())
/// ```
#[derive(Clone)]
pub struct Location(pub(crate) Place);

#[derive(Clone)]
pub(crate) enum Place {
    Folder(PathBuf),
    #[cfg(feature = "postgres")]
    Postgres(lastword_postgres::Address),
}

impl Location {
    /// A named store in a database. It takes a URL or `key=value` pairs, and connects to nothing yet.
    #[cfg(feature = "postgres")]
    pub fn postgres(connection: &str, store: &str) -> Result<Self, Error> {
        Ok(Self(Place::Postgres(lastword_postgres::Database::parse(connection)?.store(store)?)))
    }

    /// Every store that a database holds, in the order of their names.
    #[cfg(feature = "postgres")]
    pub fn all_in_postgres(connection: &str) -> Result<Vec<Self>, Error> {
        let database = lastword_postgres::Database::parse(connection)?;
        let located = |name: &String| Ok(Self(Place::Postgres(database.store(name)?)));
        database.stores()?.iter().map(located).collect()
    }

    /// Whether this text looks like a connection string, and so is never taken for a folder's name.
    #[doc(hidden)]
    pub fn is_connection_string(text: &str) -> bool {
        let keys = text.split('=').rev().skip(1).filter_map(|it| it.split_whitespace().last());
        let is_key =
            |key| ["host", "hostaddr", "dbname", "password", "lastword_env"].contains(&key);
        text.contains("://") || keys.map(|it| it.trim_start_matches(['"', '\''])).any(is_key)
    }

    /// The folder, if the store is in one.
    pub fn folder(&self) -> Option<&Path> {
        match &self.0 {
            Place::Folder(path) => Some(path),
            #[cfg(feature = "postgres")]
            Place::Postgres(_) => None,
        }
    }

    /// Whether a host has the store open. In a database this can take a quarter of that host's
    /// lease, which is how long it gets to connect again.
    pub fn is_in_use(&self) -> Result<bool, Error> {
        self.archive()?.is_in_use()
    }

    pub(crate) fn archive(&self) -> Result<Arc<dyn Archive>, Error> {
        Ok(match &self.0 {
            Place::Folder(path) => Arc::new(FileArchive::new(disk(path)?)),
            #[cfg(feature = "postgres")]
            Place::Postgres(address) => {
                Arc::new(lastword_postgres::PostgresArchive::new(address.clone()))
            }
        })
    }
}

/// A folder that was named after a connection string would show its password.
pub(crate) fn disk(path: &Path) -> Result<Arc<Folder>, Error> {
    if path.as_os_str().is_empty() {
        return Err(Error::no_store(path));
    }
    match Location::is_connection_string(&path.to_string_lossy()) {
        true => Err(Error::database(
            "a connection string was given where a folder is needed; name a folder, or if this can \
             use a database, also name the store in it",
        )),
        false => Ok(Arc::new(Folder::new(path))),
    }
}

impl<P: AsRef<Path>> From<P> for Location {
    fn from(folder: P) -> Self {
        Self(Place::Folder(folder.as_ref().into()))
    }
}

impl From<&Location> for Location {
    fn from(same: &Location) -> Self {
        same.clone()
    }
}

/// It shows no user and no password.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Place::Folder(path) if Self::is_connection_string(&path.to_string_lossy()) => {
                f.write_str("a connection string")
            }
            Place::Folder(path) => path.display().fmt(f),
            #[cfg(feature = "postgres")]
            Place::Postgres(address) => address.fmt(f),
        }
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.to_string(), f)
    }
}
