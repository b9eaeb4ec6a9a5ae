//! Sockets that only this user's processes on this machine can reach. Their paths may be of any
//! length.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

/// One end of a connection.
pub type Stream = UnixStream;

/// Connects to a [`Listener`]. The error is `NotFound` if there is no socket, and
/// `ConnectionRefused` if its listener went away without [`Listener::close`].
pub fn connect(path: impl AsRef<Path>) -> io::Result<Stream> {
    Address::of(path.as_ref())?.use_short(|path| UnixStream::connect(path))
}

/// A listening socket. Only [`Listener::close`] removes its file, so one that is left shows a crash.
#[derive(Debug)]
pub struct Listener {
    socket: UnixListener,
    address: Address,
    closed: AtomicBool,
}

impl Listener {
    /// Listens at `path`, and replaces a socket that is there: the caller must hold a lock that
    /// keeps other listeners away. The folder around it is created and made private, so it should
    /// hold nothing but sockets.
    pub fn bind(path: impl AsRef<Path>) -> io::Result<Self> {
        let (socket, address) = bind_private(path.as_ref())?;
        Ok(Self { socket, address, closed: AtomicBool::new(false) })
    }

    /// Waits for the next client. `None` once the listener is closed.
    pub fn accept(&self) -> io::Result<Option<Stream>> {
        if self.closed.load(Ordering::Acquire) {
            return Ok(None);
        }
        match self.socket.accept() {
            _ if self.closed.load(Ordering::Acquire) => Ok(None),
            accepted => accepted.map(|(stream, _)| Some(stream)),
        }
    }

    /// Removes the socket, and wakes a thread that waits in [`Listener::accept`].
    pub fn close(&self) {
        // A second call could remove the socket of the next listener.
        if self.closed.swap(true, Ordering::AcqRel) {
            return;
        }
        if cfg!(target_os = "linux") {
            // This wakes `accept` even if the file was removed.
            let _ = rustix::net::shutdown(&self.socket, rustix::net::Shutdown::Both);
        } else {
            let _ = self.address.use_short(|path| UnixStream::connect(path));
        }
        let _ = fs::remove_file(&self.address.path);
    }
}

/// As [`connect`], but it fails at once if the listener is too far behind. The stream never blocks.
pub(crate) fn connect_without_waiting(path: &Path) -> io::Result<Stream> {
    use rustix::net::{AddressFamily, SocketAddrUnix, SocketType};
    #[cfg(target_os = "linux")]
    let flags = rustix::net::SocketFlags::CLOEXEC;
    #[cfg(not(target_os = "linux"))]
    let flags = rustix::net::SocketFlags::empty();
    let socket = rustix::net::socket_with(AddressFamily::UNIX, SocketType::STREAM, flags, None)?;
    rustix::io::fcntl_setfd(&socket, rustix::io::FdFlags::CLOEXEC)?;
    rustix::io::ioctl_fionbio(&socket, true)?;
    Address::of(path)?
        .use_short(|path| Ok(rustix::net::connect(&socket, &SocketAddrUnix::new(path)?)?))?;
    Ok(socket.into())
}

pub(crate) fn bind_private(path: &Path) -> io::Result<(UnixListener, Address)> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().ok_or(ErrorKind::InvalidInput)?;
    let is_new = !folder.exists();
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    // One of root's would keep the store's owner from ever listening there.
    if let Some(Ok(above)) = folder.parent().filter(|_| is_new).map(Path::metadata) {
        let _ = std::os::unix::fs::lchown(folder, Some(above.uid()), None);
    }
    fs::set_permissions(folder, Permissions::from_mode(0o700))?;
    let address = Address::of(&path)?;
    let _ = fs::remove_file(&address.path);
    let socket = address.use_short(|path| UnixListener::bind(path))?;
    fs::set_permissions(&address.path, Permissions::from_mode(0o600))?;
    Ok((socket, address))
}

/// A socket's path holds about 100 bytes. On Linux, an open folder has a short name.
#[derive(Debug)]
pub(crate) struct Address {
    /// On Linux it stays right if the folder is moved.
    pub path: PathBuf,
    _folder: Option<File>,
}

impl Address {
    fn of(path: &Path) -> io::Result<Self> {
        let path = std::path::absolute(path)?;
        match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) if cfg!(target_os = "linux") => {
                let folder = File::open(folder)?;
                let short_name = PathBuf::from(format!("/proc/self/fd/{}", folder.as_raw_fd()));
                Ok(Self { path: short_name.join(name), _folder: Some(folder) })
            }
            _ => Ok(Self { path, _folder: None }),
        }
    }

    /// Binds or connects by a path that fits.
    fn use_short<T>(&self, act: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
        #[cfg(not(target_os = "linux"))]
        return through_link(&self.path, act);
        #[cfg(target_os = "linux")]
        act(&self.path)
    }
}

/// A path that is too long is reached through a link to its folder, which lasts only for the call.
#[cfg(any(test, not(target_os = "linux")))]
fn through_link<T>(path: &Path, act: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    const LONGEST_PATH: usize = 103;
    let (Some(folder), Some(name), true) =
        (path.parent(), path.file_name(), path.as_os_str().len() > LONGEST_PATH)
    else {
        return act(path);
    };
    // The user's own temporary folder would take half of the room on macOS.
    let private =
        tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir_in("/tmp")?;
    let link = private.path().join("to");
    std::os::unix::fs::symlink(folder, &link)?;
    act(&link.join(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_reaches_a_long_path_and_takes_nothing_with_it() {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join("long".repeat(50)).join("socket");
        fs::create_dir(path.parent().unwrap()).unwrap();
        assert!(UnixListener::bind(&path).is_err());

        let listener = through_link(&path, |short| UnixListener::bind(short)).unwrap();
        through_link(&path, |short| UnixStream::connect(short)).unwrap();
        listener.accept().unwrap();
        assert!(path.exists() && !listener.local_addr().unwrap().as_pathname().unwrap().exists());
    }
}
