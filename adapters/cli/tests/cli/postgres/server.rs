use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::serve::{lines, parse};
use crate::support::{Ended, Running, User, wait_for};

/// PostgreSQL does not run as root.
const NOBODY: u32 = 65534;

pub struct Server {
    folder: TempDir,
    pub port: u16,
    pub user: User,
}

impl Server {
    /// `settings` are lines of `postgresql.conf`.
    pub fn start(settings: &str) -> Self {
        let server = Self::empty();
        server.program(
            "initdb",
            &["-D", "data", "-U", "app", "--auth=trust", "--no-sync", "--no-locale", "-E", "UTF8"],
        );
        server.configure(settings);
        server.resume();
        server
    }

    /// Starts a streaming replica of this server.
    pub fn replica(&self, settings: &str) -> Self {
        let replica = Self::empty();
        let copying = ["-D", "data", "--write-recovery-conf", "--checkpoint=fast", "--no-sync"];
        replica.program("pg_basebackup", &[&copying[..], &["-d", &self.url()]].concat());
        replica.configure(settings);
        replica.resume();
        replica
    }

    fn empty() -> Self {
        let server = Self { folder: TempDir::new().unwrap(), port: free_port(), user: User::new() };
        server.own(server.folder.path());
        server
    }

    fn configure(&self, settings: &str) {
        let port = self.port;
        let place =
            format!("port = {port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''");
        self.write("data/postgresql.conf", &format!("{place}\n{settings}"));
    }

    /// With these settings in place of the earlier ones.
    pub fn restart(&self, settings: &str) {
        self.configure(settings);
        self.program("pg_ctl", &["-D", "data", "-l", "log", "-m", "fast", "restart"]);
    }

    pub fn reload(&self, setting: &str, value: &str) {
        self.sql(&format!("ALTER SYSTEM SET {setting} = '{value}'"));
        self.sql("SELECT pg_reload_conf()");
        self.wait_until(&format!("current_setting('{setting}') = '{value}'"));
    }

    #[track_caller]
    pub fn wait_until(&self, condition: &str) {
        wait_for(condition, || (self.sql(&format!("SELECT {condition}")) == "t").then_some(()));
    }

    pub fn resume(&self) {
        self.program("pg_ctl", &["-D", "data", "-l", "log", "start"]);
    }

    /// Nothing is written on the way down, as in a crash.
    pub fn halt(&self) {
        self.program("pg_ctl", &["-D", "data", "-m", "immediate", "stop"]);
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
        self.own(&self.path(name));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn url(&self) -> String {
        url(self.port)
    }

    pub fn sql(&self, statements: &str) -> String {
        self.program("psql", &["-XAtq", "-v", "ON_ERROR_STOP=1", &self.url(), "-c", statements])
            .trim()
            .into()
    }

    /// Starts a `lastword` command on the store `s`.
    pub fn begin(&self, command: &str, more: &[&str]) -> Running {
        self.user.start(&[&[command, "--data", &self.url(), "--store=s"], more].concat())
    }

    pub fn call(&self, command: &str, more: &[&str]) -> Ended {
        self.begin(command, more).finish()
    }

    pub fn exchange(&self, requests: impl IntoIterator<Item = Value>) -> Value {
        let mut serve = self.begin("serve", &["--clock=manual"]);
        serve.write(lines(requests));
        parse(&serve.finish().exits(0).out)
    }

    pub fn program(&self, name: &str, arguments: &[&str]) -> String {
        let output = self.command(name).args(arguments).output().unwrap();
        assert!(output.status.success(), "{name}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Debian keeps the server's programs, and PgBouncer, off a user's `PATH`.
    pub fn command(&self, name: &str) -> Command {
        let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        let found =
            versions.map(|it| it.path().join("bin").join(name)).filter(|it| it.exists()).max();
        let found = found.or(Some(Path::new("/usr/sbin").join(name)).filter(|it| it.exists()));
        let mut command = Command::new(found.unwrap_or(name.into()));
        command
            .current_dir(&self.folder)
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap());
        if rustix::process::geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    fn own(&self, path: &Path) {
        if rustix::process::geteuid().is_root() {
            chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.command("pg_ctl").args(["-D", "data", "-m", "immediate", "stop"]).output();
    }
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

pub fn url(port: u16) -> String {
    format!("postgres://app@127.0.0.1:{port}/postgres?sslmode=disable")
}
