//! Unix sockets, whose paths may be of any length.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use super::files::create_private_folder;
use super::wait::{Interest, interest};
use crate::system::Wanted;

/// One end of a connection.
pub type Stream = UnixStream;

/// The error is `NotFound` if there is no socket, and `ConnectionRefused` if its listener went away
/// and left it.
pub fn connect(path: impl AsRef<Path>) -> io::Result<Stream> {
    Address::of(path.as_ref())?.use_short(|path| UnixStream::connect(path))
}

/// As [`connect`], but it fails at once if the listener is too far behind. The stream never blocks.
pub fn connect_without_waiting(path: &Path) -> io::Result<Stream> {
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

/// Our end of a connection, and the other as a child's standard input.
pub fn stream_to_child() -> io::Result<(Stream, Stdio)> {
    UnixStream::pair().map(|(ours, theirs)| (ours, OwnedFd::from(theirs).into()))
}

/// The child's side of [`stream_to_child`].
pub fn stream_on_standard_input() -> io::Result<Stream> {
    let stream = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    stream.local_addr().map(|_| stream)
}

/// A listening socket that never blocks. Dropping it leaves its file.
#[derive(Debug)]
pub struct Acceptor {
    socket: UnixListener,
    address: Address,
}

impl Acceptor {
    /// Replaces a socket that is there. The folder around it is created and made private.
    pub fn bind(path: &Path) -> io::Result<Self> {
        let path = std::path::absolute(path)?;
        let folder = path.parent().ok_or(ErrorKind::InvalidInput)?;
        let is_new = !folder.exists();
        create_private_folder(folder)?;
        // One of root's would keep the store's owner from ever listening there.
        if let Some(Ok(above)) = folder.parent().filter(|_| is_new).map(Path::metadata) {
            let _ = std::os::unix::fs::lchown(folder, Some(above.uid()), None);
        }
        fs::set_permissions(folder, Permissions::from_mode(0o700))?;
        let address = Address::of(&path)?;
        let _ = fs::remove_file(&address.path);
        let socket = address.use_short(|path| UnixListener::bind(path))?;
        fs::set_permissions(&address.path, Permissions::from_mode(0o600))?;
        socket.set_nonblocking(true)?;
        Ok(Self { socket, address })
    }

    /// Its file.
    pub fn path(&self) -> &Path {
        &self.address.path
    }

    /// The error is `WouldBlock` if no client waits.
    pub fn accept(&self) -> io::Result<Stream> {
        let (stream, _) = self.socket.accept()?;
        // On macOS it has the listener's mode. That may refuse, if the client has left already.
        let _ = stream.set_nonblocking(false);
        Ok(stream)
    }

    pub fn interests(&self) -> Vec<Interest<'_>> {
        vec![interest(&self.socket, Wanted::Input)]
    }
}

/// A socket's path holds about 100 bytes. On Linux, an open folder has a short name.
#[derive(Debug)]
struct Address {
    /// On Linux it stays right if the folder is moved.
    path: PathBuf,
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
